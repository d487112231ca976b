package sdk

import (
	"context"
	"errors"
	"sync"
)

// batch is the events that the host has handed to an observing hook at once.
type batch struct {
	mu    sync.Mutex
	ended bool
	atEnd []func(context.Context) error
}

type batchKey struct{}

// AtBatchEnd lets an observing hook do costly work, such as a write, once for many events. Events that have
// piled up come as a batch, and finish runs after the last of them, before the host counts any as seen.
// Its error is logged as the hook's. Outside a batch, finish runs at once and its error is returned.
// Give it the hook's own ctx.
func AtBatchEnd(ctx context.Context, finish func(context.Context) error) error {
	if b, ok := ctx.Value(batchKey{}).(*batch); ok && b.add(finish) {
		return nil
	}
	return finish(ctx)
}

func (b *batch) add(finish func(context.Context) error) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.ended {
		b.atEnd = append(b.atEnd, finish)
	}
	return !b.ended
}

func (p *plugin) endBatch(ctx context.Context, b *batch) (err error) {
	defer p.recoverAs(&err)
	b.mu.Lock()
	b.ended = true
	b.mu.Unlock()
	for _, finish := range b.atEnd {
		err = errors.Join(err, finish(ctx))
	}
	return err
}
