package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

func TestWorkLeftForTheEndOfABatchIsDoneBeforeTheHostIsAnswered(t *testing.T) {
	for name, pause := range map[string]time.Duration{"a whole batch": 0, "a batch that is cut short": batchTime} {
		var steps []string
		hook := OnSessionStart(func(ctx context.Context, _ Session) error {
			steps = append(steps, "event")
			time.Sleep(pause)
			return AtBatchEnd(ctx, func(context.Context) error {
				steps = append(steps, "finish")
				return errors.New("disk full")
			})
		})
		p, event := &plugin{hooks: map[string]hookFunc{hook.name: hook.run}}, wire.Pack([]byte("{}"))
		reply, err := p.observe(t.Context(), wire.Message{
			Head: wire.NumberAndName(uint64(time.Minute), hook.name), Body: wire.Pack(event, event, event),
		})
		var failures []string
		if err := errors.Join(err, json.Unmarshal(reply.Body, &failures)); err != nil {
			t.Fatal(err)
		}
		seen := len(failures)
		want := slices.Concat(slices.Repeat([]string{"event"}, seen), slices.Repeat([]string{"finish"}, seen))
		if !slices.Equal(steps, want) || failures[seen-1] == "" || pause > 0 && seen != 1 {
			t.Errorf("%s: the steps were %q, and the failures %q", name, steps, failures)
		}
	}
}

func TestOutsideABatchTheWorkIsDoneAtOnce(t *testing.T) {
	want := errors.New("disk full")
	if err := AtBatchEnd(t.Context(), func(context.Context) error { return want }); !errors.Is(err, want) {
		t.Errorf("got %v", err)
	}
}
