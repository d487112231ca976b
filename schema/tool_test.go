package schema

import (
	"strings"
	"testing"
)

func TestToolKeysInTheCanonicalForm(t *testing.T) {
	const rest = `"enabledByDefault":true,"inputSchema":{"type":"object"},"optional":false,`
	for written, want := range map[string]string{
		`destructive: true`:                  `{"description":"",` + rest + `"readOnly":false}`,
		`destructive: false, readOnly: true`: `{"description":"",` + rest + `"readOnly":true}`,
		`destructive: false`:                 `{"description":"","destructive":false,` + rest + `"readOnly":false}`,
		`title: "T", timeout: "5m"`:          `"readOnly":false,"timeout":"5m","title":"T"}`,
		`outputSchema: {}`:                   `"outputSchema":{"type":"object"}`,
		`#output: n!: int`: `"outputSchema":{"additionalProperties":false,"properties":{"n":{"type":"integer"}},` +
			`"required":["n"],"type":"object"}`,
		`inputSchema: properties: a: {type: "string", default: null}`: `"a":{"default":null,"type":"string"}`,
	} {
		writeTree(t, "plugin.cue", cueHead+"tools: t: {"+written+"}")
		if got := string(mustLoad(t, ".").Manifest.Canonical()); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, which lacks %s", written, got, want)
		}
	}
}

func TestToolKeyFaults(t *testing.T) {
	with := func(members string) string { return cueHead + "tools: t: {" + members + "}" }
	checkFaults(t, "plugin.cue", [][]string{
		{with(`#outptu: n: int`), `2:*: #outptu is not published; did you mean "#output"? *`},
		{with(`#inptu: n: int`), `2:*: #inptu is not published; did you mean "#input"? *`},
		{with(`#output: n: int, outputSchema: {}`), `2:*: #output and outputSchema say the same thing*`},
		{with(`output: {}`), `2:*: tools.t.output: unknown key; write outputSchema *`},
		{with(`outputSchema: type: "array"`), `2:*: tools.t.outputSchema.type: must be "object"*`},
		{with(`outputSchema: requirde: []`), `2:*: tools.t.outputSchema.requirde: *[invalid-schema]`},
		{with(`timeout: "0s"`), `2:*: tools.t.timeout: must be a duration above zero*`},
		{with(`readOnly: true, destructive: true`), `2:*: tools.t.destructive: a read-only tool destroys nothing*`},
	})
}
