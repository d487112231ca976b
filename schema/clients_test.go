package schema

import (
	"strings"
	"testing"
)

func TestValidateWarnsOfWhatClientsRefuse(t *testing.T) {
	for tool, want := range map[string]string{
		`t: #input: "filter[name]"?: string`:                     `tool t: Claude Code drops a tool with the key "filter[name]"`,
		`t: inputSchema: oneOf: [{required: ["a"]}]`:             "Claude Code and OpenAI's API refuse a schema with oneOf at its top",
		strings.Repeat("n", 50) + `: {}`:                         "keep it to 49",
		`t: inputSchema: properties: a: "x-mcp-header": "A"`:     "x-mcp-header is not shown",
		strings.Repeat("n", 49) + `: #input: "a.b-c": "x" | int`: "",
	} {
		writeTree(t, "plugin.cue", cueHead+"tools: "+tool)
		found := Validate([]string{"plugin.cue"})
		if found.Err() != nil || (len(found) == 1) != (want != "") || !strings.Contains(found.Error(), want) {
			t.Errorf("%s: %v", tool, found)
		} else if want != "" && found[0].Line != 2 {
			t.Errorf("%s: the warning is at %v", tool, found[0].Position)
		}
	}
}
