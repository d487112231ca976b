package jsoncheck

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// matchLimit bounds one match of a pattern that needs backtracking.
const matchLimit = time.Second

// A pattern is an ECMA-262 regular expression. It runs in linear time when RE2 can express it.
type pattern struct {
	source       string
	linear       func() *regexp.Regexp
	backtracking *regexp2.Regexp
}

// ParsePattern gives a schema's pattern as the validator runs it, or nil if it needs backtracking or is invalid.
func ParsePattern(source string) *syntax.Regexp {
	translated, ok := toRE2(source)
	if !ok {
		return nil
	}
	parsed, _ := syntax.Parse(translated, syntax.Perl)
	return parsed
}

func compilePattern(source string) (*pattern, error) {
	if ParsePattern(source) != nil {
		return &pattern{source: source, linear: sync.OnceValue(func() *regexp.Regexp {
			translated, _ := toRE2(source)
			return regexp.MustCompile(translated)
		})}, nil
	}
	re, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		// Without the u flag, JavaScript forgives needless escapes such as \_, and authors rely on that.
		if re, err = regexp2.Compile(source, regexp2.ECMAScript); err != nil {
			return nil, err
		}
	}
	re.MatchTimeout = matchLimit
	return &pattern{source: source, backtracking: re}, nil
}

func (p *pattern) match(text string, m *meter) bool {
	if p.linear != nil {
		return p.linear().MatchString(text)
	}
	m.tick()
	matched, err := p.backtracking.MatchString(text)
	if err != nil { // which quotes the text
		panic(overLimit("matching the pattern " + p.source + " went past its limit of " + matchLimit.String() + " or of memory"))
	}
	return matched
}

const ecmaSpace = `\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`

// toRE2 respells what both dialects accept but read differently. It gives up where it cannot.
func toRE2(source string) (string, bool) {
	var out strings.Builder
	inClass := false
	for i := 0; i < len(source); i++ {
		token := source[i : i+1]
		if token == `\` && i+1 < len(source) {
			token = source[i : i+2]
			i++
		}
		switch {
		case token == `\S` && inClass, token == `\a`, token == `\Q`,
			token == "[" && !inClass && (strings.HasPrefix(source[i:], "[]") || strings.HasPrefix(source[i:], "[^]")),
			len(token) == 2 && '1' <= token[1] && token[1] <= '9':
			return "", false
		case token == `\s` && inClass:
			token = ecmaSpace
		case token == `\s`:
			token = "[" + ecmaSpace + "]"
		case token == `\S`:
			token = "[^" + ecmaSpace + "]"
		case token == "." && !inClass:
			token = `[^\n\r\x{2028}\x{2029}]`
		case token == "[" && inClass:
			token = `\[`
		case token == "[", token == "]":
			inClass = token == "["
		}
		out.WriteString(token)
	}
	return out.String(), true
}
