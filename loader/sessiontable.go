package loader

import (
	"container/list"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/openclaw-go/openclaw/loader/internal/shares"
	"github.com/openclaw-go/openclaw/schema"
)

const maxSessionKey = 1024

// sessionTable bounds the live sessions in number and in idle time.
type sessionTable struct {
	host *Host
	// unfinished counts the sessions that are live or ending, in the table or out of it.
	unfinished tally

	mu         sync.Mutex
	live       map[sessionID]*liveSession
	byUse      list.List // least recently used first
	shares     shares.Count
	lastNumber uint64
	sweeper    *time.Timer
	closed     bool
}

// tableEntry is the part of a session that the table's lock guards.
type tableEntry struct {
	element  *list.Element // nil once it is out of the table
	visits   int
	lastUsed time.Time
}

func (t *sessionTable) open(h *Host) {
	t.host, t.live = h, map[sessionID]*liveSession{}
}

func (t *sessionTable) enter(g *generation, id sessionID) (*liveSession, error) {
	if err := id.checkCaller(g.config); err != nil {
		return nil, err
	}
	s, begun, err := t.findOrAdd(g, id)
	if begun {
		// Only a default workspace is ours to make.
		if strings.HasPrefix(s.agent.workspace, g.config.StateDir) {
			_ = os.MkdirAll(s.agent.workspace, 0o700)
		}
		g.observe(schema.SessionStart, id.Session)
	}
	return s, err
}

func (t *sessionTable) findOrAdd(g *generation, id sessionID) (s *liveSession, begun bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.live[id]; s != nil {
		s.visits++
		return s, false, nil
	}
	if t.closed {
		return nil, false, errClosed
	}
	if _, known := g.config.Agents[id.AgentID]; !known {
		return nil, false, failure(ErrInvalid, "there is no agent %q; add it under agents in the config", id.AgentID)
	}
	if name := id.SessionKey + id.MessageChannel; len(name) > maxSessionKey || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, false, failure(ErrInvalid, "a session's key and channel are at most %d bytes, without control characters", maxSessionKey)
	}
	limits := g.config.Limits
	if len(t.live) >= limits.Sessions && !t.evictOne(id.Caller) {
		return nil, false, failure(ErrUnavailable, "all %d sessions are busy (limits.sessions)", limits.Sessions)
	}
	t.lastNumber++
	s = &liveSession{table: t, id: id, number: t.lastNumber, agent: modeOf(g.config, id.AgentID), offers: map[*process]map[string]bool{}}
	s.visits, s.element = 1, t.byUse.PushBack(s)
	t.live[id] = s
	t.shares.Add(id.Caller, 1)
	t.unfinished.add()
	if t.sweeper == nil {
		t.sweeper = time.AfterFunc(sweepInterval(limits.SessionIdle), t.sweep)
	}
	return s, true, nil
}

func (t *sessionTable) leave(s *liveSession) {
	now := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	s.visits--
	if s.element != nil {
		s.lastUsed = now
		t.byUse.MoveToBack(s.element)
	} else if s.visits == 0 {
		go t.finish(s)
	}
}

func (t *sessionTable) finish(s *liveSession) {
	defer t.unfinished.done()
	s.finish(t.host)
}

// remove takes s out of the table and reports whether it is idle. If not, its last visit finishes it.
func (t *sessionTable) remove(s *liveSession) (idle bool) {
	delete(t.live, s.id)
	t.shares.Add(s.id.Caller, -1)
	t.byUse.Remove(s.element)
	s.element = nil
	return s.visits == 0
}

func (t *sessionTable) end(id sessionID) {
	t.mu.Lock()
	s := t.live[id]
	idle := s != nil && t.remove(s)
	t.mu.Unlock()
	if idle {
		t.finish(s)
	}
}

// evictOne makes room for a session of caller.
func (t *sessionTable) evictOne(caller string) bool {
	for _, owner := range t.shares.Yielding(caller) {
		for e := t.byUse.Front(); e != nil; e = e.Next() {
			if s := e.Value.(*liveSession); s.visits == 0 && s.id.Caller == owner {
				t.remove(s)
				go t.finish(s)
				return true
			}
		}
	}
	return false
}

// endWhere ends the sessions that match, in the background.
func (t *sessionTable) endWhere(matches func(*liveSession) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var idle []*liveSession
	for _, s := range t.live {
		if matches(s) && t.remove(s) {
			idle = append(idle, s)
		}
	}
	// A few workers: one goroutine for each of thousands would only crowd the plugins.
	const workers = 16
	for first := range min(workers, len(idle)) {
		go func() {
			for i := first; i < len(idle); i += workers {
				t.finish(idle[i])
			}
		}()
	}
}

func sweepInterval(idle time.Duration) time.Duration { return min(idle/4, time.Minute) }

func (t *sessionTable) sweep() {
	idle, now := t.host.Config().Limits.SessionIdle, time.Now()
	t.endWhere(func(s *liveSession) bool { return s.visits == 0 && now.Sub(s.lastUsed) >= idle })
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.sweeper.Reset(sweepInterval(idle))
	}
}

// close refuses new sessions and waits for the others to finish.
func (t *sessionTable) close() {
	t.mu.Lock()
	if t.closed = true; t.sweeper != nil {
		t.sweeper.Stop()
	}
	t.mu.Unlock()
	t.endWhere(func(*liveSession) bool { return true })
	_ = t.unfinished.wait(t.host.ctx)
}

func (t *sessionTable) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.live)
}
