package yamlnode

import (
	"bytes"
	"sort"
	"unicode/utf8"
)

// Lines holds the offset at which each line of a text starts.
type Lines []int

// LineStarts counts lines as the YAML library does.
func LineStarts(text []byte) Lines {
	starts := Lines{0}
	for i, r := range string(text) {
		if IsBreak(r) && !bytes.HasPrefix(text[i:], []byte("\r\n")) {
			starts = append(starts, i+utf8.RuneLen(r))
		}
	}
	return starts
}

// IsBreak reports what YAML takes for a line break.
func IsBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

// At is the number of the line that holds offset.
func (l Lines) At(offset int) int { return max(sort.SearchInts(l, offset+1), 1) }

// Start is the offset of a line, or end for one past the last.
func (l Lines) Start(line, end int) int {
	if line > len(l) {
		return end
	}
	return l[line-1]
}
