package compat

import (
	"regexp/syntax"
	"slices"
	"unicode"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// widensPattern reports whether next is prev with some classes or repeat counts widened.
func widensPattern(prev, next string) bool {
	a, b := jsoncheck.ParsePattern(prev), jsoncheck.ParsePattern(next)
	return a != nil && b != nil && matchesAllOf(b, a)
}

// A piece is an element of a pattern, with how often it may repeat. A most of -1 is any number.
type piece struct {
	*syntax.Regexp
	least, most int
}

// matchesAllOf proves, piece by piece, that wide matches all that narrow does.
func matchesAllOf(wide, narrow *syntax.Regexp) bool {
	return slices.EqualFunc(pieces(wide), pieces(narrow), func(w, n piece) bool {
		if w.Op != n.Op || w.least > n.least || w.most >= 0 && (n.most < 0 || n.most > w.most) {
			return false
		}
		if w.Op == syntax.OpCharClass {
			return holdsRanges(w.Rune, n.Rune)
		}
		// What is left is a group, a choice or an anchor.
		return slices.EqualFunc(w.Sub, n.Sub, matchesAllOf)
	})
}

// pieces gives a pattern as a row, with a class for each character and a capture for each repeated group.
func pieces(re *syntax.Regexp) (row []piece) {
	class := func(ranges ...rune) piece { return piece{&syntax.Regexp{Op: syntax.OpCharClass, Rune: ranges}, 1, 1} }
	repeated := func(least, most int) []piece {
		if inner := pieces(re.Sub[0]); len(inner) == 1 && inner[0].least == 1 && inner[0].most == 1 {
			return []piece{{inner[0].Regexp, least, most}}
		}
		return []piece{{&syntax.Regexp{Op: syntax.OpCapture, Sub: re.Sub}, least, most}}
	}
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			row = append(row, pieces(sub)...)
		}
		return row
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			ranges := []rune{r, r}
			// The parser reads [Aa] as a letter in either case.
			for c := unicode.SimpleFold(r); re.Flags&syntax.FoldCase != 0 && c != r; c = unicode.SimpleFold(c) {
				ranges = append(ranges, c, c)
			}
			row = append(row, class(ranges...))
		}
		return row
	case syntax.OpAnyChar:
		return []piece{class(0, unicode.MaxRune)}
	case syntax.OpAnyCharNotNL:
		return []piece{class(0, '\n'-1, '\n'+1, unicode.MaxRune)}
	case syntax.OpStar:
		return repeated(0, -1)
	case syntax.OpPlus:
		return repeated(1, -1)
	case syntax.OpQuest:
		return repeated(0, 1)
	case syntax.OpRepeat:
		return repeated(re.Min, re.Max)
	}
	return []piece{{re, 1, 1}}
}

// holdsRanges reports whether each range of narrow lies within one of wide.
func holdsRanges(wide, narrow []rune) bool {
	for n := range slices.Chunk(narrow, 2) {
		held := false
		for w := range slices.Chunk(wide, 2) {
			held = held || w[0] <= n[0] && n[1] <= w[1]
		}
		if !held {
			return false
		}
	}
	return true
}
