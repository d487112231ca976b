package jsoncheck

import "testing"

func TestNullAsOtherToolsWriteIt(t *testing.T) {
	const defs = `"$defs":{"o":{"type":"object","properties":{"n":{"default":1}}}}`
	for _, c := range []struct{ property, given, want string }{
		{`{"type":"string","default":null}`, `{}`, `{}`},
		{`{"type":"string","default":null}`, `{"a":null}`, `a: must be a string, not null`},
		{`{"$ref":"#/$defs/o","default":null}`, `{}`, `{}`},
		{`{"type":["string","null"],"default":null}`, `{}`, `{"a":null}`},
		{`{"type":"string","nullable":true}`, `{"a":null}`, `{"a":null}`},
		{`{"type":"string","nullable":true}`, `{"a":1}`, `a: must be a string or null, not a number`},
		{`{"type":"string","nullable":false}`, `{"a":null}`, `a: must be a string, not null`},
		{`{"type":"string","enum":["x"],"nullable":true}`, `{"a":null}`, `{"a":null}`},
		{`{"const":"x","nullable":true}`, `{"a":"y"}`, `a: must be "x" or null`},
		{`{"anyOf":[{"type":"string"}],"nullable":true}`, `{"a":null}`, `{"a":null}`},
		{`{"allOf":[{"$ref":"#/$defs/o"}],"nullable":true}`, `{"a":null}`, `{"a":null}`},
		{`{"$ref":"#/$defs/o","nullable":true}`, `{"a":{}}`, `{"a":{"n":1}}`},
		{`{"$ref":"#/$defs/o","nullable":true}`, `{"a":1}`, `a: must be an object or null, not a number`},
	} {
		schema, err := Compile([]byte(`{` + defs + `,"properties":{"a":` + c.property + `}}`))
		if err != nil || len(schema.BadDefaults()) > 0 {
			t.Fatalf("%s: %v", c.property, err)
		}
		got, err := schema.CheckArguments([]byte(c.given))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s with %s: got %s, want %s", c.property, c.given, got, c.want)
		}
	}
}
