package specimen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
)

// Order is the input of every specimen tool.
type Order struct {
	Do    string `json:"do,omitempty"`
	Text  string `json:"text,omitempty"`
	Times int    `json:"times,omitempty"`
	// Messages are for Do: "deliver".
	Messages []sdk.InboundMessage `json:"messages,omitempty"`
}

func (s *specimen) registerTool(name string, optional bool) {
	s.api.RegisterTool(sdk.ToolRegistration{Names: []string{name}, Optional: optional, Factory: func(tc sdk.ToolContext) ([]sdk.Tool, error) {
		// Sessions by the thousand are not worth a line each.
		noted := !strings.HasPrefix(tc.SessionKey, "bulk")
		if noted {
			s.note("make %s %s", name, tc.SessionKey)
		}
		if err := s.fault(context.Background(), name); err != nil || tc.SessionKey == "withhold" {
			return nil, err
		}
		tool := sdk.NewTool(name, func(ctx context.Context, order Order) (any, error) { return s.obey(ctx, tc, order) })
		return []sdk.Tool{tool.OnRelease(func() {
			if noted {
				s.note("release %s %s", name, tc.SessionKey)
			}
		})}, nil
	}})
}

func (s *specimen) obey(ctx context.Context, tc sdk.ToolContext, order Order) (any, error) {
	switch order.Do {
	case "context":
		return tc, os.WriteFile(tc.AgentDir+"/mine", nil, 0o600)
	case "config":
		return json.RawMessage(tc.Config), nil
	case "version":
		return s.api.Version + s.config.Mark, nil
	case "repeat":
		return strings.Repeat(order.Text, order.Times), nil
	case "image":
		return sdk.Result{Content: []sdk.Content{sdk.Text("a dot"), sdk.Image("image/png", []byte{0, 255})}}, nil
	case "parts":
		link := sdk.ResourceLink("file:///"+s.config.Token, "a link")
		link.Annotations = &sdk.Annotations{Audience: []string{"user", "nobody"}, Priority: new(0.0)}
		return sdk.Result{Content: []sdk.Content{
			sdk.Audio("audio/wav", []byte{1}), link,
			sdk.TextResource("file:///empty", "", ""), sdk.BlobResource("file:///blob", "", []byte{2}),
		}}, nil
	case "progress":
		for step := range order.Times {
			sdk.Progress(ctx, step+1, order.Times, order.Text+s.config.Token)
		}
		return "finished", nil
	case "leak":
		s.api.Logger.Info("using " + s.config.Token)
		return nil, errors.New("refused " + s.config.Token)
	case "wait":
		s.note("waiting")
		<-ctx.Done()
		s.note("cancelled")
		return nil, ctx.Err()
	case "await":
		s.note("waiting")
		unlock, err := sdk.LockFile(ctx, s.config.Journal+".lock")
		if err == nil {
			unlock()
		}
		return s.api.Version, err
	case "linger":
		defer s.lingering.Add(-1)
		together := s.lingering.Add(1)
		time.Sleep(time.Duration(order.Times) * time.Millisecond)
		return together, nil
	case "panic":
		panic("on purpose")
	case "deliver":
		return s.deliver(ctx, order.Messages)
	case "deliver at once":
		return s.deliverAtOnce(ctx, order.Messages[0], order.Times), nil
	case "":
		return order, nil
	}
	return misbehave(order.Do)
}

// deliver hands over every message before it waits for any, and returns what became of each.
func (s *specimen) deliver(ctx context.Context, messages []sdk.InboundMessage) ([]string, error) {
	deliveries, errs := make([]*sdk.Delivery, len(messages)), make([]error, len(messages))
	for i, message := range messages {
		deliveries[i], errs[i] = s.api.Deliver(ctx, message)
	}
	fates := make([]string, len(messages))
	for i, delivery := range deliveries {
		if delivery != nil {
			errs[i] = delivery.Wait(ctx)
		}
		fates[i] = fmt.Sprint(errs[i])
	}
	return fates, nil
}

// deliverAtOnce hands over a message from many goroutines, and counts the answers by their text.
func (s *specimen) deliverAtOnce(ctx context.Context, message sdk.InboundMessage, times int) map[string]int {
	answers := make(chan error)
	for range times {
		go func() {
			_, err := s.api.Deliver(ctx, message)
			answers <- err
		}()
	}
	counts := map[string]int{}
	for range times {
		counts[fmt.Sprint(<-answers)]++
	}
	return counts
}

// misbehave does what only a child process can be allowed to.
func misbehave(how string) (any, error) {
	switch how {
	case "exit":
		fmt.Println("goodbye")
		os.Exit(3)
	case "crash":
		go panic("in the background")
	case "garbage":
		_, _ = os.NewFile(4, "wire").WriteString("this is no frame at all")
	case "flood":
		for range 100_000 {
			fmt.Println("more")
		}
		return "flooded", nil
	}
	select {} // "hang", or until the end comes
}
