package diag

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Format is a way to print a [Report]. It serves as the value of a command-line flag.
type Format string

// The formats.
const (
	FormatText     Format = "text"
	FormatJSON     Format = "json"
	formatMarkdown Format = "markdown" // for a comment or a job summary
	formatGitHub   Format = "github"   // annotations, as GitHub Actions workflow commands
	formatGitLab   Format = "gitlab"   // a code quality report
	formatSARIF    Format = "sarif"
)

var formats = []Format{FormatText, FormatJSON, formatMarkdown, formatGitHub, formatGitLab, formatSARIF}

func (f Format) String() string { return string(f) }

// Type names the flag's value in help.
func (Format) Type() string { return "format" }

// Set reads a format's name.
func (f *Format) Set(name string) error {
	if !slices.Contains(formats, Format(name)) {
		return fmt.Errorf("use %s", Series(formats, "or"))
	}
	*f = Format(name)
	return nil
}

// Report is the outcome of one check.
type Report struct {
	// Headline says what most needs a person, and Verdict sums up in one sentence of our own.
	Headline Prose
	Verdict  string
	// Findings are printed by [Diagnostic.Rank], and within a rank in this order.
	Findings List
	// Plugins lists those that were compared, and differ.
	Plugins []Plugin
	// Purposes explains rules, by id, in the formats that list them.
	Purposes map[string]string
	// Colour and Fold are for the text format on a terminal. Fold only counts most cosmetic changes.
	Colour, Fold bool
}

// Plugin is a plugin under review. It lacks Before if it is new, and After if it is removed.
type Plugin struct {
	ID     string `json:"id"`
	File   string `json:"file"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// OK reports whether no finding is an error.
func (r Report) OK() bool {
	return !slices.ContainsFunc(r.Findings, func(d Diagnostic) bool { return d.Severity == Error })
}

// Write prints the report. In every format, text that came from a checked file stays text.
func (r Report) Write(w io.Writer, format Format) error {
	r.Findings = append(List{}, r.Findings...)
	slices.SortStableFunc(r.Findings, func(a, b Diagnostic) int { return a.Rank() - b.Rank() })
	if format != FormatJSON && format != formatSARIF {
		r.Findings = slices.DeleteFunc(r.Findings, func(d Diagnostic) bool { return d.Repeated })
	}
	out := bufio.NewWriter(w)
	switch format {
	case FormatJSON:
		writeJSON(out, struct {
			OK       bool     `json:"ok"`
			Headline Prose    `json:"headline,omitempty"`
			Verdict  string   `json:"verdict"`
			Plugins  []Plugin `json:"plugins,omitempty"`
			Findings List     `json:"findings"`
		}{r.OK(), r.Headline, r.Verdict, r.Plugins, r.Findings})
	case formatMarkdown:
		r.writeMarkdown(out)
	case formatGitHub:
		r.writeGitHub(out)
	case formatGitLab:
		writeJSON(out, r.gitlab())
	case formatSARIF:
		writeJSON(out, r.sarif())
	default:
		r.writeText(out)
	}
	return out.Flush()
}

// notCommand keeps a CI runner from obeying a line of its log. GitHub's looks for "::" at the start
// of a line and for "##[" anywhere in it; Azure's looks for "##vso[".
func notCommand(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = "./" + line
	}
	return strings.NewReplacer("##[", `##\[`, "##vso[", `##vso\[`).Replace(line)
}

// writeJSON spells as escapes the characters that a terminal or a CI runner would act on. They decode as they were.
func writeJSON(out *bufio.Writer, value any) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // only strings, numbers and booleans
	previous := ' '
	for _, r := range text.String() {
		switch {
		case r > 0xffff && Invisible(r):
			fmt.Fprintf(out, `\u%04x\u%04x`, 0xd800+(r-0x10000)>>10, 0xdc00+r&0x3ff)
		case r != '\n' && Invisible(r), r == '#' && previous == '#':
			fmt.Fprintf(out, `\u%04x`, r)
		default:
			_, _ = out.WriteRune(r)
		}
		previous = r
	}
}
