package gateway

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/internal/mcpjson"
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
	body := mcpjson.AppendString([]byte(`{"ok":false,"error":{"type":"`+kind+`","message":`), message)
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

// encodeResult writes a successful answer.
func encodeResult(result sdk.Result) []byte {
	out := append(make([]byte, 0, mcpjson.LikelySize(result)), `{"ok":true,"result":{`...)
	return append(mcpjson.AppendResult(out, result), "}}"...)
}
