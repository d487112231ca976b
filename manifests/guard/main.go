// Command guard blocks the tool calls that its config denies (policy.go), and records
// every call in an audit file (audit.go).
package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
)

const rotationInterval = time.Second

func main() { sdk.Main(Bind(newGuard)) }

type guard struct {
	log      *slog.Logger
	policy   policy
	audit    audit
	rotation sync.WaitGroup
}

func newGuard(api *sdk.API, config Config) Plugin {
	rules := make([]rule, len(config.Deny))
	for i, item := range config.Deny {
		rules[i] = rule{
			Tool: item.Tool, Agent: item.Agent, Caller: item.Caller,
			Argument: item.Argument, Pattern: sdk.Value(item.Pattern), Reason: sdk.Value(item.Reason),
		}
	}
	return &guard{log: api.Logger, policy: newPolicy(rules), audit: audit{
		folder: cmp.Or(sdk.Value(config.AuditDir), api.StateDir), arguments: config.AuditArguments,
		maxSize: int64(config.AuditMaxKiB) << 10, keep: config.AuditKeep,
	}}
}

func (g *guard) BeforeToolCall(ctx context.Context, call sdk.ToolCall) (sdk.ToolCallVerdict, error) {
	denying, err := g.policy.firstMatch(call)
	if denying == nil {
		return sdk.ToolCallVerdict{}, err
	}
	// after_tool_call never hears of a call that was blocked.
	if err := g.audit.append(ctx, call, entry{Outcome: outcomeBlocked, Rule: denying.key}); err != nil {
		g.log.Error("a blocked call is missing from the audit file", "tool", call.Tool, "error", err)
	}
	return sdk.ToolCallVerdict{Block: true, Reason: denying.explain()}, nil
}

func (g *guard) AfterToolCall(ctx context.Context, call sdk.ToolCallOutcome) error {
	e := entry{Outcome: outcomeOK, DurationMs: float64(call.Duration.Microseconds()) / 1000}
	if call.Error != "" || call.Result.IsError {
		e.Outcome = outcomeError
	}
	return g.audit.append(ctx, call.ToolCall, e)
}

func (g *guard) StartRotate(ctx context.Context) error {
	for _, r := range g.policy {
		if r.broken != nil {
			g.log.Error(r.explain())
		}
	}
	g.rotation.Go(func() {
		ticker := time.NewTicker(rotationInterval)
		defer ticker.Stop()
		var synced time.Time
		for failing := false; ctx.Err() == nil; {
			err := errors.Join(g.audit.syncIfChanged(&synced), g.audit.rotate(ctx, g.audit.maxSize))
			if err != nil && !failing && ctx.Err() == nil {
				g.log.Error("cannot sync or rotate the audit file", "error", err)
			}
			failing = err != nil
			select {
			case <-ctx.Done():
			case <-ticker.C:
			}
		}
	})
	return nil
}

func (g *guard) StopRotate(context.Context) error {
	g.rotation.Wait()
	return nil
}
