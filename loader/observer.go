package loader

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/schema"
)

const (
	// A plugin's queue holds this many bytes of events, each counted as at least minEventWeight.
	queueWeight    = 64 << 20
	minEventWeight = 16 << 10
	// maxObserverWait is how long others wait for an observer that lags: callers for room in its queue,
	// and observers of lower priority for their turn.
	maxObserverWait = time.Second
	// Events that have piled up go to the plugin together, up to this weight.
	batchWeight = 64 * minEventWeight
	// batchPause lets events pile up after a batch that was not full. Each batch costs the plugin far more than an event.
	batchPause = time.Millisecond
)

// observer is the queue of one plugin's observing hooks. Events wait here, not their callers,
// so an observer that is slow or hung delays nobody until it is full, and then only once.
type observer struct {
	plugin *plugin
	setUp  sync.Once
	room   *semaphore.Weighted
	// stalled is set when a caller has waited for room in vain; later ones then do not wait.
	stalled atomic.Bool
	// suspects counts the next events that are to be shown one at a time. Only showEvents uses it.
	suspects int

	mu      sync.Mutex
	queue   []observation
	working bool
	dropped int
}

type observation struct {
	hook  hookBinding
	event []byte
	// after is closed when the hook before this one has seen the event, and seen when this one has.
	after, seen chan struct{}
	fired       time.Time
}

func (o observation) weight() int64 {
	return int64(min(max(len(o.event), minEventWeight), queueWeight))
}

// observe queues an event for the hooks that observe it.
func (g *generation) observe(name schema.HookName, event any, toolNames ...string) {
	var last observation
	for b := range g.hooksOn(name, "", toolNames...) {
		if last.event == nil {
			last.event, last.fired = runner.EncodeEvent(event), time.Now()
		}
		last.hook, last.after, last.seen = b, last.seen, make(chan struct{})
		b.plugin.observer.enqueue(last)
	}
}

func (o *observer) enqueue(next observation) {
	p := o.plugin
	admitted := o.admit(p.host.ctx, next.weight(), next.hook.timeout())
	o.mu.Lock()
	defer o.mu.Unlock()
	if !admitted {
		if o.dropped++; o.dropped == 1 {
			const lagging = "the plugin is not keeping up with its observing hooks"
			p.log().Error(lagging + "; events are being dropped")
			p.record.noteError(lagging, errors.New("events were dropped"))
		}
		close(next.seen)
		return
	}
	p.host.events.add()
	o.queue = append(o.queue, next)
	if !o.working {
		o.working = true
		p.retain()
		go o.showEvents()
	}
}

// admit waits for room in the queue. Only a few large events fill it, and each takes long, so those wait longer:
// maxObserverWait for each MiB, up to the hook's time limit.
func (o *observer) admit(ctx context.Context, weight int64, hookLimit time.Duration) bool {
	o.setUp.Do(func() { o.room = semaphore.NewWeighted(queueWeight) })
	if o.room.TryAcquire(weight) {
		return true
	}
	if o.stalled.Load() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, max(maxObserverWait, min(time.Duration(weight>>20)*maxObserverWait, hookLimit)))
	defer cancel()
	admitted := o.room.Acquire(ctx, weight) == nil
	o.stalled.Store(!admitted)
	return admitted
}

// showEvents works through the queue until it is empty.
func (o *observer) showEvents() {
	p := o.plugin
	defer p.release()
	for {
		o.mu.Lock()
		batch := o.queue
		if o.queue = nil; len(batch) == 0 {
			if o.dropped > 0 {
				p.log().Error("observing hooks missed events", "count", o.dropped)
			}
			o.working, o.dropped = false, 0
			o.stalled.Store(false)
			o.mu.Unlock()
			return
		}
		o.mu.Unlock()
		var weight int64
		for len(batch) > 0 {
			shown := batch[:o.show(batch)]
			for _, next := range shown {
				close(next.seen)
				weight += next.weight()
				o.room.Release(next.weight())
				p.host.events.done()
			}
			clear(shown)
			batch = batch[len(shown):]
		}
		if weight < batchWeight {
			time.Sleep(batchPause)
		}
	}
}

// show hands the plugin the first of waiting, and as many more as can go with it. It returns how many are done with.
func (o *observer) show(waiting []observation) int {
	p, first := o.plugin, waiting[0]
	if !first.isDue() {
		select {
		case <-first.after:
		case <-time.After(time.Until(first.fired.Add(maxObserverWait))):
		}
	}
	// A backlog must not keep a plugin that was replaced or removed running for hours.
	if g := p.host.current.Load(); g.plugin(p.id) != p && time.Since(first.fired) > g.config.Limits.ToolTimeout {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.dropped++
		return 1
	}
	events, weight := [][]byte{first.event}, first.weight()
	alone := o.suspects > 0
	if alone {
		o.suspects--
	}
	for _, next := range waiting[1:] {
		if weight += next.weight(); alone || weight > batchWeight || next.hook.name != first.hook.name || !next.isDue() {
			break
		}
		events = append(events, next.event)
	}
	failures, err := first.hook.observe(events)
	if err != nil && len(events) > 1 && !errors.Is(err, ErrUnavailable) {
		// Some event of the batch ended the process. Showing each again by itself loses only that one.
		o.suspects = len(events)
		return 0
	}
	if err != nil {
		if p.host.ctx.Err() == nil {
			p.log().Warn("hook failed", "hook", first.hook.name, "events", len(events), "error", err)
		}
		return len(events)
	}
	for _, failure := range failures {
		if failure != "" {
			p.log().Warn("hook failed", "hook", first.hook.name, "error", failure)
			// A failure of gateway_start must not hide that of a service, which has just been recorded.
			if first.hook.name != schema.GatewayStart {
				p.record.noteError("its "+string(first.hook.name)+" hook failed", errors.New(failure))
			}
		}
	}
	return len(failures)
}

// isDue reports whether the hook before this one has seen the event, or has had its time.
func (o observation) isDue() bool {
	select {
	case <-o.after:
		return true
	default:
		return o.after == nil || time.Since(o.fired) > maxObserverWait
	}
}

func (b hookBinding) observe(events [][]byte) (failures []string, err error) {
	p := b.plugin
	proc, err := p.supervisorFor(noAgent).hold(p.host.ctx)
	if err != nil {
		return nil, err
	}
	defer proc.drop()
	if err := b.declaredIn(proc.spec.Manifest); err != nil {
		return nil, err
	}
	if failures, err = proc.Observe(p.host.ctx, b.name, events, b.timeout()); err == nil {
		proc.noteAnswer()
	}
	return failures, err
}
