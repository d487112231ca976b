package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/openclaw-go/openclaw/sdk"
)

// maxServerErrors ends the attempts at a reply that Telegram itself keeps failing on, after
// about ten minutes, so that the chat can go on. An outage or a rate limit has no such end.
const maxServerErrors = 25

// transmit tries a reply once. After an error the journal tries it again.
//
// Telegram cannot tell a repeated request from a new one, nor say afterwards what it received.
// So the reply leaves the journal at the last moment before it is sent, and only a refusal puts it back.
func (a *account) transmit(ctx context.Context, reply sdk.OutboundMessage, leaving func() error) error {
	to, err := parseDestination(reply.ChatID)
	if err != nil {
		return err
	}
	left, err := a.bot.sendMessage(ctx, to, piece{Text: reply.Text, Quote: reply.ReplyTo}, leaving)
	refused, isRefusal := errors.AsType[*refusal](err)

	a.mu.Lock()
	defer a.mu.Unlock()
	if isRefusal && refused.Code == http.StatusInternalServerError {
		a.serverErrors[reply.ChatID]++
	}
	switch {
	case err == nil:
	case !left:
		return err
	case !isRefusal || refused.inDoubt():
		a.log.Warn("a reply may not have arrived, and is not sent again in case it did", "chat", reply.ChatID, "error", err)
	case refused.temporary() && a.serverErrors[reply.ChatID] < maxServerErrors:
		return err
	default:
		a.log.Error("Telegram refused a reply", "chat", reply.ChatID, "error", err)
	}
	delete(a.serverErrors, reply.ChatID)
	return nil
}
