package jsoncheck

import "testing"

func TestPortable(t *testing.T) {
	for schema, want := range map[string]string{
		``:                  `{"type":"object","properties":{}}`,
		`{"type":"object"}`: `{"properties":{},"type":"object"}`,
		`{"type":"object","additionalProperties":false}`: `{"additionalProperties":false,"properties":{},"type":"object"}`,
	} {
		if got := Portable([]byte(schema)); string(got) != want {
			t.Errorf("%s became %s, want %s", schema, got, want)
		}
	}
	const integer, text = `{"type":"integer"}`, `{"type":"string"}`
	for property, want := range map[string]string{
		`true`:                                              `{}`,
		`{"type":"array"}`:                                  `{"items":{},"type":"array"}`,
		`{"items":true,"type":"array"}`:                     `{"items":{},"type":"array"}`,
		`{"items":false,"type":"array"}`:                    `{"items":{},"maxItems":0,"type":"array"}`,
		`{"anyOf":[{"type":["array"]}]}`:                    `{"anyOf":[{"items":{},"type":["array"]}]}`,
		`{"type":"object"}`:                                 `{"additionalProperties":true,"properties":{},"type":"object"}`,
		`{"maxLength":16384,"minLength":1}`:                 `{"minLength":1}`,
		`{"const":{"maxLength":16384}}`:                     `{"const":{"maxLength":16384}}`,
		`{"default":null,"type":"string"}`:                  text,
		`{"nullable":true,"type":"string"}`:                 `{"type":["string","null"]}`,
		`{"type":"string","x-mcp-header":"A"}`:              text,
		`{"oneOf":[{"maxLength":5000},{"minLength":5001}]}`: `{"anyOf":[{},{}]}`,

		`{"pattern":"^[a-z.]{1,9}(\\.x)?$"}`:          `{"pattern":"^[a-z.]{1,9}(\\.x)?$"}`,
		`{"description":"An id.","pattern":"^\\d+$"}`: `{"description":"An id. Must match the regular expression ^\\d+$"}`,

		`{"items":false,"prefixItems":[` + integer + `,` + integer + `]}`: `{"items":` + integer + `,"maxItems":2}`,
		`{"items":[` + integer + `]}`:                                     `{"items":{},"prefixItems":[` + integer + `]}`,
		`{"items":[` + integer + `,` + text + `],"maxItems":2}`: `{"items":{"anyOf":[` + integer + `,` + text + `]},"maxItems":2,` +
			`"prefixItems":[` + integer + `,` + text + `]}`,
		`{"items":[` + text + `,{"$ref":"#/properties/a/items/0"}]}`: `{"items":{},"prefixItems":[` + text + `,{"$ref":"#/properties/a/prefixItems/0"}]}`,
	} {
		got := Portable([]byte(`{"type":"object","properties":{"a":` + property + `}}`))
		if _, err := Compile(got); err != nil {
			t.Errorf("%s became the broken %s: %v", property, got, err)
		}
		tree, _ := Decode(got)
		if shown, _ := Lookup(tree, "properties", "a"); string(Encode(shown)) != want {
			t.Errorf("%s became %s, want %s", property, Encode(shown), want)
		}
	}
}
