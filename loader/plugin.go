package loader

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/openclaw-go/openclaw/loader/config"
)

// plugin is a definition in a host: it lives for as long as something refers to it, and joins the parts that
// run it. A change to its version or config makes a new plugin.
type plugin struct {
	definition
	host *Host

	// refs counts the generations, queued events and open requests that need the plugin.
	refs      atomic.Int64
	preparing sync.Mutex
	prepared  atomic.Pointer[preparation]

	// shared runs the one process that serves every agent. An MCP server has one for each agent instead, in perAgent.
	// Reach them through supervisorFor and supervisors.
	shared     *supervisor
	perAgent   sync.Map // agent id -> *supervisor
	record     statusRecord
	observer   observer
	routes     routeTable
	background background
}

func newPlugin(h *Host, d definition) *plugin {
	p := &plugin{definition: d, host: h}
	p.record.plugin, p.observer.plugin, p.routes.plugin, p.background.plugin = p, p, p, p
	if !p.isServer() {
		p.shared = p.newSupervisor(noAgent)
	}
	return p
}

func (p *plugin) isServer() bool { return p.grants.Server != nil }

func (p *plugin) newSupervisor(agent string) *supervisor {
	start := func(s *supervisor, again bool) (*process, error) { return p.startProcess(s, agent, again) }
	return &supervisor{name: p.id, ctx: p.host.ctx, start: start, listener: &p.record}
}

// noAgent stands for the agent in work that is done for none: observing hooks, routes, services and channels.
const noAgent = ""

// supervisorFor returns the supervisor of the process that serves an agent.
func (p *plugin) supervisorFor(agent string) *supervisor {
	if p.shared != nil {
		return p.shared
	}
	agent = cmp.Or(agent, config.MainAgent) // a server is tried out as the main agent's
	s, known := p.perAgent.Load(agent)
	if !known {
		s, _ = p.perAgent.LoadOrStore(agent, p.newSupervisor(agent))
	}
	return s.(*supervisor)
}

// supervisors lists those that supervisorFor has given out, or may have.
func (p *plugin) supervisors() (all []*supervisor) {
	if p.shared != nil {
		return []*supervisor{p.shared}
	}
	for _, s := range p.perAgent.Range {
		all = append(all, s.(*supervisor))
	}
	return all
}

// processes lists the plugin's processes that are running now.
func (p *plugin) processes() (running []*process) {
	for _, s := range p.supervisors() {
		if proc := s.running.Load(); proc != nil {
			running = append(running, proc)
		}
	}
	return running
}

func (p *plugin) wasStarted() bool {
	return slices.ContainsFunc(p.supervisors(), func(s *supervisor) bool { return s.wasStarted.Load() })
}

func (p *plugin) log() *slog.Logger { return p.host.log.With("plugin", p.id) }

// retain takes a reference. The caller must have one already, unless the plugin is new.
func (p *plugin) retain() {
	if p.refs.Add(1) == 1 {
		p.host.plugins.add()
	}
}

// retainIfLive takes a reference, unless the plugin is shutting down.
func (p *plugin) retainIfLive() bool {
	for {
		refs := p.refs.Load()
		if refs == 0 || p.refs.CompareAndSwap(refs, refs+1) {
			return refs > 0
		}
	}
}

func (p *plugin) release() {
	if p.refs.Add(-1) > 0 {
		return
	}
	if p.prepared.Load() == nil && !p.wasStarted() {
		p.host.plugins.done()
		return
	}
	go func() {
		defer p.host.plugins.done()
		for _, s := range p.supervisors() {
			s.shutDown()
		}
		if ready := p.prepared.Load(); ready != nil {
			ready.unhold()
		}
	}()
}

// prepare verifies the plugin and resolves its config. Only success is remembered,
// so a repaired store or a secret that appears takes effect without a reload.
func (p *plugin) prepare() (*preparation, error) {
	p.preparing.Lock()
	defer p.preparing.Unlock()
	if ready := p.prepared.Load(); ready != nil {
		return ready, nil
	}
	ready, err := newPreparation(&p.definition, p.log())
	if err == nil {
		ready.spec.Shield = p.host.options.Shield
		p.prepared.Store(ready)
	}
	return ready, err
}
