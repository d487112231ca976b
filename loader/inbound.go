package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
)

const (
	maxMessageBytes   = 256 << 10
	maxOpenDeliveries = 1000 // for each plugin
	maxTurn           = 10 * time.Minute
	// apology answers a turn that failed. The cause may quote the model or the config, so it goes only to the log.
	apology = "Sorry, I could not answer that. The host's log says why."
)

// Agent answers the messages that channels deliver.
type Agent interface {
	// Reply returns the text to send back, or "" for none. It is called for one message at a time
	// in each session, and concurrently across sessions. An error is logged, and the sender gets an apology.
	Reply(ctx context.Context, turn Turn) (string, error)
}

// Turn is one message for an agent.
type Turn struct {
	Message sdk.InboundMessage
	// Session has the tools that the config gives the message's channel, and no others.
	Session *Session
	// Context is what before_prompt_build hooks added, in their order.
	Context []string
	// Config is the config in force; Config.Agents[Session.Identity().AgentID] is this agent's.
	Config *config.Config
	// Logger writes to the host's log.
	Logger *slog.Logger
}

// deliver queues a message from one of proc's channels. Unless it returns an error, it calls finished later.
// With finished nil, it only checks the message.
func (h *Host) deliver(proc *process, message sdk.InboundMessage, finished func(error)) error {
	if err := completeMessage(&message, proc.spec.Manifest); err != nil {
		return err
	}
	declared := message.Channel
	message.Channel = proc.plugin.prefix + declared
	if serving := h.serving.Load(); serving == nil || serving.NoChannels || h.options.Agent == nil {
		return errors.New("this host is not running channels")
	}
	if err := checkSender(h.Config(), message); err != nil {
		if sender := proc.mask(message.SenderID); proc.MayLog(len(sender)) {
			proc.plugin.log().Info("dropped a message from a sender that is not in allowFrom", "channel", message.Channel, "sender", sender)
		}
		return err
	}
	if finished == nil {
		return nil
	}
	if !proc.deliveries.addBelow(maxOpenDeliveries) {
		return fmt.Errorf("%d messages are waiting for the agent already", maxOpenDeliveries)
	}
	if proc.draining.Load() && !proc.Passive(declared) || !proc.plugin.retainIfLive() {
		proc.deliveries.done()
		return errors.New("the channel is stopping")
	}
	proc.holdAgain()
	// The ids must stay as they are, for the reply to find its way.
	message.Text, message.SenderName = proc.mask(message.Text), proc.mask(message.SenderName)
	session := &Session{h, channelSession(h.Config(), message)}
	h.chats.push(session.id, func() {
		err := session.answer(proc, message)
		if key := proc.mask(session.id.SessionKey); err != nil && proc.MayLog(len(key)+len(err.Error())) {
			proc.plugin.log().Warn("a message went unanswered", "session", key, "error", err)
		}
		// A turn that the host's own end cut short is not finished with: the channel keeps it for the next host.
		if err == nil || h.chats.ctx.Err() == nil {
			finished(err)
		}
		proc.deliveries.done()
		proc.drop()
		proc.plugin.release()
	})
	return nil
}

func completeMessage(message *sdk.InboundMessage, m *schema.Manifest) error {
	message.ChatType = cmp.Or(message.ChatType, sdk.ChatDirect)
	if message.ChatType == sdk.ChatDirect {
		message.ChatID = cmp.Or(message.ChatID, message.SenderID)
	}
	dock, declared := m.Channels[message.Channel]
	size := len(message.Text) + len(message.Account) + len(message.ChatID) + len(message.SenderID) + len(message.SenderName) + len(message.MessageID)
	switch {
	case !declared:
		return fmt.Errorf("the manifest declares no channel %.100q", message.Channel)
	case !slices.Contains(dock.ChatTypes, string(message.ChatType)):
		return fmt.Errorf("channels.%s.chatTypes does not have %.100q", message.Channel, message.ChatType)
	case message.SenderID == "" || message.ChatID == "":
		return errors.New("a message needs a SenderID, and in a group a ChatID")
	case size > maxMessageBytes:
		return fmt.Errorf("the message is over the limit of %d KiB", maxMessageBytes>>10)
	}
	return nil
}

func checkSender(cfg *config.Config, message sdk.InboundMessage) error {
	if allowed := cfg.Channels[message.Channel].AllowFrom; !slices.Contains(allowed, message.SenderID) && !slices.Contains(allowed, "*") {
		return sdk.ErrNotAllowed
	}
	return nil
}

func channelSession(cfg *config.Config, message sdk.InboundMessage) sessionID {
	agent, peer := cmp.Or(cfg.Channels[message.Channel].Agent, "main"), message.ChatID
	if message.ChatType == sdk.ChatDirect {
		peer = message.SenderID
	}
	key := strings.Join([]string{"agent", agent, message.Channel, string(message.ChatType), peer}, ":")
	return sessionID{sdk.Session{AgentID: agent, SessionKey: key, MessageChannel: message.Channel}, true}
}

// answer is one turn: hooks, agent, hooks, reply.
func (s *Session) answer(proc *process, message sdk.InboundMessage) error {
	passive, chats := proc.Passive(proc.plugin.declared(message.Channel)), s.host.chats.ctx
	if !passive {
		// A channel that has gone cannot send the reply, and its next process will fetch the message again.
		chats = proc.turns
	}
	if chats.Err() != nil {
		return cmp.Or(proc.Err(), errClosed)
	}
	v, err := s.enter()
	if err != nil {
		return err
	}
	defer v.leave()
	// The operator may have removed the sender while the message waited.
	if err := checkSender(v.config, message); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(chats, maxTurn)
	defer cancel()

	received := sdk.MessageReceived{Session: s.id.Session, Message: message}
	v.observe(schema.MessageReceived, received)
	start := time.Now()
	reply, err := s.host.options.Agent.Reply(ctx, Turn{
		Message: message, Session: s, Context: v.promptContext(ctx, received), Config: v.config, Logger: s.host.log,
	})
	v.observe(schema.AgentEnd, sdk.AgentEnd{Session: s.id.Session, Reply: reply, Error: errorText(err), Duration: time.Since(start)})
	if chats.Err() != nil {
		return cmp.Or(proc.Err(), errClosed)
	}
	if err != nil {
		reply = apology
	}
	if passive || strings.TrimSpace(reply) == "" {
		return err
	}
	// Not ctx: a turn that ran out of time still has its apology to send.
	return errors.Join(err, v.send(chats, proc, sdk.OutboundMessage{
		Channel: message.Channel, Account: message.Account, ChatID: message.ChatID, ReplyTo: message.MessageID, Text: reply,
	}))
}

func (v visit) send(ctx context.Context, proc *process, reply sdk.OutboundMessage) (err error) {
	event := sdk.MessageSending{Session: v.session.id.Session, Message: reply}
	reply.Channel = proc.plugin.declared(reply.Channel)
	if event.Message.Text, err = v.clearReply(ctx, event, reply.Channel); err != nil {
		return err
	}
	for _, reply.Text = range splitText(event.Message.Text, proc.spec.Manifest.Channels[reply.Channel].TextChunkLimit) {
		if err = proc.Send(ctx, reply, v.config.Limits.ToolTimeout); err != nil {
			break
		}
	}
	if errors.Is(err, sdk.ErrReceiveOnly) {
		return nil
	}
	v.observe(schema.MessageSent, sdk.MessageSent{MessageSending: event, Error: errorText(err)})
	return err
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// chatQueues runs the turns of each session in order, and different sessions' at once.
type chatQueues struct {
	open tally
	// ctx ends when a host that is stopping can wait for turns no longer.
	ctx context.Context
	cut context.CancelFunc

	mu      sync.Mutex
	waiting map[sessionID][]func() // a session is here while a turn of its runs
}

func (q *chatQueues) push(id sessionID, turn func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if waiting, busy := q.waiting[id]; busy {
		q.waiting[id] = append(waiting, turn)
		return
	}
	if q.waiting == nil {
		q.waiting = map[sessionID][]func(){}
	}
	q.waiting[id] = nil
	q.open.add()
	go func() {
		defer q.open.done()
		for ; turn != nil; turn = q.next(id) {
			turn()
		}
	}()
}

func (q *chatQueues) next(id sessionID) func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := q.waiting[id]
	if len(waiting) == 0 {
		delete(q.waiting, id)
		return nil
	}
	q.waiting[id] = waiting[1:]
	return waiting[0]
}
