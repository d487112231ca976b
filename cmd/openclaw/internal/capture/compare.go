package capture

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Check refuses a manifest that pins a tool with another schema than the server's. A missing or extra tool
// is only a notice, since a server's list can vary with its token and its flags.
func (r *Result) Check(source *schema.Source) (notices []string, err error) {
	pinned, listed := source.Manifest.Tools, r.Manifest.Tools
	var findings diag.List
	var missing, extra []string
	for _, name := range slices.Sorted(maps.Keys(pinned)) {
		server, found := listed[name]
		differs := func(key string) {
			findings = append(findings, diag.Diagnostic{
				Position: source.Position("tools", name, key), Rule: "stale-capture",
				Message: fmt.Sprintf("the %s of the tool %s differs from the server's", key, name),
				Fix:     "run `" + diag.Command("capture", folderOf(source)) + "`, and review the change",
			})
		}
		switch tool := pinned[name]; {
		case !found:
			missing = append(missing, name)
		// Both are in canonical form.
		case !bytes.Equal(tool.InputSchema, server.InputSchema):
			differs("inputSchema")
		case !bytes.Equal(tool.OutputSchema, server.OutputSchema):
			differs("outputSchema")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if _, found := pinned[name]; !found {
			extra = append(extra, name)
		}
	}
	if missing != nil {
		notices = append(notices, "the server did not list these tools of the manifest: "+strings.Join(missing, ", "))
	}
	if extra != nil {
		notices = append(notices, "the server has tools that the manifest lacks, which nobody can call: "+strings.Join(extra, ", "))
	}
	return notices, findings.Err()
}
