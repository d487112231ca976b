package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

type hookFunc func(ctx context.Context, event []byte) (wire.Message, error)

// HookRegistration binds one declared hook. Make it with the On function of its event.
// Priority, tool filter and time limit come from the manifest.
//
// Hooks that only observe run after their event, one at a time and in order, from a queue
// that callers do not wait for until it is full. Their errors are logged.
type HookRegistration struct {
	name string
	run  hookFunc
}

// RegisterHook binds the hook that r was made for.
func (a *API) RegisterHook(r HookRegistration) {
	a.bind("hook "+r.name, r.run != nil, func(b *wire.Bindings) {
		b.Hooks = append(b.Hooks, r.name)
		a.plugin.hooks[r.name] = r.run
	})
}

func answering[Event, Answer any](name string, hook func(context.Context, Event) (Answer, error)) HookRegistration {
	if hook == nil {
		return HookRegistration{name: name}
	}
	return HookRegistration{name, func(ctx context.Context, packed []byte) (wire.Message, error) {
		parts, err := wire.Unpack(packed)
		if err != nil {
			return wire.Message{}, err
		}
		return wire.HandleJSON(ctx, wire.Message{Body: parts[0]}, func(ctx context.Context, event Event) (Answer, error) {
			if bulky, ok := any(&event).(interface{ restore([][]byte) }); ok && len(parts) > 1 {
				bulky.restore(parts[1:])
			}
			return hook(ctx, event)
		})
	}}
}

// A batch of events is left unfinished after this long, so that its time limit stays close to one event's.
const batchTime = 10 * time.Millisecond

// observe shows a batch of events to their hook, in order.
func (p *plugin) observe(ctx context.Context, m wire.Message) (wire.Message, error) {
	limit, name, headErr := wire.ParseNumberAndName(m.Head)
	events, err := wire.Unpack(m.Body)
	if err := errors.Join(headErr, err); err != nil {
		return wire.Message{}, err
	}
	show := func(ctx context.Context, event []byte) (err error) {
		defer p.recoverAs(&err)
		_, err = p.hooks[string(name)](ctx, event)
		return err
	}
	shown := make(chan string, len(events))
	go func() {
		defer close(shown)
		start, b := time.Now(), new(batch)
		ctx := context.WithValue(ctx, batchKey{}, b)
		for i, event := range events {
			ctx, cancel := context.WithTimeout(ctx, time.Duration(limit))
			err := show(ctx, event)
			last := i == len(events)-1 || time.Since(start) >= batchTime
			if last {
				err = errors.Join(err, p.endBatch(ctx, b))
			}
			cancel()
			failure := ""
			if err != nil {
				failure = fmt.Sprintf("%.4000v", err)
			}
			if shown <- failure; last {
				return
			}
		}
	}()
	body, err := json.Marshal(collectFailures(shown, batchTime+time.Duration(limit)+wire.ObserverGrace))
	return wire.Message{Body: body}, err
}

func collectFailures(shown <-chan string, limit time.Duration) (failures []string) {
	for hung := time.After(limit); ; {
		select {
		case failure, more := <-shown:
			if !more {
				return failures
			}
			failures = append(failures, failure)
		case <-hung:
			return append(failures, wire.ObserverHung)
		}
	}
}

func observing[Event any](name string, hook func(context.Context, Event) error) HookRegistration {
	if hook == nil {
		return HookRegistration{name: name}
	}
	return answering(name, func(ctx context.Context, event Event) (wire.Nothing, error) {
		return wire.Nothing{}, hook(ctx, event)
	})
}

// OnBeforeToolCall judges or rewrites a tool call, as the manifest's may says.
// An error or a timeout blocks the call.
func OnBeforeToolCall(hook func(context.Context, ToolCall) (ToolCallVerdict, error)) HookRegistration {
	return answering("before_tool_call", hook)
}

// OnAfterToolCall observes each call that reached its tool.
func OnAfterToolCall(hook func(context.Context, ToolCallOutcome) error) HookRegistration {
	return observing("after_tool_call", hook)
}

// OnMessageReceived observes each message that allowFrom let in.
func OnMessageReceived(hook func(context.Context, MessageReceived) error) HookRegistration {
	return observing("message_received", hook)
}

// OnBeforePromptBuild returns context to add to the agent's prompt, or "". An error is logged.
func OnBeforePromptBuild(hook func(context.Context, MessageReceived) (string, error)) HookRegistration {
	return answering("before_prompt_build", hook)
}

// OnAgentEnd observes the end of each turn of the agent.
func OnAgentEnd(hook func(context.Context, AgentEnd) error) HookRegistration {
	return observing("agent_end", hook)
}

// OnMessageSending judges or rewrites a reply before it is split and sent, as the manifest's may says.
// An error or a timeout holds the message back.
func OnMessageSending(hook func(context.Context, MessageSending) (MessageVerdict, error)) HookRegistration {
	return answering("message_sending", hook)
}

// OnMessageSent observes each reply that was handed to its channel.
func OnMessageSent(hook func(context.Context, MessageSent) error) HookRegistration {
	return observing("message_sent", hook)
}

// OnSessionStart observes the first use of each agent session.
func OnSessionStart(hook func(context.Context, Session) error) HookRegistration {
	return observing("session_start", hook)
}

// OnSessionEnd observes the end of each agent session.
func OnSessionEnd(hook func(context.Context, Session) error) HookRegistration {
	return observing("session_end", hook)
}

// OnGatewayStart observes that the host has begun to serve.
func OnGatewayStart(hook func(context.Context, Gateway) error) HookRegistration {
	return observing("gateway_start", hook)
}

// OnGatewayStop observes that the host is shutting down.
func OnGatewayStop(hook func(context.Context, Gateway) error) HookRegistration {
	return observing("gateway_stop", hook)
}
