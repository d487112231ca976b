package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/sdktest"
)

func TestUnconfiguredItSitsQuietly(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	sdktest.Check(t, ".")
	s.change(func() {
		s.meddle = func(http.ResponseWriter, *http.Request, request) bool { t.Error("it made a request"); return true }
	})
	p := s.serve(sdktest.Options{Config: object{"botToken": ""}})
	if accounts := p.ChannelStatus(TelegramChannelID); len(accounts) > 0 || p.Log() != "" {
		t.Errorf("accounts %v, log %q", accounts, p.Log())
	}
	if err := p.Send(sdk.OutboundMessage{Channel: TelegramChannelID, ChatID: "7", Text: "x"}); err == nil || !strings.Contains(err.Error(), "botToken") {
		t.Error(err)
	}
}

func TestWhatReachesTheAgentAndWhereRepliesGo(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.serve(sdktest.Options{AllowFrom: []string{"7", "-300"}})
	inTopic := func(text string) object {
		return object{"from": object{"id": 7}, "chat": object{"id": -1001234567890123, "type": "supergroup"}, "text": text, "is_topic_message": true, "message_thread_id": 9}
	}
	s.say(8, "from a stranger")
	s.say(7, "") // a sticker
	s.push(token, "edited_message", direct(7, "an edit"))
	s.push(token, "message", inTopic("/notes_search@other_bot"))
	for i, c := range []struct {
		message       object
		session, sent string
	}{
		{direct(7, "<b>*hi*"), "direct:7", "7 0 0 <b>*hi*"},
		{inTopic("/notes_add@claw_bot text=a@b"), "group:-1001234567890123:topic:9", "-1001234567890123 9 5006 /notes_add text=a@b"},
		{object{"from": object{"id": 1087968824}, "sender_chat": object{"id": -300}, "chat": object{"id": -300, "type": "group"}, "caption": "a photo", "message_thread_id": 4},
			"group:-300", "-300 0 5007 a photo"},
	} {
		s.push(token, "message", c.message)
		if got := p.NextMessage().SessionKey; got != "agent:main:telegram:"+c.session {
			t.Errorf("session %s, want %s", got, c.session)
		}
		s.until("it is answered", func() bool { return len(s.sent) > i })
		if r := s.sent[i]; fmt.Sprint(r.ChatID, r.Thread, r.Reply.MessageID, " ", r.Text, r.ParseMode) != c.sent {
			t.Errorf("sent %+v, want %s", r, c.sent)
		}
	}
	s.until("all is confirmed", func() bool { return len(s.updates[token]) == 0 })
}

func TestALongReplyIsSplitByUTF16Units(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.serve(sdktest.Options{Agent: func(context.Context, sdk.InboundMessage) (string, error) {
		return "a" + strings.Repeat("😀", 4096), nil
	}})
	s.say(7, "go")
	s.expect("a"+strings.Repeat("😀", 2047), strings.Repeat("😀", 2048), "😀")
}

func TestASlowChatHoldsUpNoOtherAndKeepsItsOrder(t *testing.T) {
	t.Parallel()
	s, release := newServer(t), make(chan struct{})
	want := []string{"quick"}
	// More than a batch, so that the quick chat is heard only if these are confirmed unanswered.
	for i := range 120 {
		want = append(want, fmt.Sprint(i))
		s.say(7, fmt.Sprint(i))
	}
	s.serve(sdktest.Options{Agent: holding("0", release)})
	s.say(8, "quick")
	s.expect("quick")
	close(release)
	s.expect(want...)
}

// holding is an agent that repeats each message, and one of them only after release.
func holding(text string, release <-chan struct{}) func(context.Context, sdk.InboundMessage) (string, error) {
	return func(ctx context.Context, m sdk.InboundMessage) (string, error) {
		if m.Text == text {
			select {
			case <-release:
			case <-ctx.Done():
			}
		}
		return m.Text, nil
	}
}

func TestSeveralAccounts(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.serve(sdktest.Options{Config: object{"accounts": object{"work": object{"botToken": otherToken}, "revoked": object{"botToken": "3003:revoked-secret"}}}})
	s.push(otherToken, "message", direct(7, "at work"))
	s.expect("at work")
	s.say(7, "at home")
	s.expect("at work", "at home")
	if err := p.Send(sdk.OutboundMessage{Channel: TelegramChannelID, Account: "work", ChatID: "7", Text: "unasked"}); err != nil {
		t.Error(err)
	}
	s.expect("at work", "at home", "unasked")
	if s.sent[0].token != otherToken || s.sent[1].token != token || s.sent[2].token != otherToken {
		t.Errorf("sent %+v", s.sent)
	}
	s.until("each reports its state", func() bool {
		return slices.Equal([]string{detail(p, 0), detail(p, 1), detail(p, 2)},
			[]string{"default true", `getUpdates: Telegram answered 401 "Unauthorized"; check botToken and baseUrl`, "work true"})
	})
}

func TestAccountsThatClashAreRefused(t *testing.T) {
	for name, want := range map[string]string{"default": "the same account", "again": "the same bot"} {
		cfg := Config{BotToken: new(token), Accounts: map[string]ConfigAccountsValue{name: {BotToken: "1001:newer-secret"}}}
		if _, err := cfg.bots(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAConflictIsReportedAndOutlasted(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.meddleWith("getUpdates", func(w http.ResponseWriter, _ *http.Request, _ request) bool {
		return refuse(w, http.StatusConflict, "Conflict: can't use getUpdates method while webhook is active", nil)
	})
	p := s.serve(sdktest.Options{})
	s.say(7, "hello")
	s.until("it says why", func() bool { return strings.Contains(detail(p, 0), "remove the bot's webhook") })
	s.behave()
	s.expect("hello")
}

func TestRefusedReplies(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	var attempts atomic.Int32
	var limitedAt atomic.Pointer[time.Time]
	s.meddleWith("sendMessage", func(w http.ResponseWriter, _ *http.Request, q request) bool {
		switch {
		case q.Text == "blocked":
			return refuse(w, http.StatusForbidden, "Forbidden: bot was blocked by the user", nil)
		case q.Text == "moved" && q.ChatID == 7:
			return refuse(w, http.StatusBadRequest, "Bad Request: group chat was upgraded to a supergroup chat", object{"migrate_to_chat_id": -1007})
		case q.Text != "limited":
			return false
		}
		// Like Telegram, it goes on refusing until the time is up.
		limitedAt.CompareAndSwap(nil, new(time.Now()))
		if attempts.Add(1); time.Since(*limitedAt.Load()) < time.Second {
			return refuse(w, http.StatusTooManyRequests, "Too Many Requests: retry after 1", object{"retry_after": 1})
		} else if attempts.Load() == 2 {
			http.Error(w, "<html>", http.StatusBadGateway)
			return true
		}
		return false
	})
	p := s.serve(sdktest.Options{Agent: func(_ context.Context, m sdk.InboundMessage) (string, error) {
		if m.Text == "fails" {
			return "", errors.New("no model")
		}
		return m.Text, nil
	}})
	for _, text := range []string{"limited", "blocked", "fails", "moved", "last"} {
		s.say(7, text)
	}
	s.expect("limited", "Sorry, I could not answer that. The host's log says why.", "moved", "last")
	if attempts.Load() != 3 || s.sent[2].ChatID != -1007 || len(p.Messages()) != 5 {
		t.Errorf("%d attempts, %d turns, sent %+v", attempts.Load(), len(p.Messages()), s.sent)
	}
	s.until("the refusal is logged", func() bool { return strings.Contains(p.Log(), "bot was blocked by the user") })
}

func TestAReplyInAChannelsDirectMessagesNamesItsTopic(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.serve(sdktest.Options{})
	s.push(token, "message", object{
		"from": object{"id": 7}, "chat": object{"id": -200, "type": "supergroup", "is_direct_messages": true},
		"direct_messages_topic": object{"topic_id": 1 << 40}, "text": "hello",
	})
	s.expect("hello")
	if sent := s.sent[0]; sent.ChatID != -200 || sent.DirectTopic != 1<<40 || sent.Thread != 0 {
		t.Errorf("sent %+v", sent)
	}
	// Users do not see each other's topics, so they must not share a session.
	if got := p.NextMessage().SessionKey; got != "agent:main:telegram:group:-200:direct:1099511627776" {
		t.Errorf("the session is %s", got)
	}
}
