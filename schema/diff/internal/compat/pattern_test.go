package compat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

func TestWhichPatternsAreWider(t *testing.T) {
	for _, c := range []struct {
		prev, next string
		wider      bool
	}{
		{`^[a-z]+$`, `^[a-z/]+$`, true},
		{`^\d{1,3}-x$`, `^\w{1,5}[-_][Xx]?$`, true},
		{`^(ab[c])+$`, `^(ab[cd])*$`, true},
		{`^(?:get|[p]ut) .$`, `^(?:get|[pc]ut) .+$`, true},
		{`^[a-z/]+$`, `^[a-z]+$`, false},
		{`^a*$`, `^a+$`, false},
		{`^[^a]$`, `^[^ab]$`, false},
		{`^[\s]$`, `^[ \t\n\f\r]$`, false}, // JavaScript's \s is wider than Go's
		{`^(?![a])..$`, `^(?![ab])..$`, false},
		{`a`, `^a`, false},
	} {
		if widensPattern(c.prev, c.next) != c.wider {
			t.Errorf("%s to %s: want %v", c.prev, c.next, c.wider)
		}
	}
}

// patternPair gives two schemas whose patterns differ in a class or a repeat count, either way.
func (d dice) patternPair() (prev, next []byte, ok bool) {
	atom := func() string {
		return pick(d, "a", "b", "[ab]", "[abx]", "[^a]", "[Aa]", ".", `\w`, "(a|bx)", "(ab)", "(?!a)")
	}
	count := func() string { return pick(d, "", "", "?", "*", "+", "{2}", "{1,2}", "{0,3}", "+?") }
	parts := []string{pick(d, "^", "^", ""), atom(), count(), atom(), count(), pick(d, "$", "$", "")}
	holder := pick(d, `%s`, `%s`, `%s`, `{"not": %s}`, `{"oneOf": [%s, {"maxLength": 1}]}`, `{"if": %s, "then": {"maxLength": 2}}`)
	schema := func() []byte {
		return around(fmt.Sprintf(holder, jsoncheck.Encode(map[string]any{"pattern": strings.Join(parts, "")})))
	}
	prev = schema()
	if i := 1 + d.IntN(4); i%2 == 1 {
		parts[i] = pick(d, atom(), atom(), "[abx]", ".")
	} else {
		parts[i] = pick(d, count(), count(), "*", "{0,3}")
	}
	return fit(prev, schema())
}

// shortStrings is every string of up to three of the letters that patternPair uses.
func shortStrings() (inputs []any) {
	for words := []string{""}; len(words) > 0; words = words[1:] {
		inputs = append(inputs, map[string]any{"a": words[0]})
		for _, letter := range "abxA" {
			if len(words[0]) < 3 {
				words = append(words, words[0]+string(letter))
			}
		}
	}
	return inputs
}
