package redact

import (
	"bytes"
	"errors"
	"io"
)

// Reader returns a reader of from's bytes without secrets, however the reads divide them. It holds back
// only an ending that may be the start of a secret, so a stream of events is not delayed.
func (r *Redactor) Reader(from io.Reader) io.Reader {
	if r == nil {
		return from
	}
	return &reader{redactor: r, from: from}
}

type reader struct {
	redactor *Redactor
	from     io.Reader
	// window is the latest input. Its first passed bytes have been masked already, and are kept because
	// a secret may start in them.
	window []byte
	passed int
	ready  bytes.Buffer
	err    error
}

func (r *reader) Read(p []byte) (int, error) {
	for r.ready.Len() == 0 && len(p) > 0 {
		if r.err != nil {
			return 0, r.err
		}
		var n int
		n, r.err = r.from.Read(p)
		r.window = append(r.window, p[:n]...)
		end := len(r.window)
		if !errors.Is(r.err, io.EOF) {
			end = max(r.passed, end-r.redactor.unfinished(r.window))
		}
		r.ready.Write(r.redactor.part(r.window, r.passed, end))
		drop := max(0, end-r.redactor.longest)
		r.window, r.passed = r.window[:copy(r.window, r.window[drop:])], end-drop
	}
	return r.ready.Read(p)
}

// unfinished is the length of the longest ending of text that more bytes could make a secret.
func (r *Redactor) unfinished(text []byte) (longest int) {
	for _, form := range r.forms {
		for n := min(len(form.bytes)-1, len(text)); n > longest; n-- {
			if bytes.HasSuffix(text, form.bytes[:n]) {
				longest = n
			}
		}
	}
	return longest
}
