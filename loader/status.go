package loader

import (
	"context"
	"errors"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/schema"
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
			all = append(all, PluginStatus{p.id, p.version, p.status()})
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
		if proc := p.running.Load(); proc != nil {
			for id := range p.grants.Channels {
				accounts, err := proc.ChannelStatus(ctx, id, h.Config().Limits.HookTimeout)
				if err != nil {
					accounts = []sdk.AccountStatus{{Detail: err.Error()}}
				}
				all[id] = accounts
			}
		}
	}
	return all
}

// Ready returns nil if every plugin with a blocking hook can run, starting those that are not running.
func (h *Host) Ready(ctx context.Context) error {
	g := h.acquire()
	if g == nil {
		return errClosed
	}
	defer g.release()
	var faults []error
	for _, name := range []schema.HookName{schema.BeforeToolCall, schema.MessageSending} {
		for _, b := range g.hooks[name] {
			if proc, err := b.plugin.hold(ctx); err != nil {
				faults = append(faults, err)
			} else {
				proc.drop()
			}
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
	proc, err := p.hold(ctx)
	if err != nil {
		p.release()
		return nil, nil, err
	}
	return proc.Instance, func() { proc.drop(); p.release() }, nil
}

func (p *plugin) status() runner.Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := runner.Status{State: runner.StateIdle, LastError: p.lastError, Restarts: p.restarts}
	if proc := p.running.Load(); proc != nil {
		status.State, status.PID = runner.StateRunning, proc.PID
	} else if p.failure != nil {
		status.State = runner.StateFailed
	}
	return status
}

// recordStatus leaves the plugin's state where `openclaw list` and `doctor` find it.
func (p *plugin) recordStatus() {
	// One at a time, so that the newest state is written last.
	p.recording.Lock()
	defer p.recording.Unlock()
	if h := p.host; h.lasting.Load() && h.current.Load().plugin(p.id) == p {
		if err := runner.WriteStatus(p.config.StateDir, p.id, p.status()); err != nil {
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
