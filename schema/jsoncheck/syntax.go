package jsoncheck

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// SyntaxError is JSON that cannot be read, or not in one way only. It quotes keys, never a value.
type SyntaxError struct {
	// Offset is the index of the byte at fault.
	Offset int
	// Rule is "syntax", "duplicate-key" or "limit".
	Rule    string
	Message string

	differInCase bool
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %s", e.Offset+1, e.Message)
}

const jsonSpace = " \t\r\n"

// describeSyntax words the tokenizer's error anew, because its own text quotes the input.
func describeSyntax(data []byte, err error) *SyntaxError {
	if ours, ok := errors.AsType[*SyntaxError](err); ok {
		return ours
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return syntaxErrorAt(data, len(data), "the text ends too soon: a value, or a closing quote or bracket, is missing")
	}
	cause, message := syntax.Err.Error(), "expected a key or a value: keys and text go in straight double quotes"
	switch {
	case strings.Contains(cause, "UTF-8"):
		message = "the text is not UTF-8"
	case strings.Contains(cause, "escape sequence"), strings.Contains(cause, "surrogate"):
		message = `invalid escape in a string: write a backslash as \\`
	case strings.Contains(cause, "in string"):
		message = `a string holds a line break or control character: close the quote, or write it as an escape such as \n`
	case strings.Contains(cause, "in number"):
		message = "invalid number"
	case strings.Contains(cause, "after object name"):
		message = "expected a colon after the key"
	case strings.Contains(cause, "after object value"), strings.Contains(cause, "after array"):
		message = "expected a comma or a closing bracket"
	}
	return syntaxErrorAt(data, int(syntax.ByteOffset), message)
}

// syntaxErrorAt names the habits of JavaScript where it sees one, and otherwise gives message.
func syntaxErrorAt(data []byte, offset int, message string) *SyntaxError {
	rest := data[min(offset, len(data)):]
	afterComma, comma := bytes.CutPrefix(rest, []byte(","))
	afterComma = bytes.TrimLeft(afterComma, jsonSpace)
	switch {
	case bytes.HasPrefix(rest, []byte("//")), bytes.HasPrefix(rest, []byte("/*")), bytes.HasPrefix(rest, []byte("#")):
		message = "JSON has no comments"
	case comma && len(afterComma) > 0 && (afterComma[0] == '}' || afterComma[0] == ']'):
		message = "trailing comma: JSON allows none before a closing bracket"
	}
	return &SyntaxError{Offset: offset, Rule: "syntax", Message: message}
}
