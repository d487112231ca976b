package sdk

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

// ErrNotAllowed is returned by [API.Deliver] for a sender that the operator's allowFrom does not list.
// The message is dropped; there is no point in delivering it again.
var ErrNotAllowed = errors.New("the sender is not in the channel's allowFrom")

// Delivery is a message that the host has queued.
type Delivery struct {
	hostGone <-chan struct{}
	done     chan struct{}
	err      error
}

// Deliver hands a message to the host through one of the plugin's own channels, and returns once it
// is queued. Messages of one session are answered in the order delivered; sessions run concurrently.
// After any error but [ErrNotAllowed] the message was not taken: the host may be busy or stopping.
func (a *API) Deliver(ctx context.Context, message InboundMessage) (*Delivery, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p := a.plugin
	conn := p.conn.Load()
	ticket := strconv.FormatUint(p.lastTicket.Add(1), 10)
	delivery := &Delivery{hostGone: conn.Done(), done: make(chan struct{})}
	p.deliveries.Store(ticket, delivery)
	// The host answers at once. Giving up half-way would leave it unknown whether the message was taken.
	accepted, err := wire.CallJSON[wire.Accepted](context.WithoutCancel(ctx), conn.Call, wire.OpDeliver, []byte(ticket), message, time.Hour)
	if err == nil && accepted.NotAllowed {
		err = ErrNotAllowed
	}
	if err != nil {
		p.deliveries.Delete(ticket)
		return nil, err
	}
	return delivery, nil
}

// checkMessage gives the error that Deliver would, other than for a host that is busy, and queues nothing.
func (a *API) checkMessage(ctx context.Context, message InboundMessage) error {
	accepted, err := wire.CallJSON[wire.Accepted](ctx, a.plugin.conn.Load().Call, wire.OpCheckMessage, nil, message, time.Minute)
	if err == nil && accepted.NotAllowed {
		return ErrNotAllowed
	}
	return err
}

// Wait returns once the host is done with the message: nil if the agent answered and any reply
// was sent, else why not. A channel that keeps its place in a feed moves on after that.
func (d *Delivery) Wait(ctx context.Context) error {
	select {
	case <-d.done:
	case <-d.hostGone:
	case <-ctx.Done():
	}
	select {
	case <-d.done:
		return d.err
	default:
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return context.Canceled
}

func (p *plugin) delivered(m wire.Message) {
	if found, ok := p.deliveries.LoadAndDelete(string(m.Head)); ok {
		delivery := found.(*Delivery)
		if len(m.Body) > 0 {
			delivery.err = wire.Failure(m.Body)
		}
		close(delivery.done)
	}
}
