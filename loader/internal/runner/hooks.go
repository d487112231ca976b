package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// Event is a hook's event as it travels; see [wire.OpHook].
type Event []byte

// EncodeEvent takes one of the SDK's events, or its JSON. Arguments and results go beside
// the JSON, since each hook would otherwise pay for scanning them twice more.
func EncodeEvent(event any) Event {
	parts := make([][]byte, 1, 4)
	switch e := event.(type) {
	case sdk.ToolCall:
		parts, e.Args = append(parts, e.Args), nil
		event = e
	case sdk.ToolCallOutcome:
		parts = append(parts, e.Args, e.Result.StructuredContent)
		e.Args, e.Result.StructuredContent, e.Result.Content = nil, nil, slices.Clone(e.Result.Content)
		for n, part := range e.Result.Content {
			parts, e.Result.Content[n].Text = append(parts, []byte(part.Text)), ""
		}
		event = e
	}
	parts[0], _ = json.Marshal(event) // what is left of our own types cannot fail
	return wire.Pack(parts...)
}

// Hook hands an event to one of the plugin's hooks.
func Hook[Answer any](ctx context.Context, i *Instance, name schema.HookName, event Event, timeout time.Duration) (Answer, error) {
	return callHook[Answer](ctx, i, wire.OpHook, wire.Message{Head: []byte(name), Body: event}, timeout)
}

// Observe hands events, in order, to a hook that only observes, each with timeout. The plugin takes
// at least the first, and more while they are quick. There is an entry in failures for each that it took.
func (i *Instance) Observe(ctx context.Context, name schema.HookName, events [][]byte, timeout time.Duration) (failures []string, err error) {
	// The plugin keeps each event's time. Ours is for one that does not.
	request := wire.Message{Head: wire.NumberAndName(uint64(timeout), string(name)), Body: wire.Pack(events...)}
	failures, err = callHook[[]string](ctx, i, wire.OpObserve, request, timeout+wire.ObserverGrace+time.Second)
	// The events that are left must not go to a process whose hook is stuck.
	if errors.Is(err, wire.ErrTimeout) || slices.Contains(failures, wire.ObserverHung) {
		i.conn.Fail(wire.ErrHung)
	}
	if err == nil && (len(failures) == 0 || len(failures) > len(events)) {
		return nil, errNotAnAnswer
	}
	for n, failure := range failures {
		if failure != "" {
			failures[n] = i.explain(failure)
		}
	}
	return failures, err
}

var errNotAnAnswer = fmt.Errorf("it %w: its answer is not the hook's", wire.ErrProtocol)

func callHook[Answer any](ctx context.Context, i *Instance, op wire.Op, request wire.Message, timeout time.Duration) (answer Answer, err error) {
	reply, err := i.call(ctx, op, request, timeout)
	if err == nil && json.Unmarshal(reply.Body, &answer) != nil {
		err = errNotAnAnswer
	}
	return answer, err
}
