package loader

import (
	"context"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// Progress is how far a tool has come. Its Total is 0 if the tool does not know it.
type Progress = wire.Progress

// WithProgress returns a context that makes [Session.Call] pass the tool's progress to listen.
// Reports come one at a time, each further on than the last, and none after Call has returned.
// Some are left out when they come very fast.
func WithProgress(ctx context.Context, listen func(Progress)) context.Context {
	return runner.WithProgress(ctx, listen)
}
