package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/openclaw-go/openclaw/sdk/sdktest"
)

const (
	token      = "1001:first-bot-secret"
	otherToken = "2002:second-bot-secret"
)

type object = map[string]any

// request has the parameters of every method that the server knows.
type request struct {
	Offset      int64  `json:"offset"`
	Timeout     int    `json:"timeout"`
	ChatID      int64  `json:"chat_id"`
	Thread      int64  `json:"message_thread_id"`
	DirectTopic int64  `json:"direct_messages_topic_id"`
	Text        string `json:"text"`
	Reply       struct {
		MessageID int64 `json:"message_id"`
	} `json:"reply_parameters"`
	ParseMode string `json:"parse_mode"`

	token, method string
}

// server is a Bot API as its documentation has it.
type server struct {
	*httptest.Server
	t *testing.T

	mu sync.Mutex
	// changed is closed and replaced whenever the fields below change.
	changed chan struct{}
	// updates holds, by token, those that are not confirmed.
	updates map[string][]object
	nextID  int64
	// polls counts getUpdates by token: a later one ends an earlier one.
	polls map[string]int
	sent  []request
	// meddle may answer a request in the server's place.
	meddle func(http.ResponseWriter, *http.Request, request) (answered bool)
}

func newServer(t *testing.T) *server {
	s := &server{t: t, changed: make(chan struct{}), updates: map[string][]object{}, polls: map[string]int{}, nextID: 5000}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

// serve runs the plugin against the server.
func (s *server) serve(options sdktest.Options) *sdktest.Plugin {
	config := object{"baseUrl": s.URL, "botToken": token}
	maps.Copy(config, options.Config)
	options.Config = config
	p := sdktest.Start(s.t, ".", options)
	p.Serve()
	return p
}

func (s *server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	close(s.changed)
	s.changed = make(chan struct{})
}

// until waits for a condition, which sees the server's fields under their lock.
func (s *server) until(what string, holds func() bool) {
	s.t.Helper()
	for giveUp := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		s.mu.Lock()
		done := holds()
		s.mu.Unlock()
		if done {
			return
		} else if time.Now().After(giveUp) {
			s.t.Fatalf("gave up waiting until %s; sent: %.40q", what, s.texts())
		}
	}
}

func (s *server) texts() (texts []string) {
	s.change(func() {
		for _, r := range s.sent {
			texts = append(texts, r.Text)
		}
	})
	return texts
}

// expect waits for as many messages as want has, and compares all that were sent.
func (s *server) expect(want ...string) {
	s.t.Helper()
	s.until(fmt.Sprintf("%.40q are sent", want), func() bool { return len(s.sent) >= len(want) })
	if got := s.texts(); !slices.Equal(got, want) {
		s.t.Fatalf("sent %.40q, want %.40q", got, want)
	}
}

func (s *server) push(token, kind string, content object) {
	s.change(func() {
		s.nextID++
		content["message_id"] = s.nextID
		s.updates[token] = append(s.updates[token], object{"update_id": s.nextID, kind: content})
	})
}

func direct(user int64, text string) object {
	return object{"from": object{"id": user, "first_name": "Ada"}, "chat": object{"id": user, "type": "private"}, "text": text}
}

func (s *server) say(user int64, text string) { s.push(token, "message", direct(user, text)) }

func refuse(w http.ResponseWriter, code int, description string, parameters object) bool {
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(object{"ok": false, "error_code": code, "description": description, "parameters": parameters})
	return true
}

func succeed(w http.ResponseWriter, result any) {
	_ = json.NewEncoder(w).Encode(object{"ok": true, "result": result})
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var q request
	q.token, q.method, _ = strings.Cut(strings.TrimPrefix(r.URL.Path, "/bot"), "/")
	if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&q) != nil {
		refuse(w, http.StatusBadRequest, "Bad Request", nil)
		return
	}
	s.mu.Lock()
	meddle := s.meddle
	s.mu.Unlock()
	switch units := len(utf16.Encode([]rune(q.Text))); {
	case q.token != token && q.token != otherToken:
		refuse(w, http.StatusUnauthorized, "Unauthorized", nil)
	case meddle != nil && meddle(w, r, q):
	case q.method == "getMe":
		succeed(w, object{"id": 1001, "is_bot": true, "username": "Claw_bot"})
	case q.method == "getUpdates":
		s.getUpdates(w, r, q)
	case q.method != "sendMessage":
		refuse(w, http.StatusNotFound, "Not Found", nil)
	case units == 0 || units > 4096:
		refuse(w, http.StatusBadRequest, "Bad Request: message is too long", nil)
	default:
		s.change(func() { s.sent = append(s.sent, q) })
		succeed(w, object{"message_id": 1})
	}
}

func (s *server) getUpdates(w http.ResponseWriter, r *http.Request, q request) {
	var mine int
	s.change(func() { s.polls[q.token]++; mine = s.polls[q.token] })
	for timeout := time.After(time.Duration(q.Timeout) * time.Second); ; {
		s.mu.Lock()
		s.updates[q.token] = slices.DeleteFunc(s.updates[q.token], func(u object) bool { return u["update_id"].(int64) < q.Offset })
		batch := slices.Clone(s.updates[q.token][:min(100, len(s.updates[q.token]))])
		changed, displaced := s.changed, s.polls[q.token] != mine
		s.mu.Unlock()
		if displaced {
			refuse(w, http.StatusConflict, "Conflict: terminated by other getUpdates request", nil)
			return
		} else if len(batch) > 0 {
			succeed(w, batch)
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		case <-timeout:
			succeed(w, []object{})
			return
		}
	}
}

// meddleWith has f look at each request of one method, until it is replaced.
func (s *server) meddleWith(method string, f func(http.ResponseWriter, *http.Request, request) bool) {
	s.change(func() {
		s.meddle = func(w http.ResponseWriter, r *http.Request, q request) bool { return q.method == method && f(w, r, q) }
	})
}

func (s *server) behave() { s.change(func() { s.meddle = nil }) }

func detail(p *sdktest.Plugin, account int) string {
	status := p.ChannelStatus(TelegramChannelID)[account]
	return cmp.Or(status.Detail, fmt.Sprint(status.Account, " ", status.Connected))
}
