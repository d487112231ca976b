package jsoncheck

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// formatExamples go into an error, since a format's name does not say what is missing.
var formatExamples = map[string]string{
	"date-time": "2027-01-31T09:30:00Z or 2027-01-31T09:30:00+01:00",
	"date":      "2027-01-31",
	"time":      "09:30:00Z or 09:30:00+01:00",
	"duration":  "PT1H30M or P2D",
	"uuid":      "123e4567-e89b-42d3-a456-426614174000",
}

// formatCheck returns nil for an unknown format. The check is given strings only.
func formatCheck(name string) func(any) bool {
	library := jsonschema.Formats[name]
	switch name {
	case "regex":
		return func(value any) bool {
			_, err := compilePattern(value.(string))
			return err == nil
		}
	case "uri", "uri-reference", "iri", "iri-reference":
		// The library leaves these to net/url, which takes characters that RFC 3986 does not.
		refused := func(r rune) bool {
			return r <= ' ' || r == 0x7f || strings.ContainsRune("\"<>\\^`{|}", r) || r >= utf8.RuneSelf && name[0] == 'u'
		}
		return func(value any) bool { return !strings.ContainsFunc(value.(string), refused) && library(value) }
	case "uri-template":
		return func(value any) bool { return uriTemplate().MatchString(value.(string)) }
	}
	return library
}

// uriTemplate is the grammar of RFC 6570.
var uriTemplate = sync.OnceValue(func() *regexp.Regexp {
	const (
		escape   = `%[0-9A-Fa-f]{2}`
		literal  = `[^\x00-\x20\x7f"%<>\\^{|}` + "`]|" + escape
		word     = `(?:\w|` + escape + `)+`
		variable = word + `(?:\.` + word + `)*(?::[1-9]\d{0,3}|\*)?`
	)
	return regexp.MustCompile(`^(?:` + literal + `|\{[+#./;?&]?` + variable + `(?:,` + variable + `)*\})*$`)
})
