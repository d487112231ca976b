package diag

import (
	"bufio"
	"fmt"
	"strings"
)

// The colours of a terminal, as SGR parameters.
const bold, dim, red, green, yellow, blue, magenta = "1", "2", "31", "32", "33", "34", "1;35"

func (r Report) paint(colour, text string) string {
	if !r.Colour || colour == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// safeLine makes one line of text safe on a terminal and in a CI runner's log.
func safeLine(text string) string { return notCommand(visible(Line(text))) }

func (r Report) writeText(out *bufio.Writer) {
	if r.Headline != "" {
		fmt.Fprintln(out, r.paint(bold, safeLine(r.Headline.String())))
	}
	if r.Headline == "" && len(r.Plugins) == 0 {
		for _, d := range r.Findings {
			r.writeFinding(out, d)
		}
	} else {
		for _, s := range r.sections() {
			r.writeSection(out, s)
		}
		fmt.Fprintln(out)
	}
	if r.Verdict != "" {
		fmt.Fprintln(out, Line(r.Verdict))
	}
}

func (r Report) writeSection(out *bufio.Writer, s section) {
	fmt.Fprintf(out, "\n%s\n", r.paint(bold, safeLine(s.title("->").String())))
	folded := 0
	for _, d := range s.findings {
		// A changed text stays in view, since models obey it.
		if r.Fold && d.group() == cosmeticGroup && d.Before+d.After == "" {
			folded++
		} else {
			r.writeFinding(out, d)
		}
	}
	if folded > 0 {
		fmt.Fprintln(out, r.paint(dim, cosmeticChanges(folded)+" not shown; --all lists every change"))
	}
}

func (r Report) writeFinding(out *bufio.Writer, d Diagnostic) {
	line := safeLine(d.String())
	if r.Colour {
		place, label, rule := d.frame()
		line = r.paint(dim, safeLine(place)) + r.paint(groups[d.group()].colour, label) + safeLine(d.sentence()) +
			r.paint(dim, safeLine(rule))
	}
	fmt.Fprintln(out, line)
	for _, detail := range d.details() {
		// The bar keeps a line of the text from passing for a finding, or for a command to a CI runner.
		colour := map[byte]string{'-': red, '+': green}[detail[0]]
		fmt.Fprintln(out, notCommand("    | "+r.paint(colour, detail)))
	}
	if d.Witness != "" {
		fmt.Fprintln(out, "    "+safeLine(d.witnessLabel()+": "+d.Witness))
	}
}

// details gives the lines that are shown below a finding, escaped for a terminal.
func (d Diagnostic) details() (lines []string) {
	if d.Tool == "" {
		return diffLines(d.Before, d.After)
	}
	if d.After != "" {
		lines = wrapped(" ", d.After)
	}
	for argument := range strings.Lines(d.Arguments.String()) {
		lines = append(lines, wrapped(" ", "argument "+strings.TrimSuffix(argument, "\n"))...)
	}
	return lines
}

func (d Diagnostic) witnessLabel() string {
	if d.OfResult {
		return "now possible"
	}
	return "now refused"
}

// paragraph is the sentence with its details, escaped for a terminal.
func (d Diagnostic) paragraph() string {
	lines := append([]string{visible(Line(d.sentence()))}, d.details()...)
	if d.Witness != "" {
		lines = append(lines, d.witnessLabel()+": "+visible(Line(d.Witness)))
	}
	return strings.Join(lines, "\n")
}
