package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// call is the one way to the plugin. Its error is ctx's, a timeout, the plugin's own
// [wire.Failure] with secrets masked, or why the plugin exited.
func (i *Instance) call(ctx context.Context, op wire.Op, request wire.Message, timeout time.Duration) (wire.Message, error) {
	release, err := i.awaitRoom(ctx, len(request.Body))
	if err != nil {
		return wire.Message{}, err
	}
	defer release()
	i.body.busy()
	reply, err := i.conn.Call(ctx, op, request, timeout)
	if err == nil {
		return reply, nil
	}
	if failure, ok := errors.AsType[wire.Failure](err); ok {
		return reply, wire.Failure(i.explain(string(failure)))
	}
	if errors.Is(err, wire.ErrTimeout) || ctx.Err() != nil {
		return reply, err
	}
	<-i.exited
	return reply, i.exitErr
}

// explain masks a plugin's error text, and adds what would allow it if the sandbox is the cause.
func (i *Instance) explain(text string) string {
	if hint := i.body.hint(text); hint != "" {
		text += " (" + hint + ")"
	}
	return i.secrets.String(text)
}

func callJSON[Reply, Request any](ctx context.Context, i *Instance, op wire.Op, request Request, timeout time.Duration) (Reply, error) {
	return wire.CallJSON[Reply](ctx, i.call, op, nil, request, timeout)
}

// Offer runs the factories that a session needs. It fills in the agent's folder.
func (i *Instance) Offer(ctx context.Context, offer wire.Offer, timeout time.Duration) (wire.Offered, error) {
	offer.Context.AgentDir = i.folders.agent(offer.Context.AgentID)
	offered, err := callJSON[wire.Offered](ctx, i, wire.OpOffer, offer, timeout)
	for name, why := range offered.Failed {
		offered.Failed[name] = i.explain(why)
	}
	return offered, err
}

// CallTool runs a tool that was offered to the session. The tool's own failure is a result.
func (i *Instance) CallTool(ctx context.Context, session uint64, tool string, args []byte, timeout time.Duration) (sdk.Result, error) {
	op, head := wire.OpCallTool, wire.NumberAndName(session, tool)
	if relay := relayProgress(ctx, i.secrets); relay != nil {
		ticket, finish := i.watched.add(relay)
		defer finish()
		if i.bindings.Progress {
			op, head = wire.OpCallWatchedTool, wire.NumberAndName(ticket, string(head))
		}
	}
	reply, err := i.call(ctx, op, wire.Message{Head: head, Body: args}, timeout)
	if err == nil {
		return i.decodeResult(reply)
	}
	if failure, ok := errors.AsType[wire.Failure](err); ok {
		return sdk.Result{IsError: true, Content: []sdk.Content{sdk.Text(validText(string(failure)))}}, nil
	}
	return sdk.Result{}, err
}

// InputShapes describes the Go input types of the tools that were offered to a session.
func (i *Instance) InputShapes(ctx context.Context, session uint64, timeout time.Duration) (map[string]wire.Shape, error) {
	return callJSON[map[string]wire.Shape](ctx, i, wire.OpDescribe, session, timeout)
}

// EndSession releases a session's tools.
func (i *Instance) EndSession(ctx context.Context, session uint64, timeout time.Duration) {
	_, _ = i.call(ctx, wire.OpEndSession, wire.Message{Head: wire.NumberAndName(session, "")}, timeout)
}

// StartUnit starts a service or a channel.
func (i *Instance) StartUnit(ctx context.Context, unit wire.Unit, timeout time.Duration) error {
	_, err := callJSON[wire.Nothing](ctx, i, wire.OpStart, unit, timeout)
	return err
}

// StopUnit stops a service or a channel.
func (i *Instance) StopUnit(ctx context.Context, unit wire.Unit, timeout time.Duration) error {
	_, err := callJSON[wire.Nothing](ctx, i, wire.OpStop, unit, timeout)
	return err
}

// Send hands a message to its channel. It returns [sdk.ErrReceiveOnly] if that cannot send.
func (i *Instance) Send(ctx context.Context, message sdk.OutboundMessage, timeout time.Duration) error {
	sent, err := callJSON[wire.Sent](ctx, i, wire.OpSend, message, timeout)
	if err == nil && sent.ReceiveOnly {
		return sdk.ErrReceiveOnly
	}
	return err
}

// ChannelStatus asks a channel about its accounts.
func (i *Instance) ChannelStatus(ctx context.Context, id string, timeout time.Duration) ([]sdk.AccountStatus, error) {
	accounts, err := callJSON[[]sdk.AccountStatus](ctx, i, wire.OpStatus, wire.Unit{Channel: true, ID: id}, timeout)
	for n, account := range accounts {
		accounts[n].Account, accounts[n].Detail = i.secrets.String(account.Account), i.explain(account.Detail)
	}
	return accounts, err
}

// Ping has a plugin that does not answer ended as hung.
func (i *Instance) Ping(ctx context.Context, timeout time.Duration) {
	_, _ = i.call(ctx, wire.OpPing, wire.Message{}, timeout)
}

// serve answers the plugin's own calls.
func (i *Instance) serve(ctx context.Context, op wire.Op, m wire.Message) (wire.Message, error) {
	if op == wire.OpProgress {
		return i.watched.serve(ctx, m)
	}
	if op != wire.OpDeliver && op != wire.OpCheckMessage || i.spec.Deliver == nil {
		return wire.Message{}, fmt.Errorf("this host does not take operation %d", op)
	}
	return wire.HandleJSON(ctx, m, func(_ context.Context, message sdk.InboundMessage) (wire.Accepted, error) {
		finished := func(err error) {
			done := wire.Message{Head: m.Head}
			if err != nil {
				// The cause may quote another plugin or the agent, which are none of this one's business.
				done.Body = []byte("the message went unanswered; the host's log says why")
			}
			_, _ = i.call(context.Background(), wire.OpDelivered, done, i.spec.Host.Limits.HookTimeout)
		}
		if op == wire.OpCheckMessage {
			finished = nil
		}
		err := i.spec.Deliver(message, finished)
		if errors.Is(err, sdk.ErrNotAllowed) {
			return wire.Accepted{NotAllowed: true}, nil
		}
		return wire.Accepted{}, err
	})
}
