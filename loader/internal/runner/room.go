package runner

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"

	"github.com/openclaw-go/openclaw/loader/internal/budget"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

const (
	// A plugin holds a request several times over: as it came, decoded, and as garbage.
	requestCopies = 8
	// Requests up to this size never wait, so that large ones cannot hold them up.
	smallRequest = 64 << 10
)

// sendRoom keeps the requests that a plugin has at once within what its memory ceiling can hold.
type sendRoom struct {
	bytes int
	free  *semaphore.Weighted
}

func newSendRoom(ceilingMiB int) *sendRoom {
	bytes := ceilingMiB << 20 / requestCopies
	return &sendRoom{bytes, semaphore.NewWeighted(int64(bytes))}
}

// awaitRoom waits until the plugin can take a request of this size. One that is alone always fits.
func (i *Instance) awaitRoom(ctx context.Context, size int) (release func(), err error) {
	if i.room == nil || size <= smallRequest {
		return func() {}, nil
	}
	weight, limit := int64(min(size, i.room.bytes)), i.spec.Host.Limits.ToolTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		fmt.Errorf("for %v, other large calls took all that its permissions.memoryMiB can hold", limit))
	defer cancel()
	if i.room.free.Acquire(ctx, weight) != nil {
		return nil, context.Cause(ctx)
	}
	return func() { i.room.free.Release(weight) }, nil
}

// admitResult counts a tool's result against the host's budget before it is read.
func admitResult(ctx context.Context, op wire.Op, size int) error {
	if op != wire.OpCallTool && op != wire.OpCallWatchedTool {
		return nil
	}
	return budget.From(ctx).AddResult(ctx, size)
}
