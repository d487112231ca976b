package wire

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
)

// Handler answers the peer's calls, each in a goroutine of its own.
// The text of an error reaches the caller as a [Failure].
type Handler func(ctx context.Context, op Op, request Message) (Message, error)

// Failure is the error that the peer's handler returned. The connection is still good.
type Failure string

func (f Failure) Error() string { return string(f) }

var (
	// ErrTimeout is wrapped by the error of a call that outlasted its time limit.
	ErrTimeout = errors.New("timed out")
	// ErrHung ends a connection whose peer went on with a call long after it timed out.
	ErrHung = errors.New("hung: it did not give up a call that had timed out")
	// ErrClosed is the error of a connection that this side closed.
	ErrClosed = errors.New("the connection is closed")
)

// Limits bound what a peer can make us hold. Zero is no bound.
type Limits struct {
	// MaxBody is the largest body that it may send.
	MaxBody int
	// MaxCalls is the most of its calls that are served at once. Nothing more is read from it until one of them ends,
	// so handlers must not wait for the peer.
	MaxCalls int
	// Grace is how long after a call's time limit it must have replied.
	Grace time.Duration
	// Admit, if set, is asked before a large reply's body is read, with the context of its call. It may wait.
	// If it returns an error, the body is skipped and the call fails with that as its [Failure].
	Admit func(ctx context.Context, op Op, size int) error
}

// Conn carries calls in both directions over one stream.
type Conn struct {
	stream  Duplex
	handler Handler
	limits  Limits
	out     *outbox
	ctx     context.Context
	end     context.CancelCauseFunc
	work    chan incoming // taken by an idle worker
	slots   chan struct{} // one for each call being served; nil without MaxCalls

	mu      sync.Mutex
	lastID  uint32
	waiting map[uint32]*waiter
	serving map[uint32]context.CancelFunc
	idle    int
}

type waiter struct {
	ctx   context.Context
	op    Op
	reply chan frame
	timer *time.Timer
}

var waiters = sync.Pool{New: func() any {
	timer := time.NewTimer(math.MaxInt64)
	timer.Stop()
	return &waiter{reply: make(chan frame, 1), timer: timer}
}}

// NewConn takes over stream and serves it until either side closes it.
func NewConn(stream Duplex, handler Handler, limits Limits) *Conn {
	if limits.MaxBody == 0 {
		limits.MaxBody = math.MaxInt32
	}
	c := &Conn{
		stream: stream, handler: handler, limits: limits, out: newOutbox(stream.Out), work: make(chan incoming, maxIdleWorkers),
		waiting: map[uint32]*waiter{}, serving: map[uint32]context.CancelFunc{},
	}
	if limits.MaxCalls > 0 {
		c.slots = make(chan struct{}, limits.MaxCalls)
	}
	c.ctx, c.end = context.WithCancelCause(context.Background())
	go func() {
		c.Fail(c.read())
		close(c.work)
	}()
	go func() {
		if err := c.out.run(c.Done()); err != nil {
			c.Fail(err)
		}
	}()
	return c
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.ctx.Done() }

// Err says why the connection ended, and is nil until it has.
func (c *Conn) Err() error { return context.Cause(c.ctx) }

// Close ends the connection and fails every open call.
func (c *Conn) Close() { c.Fail(ErrClosed) }

// Fail is Close with a cause for [Conn.Err].
func (c *Conn) Fail(cause error) {
	c.end(cause)
	_ = c.stream.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cancel := range c.serving {
		cancel()
	}
	for id, w := range c.waiting {
		delete(c.waiting, id)
		w.reply <- frame{}
	}
}

// Call sends request, which must not change afterwards, and waits at most timeout for the reply.
// When ctx ends or the time is up, the handler's context is cancelled.
func (c *Conn) Call(ctx context.Context, op Op, request Message, timeout time.Duration) (Message, error) {
	if err := ctx.Err(); err != nil {
		return Message{}, err
	}
	w := waiters.Get().(*waiter)
	w.ctx, w.op = ctx, op
	c.mu.Lock()
	if err := c.Err(); err != nil {
		c.mu.Unlock()
		return Message{}, err
	}
	c.lastID++
	id := c.lastID
	c.waiting[id] = w
	alone := len(c.waiting) == 1
	c.mu.Unlock()

	w.timer.Reset(timeout)
	if !c.out.send(ctx, c.Done(), w.timer.C, frame{kindCall, op, id, request}, alone) {
		w.timer.Stop()
		c.claim(id)
		return Message{}, cmp.Or(c.Err(), ctx.Err(), timeoutError(timeout))
	}
	select {
	case reply := <-w.reply:
		w.timer.Stop()
		w.ctx = nil
		waiters.Put(w)
		switch reply.kind {
		case kindReply:
			return reply.Message, nil
		case kindFailure:
			return Message{}, Failure(reply.Body)
		default:
			return Message{}, c.Err()
		}
	case <-ctx.Done():
		go c.abandon(id, w, false)
		return Message{}, ctx.Err()
	case <-w.timer.C:
		go c.abandon(id, w, true)
		return Message{}, timeoutError(timeout)
	}
}

func timeoutError(limit time.Duration) error { return fmt.Errorf("%w after %v", ErrTimeout, limit) }

// abandon cancels a call. The peer still owes its reply, which is how we tell that it has not hung.
func (c *Conn) abandon(id uint32, w *waiter, expired bool) {
	defer w.timer.Stop()
	c.out.send(c.ctx, nil, nil, frame{kind: kindCancel, id: id}, true)
	replied := func() bool {
		select {
		case <-w.reply:
			return true
		case <-w.timer.C:
			return false
		}
	}
	if c.limits.Grace == 0 || !expired && replied() {
		return
	}
	if w.timer.Reset(c.limits.Grace); !replied() {
		c.Fail(ErrHung)
	}
}

// claim takes the waiter of a call, so that only one party answers it.
func (c *Conn) claim(id uint32) *waiter {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.waiting[id]
	delete(c.waiting, id)
	return w
}

func (c *Conn) read() error {
	in := bufio.NewReaderSize(c.stream.In, 16<<10)
	if err := readGreeting(in); err != nil {
		return err
	}
	for {
		f, err := readFrame(in, c.limits.MaxBody, c.admit)
		if err != nil {
			return err
		}
		switch f.kind {
		case kindCall:
			if err := c.accept(f); err != nil {
				return err
			}
		case kindCancel:
			c.cancelServing(f.id)
		case kindReply, kindFailure:
			w := c.claim(f.id)
			if w == nil {
				return fmt.Errorf("%w: it answered a call that was not made", ErrProtocol)
			}
			w.reply <- f
		}
	}
}

func (c *Conn) admit(f frame, size int) error {
	if c.limits.Admit == nil || f.kind != kindReply || size <= largeBody {
		return nil
	}
	c.mu.Lock()
	w := c.waiting[f.id]
	if w == nil {
		c.mu.Unlock()
		return nil
	}
	ctx, op := w.ctx, w.op
	c.mu.Unlock()
	return c.limits.Admit(ctx, op, size)
}

// Caller is [Conn.Call], or a function around it.
type Caller func(ctx context.Context, op Op, request Message, timeout time.Duration) (Message, error)

// CallJSON makes one of the calls whose request and reply are JSON bodies.
// An empty reply gives the zero Reply.
func CallJSON[Reply, Request any](ctx context.Context, call Caller, op Op, head []byte, request Request, timeout time.Duration) (Reply, error) {
	var reply Reply
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	answer, err := call(ctx, op, Message{Head: head, Body: body}, timeout)
	if err != nil || len(answer.Body) == 0 {
		return reply, err
	}
	if err := json.Unmarshal(answer.Body, &reply); err != nil {
		return reply, fmt.Errorf("%w: %w", ErrProtocol, err)
	}
	return reply, nil
}

// HandleJSON is the handler's side of [CallJSON].
func HandleJSON[Request, Reply any](ctx context.Context, m Message, handle func(context.Context, Request) (Reply, error)) (Message, error) {
	var request Request
	if err := json.Unmarshal(m.Body, &request); err != nil {
		return Message{}, err
	}
	reply, err := handle(ctx, request)
	if err != nil {
		return Message{}, err
	}
	body, err := json.Marshal(reply)
	return Message{Body: body}, err
}

// Nothing is the reply of an operation that has none.
type Nothing struct{}
