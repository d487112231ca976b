package oci

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	// maxTries bounds the tries in a row that get nowhere.
	maxTries      = 6
	firstBackoff  = 100 * time.Millisecond
	maxRetryAfter = time.Minute
)

var errStalled = errors.New("the connection stalled")

// backoff is the pause after so many failures. The jitter keeps a fleet from returning in step.
func backoff(failures int) time.Duration {
	pause := firstBackoff << (failures - 1)
	return pause + rand.N(pause/2)
}

// weight is what a failure counts toward maxTries: a stall has cost much time already.
func weight(err error) int {
	if errors.Is(err, errStalled) {
		return 2
	}
	return 1
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// persistent repeats a request that met a passing fault. It lies below the library's
// authentication, so pings, tokens and uploads get the same care as downloads.
type persistent struct {
	next http.RoundTripper
	host *host
}

func (p *persistent) RoundTrip(req *http.Request) (*http.Response, error) {
	// A chunk of an upload may have been half taken, so the whole upload starts again instead.
	repeatable := req.Method != http.MethodPatch && (req.Body == nil || req.GetBody != nil)
	resp, err := p.next.RoundTrip(req)
	for failures := weight(err); repeatable && failures < maxTries && req.Context().Err() == nil; failures += weight(err) {
		// A server that fails on Range does so each time. The download asks for the whole blob instead.
		if !passing(resp, err) || err == nil && resp.StatusCode == http.StatusInternalServerError && req.Header.Get("Range") != "" {
			break
		}
		pause := backoff(failures)
		if err == nil {
			asked := retryAfter(resp.Header)
			_ = resp.Body.Close()
			switch {
			case asked > maxRetryAfter:
				return nil, finalError(fmt.Sprintf("it answers %s and asks for a pause of %s; try again then",
					resp.Status, asked.Round(time.Second)))
			case asked >= time.Second:
				p.host.network.warnf("registry %s is busy (%s); waiting %s as it asks", p.host.name, resp.Status, asked.Round(time.Second))
			}
			if pause = max(pause, asked); resp.StatusCode == http.StatusTooManyRequests {
				if resp, err = p.waitInTurn(req, asked); err == nil && resp.StatusCode == http.StatusTooManyRequests {
					break
				}
				continue
			}
		}
		resp, err = p.repeat(req, pause)
	}
	return resp, err
}

// repeat sends a request again after a pause.
func (p *persistent) repeat(req *http.Request, pause time.Duration) (_ *http.Response, err error) {
	if err := sleep(req.Context(), pause); err != nil {
		return nil, err
	}
	if req.Body != nil {
		req = req.Clone(req.Context())
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return p.next.RoundTrip(req)
}

// rateQueue lines up the requests that met a host's rate limit, so that they do not use it up for each other.
type rateQueue struct {
	mu     sync.Mutex
	warned bool
	// stuckSince is when the limit last began to let none of them through; zero if the last one passed.
	stuckSince time.Time
}

// waitInTurn repeats a request that was answered 429, until it passes or no request has passed for two stall timeouts.
func (p *persistent) waitInTurn(req *http.Request, asked time.Duration) (*http.Response, error) {
	q, network := &p.host.queue, p.host.network
	askedUntil := time.Now().Add(asked)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stuckSince.IsZero() {
		q.stuckSince = time.Now()
	}
	if !q.warned && asked < time.Second {
		q.warned = true
		network.warnf("registry %s limits the rate of requests (429 Too Many Requests); waiting, and sending them one by one",
			p.host.name)
	}
	for try := 1; ; try++ {
		resp, err := p.repeat(req, max(backoff(min(try, 4)), time.Until(askedUntil)))
		if err != nil || resp.StatusCode != http.StatusTooManyRequests {
			q.stuckSince = time.Time{}
			return resp, err
		}
		asked = retryAfter(resp.Header)
		if asked > maxRetryAfter || time.Since(q.stuckSince) > 2*network.stallTimeout() {
			return resp, nil
		}
		askedUntil = time.Now().Add(asked)
		_ = resp.Body.Close()
	}
}

// passing goes by what will not mend itself, since the ways for a connection to break differ by
// system and protocol, and those of HTTP/2 have no exported types.
func passing(resp *http.Response, err error) bool {
	if err == nil {
		return passingStatus(resp.StatusCode)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op == "read" || failure.Op == "write"
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return !untrusted && !notTLS
}

func passingStatus(code int) bool {
	return code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500 && code != http.StatusNotImplemented
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

// watchdog ends an exchange in which no byte moves for a while. A slow one may take any time.
type watchdog struct {
	next  http.RoundTripper
	limit time.Duration
}

func (w *watchdog) RoundTrip(req *http.Request) (*http.Response, error) {
	limit := w.limit
	if req.Method == http.MethodPut || req.Method == http.MethodPatch {
		limit *= 8 // a registry hashes and moves a large blob before it answers
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	alarm := time.AfterFunc(limit, func() { cancel(fmt.Errorf("%w for %s", errStalled, limit)) })
	req = req.WithContext(ctx)
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = &watchedUpload{req.Body, alarm, limit}
	}
	resp, err := w.next.RoundTrip(req)
	alarm.Stop()
	if err != nil {
		cancel(err)
		return nil, context.Cause(ctx)
	}
	resp.Body = &watchedDownload{resp.Body, alarm, limit, ctx, cancel}
	return resp, nil
}

type watchedUpload struct {
	io.ReadCloser
	alarm *time.Timer
	limit time.Duration
}

func (u *watchedUpload) Read(p []byte) (int, error) {
	u.alarm.Stop() // a slow source is not the registry's fault
	defer u.alarm.Reset(u.limit)
	return u.ReadCloser.Read(p)
}

type watchedDownload struct {
	body   io.ReadCloser
	alarm  *time.Timer
	limit  time.Duration
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func (d *watchedDownload) Read(p []byte) (int, error) {
	d.alarm.Reset(d.limit)
	n, err := d.body.Read(p)
	d.alarm.Stop()
	if err != nil && !errors.Is(err, io.EOF) && d.ctx.Err() != nil {
		err = context.Cause(d.ctx)
	}
	return n, err
}

func (d *watchedDownload) Close() error {
	defer d.cancel(nil)
	return d.body.Close()
}
