package wire

import (
	"context"
	"io"
	"runtime"
	"sync"
	"time"
)

const (
	// A body larger than this is written from where it lies, not copied into the batch.
	largeBody = 32 << 10
	// Senders wait while this much is queued, so a peer that stops reading cannot fill our memory.
	maxQueued = 4 << 20
)

// outbox writes frames whole and in order. Frames that arrive during a write leave together in the next.
type outbox struct {
	to io.Writer
	// wake carries the kind of the frame that found the writer idle.
	wake chan frameKind
	// writeNow writes what fits without blocking. It is nil where that cannot be done.
	writeNow func([]byte) int

	mu     sync.Mutex
	chunks [][]byte // go out before batch
	batch  []byte
	// queued counts all that waits, and small the part of it that is in small frames.
	queued, small int
	writing       bool
	room          chan struct{} // closed when the queue is taken; nil while nobody waits
}

func newOutbox(to io.Writer) *outbox {
	o := &outbox{to: to, wake: make(chan frameKind, 1), writeNow: nonBlockingWriter(to), batch: greeting(), writing: true}
	o.wake <- 0 // for the greeting
	return o
}

// awaitRoom returns false if ctx, closed or expired comes first. Small frames go ahead of large ones that wait.
func (o *outbox) awaitRoom(ctx context.Context, closed <-chan struct{}, expired <-chan time.Time, large bool) bool {
	for o.small > maxQueued || large && o.queued > maxQueued {
		if o.room == nil {
			o.room = make(chan struct{})
		}
		room, ok := o.room, false
		o.mu.Unlock()
		select {
		case <-room:
			ok = true
		case <-ctx.Done():
		case <-closed:
		case <-expired:
		}
		o.mu.Lock()
		if !ok {
			return false
		}
	}
	return true
}

// send queues f, whose body must not change afterwards. A sender that is alone has nothing
// to share a write with, so it writes at once and saves the hop to the writer.
func (o *outbox) send(ctx context.Context, closed <-chan struct{}, expired <-chan time.Time, f frame, alone bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if f.kind != kindCancel && !o.awaitRoom(ctx, closed, expired, len(f.Body) > largeBody) {
		return false
	}
	o.batch = f.appendHead(o.batch)
	if len(f.Body) > largeBody {
		o.chunks, o.batch = append(o.chunks, o.batch, f.Body), nil
	} else {
		o.batch = append(o.batch, f.Body...)
		o.small += headerSize + len(f.Head) + len(f.Body)
	}
	o.queued += headerSize + len(f.Head) + len(f.Body)
	if o.writing {
		return true
	}
	if alone && o.writeNow != nil && len(o.chunks) == 0 {
		written := o.writeNow(o.batch)
		o.batch = o.batch[:copy(o.batch, o.batch[written:])]
		if o.queued, o.small = len(o.batch), len(o.batch); o.queued == 0 {
			return true
		}
	}
	o.writing = true
	o.wake <- f.kind
	return true
}

// run writes until closed, or until a write fails.
func (o *outbox) run(closed <-chan struct{}) error {
	var spare []byte
	for {
		select {
		case kind := <-o.wake:
			// Other callers may be ready to run, and can share the write. Replies do not wait too,
			// or the two sides would take turns where they could work at once.
			if kind == kindCall {
				runtime.Gosched()
			}
		case <-closed:
			return nil
		}
		for {
			chunks, batch := o.take(spare)
			if len(chunks) == 0 && len(batch) == 0 {
				break
			}
			for _, chunk := range chunks {
				if _, err := o.to.Write(chunk); err != nil {
					return err
				}
			}
			if len(batch) > 0 {
				if _, err := o.to.Write(batch); err != nil {
					return err
				}
			}
			if spare = batch; cap(spare) > 4*largeBody {
				spare = nil
			}
		}
	}
}

// take empties the queue, giving it spare to fill next. If it is empty, the writer is marked idle.
func (o *outbox) take(spare []byte) (chunks [][]byte, batch []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.chunks) == 0 && len(o.batch) == 0 {
		o.writing = false
		return nil, nil
	}
	chunks, batch = o.chunks, o.batch
	o.chunks, o.batch, o.queued, o.small = nil, spare[:0], 0, 0
	if o.room != nil {
		close(o.room)
		o.room = nil
	}
	return chunks, batch
}
