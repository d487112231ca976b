package gateway

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/sdk"
)

// errorType is error.type in an answer.
type errorType string

const (
	invalidRequest errorType = "invalid_request"
	callBlocked    errorType = "tool_call_blocked"
	notFound       errorType = "not_found"
	toolError      errorType = "tool_error"
	forbidden      errorType = "forbidden"
	notReady       errorType = "not_ready"
)

// net/http counts a body itself only if it fits the buffer.
const countedBytes = 2048

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header()["Content-Type"] = []string{"application/json"}
	if len(body) >= countedBytes {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

func writeError(w http.ResponseWriter, status int, kind errorType, message string) {
	body := appendString([]byte(`{"ok":false,"error":{"type":"`+kind+`","message":`), message)
	writeJSON(w, status, append(body, "}}"...))
}

// refuse is writeError for a request whose body may be unread.
func refuse(w http.ResponseWriter, r *http.Request, status int, kind errorType, message string) {
	skipBody(w, r)
	writeError(w, status, kind, message)
}

func writeHostError(w http.ResponseWriter, err error) {
	switch {
	// First, since a hook that could not be asked carries its cause, which may be of another kind.
	case errors.Is(err, loader.ErrBlocked):
		writeError(w, http.StatusForbidden, callBlocked, err.Error())
	case errors.Is(err, loader.ErrForbidden):
		writeError(w, http.StatusForbidden, forbidden, err.Error())
	case errors.Is(err, loader.ErrNotFound):
		writeError(w, http.StatusNotFound, notFound, err.Error())
	case errors.Is(err, loader.ErrInvalid):
		writeError(w, http.StatusBadRequest, invalidRequest, err.Error())
	default:
		writeError(w, http.StatusInternalServerError, toolError, err.Error())
	}
}

// encodeResult writes a successful answer. The host has checked the structured content,
// which an encoder would parse again.
func encodeResult(result sdk.Result) []byte {
	size := 64 + len(result.StructuredContent)
	for _, part := range result.Content {
		size += 64 + len(part.Text)*5/4 + base64.StdEncoding.EncodedLen(len(part.Data))
	}
	out := append(make([]byte, 0, size), `{"ok":true,"result":{"content":[`...)
	for i, part := range result.Content {
		if i > 0 {
			out = append(out, ',')
		}
		switch plain := part.Annotations == nil; {
		case plain && part.Type == sdk.ContentText:
			out = append(appendString(append(out, `{"type":"text","text":`...), part.Text), '}')
		case plain && part.Type == sdk.ContentImage:
			out = appendString(append(out, `{"type":"image","mimeType":`...), part.MIMEType)
			out = append(base64.StdEncoding.AppendEncode(append(out, `,"data":"`...), part.Data), `"}`...)
		default:
			encoded, _ := part.MarshalMCP() // it was decoded from JSON
			out = append(out, encoded...)
		}
	}
	out = append(out, ']')
	if result.StructuredContent != nil {
		out = append(append(out, `,"structuredContent":`...), result.StructuredContent...)
	}
	return append(out, "}}"...)
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // its only error is for invalid UTF-8, which it has replaced
	return out
}
