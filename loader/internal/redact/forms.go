package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// minEncoded is the shortest piece of base64 or hex that is not expected in other text.
const minEncoded = 6

// forms lists the spellings of a secret, with repeats.
func forms(secret string) []string {
	trimmed := strings.TrimSpace(secret)
	if trimmed == "" {
		return nil
	}
	var all []string
	for _, text := range []string{secret, trimmed} {
		all = append(append(all, spellings(text)...), encodings(text)...)
	}
	// Logs are read a line at a time, so each line of a key file is a secret too, unless it is only punctuation.
	if strings.ContainsAny(trimmed, "\r\n") {
		for line := range strings.FieldsFuncSeq(trimmed, func(r rune) bool { return r == '\r' || r == '\n' }) {
			if strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
				all = append(all, spellings(strings.TrimSpace(line))...)
			}
		}
	}
	return all
}

// spellings are text as it appears in URLs and in quotes, up to two deep, as in JSON within JSON.
func spellings(text string) []string {
	query := url.QueryEscape(text)
	once := append(quotings(text), text, diag.Line(text), query, strings.ReplaceAll(query, "+", "%20"),
		url.PathEscape(text), (&url.URL{Path: text}).EscapedPath(), url.User(text).String())
	all := once
	for _, quoted := range once {
		all = append(all, quotings(quoted)...)
	}
	return all
}

func quotings(text string) []string {
	return []string{jsonEscape(text, true), jsonEscape(text, false), unquoted(strconv.Quote(text)), unquoted(strconv.QuoteToASCII(text))}
}

func jsonEscape(text string, escapeHTML bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // a string always encodes
	return unquoted(strings.TrimSuffix(out.String(), "\n"))
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

// encodings are text in hex and base64, alone and within something longer, such as the user:password
// of HTTP basic authentication.
func encodings(text string) []string {
	var all []string
	add := func(form string) {
		if len(form) >= minEncoded {
			all = append(all, form)
		}
	}
	add(hex.EncodeToString([]byte(text)))
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		add(encoding.EncodeToString([]byte(text)))
		for offset := range 3 {
			// Only the characters whose six bits all come from text.
			shifted := encoding.EncodeToString(append(make([]byte, offset), text...))
			first, end := (offset*8+5)/6, (offset+len(text))*8/6
			add(shifted[first:max(first, end)])
		}
	}
	return all
}
