package wire

import (
	"context"
	"errors"
	"fmt"
)

const (
	// Workers are kept because a new goroutine must grow its stack again, which costs more than a small call.
	maxIdleWorkers = 32
	maxFailureText = 64 << 10
)

type incoming struct {
	frame
	ctx context.Context
	// shed is set on a call whose message was thrown away for want of room.
	shed bool
}

var errNoRoom = errors.New("too much is being sent at once; try again")

// accept hands a call to a worker. Below MaxCalls it waits for no handler, so cancellations and replies keep flowing.
func (c *Conn) accept(f frame) error {
	if c.slots != nil {
		select {
		case c.slots <- struct{}{}:
		case <-c.Done():
			return c.Err()
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	c.mu.Lock()
	_, repeated := c.serving[f.id]
	if repeated || c.Err() != nil {
		c.mu.Unlock()
		cancel()
		return fmt.Errorf("%w: it reused a call id", ErrProtocol)
	}
	// Each call may fill only its share of MaxBody. MaxCalls of the largest would fill our memory.
	call := incoming{frame: f, ctx: ctx}
	if c.limits.MaxCalls > 0 && len(f.Head)+len(f.Body) > c.limits.MaxBody/max(len(c.serving), 1) {
		call.Message, call.shed = Message{}, true
	}
	c.serving[f.id] = cancel
	reuse := c.idle > 0
	if reuse {
		c.idle--
	}
	c.mu.Unlock()
	if reuse {
		c.work <- call
	} else {
		go c.worker(call)
	}
	return nil
}

func (c *Conn) cancelServing(id uint32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.serving[id]; cancel != nil {
		cancel()
	}
}

// worker answers call, and then others for as long as it is wanted.
func (c *Conn) worker(call incoming) {
	for open := true; open; call, open = <-c.work {
		reply := frame{kind: kindReply, op: call.op, id: call.id}
		err := errNoRoom
		if !call.shed {
			reply.Message, err = c.handler(call.ctx, call.op, call.Message)
		}
		if err != nil {
			text := err.Error()
			reply.kind, reply.Message = kindFailure, Message{Body: []byte(text[:min(len(text), maxFailureText)])}
		}
		c.mu.Lock()
		alone := len(c.serving) == 1
		c.mu.Unlock()
		c.out.send(c.ctx, nil, nil, reply, alone)
		if !c.finish(call.id) {
			return
		}
	}
}

// finish forgets a call whose reply is queued, and reports whether its worker should wait for another.
func (c *Conn) finish(id uint32) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.serving[id]()
	delete(c.serving, id)
	if c.slots != nil {
		<-c.slots
	}
	if c.idle >= maxIdleWorkers {
		return false
	}
	c.idle++
	return true
}
