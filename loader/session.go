package loader

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// SessionOptions identify an agent session.
type SessionOptions struct {
	// AgentID is an agent of the config. The default is "main".
	AgentID string
	// Key defaults to agent:<AgentID>:main.
	Key string
	// Channel is what factories see as MessageChannel.
	Channel string
	// Caller, if set, is a name under gateway.callers. The session then has only that caller's rights, its
	// default agent is the caller's, and its key is put under agent:<AgentID>:caller:<Caller>:.
	Caller string
}

// Session is a handle on an agent session. The session begins on first use; if it has ended,
// by [Session.End] or by lying idle, the next use begins it anew. Handles made from equal options share it.
type Session struct {
	host *Host
	id   sessionID
}

type sessionID struct {
	sdk.Session
	// fromChannel sessions have only their channel's tools. No caller can name one.
	fromChannel bool
}

// Session returns a handle. It costs nothing until it is used.
func (h *Host) Session(options SessionOptions) *Session {
	if options.Caller != "" && options.AgentID == "" {
		options.AgentID = h.Config().Gateway.Callers[options.Caller].DefaultAgent()
	}
	agent, key := cmp.Or(options.AgentID, config.MainAgent), options.Key
	if key == "" {
		key = "agent:" + agent + ":main"
	}
	// Plugins keep state by this key, so no caller may be able to spell another's.
	if options.Caller != "" {
		key = "agent:" + agent + ":caller:" + options.Caller + ":" + strings.TrimPrefix(key, "agent:"+agent+":")
	}
	id := sdk.Session{AgentID: agent, SessionKey: key, MessageChannel: options.Channel, Caller: options.Caller}
	return &Session{h, sessionID{Session: id}}
}

// checkCaller refuses a session that the config does not give its caller.
func (id sessionID) checkCaller(cfg *config.Config) error {
	switch {
	case id.Caller == "":
		return nil
	case !slices.Contains(cfg.Gateway.Callers[id.Caller].Agents, id.AgentID):
		return failure(ErrForbidden, "the caller %s may not act as the agent %.100q", id.Caller, id.AgentID)
	case id.MessageChannel != "":
		return failure(ErrForbidden, "the caller %s may not name a message channel", id.Caller)
	}
	return nil
}

// Host returns the host that the session is in.
func (s *Session) Host() *Host { return s.host }

// Identity returns the session as hooks see it.
func (s *Session) Identity() sdk.Session { return s.id.Session }

// End releases the session's tools: now if it is idle, else when its calls have finished.
func (s *Session) End() { s.host.sessions.end(s.id) }

// visit is one use of a session. It pins the session and a generation until it leaves.
type visit struct {
	*generation
	session *liveSession
}

func (s *Session) enter() (visit, error) {
	g := s.host.acquire()
	if g == nil {
		return visit{}, errClosed
	}
	live, err := s.host.sessions.enter(g, s.id)
	if err != nil {
		g.release()
		return visit{}, err
	}
	return visit{g, live}, nil
}

func (v visit) leave() {
	v.session.table.leave(v.session)
	v.release()
}

// liveSession is a session that has begun.
type liveSession struct {
	table  *sessionTable
	id     sessionID
	number uint64 // its name on the wire
	agent  agentMode
	tableEntry

	mu sync.Mutex
	// offers has each process that the session holds, and which of the tools asked about it gave.
	offers map[*process]map[string]bool
}

// agentMode is what of an agent's config its factories see.
type agentMode struct {
	workspace string
	sandboxed bool
}

func modeOf(cfg *config.Config, agent string) agentMode {
	return agentMode{cfg.Workspace(agent), cfg.Agents[agent].Sandboxed}
}

// process returns p's process, and keeps it running for as long as the session lives.
func (s *liveSession) process(ctx context.Context, p *plugin) (*process, error) {
	supervisor := p.supervisorFor(s.id.AgentID)
	if proc := supervisor.running.Load(); proc != nil && proc.Alive() {
		s.mu.Lock()
		_, held := s.offers[proc]
		s.mu.Unlock()
		if held {
			return proc, nil
		}
	}
	proc, err := supervisor.hold(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, held := s.offers[proc]; held {
		proc.drop()
		return proc, nil
	}
	maps.DeleteFunc(s.offers, func(old *process, _ map[string]bool) bool { return old.plugin.id == p.id && !old.Alive() })
	s.offers[proc] = nil
	return proc, nil
}

// offer runs whichever factories of names have not run in proc for this session.
// It returns, for each name that the session does not get, the reason.
func (s *liveSession) offer(ctx context.Context, proc *process, timeout time.Duration, names ...string) (absent map[string]error, err error) {
	var unknown []string
	withheld := func(name string) {
		if absent == nil {
			absent = map[string]error{}
		}
		absent[name] = failure(ErrNotFound, "plugin %s does not offer %s in this session; it may need config, see: %s",
			proc.plugin.id, proc.plugin.prefix+name, diag.Command("inspect", proc.plugin.id))
	}
	s.mu.Lock()
	for _, name := range names {
		if offered, known := s.offers[proc][name]; !known {
			unknown = append(unknown, name)
		} else if !offered {
			withheld(name)
		}
	}
	if len(unknown) > 0 && s.offers[proc] == nil {
		s.offers[proc] = map[string]bool{} // from here on, the plugin has a session to end
	}
	s.mu.Unlock()
	if len(unknown) == 0 {
		return absent, nil
	}

	answer, err := proc.Offer(ctx, wire.Offer{Session: s.number, Names: unknown, Context: wire.ToolContext{
		WorkspaceDir: s.agent.workspace, AgentID: s.id.AgentID, SessionKey: s.id.SessionKey,
		MessageChannel: s.id.MessageChannel, Sandboxed: s.agent.sandboxed,
	}}, timeout)
	if err != nil {
		return nil, proc.callFailure(ctx, "its factory", err)
	}
	slices.Sort(answer.Names)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range unknown {
		_, offered := slices.BinarySearch(answer.Names, name)
		if !offered {
			withheld(name)
		}
		if why, failed := answer.Failed[name]; failed && !offered {
			absent[name] = failure(ErrUnavailable, "the factory of %s in plugin %s failed: %s", name, proc.plugin.id, why)
		} else if known := s.offers[proc]; known != nil {
			known[name] = offered
		}
	}
	return absent, nil
}

// finish releases what the session holds. Nothing else uses it by now.
func (s *liveSession) finish(h *Host) {
	if g := h.acquire(); g != nil {
		g.observe(schema.SessionEnd, s.id.Session)
		g.release()
	}
	var ending sync.WaitGroup
	for proc, offers := range s.offers {
		ending.Go(func() {
			if offers != nil {
				proc.EndSession(h.ctx, s.number, h.Config().Limits.HookTimeout)
			}
			proc.drop()
		})
	}
	ending.Wait()
}
