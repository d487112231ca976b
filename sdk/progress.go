package sdk

import (
	"context"
	"time"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

// Progress tells the caller of a tool how far it has come. ctx is the one that the tool was given,
// done grows from one report to the next, and total is 0 if it is not known.
// It does nothing when the caller has not asked for progress.
func Progress[N ~int | ~int64 | ~uint64 | ~float64](ctx context.Context, done, total N, message string) {
	if call, watched := ctx.Value(progressKey{}).(watchedCall); watched {
		call.report(ctx, wire.Progress{Done: float64(done), Total: float64(total), Message: message})
	}
}

type progressKey struct{}

// watchedCall is a tool call whose caller listens for progress.
type watchedCall struct {
	plugin *plugin
	ticket uint64
}

func (c watchedCall) report(ctx context.Context, progress wire.Progress) {
	// The host answers at once. Waiting for that keeps reports in order, and ahead of the result.
	c.plugin.reporting.Lock()
	defer c.plugin.reporting.Unlock()
	head := wire.NumberAndName(c.ticket, "")
	_, _ = wire.CallJSON[wire.Nothing](ctx, c.plugin.conn.Load().Call, wire.OpProgress, head, progress, time.Minute)
}

func (p *plugin) callWatchedTool(ctx context.Context, m wire.Message) (wire.Message, error) {
	ticket, head, err := wire.ParseNumberAndName(m.Head)
	if err != nil {
		return wire.Message{}, err
	}
	ctx = context.WithValue(ctx, progressKey{}, watchedCall{p, ticket})
	return p.callTool(ctx, wire.Message{Head: head, Body: m.Body})
}
