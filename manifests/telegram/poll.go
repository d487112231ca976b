package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
)

const (
	longPoll = 30 * time.Second
	// idlePause keeps a server that does not hold a poll open from being asked without a break.
	idlePause = 100 * time.Millisecond
)

// Telegram keeps messages for a day.
var errBacklog = fmt.Errorf("%w; the rest wait with Telegram", sdk.ErrJournalFull)

type poller struct {
	*account
	// offset confirms the batch that was just stored. At any other time it is 0, which confirms nothing.
	offset   int64
	username string
}

func (a *account) poll() {
	p := poller{account: a}
	var retry sdk.Backoff
	for a.running.Err() == nil {
		// A quick poll shows at once whether the connection works.
		wait := time.Duration(0)
		if a.status.Load().Connected {
			wait = longPoll
		}
		fresh, err := p.fetch(wait)
		if a.running.Err() != nil {
			break
		}
		a.report(err)
		if err != nil {
			retry.Pause(a.running, err)
			continue
		}
		// Two readers of one bot cut each other's long polls short; a quick one proves nothing.
		if wait > 0 {
			retry = sdk.Backoff{}
		}
		if wait > 0 && !fresh {
			select {
			case <-a.running.Done():
			case <-time.After(idlePause):
			}
		}
	}
	a.status.Store(&sdk.AccountStatus{Account: a.name, Detail: "stopped"})
}

// report logs a failure when it begins, not each time that it recurs.
func (a *account) report(err error) {
	next := sdk.AccountStatus{Account: a.name, Connected: err == nil}
	if err != nil {
		next.Detail = err.Error()
	}
	switch last := a.status.Swap(&next); {
	case *last == next:
	case err == nil:
		a.log.Info("connected to Telegram")
	default:
		a.log.Warn("cannot receive messages; trying again", "error", err)
	}
}

// fetch moves one batch into the journal, and reports whether any of it was new.
func (p *poller) fetch(wait time.Duration) (fresh bool, err error) {
	offset := p.offset
	p.offset = 0
	if p.journal.Full() {
		return false, errBacklog
	}
	updates, err := p.bot.getUpdates(p.running, offset, wait)
	if err != nil || len(updates) == 0 {
		return false, err
	}
	var ids []int64
	var messages []sdk.InboundMessage
	for _, u := range updates {
		// Telegram sends a batch again until it is confirmed.
		if p.journal.Seen(u.ID) {
			continue
		}
		ids = append(ids, u.ID)
		message := u.Message.inbound(p.name)
		if message.Text, err = p.address(p.running, message.Text); err != nil {
			return false, err
		}
		if message.Text != "" {
			messages = append(messages, message)
		}
	}
	if len(ids) > 0 {
		if err := p.journal.AddBatch(messages, ids); err != nil {
			return false, err
		}
	}
	p.offset = updates[len(updates)-1].ID + 1
	return len(ids) > 0, nil
}

var addressedCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/\w+)@(\w+)`) })

// address turns "/command@this_bot", as groups write it, into "/command", and one for another bot into "".
func (p *poller) address(ctx context.Context, text string) (_ string, err error) {
	command := addressedCommand().FindStringSubmatch(text)
	if command == nil {
		return text, nil
	}
	if p.username == "" {
		if p.username, err = p.bot.getUsername(ctx); err != nil {
			return "", err
		}
	}
	if !strings.EqualFold(command[2], p.username) {
		return "", nil
	}
	return command[1] + text[len(command[0]):], nil
}

// inbound has no text if there is nothing in m for an agent.
func (m message) inbound(account string) sdk.InboundMessage {
	// Whoever writes as a channel or as the group itself shares one stand-in user with all who do.
	sender := cmp.Or(m.SenderChat, m.From)
	if sender.ID == 0 {
		return sdk.InboundMessage{}
	}
	to := destination{ChatID: m.Chat.ID}
	if to.DirectTopicID = m.DirectTopic.ID; m.InTopic && to.DirectTopicID == 0 {
		to.ThreadID = m.ThreadID
	}
	chatType := sdk.ChatGroup
	if m.Chat.Type == "private" {
		chatType = sdk.ChatDirect
	}
	return sdk.InboundMessage{
		Channel: TelegramChannelID, Account: account, ChatType: chatType, ChatID: to.String(),
		SenderID:   strconv.FormatInt(sender.ID, 10),
		SenderName: cmp.Or(sender.Title, strings.TrimSpace(sender.FirstName+" "+sender.LastName)),
		MessageID:  strconv.FormatInt(m.ID, 10), Text: cmp.Or(m.Text, m.Caption),
	}
}
