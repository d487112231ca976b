package diag

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"
)

// annotationLimit is how many annotations of each level GitHub shows for one step.
const annotationLimit = 10

// writeGitHub prints a workflow command for each finding, with the escapes that the runner undoes.
// Where GitHub would drop some, its last one counts them, and they are printed as text.
func (r Report) writeGitHub(out *bufio.Writer) {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var total, met [Note + 1]int
	for _, d := range r.Findings {
		total[d.Severity]++
	}
	for _, d := range r.Findings {
		level := [...]string{Error: "error", Warning: "warning", Note: "notice"}[d.Severity]
		if met[d.Severity]++; met[d.Severity] >= annotationLimit && total[d.Severity] > annotationLimit {
			if rest := total[d.Severity] - annotationLimit + 1; met[d.Severity] == annotationLimit {
				fmt.Fprintf(out, "::%s title=%d more::%[2]d more %[1]ss are in this step's log\n", level, rest)
			}
			r.writeFinding(out, d)
			continue
		}
		title := d.Rule
		if d.Class != "" {
			title = string(d.Class) + ": " + title
		}
		place := ""
		if d.File != "" {
			place = "file=" + property.Replace(notCommand(visible(Line(filepath.ToSlash(d.File))))) + ","
		}
		if d.Line > 0 {
			place += fmt.Sprintf("line=%d,col=%d,", d.Line, max(d.Column, 1))
		}
		fmt.Fprintf(out, "::%s %stitle=%s::%s\n", level, place, property.Replace(Line(title)), message.Replace(notCommand(d.paragraph())))
	}
	if r.Verdict != "" {
		fmt.Fprintln(out, Line(r.Verdict))
	}
}
