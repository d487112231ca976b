package redact

import (
	"bytes"
	"io"
)

// maxLine is the longest line that is passed on whole.
const maxLine = 64 << 10

// Lines returns a writer that calls emit with each line written to it, redacted and without its line
// ending, however the writes divide the text. A line past 64 KiB is cut. Close passes on an
// unfinished last line. The writer is for one goroutine at a time.
func (r *Redactor) Lines(emit func(line string)) io.WriteCloser {
	// Enough is kept beyond the cut to recognize a secret that lies across it.
	keep := maxLine + 1
	if r != nil {
		keep += r.longest
	}
	return &lineWriter{redactor: r, emit: emit, keep: keep}
}

type lineWriter struct {
	redactor *Redactor
	emit     func(string)
	keep     int
	line     []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		piece, ended := bytes.CutSuffix(piece, []byte("\n"))
		w.line = append(w.line, piece[:min(len(piece), w.keep-len(w.line))]...)
		if ended {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) Close() error {
	if len(w.line) > 0 {
		w.flush()
	}
	return nil
}

func (w *lineWriter) flush() {
	line := bytes.TrimSuffix(w.line, []byte("\r"))
	text := string(w.redactor.part(line, 0, min(len(line), maxLine)))
	if len(line) > maxLine {
		text += " [cut at 64 KiB]"
	}
	w.line = w.line[:0]
	w.emit(text)
}
