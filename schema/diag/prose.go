package diag

import (
	"fmt"
	"io"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// Prose is our own words, with others' text marked wherever they quote it. Make one from a constant or
// with [Sayf], and join them with +. Markdown shows the words as prose, and the quotes as code.
type Prose string

// The marks are bytes that no valid UTF-8 holds.
const openQuote, closeQuote = "\xfe", "\xff"

// Sayf is [fmt.Sprintf] for a format of our own. It marks each argument as a quote, but for numbers and [Prose].
func Sayf(format string, args ...any) Prose {
	args = slices.Clone(args)
	for i, arg := range args {
		if prose, ours := arg.(Prose); ours {
			args[i] = string(prose)
		} else if !reflect.ValueOf(arg).CanInt() {
			args[i] = quote{arg}
		}
	}
	return Prose(fmt.Sprintf(format, args...))
}

type quote struct{ value any }

func (q quote) Format(out fmt.State, verb rune) {
	text := strings.ToValidUTF8(fmt.Sprintf(fmt.FormatString(out, verb), q.value), "\ufffd")
	_, _ = io.WriteString(out, openQuote+text+closeQuote)
}

// Series joins items as a sentence does: "a, b and c". It quotes each that is not [Prose].
func Series[T ~string](items []T, conjunction Prose) Prose {
	var series strings.Builder
	for i, item := range items {
		if i > 0 && i == len(items)-1 {
			series.WriteString(" " + string(conjunction) + " ")
		} else if i > 0 {
			series.WriteString(", ")
		}
		series.WriteString(string(Sayf("%s", item)))
	}
	return Prose(series.String())
}

// String gives the text without its marks.
func (p Prose) String() string {
	return strings.ReplaceAll(strings.ReplaceAll(string(p), openQuote, ""), closeQuote, "")
}

// MarshalText gives the text without its marks.
func (p Prose) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// parts yields each stretch of the text, and whether it is a quote.
func (p Prose) parts() iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for rest := string(p); rest != ""; {
			var words, quoted string
			words, rest, _ = strings.Cut(rest, openQuote)
			quoted, rest, _ = strings.Cut(rest, closeQuote)
			if !yield(words, false) || !yield(quoted, true) {
				return
			}
		}
	}
}
