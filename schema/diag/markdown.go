package diag

import (
	"bufio"
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// markdownLimit keeps a report within the 1 MiB that GitHub shows of a job summary. It drops a longer one whole.
const markdownLimit = 1000 << 10

// writeMarkdown puts others' text only in code spans and blocks: nowhere else does GitHub leave
// mentions, addresses and issue numbers alone. It uses lists, which a long text cannot break as it would a table.
func (r Report) writeMarkdown(out *bufio.Writer) {
	verdict := Prose(r.Verdict)
	fmt.Fprintf(out, "## %s\n", cmp.Or(r.Headline, verdict).markdown())
	if r.Headline != "" {
		fmt.Fprintf(out, "\n%s\n", verdict.markdown())
	}
	// Room goes to the gravest findings first, whichever section they are in.
	const headings = 400
	all, room := r.Findings, markdownLimit
	r.Findings = nil
	for _, d := range all {
		if size := len(d.markdown("")) + len(d.Plugin) + len(d.File) + headings; size <= room {
			r.Findings, room = append(r.Findings, d), room-size
		}
	}
	if omitted := len(all) - len(r.Findings); omitted > 0 {
		fmt.Fprintf(out, "\n**Findings that did not fit here: %d.** The text format has them all.\n", omitted)
	}
	for _, s := range r.sections() {
		s.writeMarkdown(out)
	}
}

func (s section) writeMarkdown(out *bufio.Writer) {
	fmt.Fprintf(out, "\n### %s\n", s.title("→").markdown())
	if s.ID != "" && s.File != "" && s.findings != nil {
		fmt.Fprintf(out, "\nIn %s:\n", codeSpan(s.File))
	}
	last := group(-1)
	for i, d := range s.findings {
		switch g := d.group(); g {
		case last:
		case cosmeticGroup:
			fmt.Fprintf(out, "\n<details>\n<summary>%s</summary>\n\n", cosmeticChanges(len(s.findings)-i))
		default:
			fmt.Fprintf(out, "\n**%s**\n\n", groups[g].heading)
		}
		last = d.group()
		_, _ = out.WriteString(d.markdown(s.File))
	}
	if last == cosmeticGroup {
		_, _ = out.WriteString("\n</details>\n")
	}
}

// markdown gives the finding as a list item. It names its file unless that is the section's.
func (d Diagnostic) markdown(sectionFile string) string {
	var item strings.Builder
	sentence := d.said()
	if d.From != "" {
		sentence += Sayf(". This comes from %s", d.From)
	}
	text := sentence.markdown()
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if d.Class != "" && d.Severity == Error {
		text = "**Refused:** " + text
	}
	place := Prose(d.Rule)
	if d.Line > 1 {
		place = Sayf("line %d, %s", d.Line, place)
	}
	if d.File != "" && d.File != sectionFile && d.File != d.From {
		place = Sayf("%s, %s", d.File, place)
	}
	fmt.Fprintf(&item, "- %s. <sub>%s</sub>\n", text, place.markdown())

	block := func(language string, lines []string) {
		text := notCommand(strings.Join(lines, "\n  "))
		fence := strings.Repeat("`", max(3, longestBackticks(text)+1))
		fmt.Fprintf(&item, "\n  %s%s\n  %s\n  %s\n", fence, language, text, fence)
	}
	switch {
	case d.Before+d.After == "":
	case d.Tool == "":
		// The bar keeps an unchanged line from passing for a command to a CI runner.
		lines := diffLines(d.Before, d.After)
		for i, line := range lines {
			if strings.HasPrefix(strings.TrimSpace(line), "::") {
				lines[i] = "  |" + line[1:]
			}
		}
		block("diff", lines)
	default:
		block("text", wrapped(">", d.After))
	}
	for argument := range strings.Lines(string(d.Arguments)) {
		fmt.Fprintf(&item, "  - Argument %s\n", Prose(strings.TrimSuffix(argument, "\n")).markdown())
	}
	if d.Witness != "" {
		fmt.Fprintf(&item, "  - An example that is %s: %s\n", d.witnessLabel(), codeSpan(d.Witness))
	}
	return item.String()
}

var (
	// activeWord matches a word that Markdown or GitHub might act on, without the punctuation after it.
	activeWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[^ (]*(?:[^a-z0-9 ,.;:'"()?→-]|--|www\.|gh-\d)(?:[^ ]*[^ ,.;:)])?`)
	})
	plainNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+(\.\d+){0,2}$`) })
)

// markdown sets the quotes as code, but for numbers, and with them any word of ours that is not plain.
func (p Prose) markdown() string {
	var out strings.Builder
	code := "" // two spans side by side would run together, so they become one
	words := func(text string) {
		if text != "" && code != "" {
			out.WriteString(codeSpan(code))
			code = ""
		}
		out.WriteString(text)
	}
	for text, quoted := range p.parts() {
		switch {
		case quoted && out.Len() > 0 && plainNumber().MatchString(text):
			words(text)
		case quoted:
			code += text
		default:
			done := 0
			for _, at := range activeWord().FindAllStringIndex(text, -1) {
				words(text[done:at[0]])
				code, done = code+text[at[0]:at[1]], at[1]
			}
			words(text[done:])
		}
	}
	words(" ")
	return strings.TrimSpace(out.String())
}

func codeSpan(text string) string {
	text = safeLine(text)
	ticks := strings.Repeat("`", longestBackticks(text)+1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func longestBackticks(text string) (longest int) {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}
