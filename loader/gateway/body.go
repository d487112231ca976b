package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/budget"
)

const (
	// A body must keep up 500 bytes a second, so each byte earns it this much time.
	timePerByte = time.Second / 500
	// envelopeBytes is the room that a request has around its arguments.
	envelopeBytes = 64 << 10
)

// pacedBody fails a body that falls behind. Only time spent waiting for the sender counts,
// so neither a long upload nor a plugin that reads slowly is cut.
type pacedBody struct {
	io.ReadCloser
	connection           http.ResponseController
	stallTimeout, credit time.Duration
	perByte              time.Duration
	deadline             time.Time
	ended                error
	// whole is set at the body's end, perhaps by a proxy's goroutine.
	whole atomic.Bool
}

func pace(w http.ResponseWriter, r *http.Request, stallTimeout time.Duration) *http.Request {
	body := &pacedBody{
		ReadCloser: r.Body, connection: *http.NewResponseController(w),
		stallTimeout: stallTimeout, credit: stallTimeout, perByte: timePerByte,
	}
	// net/http itself reads a body that the handler leaves.
	body.setDeadline(time.Now().Add(stallTimeout))
	return withBody(r, body)
}

// setDeadline skips a change too small to matter, as for a body that came with its headers.
func (b *pacedBody) setDeadline(deadline time.Time) {
	if deadline.Sub(b.deadline).Abs() > b.stallTimeout/100 {
		b.deadline = deadline
		_ = b.connection.SetReadDeadline(deadline)
	}
}

// withBody leaves r alone: net/http looks at its Body to learn whether the connection can be used again.
func withBody(r *http.Request, body io.ReadCloser) *http.Request {
	changed := *r
	changed.Body = body
	return &changed
}

// relax lets the body go at any rate, and pause for six times as long.
func (b *pacedBody) relax() {
	b.stallTimeout *= 6
	b.credit, b.perByte = b.stallTimeout, b.stallTimeout
}

func (b *pacedBody) Read(p []byte) (int, error) {
	// At the end net/http lifts the deadline. To set it again would cancel a long answer.
	if b.ended != nil {
		return 0, b.ended
	}
	start := time.Now()
	b.setDeadline(start.Add(b.credit))
	n, err := b.ReadCloser.Read(p)
	if b.ended = err; err == nil {
		earned := time.Duration(min(n, 1<<20)) * b.perByte
		b.credit = min(b.credit-time.Since(start)+earned, b.stallTimeout)
	}
	if err == io.EOF {
		b.whole.Store(true)
	}
	return n, err
}

// closeUnlessWhole keeps the rest of an unfinished body from being read as the next request, as it would be
// after a full-duplex handler. Once the headers are out, only a MaxBytesReader can have the connection closed.
func (b *pacedBody) closeUnlessWhole(w http.ResponseWriter) {
	if !b.whole.Load() {
		_, _ = io.ReadAll(http.MaxBytesReader(w, newBufferedBody([]byte{0}), 0))
	}
}

// readBody returns the whole body of a call, and the lease of its room, which the caller must release.
// If the body is too large or too slow, or no room comes, it answers so and returns no lease.
func (s *Server) readBody(w http.ResponseWriter, r *http.Request) ([]byte, *budget.Lease) {
	limitMiB := s.host.Config().Limits.PayloadMiB
	limit := limitMiB<<20 + envelopeBytes
	var body []byte
	var lease *budget.Lease
	var err error
	if r.ContentLength <= int64(limit) {
		if lease, err = s.host.Budget().Reserve(r.Context(), int(max(r.ContentLength, 0))); err == nil {
			body, err = readWithin(lease, w, r, limit)
		}
	}
	switch {
	case max(r.ContentLength, int64(len(body))) > int64(limit):
		refuse(w, r, http.StatusRequestEntityTooLarge, invalidRequest, fmt.Sprintf("the body is over the limit of %d MiB (limits.payloadMiB)", limitMiB))
	case errors.Is(err, budget.ErrFull):
		w.Header().Set("Retry-After", "5")
		refuse(w, r, http.StatusServiceUnavailable, notReady, err.Error())
	case errors.Is(err, os.ErrDeadlineExceeded):
		refuse(w, r, http.StatusRequestTimeout, invalidRequest, "the body came too slowly")
	case err != nil:
		refuse(w, r, http.StatusBadRequest, invalidRequest, "the body was cut short")
	default:
		return bytes.TrimPrefix(body, []byte("\uFEFF")), lease
	}
	lease.Release()
	return nil, nil
}

// readWithin reads up to one byte past limit. A body of unknown length that is not small takes the room of the largest.
func readWithin(lease *budget.Lease, w http.ResponseWriter, r *http.Request, limit int) (body []byte, err error) {
	if r.ContentLength >= 0 {
		body = make([]byte, r.ContentLength)
		source, done := watchSender(lease, w, r.Body, len(body))
		defer done()
		_, err = io.ReadFull(source, body)
		return body, err
	}
	if body, err = io.ReadAll(io.LimitReader(r.Body, budget.SmallBytes)); err == nil && len(body) == budget.SmallBytes {
		if err := lease.Resize(r.Context(), limit); err != nil {
			return nil, err
		}
		source, done := watchSender(lease, w, r.Body, limit)
		body, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(body), source), int64(limit)+1))
		done()
	}
	if err == nil {
		err = lease.Resize(r.Context(), min(len(body), limit))
	}
	return body, err
}

// watchSender lets the budget cut off the sender of a large body, until done is called.
func watchSender(lease *budget.Lease, w http.ResponseWriter, body io.Reader, size int) (_ io.Reader, done func()) {
	if size <= budget.SmallBytes {
		return body, func() {}
	}
	transfer := lease.BeginTransfer(func() { _ = http.NewResponseController(w).SetReadDeadline(time.Now()) })
	return io.TeeReader(body, transfer), transfer.End
}

// bufferedBody is a body that has been read already.
type bufferedBody struct{ *bytes.Buffer }

// Take hands the body over to package mcp, and lets go of it.
func (b bufferedBody) Take() []byte {
	body := b.Bytes()
	*b.Buffer = bytes.Buffer{}
	return body
}

func (bufferedBody) Close() error { return nil }

func newBufferedBody(body []byte) io.ReadCloser { return bufferedBody{bytes.NewBuffer(body)} }

// skipBody has the answer go out at once, where net/http would first wait for the rest of the body.
func skipBody(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		w.Header().Set("Connection", "close")
	}
}
