package jsoncheck

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

// FuzzDecode holds that whatever we accept, encoding/json reads the same way, and that encoding it loses nothing.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -0.5e+10, true, null, "é\u00e9\ud83d\ude00\n"], "b": {}}`, `[]`, ` "x" `, `12345678901234567890123`,
		`{"a": 1, "a": 2}`, `{"a": 1,}`, `"\ud800"`, "\"\xff\"", `1e9999999`, `[[[[`, `{} x`, "\ufeff{}", ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		tree, err := Decode(data)
		if err != nil {
			return
		}
		for _, text := range [][]byte{data, Encode(tree)} {
			var want any
			reference := json.NewDecoder(bytes.NewReader(text))
			reference.UseNumber()
			if err := reference.Decode(&want); err != nil || !json.Valid(text) || !reflect.DeepEqual(tree, want) {
				t.Fatalf("we read %#v; encoding/json reads %q as %#v, %v", tree, text, want, err)
			}
		}
	})
}
