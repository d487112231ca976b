package generate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// initialisms are the words that Go writes in capitals.
var initialisms = strings.Fields(
	"API CPU CSV DB DNS DSN HTML HTTP HTTPS ID IP JSON PR SHA SQL SSH TCP TLS TTL UI URI URL UUID XML")

// camel joins the words of a name from the manifest as Go does: base_url and baseUrl both give BaseURL.
func camel(name string) string {
	var words []string
	for _, run := range strings.FieldsFunc(name, func(r rune) bool { return !inWord(r) }) {
		start, afterLower := 0, false
		for i, r := range run {
			if afterLower && unicode.IsUpper(r) {
				words, start = append(words, run[start:i]), i
			}
			afterLower = unicode.IsLower(r)
		}
		words = append(words, run[start:])
	}
	for i, word := range words {
		if upper := strings.ToUpper(word); slices.Contains(initialisms, upper) {
			words[i] = upper
		} else {
			letters := []rune(word)
			words[i] = string(unicode.ToUpper(letters[0])) + string(letters[1:])
		}
	}
	return strings.Join(words, "")
}

// exported is camel for a name that stands alone, and so must begin with a capital.
func exported(name string) string {
	if name = camel(name); name == "" || !unicode.IsUpper([]rune(name)[0]) {
		return "X" + name
	}
	return name
}

// symbols are the words for the characters that a Go name cannot hold.
var symbols = map[rune]string{
	'<': "Less", '>': "Greater", '=': "Equal", '!': "Not", '+': "Plus", '-': "Minus", '*': "Star", '/': "Slash",
	'%': "Percent", '#': "Hash", '@': "At", '$': "Dollar", '&': "And", '|': "Or", '~': "Tilde", '^': "Caret",
	'.': "Dot", ',': "Comma", ':': "Colon", ' ': "Space", '_': "_",
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// spell writes text as part of a Go name, with a word for each symbol.
func spell(text string) string {
	var name strings.Builder
	for _, r := range text {
		if inWord(r) {
			name.WriteRune(r)
		} else {
			name.WriteString(cmp.Or(symbols[r], fmt.Sprintf("U%04X", r)))
		}
	}
	return name.String()
}

// valueName names a value of an enum. A symbol at either end is part of its meaning, as in "<=", "-date" and "c++".
func valueName(value string) string {
	fromWord := strings.TrimLeftFunc(value, func(r rune) bool { return !inWord(r) })
	words := strings.TrimRightFunc(fromWord, func(r rune) bool { return !inWord(r) })
	before, after := value[:len(value)-len(fromWord)], fromWord[len(words):]
	return cmp.Or(spell(before)+camel(words)+spell(after), "Empty")
}

// distinct names each text. Texts that would share a name all get their own spelling after it, so that a new one
// breaks the author's build. With numbers, it could take over a name that the author's code uses for another.
func distinct(texts []string, name func(string) string) map[string]string {
	names, uses := map[string]string{}, map[string]int{}
	for _, text := range texts {
		names[text] = name(text)
		uses[names[text]]++
	}
	for text, shared := range names {
		if uses[shared] > 1 {
			names[text] = shared + "_" + spell(text)
		}
	}
	return names
}

// A scope holds the Go names that are taken in one place.
type scope map[string]bool

func newScope(reserved ...string) scope {
	s := scope{}
	for _, name := range reserved {
		s[name] = true
	}
	return s
}

// take returns name, with a number after it if that is needed to make it unique.
func (s scope) take(name string) string {
	unique := name
	for n := 2; s[unique]; n++ {
		unique = name + "_" + strconv.Itoa(n)
	}
	s[unique] = true
	return unique
}

// fitsTag reports whether encoding/json takes key as the name in a struct tag.
func fitsTag(key string) bool {
	return key != "" && !strings.ContainsFunc(key, func(r rune) bool {
		return !inWord(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	})
}

const commentWidth = 110

// comment makes lines of comment of any text. Nothing in the text can end the comment or direct the Go tools.
func comment(text string) string {
	// gofmt would turn a line that begins with +build into a build constraint.
	text = strings.ReplaceAll(text, "+build", "+ build")
	var lines []string
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < commentWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, "// "+word)
		}
	}
	return strings.Join(append(lines, ""), "\n")
}
