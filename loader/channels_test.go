package loader_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/specimen"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
)

// deliver has the specimen with the tool obey deliver messages, and returns their fates.
func (r *rig) deliver(messages ...sdk.InboundMessage) (fates []string) {
	r.Helper()
	order := must(json.Marshal(specimen.Order{Do: "deliver", Messages: messages}))
	r.check(json.Unmarshal([]byte(r.result(r.session("bulk"), "obey", string(order)).Text()), &fates))
	return fates
}

func from(sender, text string) sdk.InboundMessage {
	return sdk.InboundMessage{Channel: "chat", SenderID: sender, Text: text}
}

func (r *rig) serve(agent agentFunc, plugins ...loader.Plugin) {
	r.Helper()
	r.options.Agent = agent
	r.open(plugins...)
	r.check(r.host.Start(loader.StartOptions{}))
}

func parrot(_ context.Context, turn loader.Turn) (string, error) {
	return strings.Join(append(turn.Context, turn.Message.Text), ", "), nil
}

func TestAMessagePassesEveryHookAndIsSplit(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Channels["chat"] = config.Channel{AllowFrom: []string{"ada"}}
		chat := r.plugin("a", "tool:obey channel:chat", nil)
		chat.Manifest.Channels["chat"] = schema.Channel{ChatTypes: []string{"direct"}, TextChunkLimit: 16}
		r.serve(parrot, chat, r.hook("guard", schema.MessageSending, 9, settings{"mark": "no!"}),
			r.hook("rewriter", schema.MessageSending, 0, settings{"mark": "!"}),
			r.hook("mute", schema.BeforePromptBuild, 0, settings{"fault": "fail:before_prompt_build"}),
			r.plugin("watcher", "hook:message_received hook:before_prompt_build hook:agent_end hook:message_sent", nil))
		group, foreign := from("ada", "all"), from("ada", "x")
		group.ChatType, group.ChatID, foreign.Channel = sdk.ChatGroup, "room", "telegram"
		r.equal(r.deliver(from("ada", "hello there"), from("eve", "psst"), from("ada", "no"), group, foreign),
			"<nil>", sdk.ErrNotAllowed.Error(), "the message went unanswered; the host's log says why",
			`channels.chat.chatTypes does not have "group"`, `the manifest declares no channel "telegram"`)
		r.check(r.host.Settle(r.Context()))
		r.equal(r.noted("send "), "a send ada from watcher, ", "a send ada hello there!")
		r.equal(r.noted("watcher message", "watcher agent"),
			"watcher message_received agent:main:chat:direct:ada hello there", "watcher agent_end from watcher, hello there",
			"watcher message_sent from watcher, hello there!",
			"watcher message_received agent:main:chat:direct:ada no", "watcher agent_end from watcher, no")
	})
}

func TestMessagesAreOrderedWithinASessionAndConcurrentAcross(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Channels["chat"] = config.Channel{AllowFrom: []string{"*"}}
		bobAnswered := make(chan struct{})
		r.serve(func(ctx context.Context, turn loader.Turn) (string, error) {
			if turn.Message.SenderID == "bob" {
				close(bobAnswered)
			}
			<-bobAnswered
			return parrot(ctx, turn)
		}, r.plugin("a", "tool:obey channel:chat", nil))
		var messages []sdk.InboundMessage
		var want []string
		for i := range 30 {
			messages, want = append(messages, from("ada", fmt.Sprint(i))), append(want, fmt.Sprint("a send ada ", i))
		}
		r.deliver(append(messages, from("bob", "last"))...)
		r.equal(r.noted("send ada"), want...)
	})
}

func TestAChannelReachesOnlyItsTools(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Channels["chat"] = config.Channel{AllowFrom: []string{"*"}, Tools: []string{"notes_*"}}
		r.config.Channels["mail"] = config.Channel{AllowFrom: []string{"*"}}
		r.serve(func(ctx context.Context, turn loader.Turn) (string, error) {
			_, given := turn.Session.Call(ctx, "notes_add", nil)
			_, other := turn.Session.Call(ctx, "obey", nil)
			if turn.Message.Channel == "mail" && given == nil {
				r.Error("a channel without tools called one")
			}
			return fmt.Sprint(len(must(turn.Session.Tools(ctx))), given == nil, other == nil), nil
		}, r.plugin("a", "tool:obey tool:notes_add channel:chat inbox:mail", nil))
		// A caller that uses the same key gets a session of its own, and lends it nothing.
		r.result(r.host.Session(loader.SessionOptions{Key: "agent:main:chat:direct:ada", Channel: "chat"}), "obey", "")
		r.equal(r.deliver(from("ada", "x"), sdk.InboundMessage{Channel: "mail", SenderID: "ada"}), "<nil>", "<nil>")
		r.equal(r.noted("send"), "a send ada 1 true false")
	})
}

func TestAFailedTurnGetsAnApologyWithoutItsCause(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Channels["chat"] = config.Channel{AllowFrom: []string{"*"}}
		r.serve(func(context.Context, loader.Turn) (string, error) { return "half a", errors.New("the model is down") },
			r.plugin("a", "tool:obey channel:chat", nil), r.hook("rewriter", schema.MessageSending, 0, settings{"mark": "!"}))
		r.contains(r.deliver(from("ada", "hello"))[0], "unanswered")
		r.equal(r.noted("send "), "a send ada Sorry, I could not answer that. The host's log says why.!")
		r.contains(r.log.String(), "the model is down")
	})
}

func TestATurnCutShortByShutdownIsLeftToTheNextHost(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Channels["chat"] = config.Channel{AllowFrom: []string{"*"}}
		began := make(chan struct{})
		r.serve(func(ctx context.Context, _ loader.Turn) (string, error) {
			close(began)
			<-ctx.Done()
			return "", ctx.Err()
		}, r.plugin("a", "channel:chat service:x", settings{"greeting": "hello"}))
		<-began
		ctx, cancel := context.WithTimeout(r.Context(), 6*time.Second)
		defer cancel()
		_ = r.host.Shutdown(ctx) // on a busy machine the process may need longer to exit
		r.equal(r.noted("send", "greeting", "stop"), "a greeting context canceled", "a stop chat 1.0.0", "a stop x 1.0.0")
	})
}

func TestNoSecretTravelsInAMessageOrARewrite(t *testing.T) {
	bothWays(t, func(r *rig) {
		const ours, theirs = "hunter2hunter2", "swordfish-swordfish"
		r.config.Channels["chat"] = config.Channel{AllowFrom: []string{"*"}}
		rewriter := r.plugin("rewriter", "hook:message_sending hook:before_tool_call", settings{"token": theirs, "mark": theirs})
		rewriter.Manifest.Hooks[schema.BeforeToolCall] = schema.Hook{May: schema.MayRewrite, Tools: []string{"other"}}
		r.serve(parrot, r.plugin("a", "tool:obey tool:other channel:chat", settings{"token": ours}), rewriter)
		r.deliver(from("ada", "see "+ours+" "))
		r.equal(r.noted("send "), "a send ada see [redacted] [redacted]")
		r.refuses(r.session("bulk"), "other", `{}`, loader.ErrBlocked, "rewriter", "one of its secrets")
	})
}

func TestStrangersCannotFloodTheLog(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serve(parrot, r.plugin("a", "tool:obey channel:chat", nil))
	r.deliver(slices.Repeat([]sdk.InboundMessage{from(strings.Repeat("e", 100<<10), "")}, 100)...)
	r.check(r.host.Close())
	if !strings.Contains(r.log.String(), "droppedLines") {
		t.Errorf("all %d bytes reached the log", len(r.log.String()))
	}
}

func TestATurnThatOutlastsItsChannelIsCutBeforeTheNextFetchesItsMessage(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Channels["chat"] = config.Channel{AllowFrom: []string{"*"}}
		r.config.Limits.ToolTimeout = 300 * time.Millisecond
		began, cut := make(chan struct{}), make(chan struct{})
		r.serve(func(ctx context.Context, _ loader.Turn) (string, error) {
			close(began)
			<-ctx.Done()
			close(cut)
			return "too late", nil
		}, r.plugin("a", "channel:chat", settings{"greeting": "hello"}))
		<-began
		r.check(r.host.Replace(r.Context(), r.plugin("a", "channel:chat", nil)))
		<-cut
		r.check(r.host.Close())
		r.equal(r.noted("send"))
	})
}

func TestAFloodOfDeliveriesIsTakenOrToldToWait(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.config.Channels["chat"] = config.Channel{AllowFrom: []string{"ada"}}
	r.serve(parrot, r.plugin("a", "tool:obey inbox:chat", nil))
	order := specimen.Order{Do: "deliver at once", Times: 5000, Messages: []sdk.InboundMessage{from("ada", "hi")}}
	for range 5 {
		var answers map[string]int
		r.check(json.Unmarshal([]byte(r.result(r.session("bulk"), "obey", string(must(json.Marshal(order)))).Text()), &answers))
		for answer := range answers {
			if answer != "<nil>" && !strings.Contains(answer, "are waiting for the agent already") {
				t.Errorf("the answers were %v", answers)
			}
		}
	}
	if status := r.status("a"); status.LastError != "" {
		t.Errorf("%+v", status)
	}
}
