package jsoncheck

import (
	"strings"
	"testing"
)

func TestManySmallValuesNeedNoTreeOrAreRefused(t *testing.T) {
	args := []byte(`{"rows":[` + strings.Repeat(`{"a":1},`, 30_000) + `{"a":1}]}`)
	const refusal = "too many values to be checked against this schema within 2 MiB (the setting)"
	for schema, want := range map[string]string{
		`{"type":"object"}`:                                    "",
		`{"properties":{"text":{"default":"x"}}}`:              "",
		`{"properties":{"rows":true}}`:                         "",
		`{"properties":{"rows":{"items":{"type":"object"}}}}`:  "",
		`{"properties":{"rows":{"items":{"enum":[{"a":1}]}}}}`: "",
		`{"properties":{"rows":{"anyOf":[{"type":"array"}]}}}`: refusal,
		`{"additionalProperties":false}`:                       refusal,
	} {
		s := mustCompile(t, schema)
		s.LimitMemory(2, "the setting")
		if _, err := s.CheckArguments(args); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
		if err := s.Unambiguous(args); err != nil {
			t.Errorf("%s: %v", schema, err)
		}
	}
}

func TestPunctuationInAStringIsNoTree(t *testing.T) {
	s := mustCompile(t, `{"anyOf":[{"type":"object"}]}`)
	s.LimitMemory(2, "the setting")
	if _, err := s.CheckArguments([]byte(`{"text":"` + strings.Repeat(`{\"a\":1},`, 30_000) + `"}`)); err != nil {
		t.Error(err)
	}
}
