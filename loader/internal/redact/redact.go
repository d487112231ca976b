// Package redact keeps secrets out of text that is shown or logged. Start at [New].
//
// It guards against accidents, such as a logged URL or a dumped config. A plugin that means to leak
// a secret that it was given can always encode it in some other way.
package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Redactor hides a set of secrets. It is safe for concurrent use, and nil hides nothing.
type Redactor struct {
	forms   []pattern
	longest int
}

// form is one spelling of a secret. Its first and last few bytes may be only the text around the secret,
// which stays.
type form struct {
	text          string
	before, after int
}

// pattern is a form that is ready for searching.
type pattern struct {
	form
	bytes []byte
}

func anywhere(texts []string) (all []form) {
	for _, text := range texts {
		all = append(all, form{text: text})
	}
	return all
}

// New returns a redactor for secrets as they are and as programs commonly encode them, and for the
// password in a secret that is a DSN.
func New(secrets []string) *Redactor {
	r, seen := &Redactor{}, map[form]bool{{}: true}
	for _, secret := range secrets {
		for _, f := range append(anywhere(forms(secret)), passwordForms(secret)...) {
			if !seen[f] {
				seen[f] = true
				r.forms = append(r.forms, pattern{f, []byte(f.text)})
				r.longest = max(r.longest, len(f.text))
			}
		}
	}
	if len(r.forms) == 0 {
		return nil
	}
	return r
}

// String returns text without secrets.
func (r *Redactor) String(text string) string {
	if r == nil {
		return text
	}
	return string(r.Bytes([]byte(text)))
}

// Bytes returns text without secrets: text itself if it holds none.
func (r *Redactor) Bytes(text []byte) []byte { return r.part(text, 0, len(text)) }

// part redacts text[from:n], also where a secret runs past either end. Secrets that overlap share one mask,
// so that replacing one leaves no piece of another.
func (r *Redactor) part(text []byte, from, n int) []byte {
	spans := r.find(text)
	if len(spans) == 0 {
		return text[from:n]
	}
	var out []byte
	done := from
	for _, s := range spans {
		if s.start >= n {
			break
		}
		if s.start >= done {
			out = append(append(out, text[done:s.start]...), Mask...)
		}
		done = max(done, s.end)
	}
	return append(out, text[min(done, n):n]...)
}

type span struct{ start, end int }

// find lists where secrets occur, in order.
func (r *Redactor) find(text []byte) []span {
	if r == nil {
		return nil
	}
	var spans []span
	for _, form := range r.forms {
		for from := 0; ; from++ {
			at := bytes.Index(text[from:], form.bytes)
			if at < 0 {
				break
			}
			from += at
			spans = append(spans, span{from + form.before, from + len(form.bytes) - form.after})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return spans
}

func (r *Redactor) occursIn(text []byte) bool {
	return r != nil && slices.ContainsFunc(r.forms, func(form pattern) bool { return bytes.Contains(text, form.bytes) })
}

// JSON is [Redactor.Bytes] for a JSON document, which stays valid: a string loses the secret, and a
// number that holds one becomes the mask.
func (r *Redactor) JSON(document []byte) []byte {
	if !r.occursIn(document) {
		return document
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var out []byte
	done := 0
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.Token()
		if err != nil {
			// Nothing is left, or it is not JSON.
			return append(append(out, document[done:before]...), r.Bytes(document[before:])...)
		}
		var clean string
		switch value := token.(type) {
		case string:
			if clean = r.String(value); clean == value {
				continue
			}
		case json.Number:
			if clean = Mask; !r.occursIn([]byte(value)) {
				continue
			}
		default:
			continue
		}
		start := before + bytes.IndexAny(document[before:], `"-0123456789`)
		out = append(append(out, document[done:start]...), `"`+jsonEscape(clean, false)+`"`...)
		done = int(decoder.InputOffset())
	}
}

// Error returns err with no secret in its text. [errors.Is] and [errors.As] still see through it.
func (r *Redactor) Error(err error) error {
	if r == nil || err == nil {
		return err
	}
	if text := r.String(err.Error()); text != err.Error() {
		return &redactedError{text, err}
	}
	return err
}

type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }
