package sdk

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"
)

const (
	// maxBacklog is how many messages and replies a journal holds before it takes no more messages.
	maxBacklog = 1000
	// maxPositions covers two batches of a feed.
	maxPositions = 200
)

// ErrJournalFull is the error of a [Journal] that holds 1,000 messages and replies.
var ErrJournalFull = errors.New("too many messages are waiting for the agent")

// JournalOptions describe a [Journal].
type JournalOptions struct {
	// Name is the file's, in the state folder and without .json.
	Name string
	// Account, if set, is the account of every message, also of those stored before it was renamed.
	Account string
	// Transmit sends one reply, whose ReplyTo is set if it should quote that message. Without Transmit
	// the channel is receive-only. After an error the reply is tried again: with backoff, and no sooner
	// than the error's RetryAfter() time.Duration says, if it has that method. Return nil to give a reply up.
	//
	// A crash may send a reply twice. To rule that out, and risk losing it instead, call leaving
	// just before the request goes out, and send nothing if that fails.
	Transmit func(ctx context.Context, reply OutboundMessage, leaving func() error) error
	// Answered, if set, is called before a message leaves the journal. failure is nil if the agent answered it.
	Answered func(message InboundMessage, failure error)
}

// Journal keeps a channel's messages on disk until the agent has answered them, and the replies until
// they are sent, so that a crash loses neither. Acknowledge a message to its source once it is in the journal.
//
// A Journal is a [ChannelPlugin]: register it, or call its methods from your own. Any process of the plugin
// may add messages. The one that runs the channel hands them to the host, in order within each chat.
// A turn that a crash cut short runs again.
type Journal struct {
	api     *API
	options JournalOptions
	file    journalFile
	run     atomic.Pointer[journalRun]
}

// NewJournal touches no file yet, so register may call it.
func (a *API) NewJournal(options JournalOptions) *Journal {
	path := filepath.Join(a.StateDir, options.Name+".json")
	return &Journal{api: a, options: options, file: journalFile{path: path}}
}

// Accept stores a message that is pushed to the plugin, as by a webhook, if the host would take it.
// Its errors are those of [API.Deliver], and [ErrJournalFull]. fresh is false, and nothing
// is stored, if its chat has a message with that MessageID waiting.
func (j *Journal) Accept(ctx context.Context, message InboundMessage) (fresh bool, err error) {
	if err := j.api.checkMessage(ctx, message); err != nil {
		return false, err
	}
	full := false
	err = j.file.change(func(s *journalState) {
		waiting := slices.ContainsFunc(s.Chats[chatOf(message)].Inbox, func(other InboundMessage) bool {
			return other.MessageID == message.MessageID && message.MessageID != ""
		})
		if full = !waiting && s.size() >= maxBacklog; !waiting && !full {
			fresh = true
			s.add(message)
		}
	})
	if err == nil && full {
		err = ErrJournalFull
	}
	j.wake()
	return fresh && err == nil, err
}

// AddBatch stores messages that were fetched from a feed and, in the same write, the positions in that feed
// which the batch covered. Fetch nothing while the journal is [Journal.Full].
func (j *Journal) AddBatch(messages []InboundMessage, positions []int64) error {
	defer j.wake()
	return j.file.change(func(s *journalState) {
		s.Seen = slices.Concat(s.Seen, positions)
		s.Seen = s.Seen[max(0, len(s.Seen)-maxPositions):]
		for _, message := range messages {
			s.add(message)
		}
	})
}

// Seen reports whether a position is among the last 200 given to [Journal.AddBatch]. Ask once the journal has started.
func (j *Journal) Seen(position int64) bool { return slices.Contains(j.file.latest().Seen, position) }

// Full reports whether 1,000 messages and replies are waiting. Ask once the journal has started.
func (j *Journal) Full() bool { return j.file.latest().size() >= maxBacklog }

// Load reads what is stored, as Start does. A channel with several journals loads them all before it starts any.
func (j *Journal) Load() error { return j.file.refresh() }

// Start begins to work through what is stored, until ctx ends.
func (j *Journal) Start(ctx context.Context) error {
	if err := j.Load(); err != nil {
		return err
	}
	run := newJournalRun(ctx, j)
	j.run.Store(run)
	run.start()
	return nil
}

// Stop returns once the journal, whose Start context has ended, has written its last.
func (j *Journal) Stop(context.Context) error {
	if run := j.run.Load(); run != nil {
		run.wait()
	}
	return nil
}

// Send queues a reply for Transmit. The queue outlasts rate limits, outages and restarts.
func (j *Journal) Send(_ context.Context, reply OutboundMessage) error {
	run := j.run.Load()
	switch {
	case j.options.Transmit == nil:
		return ErrReceiveOnly
	case run == nil:
		return errChannelStopped
	}
	return run.queue(reply)
}

// Status reports nothing, since a journal has no connection.
func (j *Journal) Status(context.Context) []AccountStatus { return nil }

func (j *Journal) wake() {
	if run := j.run.Load(); run != nil {
		run.wakeChats()
	}
}
