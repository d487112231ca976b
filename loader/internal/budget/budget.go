// Package budget bounds the memory that a host spends on the arguments and results of calls. Start at [Budget.Reserve].
//
// A call holds a [Lease] from before its arguments are read until its answer is written. Room is shared so that
// nothing waits for ever: large arguments leave room for results, results leave room for small calls, and a call
// that is alone always fits. While others wait, callers that have stopped sending or reading are cut off.
package budget

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// SmallBytes is the size up to which a result is not counted, and a caller's pace is not watched.
	SmallBytes = 32 << 10
	// copies is how many times a call's bytes are in memory at once: as they came, as checked, and as encoded,
	// which for a structured result is twice.
	copies = 4
	// minWeight stands for a call's goroutines and bookkeeping.
	minWeight = 8 << 10
	// A caller that has moved no byte for this long has stalled.
	stallTime = time.Second
	// A result holds up all others from its plugin, so after this long it cuts off even a caller that is only slow.
	resultWait   = 2 * time.Second
	pollInterval = 50 * time.Millisecond
)

// ErrFull is wrapped by the error of a call for which no room came in time.
var ErrFull = errors.New("the host has no room for the call")

// Budget is the room of one host.
type Budget struct {
	// Limits gives the room in MiB, and how long a call waits for it.
	Limits func() (mib int, wait time.Duration)

	mu sync.Mutex
	// small and large sum the weights of the leases of each class.
	small, large int
	// answered counts the leases that hold a result.
	answered int
	// queue has the large calls that wait, in order, so that the largest are not starved.
	queue []*Lease
	// transfers has the leases that wait for their caller, oldest first.
	transfers []*Transfer
	freed     chan struct{} // closed when room is freed; nil while nobody waits
}

// Lease is the room of one request. A nil lease can be used, except to wait for or watch a caller.
type Lease struct {
	budget *Budget

	// The budget's lock guards these.
	holders     int
	weight      int
	isLarge     bool
	resultBytes int
}

// Reserve waits for room for arguments of size bytes. The caller must release the lease.
func (b *Budget) Reserve(ctx context.Context, size int) (*Lease, error) {
	l := &Lease{budget: b, holders: 1}
	if err := l.Resize(ctx, size); err != nil {
		return nil, err
	}
	return l, nil
}

// Resize changes the size of the lease's arguments. It waits only if they grow.
func (l *Lease) Resize(ctx context.Context, size int) error {
	b := l.budget
	mib, wait := b.Limits()
	room, weight := mib<<20, minWeight+size*copies
	b.mu.Lock()
	defer b.mu.Unlock()
	isLarge := weight > room/256
	fits := func() bool {
		if !isLarge {
			return b.small == 0 || b.small+weight <= max(room-b.large, room/16)
		}
		return (len(b.queue) == 0 || b.queue[0] == l) && (b.large == 0 || b.small+b.large+weight <= room/4*3)
	}
	if weight > l.weight && !fits() {
		// A lease that kept its room while it waited for more could wait for itself.
		l.set(0, false)
		if isLarge {
			b.queue = append(b.queue, l)
			defer b.leaveQueue(l)
		}
		ctx, cancel := context.WithTimeoutCause(ctx, wait,
			fmt.Errorf("%w: others held all %d MiB for %v (limits.inFlightMiB)", ErrFull, mib, wait))
		defer cancel()
		if err := b.await(ctx, fits, wait/2); err != nil {
			return err
		}
	}
	l.set(weight, isLarge)
	return nil
}

func (b *Budget) leaveQueue(l *Lease) {
	b.queue = slices.DeleteFunc(b.queue, func(waiting *Lease) bool { return waiting == l })
	b.wake()
}

// AddResult waits for room for a result of size bytes, which takes the place of the arguments.
// It fails if ctx ends or the lease is released first.
func (l *Lease) AddResult(ctx context.Context, size int) error {
	if l == nil || size <= SmallBytes {
		return nil
	}
	b := l.budget
	mib, _ := b.Limits()
	room := mib << 20
	b.mu.Lock()
	defer b.mu.Unlock()
	weight := func() int { return max(l.weight, minWeight+(l.resultBytes+size)*copies) }
	err := b.await(ctx, func() bool {
		growth, ceiling := weight()-l.weight, room
		if weight() > room/256 {
			ceiling -= room / 16
		}
		// Leases without a result may all be waiting for this one to be read.
		return l.holders == 0 || growth == 0 || b.answered == 0 || b.small+b.large+growth <= ceiling
	}, resultWait)
	if err == nil && l.holders == 0 {
		err = context.Canceled
	}
	if err != nil {
		return err
	}
	if l.set(weight(), weight() > room/256); l.resultBytes == 0 {
		b.answered++
	}
	l.resultBytes += size
	return nil
}

// Shrink says that all that is left of the request is an answer of size bytes.
func (l *Lease) Shrink(size int) {
	if l != nil && size > SmallBytes {
		l.budget.mu.Lock()
		defer l.budget.mu.Unlock()
		// The collector lets the heap grow to twice of what is in use.
		l.set(min(l.weight, size*3/2), l.isLarge)
	}
}

// Release gives the room back, once each holder has called it.
func (l *Lease) Release() {
	if l == nil {
		return
	}
	b := l.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if l.holders--; l.holders == 0 {
		if l.set(0, false); l.resultBytes > 0 {
			b.answered--
		}
		b.wake()
	}
}

// Retain adds a holder, unless the lease has been released.
func (l *Lease) Retain() bool {
	if l == nil {
		return false
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	if l.holders > 0 {
		l.holders++
	}
	return l.holders > 0
}

func (l *Lease) set(weight int, isLarge bool) {
	b := l.budget
	if weight < l.weight {
		b.wake()
	}
	*b.sum(l.isLarge) -= l.weight
	l.weight, l.isLarge = weight, isLarge
	*b.sum(isLarge) += weight
}

func (b *Budget) sum(isLarge bool) *int {
	if isLarge {
		return &b.large
	}
	return &b.small
}

func (b *Budget) wake() {
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}

// await waits, with the lock held on entry and return, until fits. Meanwhile it cuts off the callers that have
// stalled, and one that has been sending or reading for longer than slowAfter, if it has itself waited that long.
func (b *Budget) await(ctx context.Context, fits func() bool, slowAfter time.Duration) error {
	for start := time.Now(); !fits(); {
		for i, t := range b.transfers {
			if time.Since(t.moved) > stallTime || i == 0 && min(time.Since(start), time.Since(t.began)) > slowAfter {
				t.cut()
			}
		}
		if b.freed == nil {
			b.freed = make(chan struct{})
		}
		freed := b.freed
		b.mu.Unlock()
		select {
		case <-freed:
		case <-time.After(pollInterval):
		case <-ctx.Done():
		}
		if b.mu.Lock(); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

type leaseKey struct{}

// With returns a context whose calls use the lease.
func With(ctx context.Context, l *Lease) context.Context {
	return context.WithValue(ctx, leaseKey{}, l)
}

// From returns the context's lease, or nil.
func From(ctx context.Context) *Lease {
	l, _ := ctx.Value(leaseKey{}).(*Lease)
	return l
}
