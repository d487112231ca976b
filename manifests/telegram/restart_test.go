package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/sdktest"
)

// Each test ends with one more message in the same chat: any repeat would be sent before its answer.

func TestOrderlyRestartsUnderTraffic(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.serve(sdktest.Options{})
	var want []string
	for round := range 5 {
		for i := range 20 {
			want = append(want, fmt.Sprint(round, i))
			s.say(7, fmt.Sprint(round, i))
		}
		s.until("the round has begun", func() bool { return len(s.sent) > 20*round })
		p.Restart()
	}
	s.say(7, "last")
	s.expect(append(want, "last")...)
	if turns := len(p.Messages()); turns != 101 {
		t.Errorf("%d turns for 101 messages", turns)
	}
}

func TestAKillWhileTheAgentThinks(t *testing.T) {
	t.Parallel()
	s, release := newServer(t), make(chan struct{})
	p := s.serve(sdktest.Options{Agent: holding("first", release)})
	s.say(7, "first")
	s.say(7, "second")
	p.NextMessage()
	s.until("Telegram has forgotten both", func() bool { return len(s.updates[token]) == 0 })
	p.Kill()
	close(release)
	s.say(7, "last")
	s.expect("first", "second", "last")
}

func TestAKillBeforeTelegramHearsOfTheConfirmation(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.meddleWith("getUpdates", func(w http.ResponseWriter, _ *http.Request, q request) bool {
		return q.Offset != 0 && refuse(w, http.StatusBadGateway, "Bad Gateway", nil)
	})
	p := s.serve(sdktest.Options{})
	s.say(7, "first")
	s.expect("first")
	p.Kill()
	s.behave()
	s.say(7, "last")
	s.expect("first", "last")
}

func TestAKillBetweenPiecesResumesWithTheNext(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	one, two, three := strings.Repeat("1", 4096), strings.Repeat("2", 4096), "3"
	// Telegram takes the second piece, and the plugin dies before it hears so.
	s.meddleWith("sendMessage", func(_ http.ResponseWriter, r *http.Request, q request) bool {
		if q.Text == two {
			s.change(func() { s.sent = append(s.sent, q) })
			<-r.Context().Done()
		}
		return q.Text == two
	})
	p := s.serve(sdktest.Options{Agent: func(_ context.Context, m sdk.InboundMessage) (string, error) {
		return strings.ReplaceAll(m.Text, "long", one+two+three), nil
	}})
	s.say(7, "long")
	s.expect(one, two)
	p.Kill()
	s.say(7, "last")
	s.expect(one, two, three, "last")
}

func TestARefusedReplyOutlastsARestartWithoutASecondTurn(t *testing.T) {
	t.Parallel()
	s, refused := newServer(t), make(chan struct{})
	tell := sync.OnceFunc(func() { close(refused) })
	s.meddleWith("sendMessage", func(w http.ResponseWriter, _ *http.Request, _ request) bool {
		defer tell()
		return refuse(w, http.StatusTooManyRequests, "Too Many Requests: retry after 600", object{"retry_after": 600})
	})
	p := s.serve(sdktest.Options{})
	s.say(7, "first")
	<-refused
	s.behave()
	p.Restart()
	s.say(7, "last")
	s.expect("first", "last")
	if turns := len(p.Messages()); turns != 2 {
		t.Errorf("%d turns for 2 messages", turns)
	}
}

func TestUpdateIDsMayRestartLower(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.serve(sdktest.Options{})
	s.say(7, "first")
	s.expect("first")
	s.until("it is confirmed", func() bool { return len(s.updates[token]) == 0 })
	p.Restart()
	s.change(func() { s.nextID = 10 })
	s.say(7, "a week later")
	s.expect("first", "a week later")
}

func TestNothingIsConfirmedThatCouldNotBeStored(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.serve(sdktest.Options{})
	obstacle := filepath.Join(p.StateDir, "bot-"+bot{token: token}.key()+".json.new")
	if err := os.Mkdir(obstacle, 0o700); err != nil {
		t.Fatal(err)
	}
	s.say(7, "first")
	s.until("it says why", func() bool { return strings.Contains(detail(p, 0), "cannot write the journal") })
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	s.expect("first")
}

func TestAReplyStaysQueuedWhileThereIsNoConnection(t *testing.T) {
	s := newServer(t)
	s.Close()
	left, err := bot{s.URL, token}.sendMessage(t.Context(), destination{ChatID: 7}, piece{Text: "x"}, func() error {
		t.Error("the piece was struck out")
		return nil
	})
	if left || err == nil || strings.Contains(err.Error(), token) {
		t.Errorf("left %t, %v", left, err)
	}
}

func TestEachReplyHasAConnectionOfItsOwn(t *testing.T) {
	s, clients := newServer(t), map[string]bool{}
	s.meddleWith("sendMessage", func(_ http.ResponseWriter, r *http.Request, _ request) bool {
		s.change(func() { clients[r.RemoteAddr] = true })
		return false
	})
	for range 3 {
		if _, err := (bot{s.URL, token}).sendMessage(t.Context(), destination{ChatID: 7}, piece{Text: "x"}, func() error { return nil }); err != nil {
			t.Fatal(err)
		}
	}
	if s.expect("x", "x", "x"); len(clients) < 2 {
		t.Errorf("all came from %v", clients)
	}
}

func TestAJournalOfTheFirstReleaseIsCarriedOn(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := sdktest.Start(t, ".", sdktest.Options{Config: object{"baseUrl": s.URL, "botToken": token}})
	const stored = `{"version":1,"seen":[4],"chats":{"7":{"outbox":[{"text":"unsent","quote":"3"}],"inbox":[
		{"channel":"telegram","account":"old name","chatType":"direct","chatId":"7","senderId":"7","text":"unanswered"}]}}}`
	if err := os.WriteFile(filepath.Join(p.StateDir, "bot-"+bot{token: token}.key()+".json"), []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	p.Serve()
	s.expect("unsent", "unanswered")
}
