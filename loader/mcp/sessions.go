package mcp

import (
	"container/list"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/internal/shares"
)

// Many clients go without a DELETE, and only drop their event stream. One that
// is not back after this long has its tools released, but may still use its id.
const reconnectGrace = 30 * time.Second

// sessionTable bounds the MCP sessions of a handler by limits.sessions and limits.sessionIdle.
// The SDK has no bound on their number, and its timeout would end a client that is still listening.
type sessionTable struct {
	host   *loader.Host
	ending sync.WaitGroup

	mu     sync.Mutex
	byID   map[string]*session
	idle   list.List // of *session, longest idle first
	shares shares.Count
	closed bool
}

type session struct {
	*client
	connection *mcpsdk.ServerSession

	// The table's lock guards the rest. The last two are set while there is no request.
	requests int
	element  *list.Element
	timer    *time.Timer
}

func (t *sessionTable) add(c *client, connection *mcpsdk.ServerSession) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the server is shutting down"}
	}
	if limit := t.host.Config().Limits.Sessions; len(t.byID) >= limit {
		if !t.evictOne(c.caller()) {
			return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: fmt.Sprintf("all %d MCP sessions are busy (limits.sessions)", limit)}
		}
	}
	s := &session{client: c, connection: connection}
	t.byID[connection.ID()] = s
	t.shares.Add(c.caller(), 1)
	t.rest(s, false)
	return nil
}

// evictOne makes room for a session of caller.
func (t *sessionTable) evictOne(caller string) bool {
	for _, owner := range t.shares.Yielding(caller) {
		for e := t.idle.Front(); e != nil; e = e.Next() {
			if s := e.Value.(*session); s.caller() == owner {
				t.drop(s)
				return true
			}
		}
	}
	return false
}

// enter gives nil for a session that has ended, or is another caller's.
func (t *sessionTable) enter(caller, id string) *session {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.byID[id]
	if s == nil || s.caller() != caller {
		return nil
	}
	s.requests++
	t.wake(s)
	return s
}

func (t *sessionTable) dropAll(caller string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.byID {
		if s.caller() == caller {
			t.drop(s)
		}
	}
}

func (t *sessionTable) leave(s *session, hungUp bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.requests--; s.requests == 0 && t.byID[s.connection.ID()] == s {
		t.rest(s, hungUp)
	}
}

// rest starts the clock on a session that has no request.
func (t *sessionTable) rest(s *session, hungUp bool) {
	idle := t.host.Config().Limits.SessionIdle
	wait := idle
	if hungUp {
		wait = min(reconnectGrace, idle/2)
	}
	spell := t.idle.PushBack(s)
	s.element = spell
	s.timer = time.AfterFunc(wait, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		switch {
		case s.element != spell: // a request came as the timer fired
		case hungUp:
			hungUp = false
			s.timer.Reset(idle - wait)
			t.ending.Go(s.session.End)
		default:
			t.drop(s)
		}
	})
}

func (t *sessionTable) wake(s *session) {
	if s.element != nil {
		t.idle.Remove(s.element)
		s.timer.Stop()
		s.element, s.timer = nil, nil
	}
}

func (t *sessionTable) remove(s *session) {
	t.wake(s)
	if id := s.connection.ID(); t.byID[id] == s {
		delete(t.byID, id)
		t.shares.Add(s.caller(), -1)
	}
}

// drop is end for one who holds the lock.
func (t *sessionTable) drop(s *session) {
	t.remove(s)
	t.ending.Go(s.close)
}

func (t *sessionTable) end(s *session) {
	t.mu.Lock()
	t.remove(s)
	t.mu.Unlock()
	s.close()
}

func (s *session) close() {
	s.end()
	_ = s.connection.Close()
}

func (t *sessionTable) close() {
	t.mu.Lock()
	t.closed = true
	open := slices.Collect(maps.Values(t.byID))
	for _, s := range open {
		t.remove(s)
	}
	t.mu.Unlock()
	var closing errgroup.Group
	closing.SetLimit(16)
	for _, s := range open {
		closing.Go(func() error { s.close(); return nil })
	}
	_ = closing.Wait()
	t.ending.Wait()
}

func (t *sessionTable) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.byID)
}
