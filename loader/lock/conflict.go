package lock

import (
	"bytes"
	"strings"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// Conflict is the error for a lock that git could not merge. Each side is a whole lock.
type Conflict struct {
	Ours, Theirs *File
	report       diag.List
}

func (c *Conflict) Error() string { return c.report.Error() }

// Unwrap gives the [diag.List] that points at the first marker.
func (c *Conflict) Unwrap() error { return c.report }

// conflict returns the error for a lock with conflict markers, given the report of the first one.
// Picking lines by hand seldom gives a valid lock, so that is never the advice.
func (in input) conflict(report diag.List) error {
	if ourText, theirText, ok := sides(in.text); ok {
		ours, ourErr := Parse(in.file, ourText)
		theirs, theirErr := Parse(in.file, theirText)
		if ourErr == nil && theirErr == nil {
			report[0].Fix = "run `" + diag.Command("install") + "`, which merges the two sides"
			return &Conflict{ours, theirs, report}
		}
	}
	report[0].Fix = "take one side whole, as `git checkout --ours` does, and run `" + diag.Command("install") + "`"
	return report
}

// sides splits a text at git's conflict markers, which must be complete and in order.
func sides(text []byte) (ours, theirs []byte, ok bool) {
	const common, inOurs, inBase, inTheirs = '>', '<', '|', '='
	mayFollow := map[byte]string{common: "<", inOurs: "|=", inBase: "=", inTheirs: ">"}
	part := byte(common)
	for line := range bytes.Lines(text) {
		// No line of a lock's JSON starts with one of these.
		switch marker := line[0]; marker {
		case inOurs, inBase, inTheirs, common:
			if !strings.Contains(mayFollow[part], string(marker)) {
				return nil, nil, false
			}
			part = marker
			continue
		}
		if part == common || part == inOurs {
			ours = append(ours, line...)
		}
		if part == common || part == inTheirs {
			theirs = append(theirs, line...)
		}
	}
	return ours, theirs, part == common
}
