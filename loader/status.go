package loader

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/sdk"
)

// PluginStatus is the state of one enabled plugin in this host.
type PluginStatus struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	runner.Status
}

// Status reports on each enabled plugin, by id. It starts none and waits for none.
func (h *Host) Status() []PluginStatus {
	var all []PluginStatus
	for _, p := range h.current.Load().plugins {
		if p.enabled {
			all = append(all, PluginStatus{p.id, p.version, p.record.status()})
		}
	}
	return all
}

// Sessions returns the number of live sessions.
func (h *Host) Sessions() int { return h.sessions.count() }

// ChannelStatus asks the channels of running plugins about their accounts.
func (h *Host) ChannelStatus(ctx context.Context) map[string][]sdk.AccountStatus {
	all := map[string][]sdk.AccountStatus{}
	for _, p := range h.current.Load().plugins {
		for _, proc := range p.processes() {
			for id := range p.grants.Channels {
				accounts, err := proc.ChannelStatus(ctx, id, h.Config().Limits.HookTimeout)
				if err != nil {
					accounts = []sdk.AccountStatus{{Detail: err.Error()}}
				}
				all[p.prefix+id] = accounts
			}
		}
	}
	return all
}

// Ready returns nil if the state folder can be written, every enabled plugin is in the lock, and every plugin
// with a blocking hook can run. It starts those of the latter that are not running.
func (h *Host) Ready(ctx context.Context) error {
	g := h.acquire()
	if g == nil {
		return errClosed
	}
	defer g.release()
	faults := []error{installed.CheckStateDir(g.config.StateDir)}
	for _, p := range g.plugins {
		if p.enabled && (p.isUnlocked() || p.isGuard()) {
			faults = append(faults, p.supervisorFor(noAgent).try(ctx))
		}
	}
	return errors.Join(faults...)
}

// Attach starts a plugin and returns its process, for test kits that drive it directly.
// It runs until detach is called.
func (h *Host) Attach(ctx context.Context, id string) (instance *runner.Instance, detach func(), err error) {
	p := h.retainPlugin(id)
	if p == nil {
		return nil, nil, failure(ErrNotFound, "no enabled plugin has the id %q", id)
	}
	proc, err := p.supervisorFor(noAgent).hold(ctx)
	if err != nil {
		p.release()
		return nil, nil, err
	}
	return proc.Instance, func() { proc.drop(); p.release() }, nil
}

// statusRecord keeps a plugin's state for [Host.Status], and on disk for `openclaw list` and `doctor`.
type statusRecord struct {
	plugin *plugin
	// lastError stays after the plugin has recovered.
	lastError atomic.Pointer[string]
	// outdated is set while the plugin stands in for a newer version or config that did not start.
	outdated atomic.Bool
	writing  sync.Mutex
}

func (r *statusRecord) status() runner.Status {
	all := runner.Status{State: runner.StateIdle}
	for _, s := range r.plugin.supervisors() {
		one := s.status()
		if all.Restarts += one.Restarts; one.State != runner.StateIdle && all.State != runner.StateFailed {
			all.State, all.PID = one.State, one.PID
		}
	}
	if last := r.lastError.Load(); last != nil {
		all.LastError = *last
	}
	return all
}

func (r *statusRecord) failed(cause error, crashed bool, backoff time.Duration) {
	before := r.lastError.Swap(new(cause.Error()))
	// A one-off command reports the error itself.
	if r.plugin.host.lasting.Load() && (crashed || before == nil || *before != cause.Error()) {
		r.plugin.log().Error("plugin failed", "error", cause, "backoff", backoff)
	}
}

// report logs and records a fault that leaves the plugin's process running.
func (r *statusRecord) report(what string, cause error) {
	r.plugin.log().Error(what, "error", cause)
	r.noteError(what, cause)
}

func (r *statusRecord) noteError(what string, cause error) {
	text := fmt.Sprintf("%s: %v", what, cause)
	if before := r.lastError.Swap(&text); before == nil || *before != text {
		r.changed()
	}
}

// noteOutdated records why the plugin stands in for a newer version or config, or with nil that it no longer does.
func (r *statusRecord) noteOutdated(cause error) {
	if cause != nil {
		r.lastError.Store(new("still serving the version before the last change: " + cause.Error()))
	}
	if r.outdated.Swap(cause != nil) || cause != nil {
		r.changed()
	}
}

func (r *statusRecord) changed() {
	// One at a time, so that the newest state is written last.
	r.writing.Lock()
	defer r.writing.Unlock()
	if p := r.plugin; p.host.lasting.Load() && p.host.current.Load().plugin(p.id) == p {
		record := runner.Record{Status: r.status(), Version: p.version, Outdated: r.outdated.Load()}
		if p.entry != nil && p.entry.Locked != nil {
			record.Digest = p.entry.Locked.Digest
		}
		if err := runner.WriteStatus(p.config.StateDir, p.id, record); err != nil {
			p.log().Debug("cannot record the plugin's state", "error", err)
		}
	}
}

// warnOfProblems logs what is known to be wrong without opening any plugin.
func (g *generation) warnOfProblems() {
	for _, p := range g.plugins {
		if p.enabled && p.entry != nil {
			if err := p.entry.Problem(); err != nil {
				p.log().Error("plugin cannot run", "error", err)
			}
		}
	}
}
