package sdk

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// sendGrace is how long replies may still go out once the channel is told to stop.
	sendGrace = 10 * time.Second
	// refreshInterval is how soon a message that another process has stored is noticed.
	refreshInterval = time.Second
)

var errChannelStopped = errors.New("the channel has stopped; the message will be answered when it runs again")

// journalRun is a journal from one Start to its Stop: a worker for each chat that has something stored.
type journalRun struct {
	*Journal
	log *slog.Logger
	// running ends when the channel stops, and sending a little later.
	running, sending context.Context
	work             sync.WaitGroup

	mu sync.Mutex
	// working holds the chats that have a worker, and turns those that wait for the agent.
	working map[string]bool
	turns   map[string]*turn
}

// turn gathers the reply to the message that the agent has in hand.
type turn struct {
	messageID string
	reply     []storedReply
}

func newJournalRun(ctx context.Context, j *Journal) *journalRun {
	sending, stopSending := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(sendGrace, stopSending) })
	log := j.api.Logger
	if j.options.Account != "" {
		log = log.With("account", j.options.Account)
	}
	return &journalRun{
		Journal: j, log: log, running: ctx, sending: sending, working: map[string]bool{}, turns: map[string]*turn{},
	}
}

func (r *journalRun) start() {
	r.work.Go(func() {
		failing := false
		for r.wakeChats(); sleep(r.running, refreshInterval); r.wakeChats() {
			err := r.file.refresh()
			if err != nil && !failing {
				r.log.Error("cannot read the journal", "error", err)
			}
			failing = err != nil
		}
	})
}

func (r *journalRun) wait() {
	// Whoever saw the channel running has started its worker by the time the lock is free.
	r.mu.Lock()
	clear(r.working)
	r.mu.Unlock()
	r.work.Wait()
}

// wakeChats gives a worker to each chat that needs one.
func (r *journalRun) wakeChats() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for chat := range r.file.latest().Chats {
		if !r.working[chat] && r.running.Err() == nil {
			r.working[chat] = true
			r.work.Go(func() { r.serveChat(chat) })
		}
	}
}

// next returns what the chat's worker has left to do. If that is nothing, the worker is dismissed.
func (r *journalRun) next(chat string) (backlog, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	b, more := r.file.latest().Chats[chat]
	if !more {
		delete(r.working, chat)
	}
	return b, more
}

func (r *journalRun) serveChat(chat string) {
	var retry Backoff
	for b, more := r.next(chat); more; b, more = r.next(chat) {
		var err error
		if len(b.Outbox) > 0 {
			err = r.transmit(chat, b.Outbox[0])
		} else {
			err = r.answer(chat, b.Inbox[0])
		}
		if err == nil {
			retry = Backoff{}
			continue
		}
		// Once is normal: the host takes no messages while it hands the channel over.
		if retry.failures == 2 {
			r.log.Warn("a chat is held up; trying again", "chat", chat, "error", err)
		}
		if !retry.Pause(r.running, err) {
			return
		}
	}
}

// answer has the agent answer the chat's first message, and swaps that for the reply in one write.
// After an error the message is still first.
func (r *journalRun) answer(chat string, message InboundMessage) error {
	message.Account = cmp.Or(r.options.Account, message.Account)
	t := &turn{messageID: message.MessageID}
	r.mu.Lock()
	r.turns[chat] = t
	r.mu.Unlock()

	delivery, err := r.api.Deliver(r.running, message)
	finished := errors.Is(err, ErrNotAllowed)
	if err == nil {
		// A turn that failed is over too: a second one would call the agent's tools again.
		err = delivery.Wait(r.running)
		finished = !errors.Is(err, context.Canceled)
	}
	r.mu.Lock()
	delete(r.turns, chat)
	r.mu.Unlock()
	if !finished {
		return err
	}
	if r.options.Answered != nil {
		r.options.Answered(message, err)
	}
	if message.ChatType == ChatGroup && len(t.reply) > 0 {
		t.reply[0].Quote = message.MessageID
	}
	return r.record(chat, func(b *backlog) {
		b.Inbox, b.Outbox = withoutFirst(b.Inbox), slices.Concat(b.Outbox, t.reply)
	})
}

// withoutFirst allows for an empty list, since an operator may move the file away at any time.
func withoutFirst[T any](items []T) []T { return items[min(1, len(items)):] }

// queue takes a reply from the host.
func (r *journalRun) queue(message OutboundMessage) error {
	reply := storedReply{Text: message.Text, Channel: message.Channel, Account: message.Account}
	defer r.wakeChats()
	r.mu.Lock()
	defer r.mu.Unlock()
	switch t := r.turns[message.ChatID]; {
	case t != nil && t.messageID == message.ReplyTo:
		t.reply = append(t.reply, reply)
		return nil
	case r.running.Err() != nil:
		return errChannelStopped
	}
	reply.Quote = message.ReplyTo
	return r.file.changeChat(message.ChatID, func(b *backlog) { b.Outbox = append(slices.Clip(b.Outbox), reply) })
}

// transmit tries the chat's first reply once. After an error the reply is still first.
func (r *journalRun) transmit(chat string, reply storedReply) error {
	remove := func(b *backlog) { b.Outbox = withoutFirst(b.Outbox) }
	if r.options.Transmit == nil {
		return r.record(chat, remove)
	}
	var removed atomic.Bool
	leaving := sync.OnceValue(func() error {
		err := r.file.changeChat(chat, remove)
		removed.Store(err == nil)
		return err
	})
	err := r.options.Transmit(r.sending, OutboundMessage{
		Channel: reply.Channel, Account: cmp.Or(r.options.Account, reply.Account),
		ChatID: chat, ReplyTo: reply.Quote, Text: reply.Text,
	}, leaving)
	switch {
	case err == nil && !removed.Load():
		return r.record(chat, remove)
	case err != nil && removed.Load():
		return errors.Join(err, r.record(chat, func(b *backlog) { b.Outbox = slices.Concat([]storedReply{reply}, b.Outbox) }))
	}
	return err
}

// record stores something that has happened, trying for as long as the channel runs.
func (r *journalRun) record(chat string, edit func(*backlog)) error {
	var retry Backoff
	for {
		err := r.file.changeChat(chat, edit)
		if err != nil && retry.failures == 0 {
			r.log.Error("a chat is held up; trying again", "chat", chat, "error", err)
		}
		if err == nil || !retry.Pause(r.running, err) {
			return err
		}
	}
}

// Backoff paces the attempts at something that keeps failing: from 250 ms, doubling to 32 s. Its zero value is ready.
type Backoff struct{ failures int }

// Pause waits before the next attempt, and reports false if ctx ends first.
// If cause has a method RetryAfter() time.Duration, it waits at least that long.
func (b *Backoff) Pause(ctx context.Context, cause error) bool {
	delay := 250 * time.Millisecond << min(b.failures, 7)
	b.failures++
	var limited interface{ RetryAfter() time.Duration }
	if errors.As(cause, &limited) {
		delay = max(delay, limited.RetryAfter())
	}
	return sleep(ctx, delay)
}

func sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}
