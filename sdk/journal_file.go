package sdk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

const journalVersion = 1

// journalState is the content of a journal's file. It is never changed once it is
// current: a change replaces the slices that it touches.
type journalState struct {
	Version int `json:"version"`
	// Seen has the latest positions in a feed. A highest one would not do, since some feeds restart their count.
	Seen  []int64            `json:"seen"`
	Chats map[string]backlog `json:"chats"`
}

// backlog is one chat's unfinished work, oldest first.
type backlog struct {
	Inbox  []InboundMessage `json:"inbox,omitempty"`
	Outbox []storedReply    `json:"outbox,omitempty"`
}

type storedReply struct {
	Text string `json:"text"`
	// Quote is the id of the message to show it under, if any.
	Quote   string `json:"quote,omitempty"`
	Channel string `json:"channel,omitempty"`
	Account string `json:"account,omitempty"`
}

func (b backlog) size() int { return len(b.Inbox) + len(b.Outbox) }

func (s *journalState) size() (total int) {
	for _, b := range s.Chats {
		total += b.size()
	}
	return total
}

// chatOf is the ChatID that the host gives the reply to a message.
func chatOf(message InboundMessage) string { return cmp.Or(message.ChatID, message.SenderID) }

func (s *journalState) add(message InboundMessage) {
	s.editChat(chatOf(message), func(b *backlog) { b.Inbox = append(slices.Clip(b.Inbox), message) })
}

func (s *journalState) editChat(chat string, edit func(*backlog)) {
	b := s.Chats[chat]
	edit(&b)
	s.Chats[chat] = b
}

// journalFile is a journal's file, which the plugin's processes change in turn.
type journalFile struct {
	path    string
	current atomic.Pointer[journalState]

	mu sync.Mutex
	// content is what current was read from or written as.
	content []byte
}

// latest is the state that this process last read or wrote.
func (f *journalFile) latest() *journalState { return cmp.Or(f.current.Load(), &journalState{}) }

// refresh takes in what other processes have written.
func (f *journalFile) refresh() error {
	return f.locked(func() error { return nil })
}

// locked runs use with the file locked and freshly read. Readers lock it too, since Windows cannot replace an open file.
func (f *journalFile) locked(use func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	unlock, err := LockFile(context.Background(), f.path+".lock")
	if err != nil {
		return fmt.Errorf("cannot open the journal: %w", err)
	}
	defer unlock()
	if err := f.read(); err != nil {
		return err
	}
	return use()
}

func (f *journalFile) read() error {
	content, err := os.ReadFile(f.path)
	if err == nil && f.content != nil && bytes.Equal(content, f.content) {
		return nil
	}
	state := &journalState{}
	if err == nil {
		err = json.Unmarshal(content, state)
	}
	if state.Version > journalVersion {
		return fmt.Errorf("%s is in format %d, from a newer version of this plugin; update the plugin", f.path, state.Version)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read the unanswered messages in %s: %w; move the file away to go on without them", f.path, err)
	}
	f.content = content
	f.current.Store(state)
	return nil
}

// change takes effect on disk and in memory, or in neither.
func (f *journalFile) change(edit func(*journalState)) error {
	return f.locked(func() error {
		old := f.latest()
		next := &journalState{Version: journalVersion, Seen: old.Seen, Chats: make(map[string]backlog, len(old.Chats))}
		maps.Copy(next.Chats, old.Chats)
		edit(next)
		maps.DeleteFunc(next.Chats, func(_ string, b backlog) bool { return b.size() == 0 })
		content, err := json.Marshal(next)
		if err == nil {
			err = ReplaceFile(f.path, content)
		}
		if err != nil {
			return fmt.Errorf("cannot write the journal: %w", err)
		}
		f.content = content
		f.current.Store(next)
		return nil
	})
}

func (f *journalFile) changeChat(chat string, edit func(*backlog)) error {
	return f.change(func(s *journalState) { s.editChat(chat, edit) })
}
