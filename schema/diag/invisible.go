package diag

import (
	"strconv"
	"strings"
	"unicode"
)

// Invisible reports whether r draws nothing, or changes how its neighbours are drawn. A model
// reads such characters and a person does not. Newlines and tabs are not among them.
func Invisible(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	const blankBraille = 0x2800
	return r == blankBraille || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// visible spells out each [Invisible] character, for text that someone must judge.
func visible(s string) string {
	var out strings.Builder
	for _, r := range s {
		if Invisible(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
