package jsoncheck

import (
	"strings"
	"testing"
)

// checkedOrError checks args, after a repair if asked.
func checkedOrError(t *testing.T, schema, args string, repair bool) string {
	t.Helper()
	compiled, err := Compile([]byte(schema))
	if err != nil {
		t.Fatal(err)
	}
	given := []byte(args)
	if repair {
		given = compiled.Repair(given)
	}
	checked, err := compiled.CheckArguments(given)
	if err != nil {
		return err.Error()
	}
	return string(checked)
}

func TestRepair(t *testing.T) {
	const either = `{"properties":{"n":{"type":"integer"},"u":{"anyOf":[
		{"required":["count"],"properties":{"v":{"type":"integer"}}},{"required":["text"]}]}}}`
	for _, c := range []struct{ property, given, want string }{
		{`{"type":"string"}`, `null`, `{}`},
		{`{"type":"integer","default":7}`, `null`, `{"a":7}`},
		{`{"type":["string","null"]}`, `null`, `{"a":null}`},
		{`{"type":"integer"}`, `"40"`, `{"a":40}`},
		{`{"type":"integer","maximum":9}`, `"40"`, `a: must be at most 9`},
		{`{"type":"integer"}`, `"forty"`, `a: must be an integer, not a string`},
		{`{"type":"integer"}`, `"true"`, `a: must be an integer, not a string`},
		{`{"type":"boolean"}`, `"true"`, `{"a":true}`},
		{`{"anyOf":[{"type":"number"},{"type":"null"}]}`, `"1.5"`, `{"a":1.5}`},
		{`{"type":["string","integer"]}`, `"40"`, `{"a":"40"}`},
		{`{"anyOf":[{"type":"integer"},{}]}`, `"40"`, `{"a":"40"}`},
		{`{"type":"array","items":{"type":"string"}}`, `"[\"1\"]"`, `{"a":["1"]}`},
		{`{"type":"array","items":{"type":"integer"}}`, `["1",null]`, `a.1: must be an integer, not null`},
		{`{"type":"object","properties":{"n":{"type":"integer"},"s":{"type":"string"}}}`, `"{\"n\":\"2\",\"s\":null}"`, `{"a":{"n":2}}`},
		{`{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`, `{"n":null}`, `a.n: must be an integer, not null`},
		{`{"type":"object","additionalProperties":false}`, `{"n":null}`, `a.n: unknown key`},
		{either, `{"n":"1","u":{"text":true,"v":"40"}}`, `{"a":{"n":1,"u":{"text":true,"v":"40"}}}`},
		{either, `{"n":"1","u":{"text":true,"v":null}}`, `{"a":{"n":1,"u":{"text":true,"v":null}}}`},
		{either, `{"n":"1","u":{"count":true,"v":"40"}}`, `{"a":{"n":1,"u":{"count":true,"v":40}}}`},
		{`{"type":"object"}`, `"{\"n\":1,\"n\":2}"`, `a: must be an object, not a string`},
	} {
		if got := checkedOrError(t, `{"properties":{"a":`+c.property+`}}`, `{"a":`+c.given+`}`, true); got != c.want {
			t.Errorf("%s with %s: got %s, want %s", c.property, c.given, got, c.want)
		}
	}
}

func TestKeysMayDifferInCaseOnlyInANestedMap(t *testing.T) {
	const twins, stringMap = `{"no_proxy":"a","NO_PROXY":"a"}`, `{"additionalProperties":{"type":"string"}}`
	for _, c := range []struct{ schema, args, want string }{
		{`{"properties":{"env":` + stringMap + `}}`, `{"env":` + twins + `}`, twins},
		{`{"properties":{"env":{"items":{"anyOf":[` + stringMap + `,{"type":"null"}]}}}}`, `{"env":[` + twins + `]}`, twins},
		{`{"properties":{"env":` + stringMap + `}}`, `{"env":{"a":"a","A":1}}`, "env.A: must be a string"},
		{`{"properties":{"env":` + stringMap + `}}`, `{"env":{"a":"","A":"","A":""}}`, "duplicate key"},
		{`{"properties":{"env":` + stringMap + `}}`, `{"env":` + twins + `,"x":1,"X":2}`, "differ only in case"},
		{`{"properties":{"env":{"additionalProperties":{}}}}`, `{"env":{"inner":` + twins + `}}`, "differ only in case"},
		{stringMap, twins, "differ only in case"},
		{`{"properties":{"env":{"additionalProperties":true}}}`, `{"env":` + twins + `}`, "differ only in case"},
		{`{"properties":{"env":{"additionalProperties":{},"properties":{"x":{}}}}}`, `{"env":` + twins + `}`, "differ only in case"},
	} {
		if got := checkedOrError(t, c.schema, c.args, false); !strings.Contains(got, c.want) {
			t.Errorf("%s with %s: got %s, want %s", c.schema, c.args, got, c.want)
		}
	}
}

func TestFormatsOfTimesAndAddresses(t *testing.T) {
	for _, c := range []struct{ format, value, refusal string }{
		{"date-time", `2027-01-02T10:00:00`, "must be a valid date-time, such as 2027-01-31T09:30:00Z"},
		{"uri", `https://example.com/a%20b?c=d#e`, ""},
		{"uri", `https://example.com/a b`, "must be a valid uri"},
		{"uri", `https://example.com/a\\b`, "must be a valid uri"},
		{"uri", `https://example.com/é`, "must be a valid uri"},
		{"iri", `https://example.com/é`, ""},
		{"uri-reference", `a b`, "must be a valid uri-reference"},
		{"uri-template", `https://example.com/{a}{/b*}{?c,d:3}{#part}`, ""},
		{"uri-template", `/{a`, "must be a valid uri-template"},
		{"uri-template", `/{}`, "must be a valid uri-template"},
	} {
		args := `{"a":"` + c.value + `"}`
		got := checkedOrError(t, `{"properties":{"a":{"format":"`+c.format+`"}}}`, args, false)
		if (got == args) != (c.refusal == "") || !strings.Contains(got, c.refusal) {
			t.Errorf("%s %s: %s", c.format, c.value, got)
		}
	}
}
