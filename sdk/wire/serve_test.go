package wire

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestOpenCallsCannotFillMemory(t *testing.T) {
	const size, calls = 1 << 20, 20
	taken, release := make(chan struct{}), make(chan struct{})
	hostLink, pluginLink := pipeLink(t)
	host := NewConn(hostLink.Calls, func(context.Context, Op, Message) (Message, error) {
		taken <- struct{}{}
		<-release
		return Message{}, nil
	}, Limits{MaxBody: size, MaxCalls: 100})
	plugin := NewConn(pluginLink.Calls, echo, Limits{})
	defer host.Close()
	defer plugin.Close()
	defer close(release)

	isTaken := func(size int) bool {
		answered := make(chan error, 1)
		go func() {
			_, err := plugin.Call(t.Context(), OpDeliver, Message{Body: make([]byte, size)}, time.Minute)
			answered <- err
		}()
		select {
		case <-taken:
			return true
		case err := <-answered:
			if !errors.Is(err, Failure(errNoRoom.Error())) {
				t.Fatal(err)
			}
			return false
		}
	}
	held := 0
	for range calls {
		if isTaken(size) {
			held++
		}
	}
	if held != 2 || !isTaken(1000) {
		t.Errorf("%d large calls are held, or a small one was refused", held)
	}
}

func TestCallsPastTheLimitWaitTheirTurn(t *testing.T) {
	const limit = 4
	var serving atomic.Int64
	hostLink, pluginLink := pipeLink(t)
	host := NewConn(hostLink.Calls, func(context.Context, Op, Message) (Message, error) {
		defer serving.Add(-1)
		if n := serving.Add(1); n > limit {
			t.Errorf("%d calls are served at once", n)
		}
		time.Sleep(100 * time.Microsecond)
		return Message{}, nil
	}, Limits{MaxBody: 1 << 20, MaxCalls: limit})
	plugin := NewConn(pluginLink.Calls, echo, Limits{})
	defer host.Close()
	defer plugin.Close()
	var callers sync.WaitGroup
	for range 200 {
		callers.Go(func() {
			if _, err := plugin.Call(t.Context(), OpDeliver, Message{}, time.Minute); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
}
