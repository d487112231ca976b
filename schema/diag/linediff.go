package diag

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	sentenceEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([.!?]) +(\S)`) })
	// A code block does not wrap, so the end of a long line would lie out of sight.
	fullLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`.{1,90}(?: |$)|.{1,90}`) })
)

// wrapped breaks a text into lines that each start with a mark.
func wrapped(mark, text string) (lines []string) {
	for line := range strings.SplitSeq(visible(Text(text)), "\n") {
		pieces := fullLine().FindAllString(line, -1)
		if pieces == nil {
			pieces = []string{""}
		}
		for _, piece := range pieces {
			lines = append(lines, mark+" "+strings.TrimSuffix(piece, " "))
		}
	}
	return lines
}

// diffLines gives both texts in full, a sentence to a line. Each line starts with -, + or a space.
func diffLines(before, after string) (lines []string) {
	sentences := func(text string) []string {
		if text == "" {
			return nil
		}
		return strings.Split(sentenceEnd().ReplaceAllString(text, "$1\n$2"), "\n")
	}
	old, now := sentences(before), sentences(after)
	if before != after && slices.Equal(old, now) { // only the space between sentences differs
		return append(wrapped("-", before), wrapped("+", after)...)
	}
	ahead := map[string]int{}
	for _, sentence := range now {
		ahead[sentence]++
	}
	for len(old)+len(now) > 0 {
		if len(old) > 0 && ahead[old[0]] == 0 {
			lines, old = append(lines, wrapped("-", old[0])...), old[1:]
			continue
		}
		mark := "+"
		if len(old) > 0 && old[0] == now[0] {
			mark, old = " ", old[1:]
		}
		ahead[now[0]]--
		lines, now = append(lines, wrapped(mark, now[0])...), now[1:]
	}
	return lines
}
