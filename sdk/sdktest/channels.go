package sdktest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// Serve starts the plugin's services and channels, as `openclaw serve` does. Until then no message is delivered.
func (p *Plugin) Serve() {
	p.t.Helper()
	demand[wire.Nothing](p, wire.OpTestServe, wire.Nothing{})
}

// Send hands a message to one of the plugin's channels, as if an agent had replied.
func (p *Plugin) Send(message sdk.OutboundMessage) error {
	_, err := request[wire.Nothing](p, wire.OpTestSend, message)
	return err
}

// ChannelStatus asks one of the plugin's channels about its accounts.
func (p *Plugin) ChannelStatus(channel string) []sdk.AccountStatus {
	p.t.Helper()
	return demand[[]sdk.AccountStatus](p, wire.OpTestStatus, channel)
}

// inbox holds the messages that have reached the agent.
type inbox struct {
	arrived chan struct{}

	mu       sync.Mutex
	messages []sdk.MessageReceived
	taken    int
}

func (p *Plugin) turn(ctx context.Context, received sdk.MessageReceived) (string, error) {
	p.inbox.mu.Lock()
	p.inbox.messages = append(p.inbox.messages, received)
	p.inbox.mu.Unlock()
	select {
	case p.inbox.arrived <- struct{}{}:
	default:
	}
	if p.options.Agent == nil {
		return received.Message.Text, nil
	}
	return p.options.Agent(ctx, received.Message)
}

// Messages returns all that have reached the agent so far.
func (p *Plugin) Messages() []sdk.MessageReceived {
	p.inbox.mu.Lock()
	defer p.inbox.mu.Unlock()
	return slices.Clone(p.inbox.messages)
}

// NextMessage returns the next message to reach the agent, waiting up to a minute for one.
func (p *Plugin) NextMessage() sdk.MessageReceived {
	p.t.Helper()
	for giveUp := time.After(time.Minute); ; {
		if message, ok := p.inbox.take(); ok {
			return message
		}
		select {
		case <-p.inbox.arrived:
		case <-giveUp:
			p.t.Fatal("no message reached the agent; was Serve called?")
		}
	}
}

func (in *inbox) take() (message sdk.MessageReceived, ok bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.taken == len(in.messages) {
		return message, false
	}
	in.taken++
	return in.messages[in.taken-1], true
}
