package redact

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// dsnPassword finds the password in user:password@host, with or without a scheme, or after a keyword.
var dsnPassword = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[\w+.:-]+://)?[^:/@\s]*:([^/\s]+)@` +
		`|(?i)[?&]\w*password=([^&#\s]+)` +
		`|(?:^|[\s;])(?:\w*password|pwd)\s*=\s*(?:'((?:\\.|[^'\\])+)'|((?:\\.|[^\s\\])+))`)
})

// passwordForms lists the spellings of the passwords in a secret that is a DSN. Drivers take a DSN apart,
// and print its pieces or put them together in another way.
func passwordForms(secret string) (all []form) {
	for _, match := range dsnPassword().FindAllStringSubmatch(strings.TrimSpace(secret), -1) {
		written := strings.Join(match[1:], "")
		decoded, _ := url.PathUnescape(written)
		unescaped := strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\ `, ` `).Replace(written)
		beforeSemicolon, _, _ := strings.Cut(match[4], ";")
		for _, password := range []string{written, decoded, unescaped, beforeSemicolon} {
			if isDistinctive(password) {
				all = append(all, anywhere(forms(password))...)
			} else if password != "" {
				all = append(all, inDSN(password)...)
			}
		}
	}
	return all
}

// isDistinctive reports whether a password is unlikely to be in other text. Masking one like "postgres"
// everywhere would garble results, and give it away.
func isDistinctive(password string) bool {
	return len(password) >= 12 || len(password) >= 8 && strings.ContainsFunc(password, func(r rune) bool { return !unicode.IsLetter(r) })
}

func inDSN(password string) (all []form) {
	for _, spelling := range spellings(password) {
		for _, around := range [][2]string{{":", "@"}, {"assword=", ""}, {"assword='", ""}, {"ASSWORD=", ""}, {"wd=", ""}} {
			all = append(all, form{around[0] + spelling + around[1], len(around[0]), len(around[1])})
		}
	}
	return all
}
