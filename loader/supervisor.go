package loader

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/sdk"
)

const (
	// A process that nothing needs lingers, so that a run of short sessions does not start one each.
	linger = 2 * time.Second
	// A caller waits out a backoff up to this long, and fails at once on a longer one.
	worthWaiting = time.Second
	firstBackoff = 25 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// A process that has lived this long, or has answered a call, clears its plugin's backoff.
	healthyAge = 10 * time.Second
)

func backoff(failures int) time.Duration { return min(firstBackoff<<min(failures, 16), maxBackoff) }

// supervisor keeps at most one process of a plugin running, for as long as something needs it.
type supervisor struct {
	running    atomic.Pointer[process]
	wasStarted atomic.Bool
	// processes counts those that are starting or have not yet been reaped.
	processes tally
	recording sync.Mutex

	mu        sync.Mutex
	starting  *startAttempt
	retired   bool
	failures  int // in a row
	notBefore time.Time
	// failure is why no process runs; lastError outlasts it, for reports.
	failure   error
	lastError string
	restarts  int
	// A crash is worth waiting out; a plugin that failed to start will only fail again.
	crashed bool
}

type startAttempt struct {
	done chan struct{}
	err  error
}

// process is one run of a plugin.
type process struct {
	*runner.Instance
	plugin *plugin
	*preparation
	answered atomic.Bool
	// deliveries counts the messages from its channels that are not yet answered.
	deliveries tally
	draining   atomic.Bool
	// turns ends with the process, or when the host can wait for turns no longer.
	turns    context.Context
	endTurns context.CancelFunc

	holders int         // guarded by plugin.mu
	idle    *time.Timer // guarded by plugin.mu
}

// hold returns the plugin's process, starting one if need be. The caller must drop it.
func (p *plugin) hold(ctx context.Context) (*process, error) {
	for {
		p.mu.Lock()
		if proc := p.running.Load(); proc != nil {
			if proc.Alive() {
				proc.holders++
				p.mu.Unlock()
				return proc, nil
			}
			p.mu.Unlock()
			<-proc.Exited()
			p.noteCrash(proc)
			continue
		}
		if p.retired {
			p.mu.Unlock()
			return nil, errClosed
		}
		if p.starting == nil {
			if wait := time.Until(p.notBefore); wait > worthWaiting || wait > 0 && !p.crashed {
				defer p.mu.Unlock()
				return nil, p.cannotRun(p.failure)
			}
			p.starting = &startAttempt{done: make(chan struct{})}
			p.processes.add()
			go p.run(p.starting, time.Until(p.notBefore), p.wasStarted.Swap(true))
		}
		attempt := p.starting
		p.mu.Unlock()
		select {
		case <-attempt.done:
			if attempt.err != nil {
				return nil, p.cannotRun(attempt.err)
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// noteAnswer reads first: a write on every call would have the cores fight over one cache line.
func (proc *process) noteAnswer() {
	if !proc.answered.Load() {
		proc.answered.Store(true)
	}
}

// holdAgain adds a holder to a process that is in use.
func (proc *process) holdAgain() {
	proc.plugin.mu.Lock()
	defer proc.plugin.mu.Unlock()
	proc.holders++
}

func (proc *process) drop() {
	proc.plugin.mu.Lock()
	defer proc.plugin.mu.Unlock()
	if proc.holders--; proc.holders == 0 && proc.plugin.running.Load() == proc {
		proc.idle.Reset(linger)
	}
}

func (proc *process) endIfIdle() {
	p := proc.plugin
	p.mu.Lock()
	idle := proc.holders == 0 && p.running.CompareAndSwap(proc, nil)
	p.mu.Unlock()
	if idle {
		proc.Close()
	}
}

// run is the whole life of one process. It outlasts the caller who first needed it.
func (p *plugin) run(attempt *startAttempt, wait time.Duration, again bool) {
	defer p.processes.done()
	time.Sleep(wait)
	proc, err := p.start(again)

	p.mu.Lock()
	p.starting, attempt.err = nil, err
	retired := p.retired
	if err != nil {
		p.noteFailure(err, false)
	} else if !retired {
		proc.idle = time.AfterFunc(linger, proc.endIfIdle)
		defer proc.idle.Stop()
		if p.crashed {
			p.restarts++
		}
		p.failure, p.crashed = nil, false
		p.running.Store(proc)
	}
	p.mu.Unlock()
	close(attempt.done)
	p.recordStatus()
	if err != nil {
		return
	}
	if retired {
		proc.Close()
	}

	defer context.AfterFunc(p.host.ctx, proc.Kill)()
	<-proc.Exited()
	proc.endTurns()
	p.noteCrash(proc)
	p.recordStatus()
}

func (p *plugin) start(again bool) (*process, error) {
	ready, err := p.prepare()
	if err == nil && again {
		err = p.stillTrusted(p.host.Config())
	}
	if err != nil {
		return nil, err
	}
	proc := &process{plugin: p, preparation: ready}
	spec, bound := ready.spec, make(chan struct{})
	defer close(bound)
	spec.Deliver = func(message sdk.InboundMessage, finished func(error)) error {
		select {
		case <-bound:
			return p.host.deliver(proc, message, finished)
		default:
			return errors.New("a plugin cannot deliver messages while it registers")
		}
	}
	if proc.Instance, err = runner.Start(p.host.ctx, spec); err == nil {
		proc.turns, proc.endTurns = context.WithCancel(p.host.chats.ctx)
	}
	return proc, err
}

// noteCrash records the end of proc, unless we ended it or it is recorded already.
func (p *plugin) noteCrash(proc *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.running.CompareAndSwap(proc, nil) {
		return
	}
	if proc.answered.Load() || time.Since(proc.Started) > healthyAge {
		p.failures = 0
	}
	p.noteFailure(proc.Err(), true)
}

func (p *plugin) noteFailure(cause error, crashed bool) {
	wait := backoff(p.failures)
	// A one-off command reports the error itself.
	if p.host.lasting.Load() && (crashed || cause.Error() != p.lastError) {
		p.log().Error("plugin failed", "error", cause, "backoff", wait)
	}
	p.failures++
	p.failure, p.lastError, p.crashed, p.notBefore = cause, cause.Error(), crashed, time.Now().Add(wait)
}

// report logs and records a fault that leaves the plugin's process running.
func (p *plugin) report(what string, cause error) {
	p.log().Error(what, "error", cause)
	p.noteError(what, cause)
}

func (p *plugin) noteError(what string, cause error) {
	p.mu.Lock()
	p.lastError = fmt.Sprintf("%s: %v", what, cause)
	p.mu.Unlock()
	p.recordStatus()
}

// shutDown ends the plugin's process for good, and waits for that.
func (p *plugin) shutDown() {
	p.mu.Lock()
	p.retired = true
	proc := p.running.Swap(nil)
	p.mu.Unlock()
	if proc != nil {
		proc.Close()
	}
	_ = p.processes.wait(context.Background())
}
