package diff

import (
	"cmp"
	"time"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff/internal/compat"
)

// ToolGrant holds what an operator agrees to of a [schema.Tool].
type ToolGrant struct {
	Optional         bool `json:"optional,omitempty"`
	EnabledByDefault bool `json:"enabledByDefault,omitempty"`
	ReadOnly         bool `json:"readOnly,omitempty"`
	// NonDestructive is set for a tool that changes things, and claims only to add to them.
	NonDestructive bool `json:"nonDestructive,omitempty"`
	// Timeout is set only when it is above [schema.DefaultToolTimeout].
	Timeout string `json:"timeout,omitempty"`
}

func toolGrantOf(tool schema.Tool) ToolGrant {
	grant := ToolGrant{
		Optional: tool.Optional, EnabledByDefault: tool.EnabledByDefault, ReadOnly: tool.ReadOnly,
		NonDestructive: !tool.ReadOnly && !tool.MayDestroy(),
	}
	if tool.Deadline() > schema.DefaultToolTimeout {
		grant.Timeout = tool.Timeout
	}
	return grant
}

func (t ToolGrant) timeLimit() time.Duration {
	return cmp.Or(schema.Tool{Timeout: t.Timeout}.Deadline(), schema.DefaultToolTimeout)
}

// toolKeyChanges finds the changes to a tool's title, time limit and annotations that are not permissions.
func (cs *changes) toolKeyChanges(name string, had, tool schema.Tool) {
	field := func(key string) []string { return at("tools", name, key) }
	cs.text(toolDescribed, field("title"), diag.Sayf("the title of the tool %s", name), had.Title, tool.Title)
	if !had.ReadOnly && !had.MayDestroy() && tool.MayDestroy() {
		cs.add(toolDestroys, field("destructive"), "no longer promises that the tool %s destroys nothing", name)
	}
	if toolGrantOf(tool).timeLimit() > toolGrantOf(had).timeLimit() {
		return
	}
	before, after := cmp.Or(had.Deadline(), schema.DefaultToolTimeout), cmp.Or(tool.Deadline(), schema.DefaultToolTimeout)
	if after < before {
		cs.add(permissionShrunk, field("timeout"), "gives the tool %s %s for a call, down from %s", name, after, before)
	} else {
		cs.text(detailChanged, field("timeout"), diag.Sayf("the time limit of the tool %s", name), had.Timeout, tool.Timeout)
	}
}

// resultChanges proves that a tool's new output schema promises all that the old one did.
func (cs *changes) resultChanges(name string, had, tool schema.Tool, budget *compat.Budget) {
	path := at("tools", name, "outputSchema")
	switch {
	case had.OutputSchema == nil && tool.OutputSchema != nil:
		cs.add(outputPromised, path, "now promises the shape of the result of the tool %s", name)
		return
	case had.OutputSchema != nil && tool.OutputSchema == nil:
		cs.add(outputWeakened, path[:2], "no longer promises the shape of the result of the tool %s", name)
		return
	}
	byKind := map[compat.Kind]Rule{
		compat.PropertyRemoved: outputWeakened, compat.OtherwiseNarrowed: outputWeakened, compat.Undecided: schemaUndecided,
		compat.PropertyAdded: outputPromised, compat.Widened: outputPromised,
		compat.TextChanged: schemaDescribed, compat.Rewritten: schemaRewritten,
	}
	for _, f := range compat.CompareResults(had.OutputSchema, tool.OutputSchema, budget) {
		change := schemaChange(byKind[f.Kind], diag.Sayf("the result of the tool %s", name), path, f)
		change.ofResult = true
		*cs = append(*cs, change)
	}
}
