package runner

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/redact"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

const (
	// A call's first reports all pass. After those, a tool that reports in a tight loop gets one through per interval.
	freeReports    = 100
	reportInterval = 100 * time.Millisecond
	maxReportBytes = 1 << 10
)

type listenerKey struct{}

// WithProgress returns a context whose tool calls report their progress to listen.
func WithProgress(ctx context.Context, listen func(wire.Progress)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listen)
}

// progressRelay carries one call's reports to its listener: masked, in order, and without holding up the plugin.
type progressRelay struct {
	secrets *redact.Redactor
	queue   chan wire.Progress
	drained chan struct{}

	mu       sync.Mutex
	closed   bool
	passed   int
	lastDone float64
	lastTime time.Time
}

// relayProgress returns nil if nobody listens in ctx. Close the relay before the call returns.
func relayProgress(ctx context.Context, secrets *redact.Redactor) *progressRelay {
	listen, _ := ctx.Value(listenerKey{}).(func(wire.Progress))
	if listen == nil {
		return nil
	}
	r := &progressRelay{secrets: secrets, queue: make(chan wire.Progress, freeReports), drained: make(chan struct{})}
	go func() {
		defer close(r.drained)
		for progress := range r.queue {
			listen(progress)
		}
	}()
	return r
}

// report never waits. It drops a report that does not advance, since MCP requires that each does.
func (r *progressRelay) report(progress wire.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	tooSoon := r.passed >= freeReports && time.Since(r.lastTime) < reportInterval && progress.Done != progress.Total
	if r.closed || tooSoon || r.passed > 0 && progress.Done <= r.lastDone {
		return
	}
	message := r.secrets.String(progress.Message)
	progress.Message = validText(strings.Clone(message[:min(len(message), maxReportBytes)]))
	select {
	case r.queue <- progress:
		r.passed, r.lastDone, r.lastTime = r.passed+1, progress.Done, time.Now()
	default:
	}
}

// close returns once the listener has had its last report.
func (r *progressRelay) close() {
	r.mu.Lock()
	r.closed = true
	close(r.queue)
	r.mu.Unlock()
	<-r.drained
}

// watchedCalls holds the relays of one plugin's open calls, by the ticket that its reports name.
type watchedCalls struct {
	relays     sync.Map // uint64 -> *progressRelay
	lastTicket atomic.Uint64
}

func (w *watchedCalls) add(relay *progressRelay) (ticket uint64, finish func()) {
	ticket = w.lastTicket.Add(1)
	w.relays.Store(ticket, relay)
	return ticket, func() {
		w.relays.Delete(ticket)
		relay.close()
	}
}

// report ignores a ticket whose call has ended.
func (w *watchedCalls) report(ticket uint64, progress wire.Progress) {
	if relay, open := w.relays.Load(ticket); open {
		relay.(*progressRelay).report(progress)
	}
}

func (w *watchedCalls) serve(ctx context.Context, m wire.Message) (wire.Message, error) {
	return wire.HandleJSON(ctx, m, func(_ context.Context, progress wire.Progress) (wire.Nothing, error) {
		ticket, _, err := wire.ParseNumberAndName(m.Head)
		w.report(ticket, progress)
		return wire.Nothing{}, err
	})
}
