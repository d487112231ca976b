package loader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// Nothing may be calling a plugin that runs in the background, so a hang would go unseen without pings.
const pingInterval = 30 * time.Second

// StartOptions say how a host serves.
type StartOptions struct {
	// NoChannels leaves channels stopped, and refuses their messages.
	NoChannels bool
	// Address is what the gateway_start and gateway_stop hooks are told.
	Address string
}

// Start runs the plugins' services and channels until the host closes, and fires gateway_start.
// Plugins go in order of id; within one, services and then channels, by name. A plugin whose start
// fails is undone, reported in the log and in [Host.Status], and tried again with backoff.
// One whose lease another host holds waits for it.
func (h *Host) Start(options StartOptions) error {
	h.changing.Lock()
	defer h.changing.Unlock()
	if h.closed {
		return errClosed
	}
	if !h.serving.CompareAndSwap(nil, &options) {
		return errors.New("the host has started already")
	}
	h.lasting.Store(true)
	g := h.current.Load()
	g.warnOfProblems()
	h.logNotices()
	for _, p := range g.plugins {
		p.background.start(options)
	}
	g.observe(schema.GatewayStart, sdk.Gateway{Address: options.Address})
	return nil
}

// background is the goroutine that keeps one plugin's services and channels running. Host.changing guards it.
type background struct {
	plugin *plugin
	// cancel is nil while the goroutine does not run.
	cancel context.CancelFunc
	done   chan struct{}
}

func (d *definition) units(options StartOptions) []wire.Unit {
	var units []wire.Unit
	for _, id := range slices.Sorted(slices.Values(d.grants.Services)) {
		units = append(units, wire.Unit{ID: id})
	}
	if !options.NoChannels {
		for _, id := range slices.Sorted(maps.Keys(d.grants.Channels)) {
			units = append(units, wire.Unit{Channel: true, ID: id})
		}
	}
	return units
}

// start returns after the first attempt.
func (b *background) start(options StartOptions) {
	p := b.plugin
	units := p.units(options)
	if !p.enabled || len(units) == 0 || b.cancel != nil {
		return
	}
	ctx, cancel := context.WithCancel(p.host.ctx)
	done, attempted := make(chan struct{}), make(chan struct{})
	b.cancel, b.done = cancel, done
	go func() {
		defer close(done)
		attempt := sync.OnceFunc(func() { close(attempted) })
		defer attempt()
		err := underLease(ctx, p, options, attempt, func(ctx context.Context) { b.keepRunning(ctx, units, attempt) })
		if err != nil && ctx.Err() == nil {
			p.record.report("its services and channels cannot start", err)
		}
	}()
	<-attempted
}

func (b *background) stop() {
	if b.cancel != nil {
		b.cancel()
		<-b.done
		b.cancel = nil
	}
}

// keepRunning runs units, again whenever they fail, until ctx ends.
func (b *background) keepRunning(ctx context.Context, units []wire.Unit, attempted func()) {
	for failures := 0; ctx.Err() == nil; failures++ {
		// The supervisor reports a process that fails to start, or crashes.
		if proc, err := b.plugin.supervisorFor(noAgent).hold(ctx); err == nil {
			began := time.Now()
			proc.runUnits(ctx, units, attempted)
			proc.drop()
			if time.Since(began) > healthyAge {
				failures = 0
			}
		} else if !runner.RanAndFailed(err) {
			failures = min(failures, 4) // the cause may be repaired at any moment, and asking is cheap
		}
		attempted()
		pause(ctx, 4*backoff(failures))
	}
}

// runUnits starts units in order, and stops those that started in reverse: when one fails,
// when ctx ends, or not at all if the process does.
func (proc *process) runUnits(ctx context.Context, units []wire.Unit, started func()) {
	p := proc.plugin
	limit := p.host.Config().Limits.HookTimeout
	units = slices.DeleteFunc(slices.Clone(units), func(u wire.Unit) bool { return u.Channel && proc.Passive(u.ID) })
	proc.draining.Store(false)
	for i, unit := range units {
		// Not ctx: a unit that starts as we give up would run on unstopped.
		if err := proc.StartUnit(p.host.ctx, unit, limit); err != nil {
			if errors.Is(err, wire.ErrTimeout) {
				err = fmt.Errorf("%w; Start must return once it is running", err)
				defer proc.killAndWait()
			}
			p.record.report(unit.String()+" failed to start", err)
			proc.stopUnits(units[:i], limit)
			return
		}
	}
	started()
	ping := time.NewTicker(pingInterval)
	defer ping.Stop()
	for {
		select {
		case <-ping.C:
			proc.Ping(ctx, limit)
		case <-proc.Exited():
			return
		case <-ctx.Done():
			proc.stopUnits(units, limit)
			return
		}
	}
}

func (proc *process) stopUnits(units []wire.Unit, limit time.Duration) {
	p := proc.plugin
	overdue := false
	if slices.ContainsFunc(units, func(u wire.Unit) bool { return u.Channel }) {
		// Replies need their channel, so open deliveries finish first. Those that will not, end with the process.
		proc.draining.Store(true)
		ctx, cancel := context.WithTimeout(p.host.ctx, p.host.Config().Limits.ToolTimeout)
		overdue = proc.deliveries.wait(ctx) != nil
		cancel()
	}
	for _, unit := range slices.Backward(units) {
		if err := proc.StopUnit(p.host.ctx, unit, limit); err != nil && proc.Alive() {
			p.record.report(unit.String()+" failed to stop", err)
			overdue = overdue || errors.Is(err, wire.ErrTimeout)
		}
	}
	// The lease passes on next, and nothing may run twice at once.
	if overdue || !proc.Alive() {
		proc.killAndWait()
	}
}
