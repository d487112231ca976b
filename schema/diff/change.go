// Package diff says what differs between two manifests of a plugin, in terms of what it means.
//
// [Widens] is the one function that decides whether a plugin can do more; consent asks it, and
// the lock stores its input, [Grants]. [Compare] adds what changes for callers, and
// [CheckVersion] says whether the version bump is large enough.
package diff

import (
	"encoding/json"
	"slices"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// Change is one difference between two manifests.
type Change struct {
	// Rule is a stable id, one of [Rules].
	Rule  string     `json:"rule"`
	Class diag.Class `json:"class"`
	// Path leads to the change in the new manifest or, for a removal, to where it was.
	Path []string `json:"path,omitempty"`
	// Message has the plugin as its unspoken subject: "can connect to example.com:443".
	// It quotes the manifest, so escape it when printing.
	Message string `json:"message"`
	// Before and After are a changed text in full.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Witness is an input that the validator accepts under the old schema and refuses under the new.
	Witness json.RawMessage `json:"witness,omitempty"`
	// Tool names a new tool, and Arguments has a line for each of its arguments.
	Tool      string     `json:"tool,omitempty"`
	Arguments diag.Prose `json:"arguments,omitempty"`

	// prose is Message with the manifest's own text marked.
	prose    diag.Prose
	ofResult bool
}

// Diagnostic turns the change into a finding that does not by itself fail a check.
func (c Change) Diagnostic(plugin string, at diag.Position) diag.Diagnostic {
	severity := diag.Note
	if c.Class == diag.Permission || c.Class == diag.Breaking {
		severity = diag.Warning
	}
	return diag.Diagnostic{
		Position: at, Rule: c.Rule, Severity: severity, Message: c.Message,
		Plugin: plugin, Class: c.Class, Before: c.Before, After: c.After, Witness: string(c.Witness),
		Tool: c.Tool, Arguments: c.Arguments, Prose: c.prose, OfResult: c.ofResult,
		Unfolded: slices.Contains([]string{serverDescribed.ID, releaseWithdrawn.ID, withdrawalDropped.ID, deprecationChanged.ID}, c.Rule),
	}
}

// Rule is one kind of finding.
type Rule struct {
	ID    string
	Class diag.Class
	// Purpose says when the rule is reported.
	Purpose string
}

// Change reports the rule at a path. As for [diag.Sayf], format holds our words and args the text that they quote.
func (r Rule) Change(path []string, format string, args ...any) Change {
	prose := diag.Sayf(format, args...)
	return Change{Rule: r.ID, Class: r.Class, Path: path, Message: prose.String(), prose: prose}
}

// changes collects what a comparison finds.
type changes []Change

func (cs *changes) add(r Rule, path []string, format string, args ...any) {
	*cs = append(*cs, r.Change(path, format, args...))
}

func at(path ...string) []string { return path }
