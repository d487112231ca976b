package loader

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
)

const (
	// A process that nothing needs lingers, so that a run of short sessions does not start one each.
	linger = 2 * time.Second
	// A caller waits out a backoff up to this long, and fails at once on a longer one.
	worthWaiting = time.Second
	firstBackoff = 25 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// A process that has lived this long, or has answered a call, clears the backoff.
	healthyAge = 10 * time.Second
)

func backoff(failures int) time.Duration { return min(firstBackoff<<min(failures, 16), maxBackoff) }

// supervisor keeps at most one process running, for as long as something needs it, and restarts it with backoff.
type supervisor struct {
	// name is the plugin's id, for errors.
	name string
	// When ctx ends, the process is killed.
	ctx context.Context
	// start makes a process for s. again is set for each but the first.
	start    func(s *supervisor, again bool) (*process, error)
	listener supervisorListener

	running    atomic.Pointer[process]
	wasStarted atomic.Bool
	// processes counts those that are starting or have not yet been reaped.
	processes tally

	mu        sync.Mutex
	starting  *startAttempt
	retired   bool
	failures  int // in a row
	notBefore time.Time
	// failure is why no process runs.
	failure  error
	restarts int
	// A crash is worth waiting out; a plugin that failed to start will only fail again.
	crashed bool
}

type supervisorListener interface {
	// failed is told of each failed start and each crash. It must not call the supervisor.
	failed(cause error, crashed bool, backoff time.Duration)
	// changed is called after a process has started, failed to start or ended.
	changed()
}

// supervised is the part of a process that its supervisor keeps.
type supervised struct {
	supervisor *supervisor
	answered   atomic.Bool
	holders    int         // guarded by supervisor.mu
	idle       *time.Timer // guarded by supervisor.mu
}

type startAttempt struct {
	done chan struct{}
	err  error
}

// hold returns the process, starting one if need be. The caller must drop it.
func (s *supervisor) hold(ctx context.Context) (*process, error) {
	for {
		s.mu.Lock()
		if proc := s.running.Load(); proc != nil {
			if proc.Alive() {
				proc.holders++
				s.mu.Unlock()
				return proc, nil
			}
			s.mu.Unlock()
			<-proc.Exited()
			s.noteCrash(proc)
			continue
		}
		if s.retired {
			s.mu.Unlock()
			return nil, errClosed
		}
		if s.starting == nil {
			if wait := time.Until(s.notBefore); wait > worthWaiting || wait > 0 && !s.crashed {
				defer s.mu.Unlock()
				return nil, cannotRun(s.name, s.failure)
			}
			s.starting = &startAttempt{done: make(chan struct{})}
			s.processes.add()
			go s.run(s.starting, time.Until(s.notBefore), s.wasStarted.Swap(true))
		}
		attempt := s.starting
		s.mu.Unlock()
		select {
		case <-attempt.done:
			if attempt.err != nil {
				return nil, cannotRun(s.name, attempt.err)
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// noteAnswer marks the process as healthy. It reads first:
// a write on every call would have the cores fight over one cache line.
func (proc *process) noteAnswer() {
	if !proc.answered.Load() {
		proc.answered.Store(true)
	}
}

// try starts the process, which then lingers for its first caller.
func (s *supervisor) try(ctx context.Context) error {
	proc, err := s.hold(ctx)
	if err == nil {
		proc.drop()
	}
	return err
}

// holdAgain adds a holder to a process that is in use.
func (proc *process) holdAgain() {
	proc.supervisor.mu.Lock()
	defer proc.supervisor.mu.Unlock()
	proc.holders++
}

func (proc *process) drop() {
	proc.supervisor.mu.Lock()
	defer proc.supervisor.mu.Unlock()
	if proc.holders--; proc.holders == 0 && proc.supervisor.running.Load() == proc {
		proc.idle.Reset(linger)
	}
}

func (proc *process) endIfIdle() {
	s := proc.supervisor
	s.mu.Lock()
	idle := proc.holders == 0 && s.running.CompareAndSwap(proc, nil)
	s.mu.Unlock()
	if idle {
		proc.Close()
	}
}

// run is the whole life of one process. It outlasts the caller who first needed it.
func (s *supervisor) run(attempt *startAttempt, wait time.Duration, again bool) {
	defer s.processes.done()
	time.Sleep(wait)
	proc, err := s.start(s, again)

	s.mu.Lock()
	s.starting, attempt.err = nil, err
	retired := s.retired
	if err != nil {
		s.noteFailure(err, false)
	} else if !retired {
		proc.idle = time.AfterFunc(linger, proc.endIfIdle)
		defer proc.idle.Stop()
		if s.crashed {
			s.restarts++
		}
		s.failure, s.crashed = nil, false
		s.running.Store(proc)
	}
	s.mu.Unlock()
	close(attempt.done)
	s.listener.changed()
	if err != nil {
		return
	}
	if retired {
		proc.Close()
	}

	defer context.AfterFunc(s.ctx, proc.Kill)()
	<-proc.Exited()
	s.noteCrash(proc)
	s.listener.changed()
}

// noteCrash records the end of proc, unless we ended it or it is recorded already.
func (s *supervisor) noteCrash(proc *process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.running.CompareAndSwap(proc, nil) {
		return
	}
	if proc.answered.Load() || time.Since(proc.Started) > healthyAge {
		s.failures = 0
	}
	s.noteFailure(proc.Err(), true)
}

func (s *supervisor) noteFailure(cause error, crashed bool) {
	// What stopped a start before any code ran, such as a damaged store, may be repaired at any moment.
	var wait time.Duration
	if crashed || runner.RanAndFailed(cause) {
		wait = backoff(s.failures)
		s.failures++
	}
	s.listener.failed(cause, crashed, wait)
	s.failure, s.crashed, s.notBefore = cause, crashed, time.Now().Add(wait)
}

// status says what runs now. It leaves LastError to the listener.
func (s *supervisor) status() runner.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := runner.Status{State: runner.StateIdle, Restarts: s.restarts}
	if proc := s.running.Load(); proc != nil {
		status.State, status.PID = runner.StateRunning, proc.PID
	} else if s.failure != nil {
		status.State = runner.StateFailed
	}
	return status
}

// shutDown ends the process for good, and waits for that.
func (s *supervisor) shutDown() {
	s.mu.Lock()
	s.retired = true
	proc := s.running.Swap(nil)
	s.mu.Unlock()
	if proc != nil {
		proc.Close()
	}
	_ = s.processes.wait(context.Background())
}
