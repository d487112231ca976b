package loader

import (
	"errors"
	"fmt"
)

// The ways in which the host refuses or fails a call; test for them with [errors.Is].
// A failure of the tool itself is not one of them: it is a result with IsError set.
var (
	// ErrNotFound: the session has no such tool. It may be undeclared, switched off or withheld.
	ErrNotFound = errors.New("no such tool")
	// ErrInvalid: the arguments or the session's options are wrong.
	ErrInvalid = errors.New("invalid request")
	// ErrForbidden: the session's caller was not given its agent, or named a channel.
	ErrForbidden = errors.New("forbidden")
	// ErrBlocked: a hook said no, or could not be asked.
	ErrBlocked = errors.New("blocked by a hook")
	// ErrUnavailable: the plugin cannot run or has crashed, or the host is full or closed.
	ErrUnavailable = errors.New("unavailable")
	// ErrTimeout: the tool outlasted limits.toolTimeout.
	ErrTimeout = errors.New("timed out")
)

var errClosed = failure(ErrUnavailable, "the host is shutting down")

// kindError is of a kind without repeating the kind's words.
type kindError struct{ kind, cause error }

func (e kindError) Error() string   { return e.cause.Error() }
func (e kindError) Unwrap() []error { return []error{e.kind, e.cause} }

func failure(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Errorf(format, args...)}
}

func cannotRun(id string, cause error) error {
	return failure(ErrUnavailable, "plugin %s cannot run: %w", id, cause)
}
