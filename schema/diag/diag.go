// Package diag holds the one type in which validate, review and the config report
// what they find, and prints it. Start at [Diagnostic].
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a diagnostic fails its check. The zero value is an error.
type Severity int

// The severities, gravest first.
const (
	Error Severity = iota
	Warning
	Note
)

var severityNames = []string{"error", "warning", "note"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText gives the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name.
func (s *Severity) UnmarshalText(name []byte) error {
	i := slices.Index(severityNames, string(name))
	if i < 0 {
		return fmt.Errorf("unknown severity %q", name)
	}
	*s = Severity(i)
	return nil
}

// Class says what kind of change a review found. Findings that are not changes have none.
type Class string

// The classes of change.
const (
	Permission Class = "permission" // the plugin can do more
	Breaking   Class = "breaking"   // a call or a config that worked may stop working
	Addition   Class = "addition"   // callers can do something new
	Code       Class = "code"       // the Go source differs
	Cosmetic   Class = "cosmetic"   // only words differ, or the plugin asks for less
)

// Classes lists the classes in the order in which a reviewer should read them.
func Classes() []Class { return []Class{Permission, Breaking, Addition, Code, Cosmetic} }

// Rank is the class's place in [Classes]; no class at all comes before them.
func (c Class) Rank() int { return slices.Index(Classes(), c) }

// Position is a place in a user's file. Line and Column count from 1; 0 is unknown.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, max(p.Column, 1))
}

// Diagnostic is one finding. Its text may quote a stranger's, so printers escape it.
type Diagnostic struct {
	Position
	// Rule is a stable id such as "unknown-key".
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Fix is the next step, where one is known.
	Fix string `json:"fix,omitempty"`

	// Plugin is the id of the plugin that a review's finding is about.
	Plugin string `json:"plugin,omitempty"`
	Class  Class  `json:"class,omitempty"`
	// Before and After are a changed text in full.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Witness is a JSON input that was accepted and is now refused.
	Witness string `json:"witness,omitempty"`
	// OfResult is set where Witness is instead a tool's result, which was ruled out and is now possible.
	OfResult bool `json:"-"`
	// Tool names a new tool, whose description is After. Arguments has a line for each of its arguments.
	Tool      string `json:"tool,omitempty"`
	Arguments Prose  `json:"arguments,omitempty"`
	// From names the shared files whose change brought this one about.
	From string `json:"from,omitempty"`

	// Prose is Message with its quotes marked. Without it, all of Message and Fix counts as a quote.
	Prose Prose `json:"-"`
	// Unfolded is set on a cosmetic change that must not be folded away.
	Unfolded bool `json:"-"`
	// Repeated is set when another finding tells a reader the same. Only JSON and SARIF then list this one.
	Repeated bool `json:"-"`
}

// said gives the message and its fix.
func (d Diagnostic) said() Prose {
	fix := ""
	if d.Fix != "" {
		fix = "; " + d.Fix
	}
	if d.Prose.String() != d.Message {
		return Sayf("%s", d.Message+fix)
	}
	return d.Prose + Prose(fix)
}

// String gives the diagnostic as one line that is safe on a terminal.
func (d Diagnostic) String() string {
	place, label, rule := d.frame()
	return Line(place + label + d.sentence() + rule)
}

// frame gives what stands around the sentence in a line of text.
func (d Diagnostic) frame() (place, label, rule string) {
	if place = d.Position.String(); place != "" {
		place += ": "
	}
	switch {
	case d.Class != "":
		label = string(d.Class) + ": "
	case d.Severity != Error:
		label = d.Severity.String() + ": "
	}
	return place, label, " [" + d.Rule + "]"
}

// sentence is the message with its plugin and its fix, not yet escaped.
func (d Diagnostic) sentence() string {
	text := d.Message
	if d.Plugin != "" {
		text = d.Plugin + ": " + text
	}
	if d.Fix != "" {
		text += "; " + d.Fix
	}
	if d.From != "" && d.From != d.File {
		text += " (from " + d.From + ")"
	}
	return text
}

// List is every finding of one check. A List that is not empty serves as an error.
type List []Diagnostic

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}

// Sort orders the list by position, then rule and message.
func (l List) Sort() {
	slices.SortStableFunc(l, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
}

// Err returns the sorted list if it holds an error, and nil otherwise.
func (l List) Err() error {
	if !slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == Error }) {
		return nil
	}
	l.Sort()
	return l
}
