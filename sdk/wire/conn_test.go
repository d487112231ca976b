package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func echo(_ context.Context, _ Op, m Message) (Message, error) { return m, nil }

// pipeLink joins two ends by real pipes, which block and tear writes as a plugin's do.
func pipeLink(t *testing.T) (host, plugin Link) {
	t.Helper()
	host, files, err := Pipes()
	if err != nil {
		t.Fatal(err)
	}
	plugin = Link{Calls: Duplex{files[0], files[1]}, Streams: Duplex{files[2], files[3]}}
	t.Cleanup(func() { _, _ = host.Close(), plugin.Close() })
	return host, plugin
}

func connect(t *testing.T, serve Handler, limits Limits) *Conn {
	t.Helper()
	host, plugin := pipeLink(t)
	caller, server := NewConn(host.Calls, echo, limits), NewConn(plugin.Calls, serve, Limits{})
	t.Cleanup(func() { caller.Close(); server.Close() })
	return caller
}

func TestConcurrentCallsGetTheirOwnReplies(t *testing.T) {
	conn := connect(t, echo, Limits{})
	var callers sync.WaitGroup
	for seed := range uint64(16) {
		callers.Go(func() {
			source := rand.NewChaCha8([32]byte{byte(seed)})
			random := rand.New(source)
			for range 100 {
				sent := Message{Head: make([]byte, random.IntN(40)), Body: make([]byte, random.IntN(1<<random.IntN(20)))}
				_, _ = source.Read(sent.Head)
				_, _ = source.Read(sent.Body)
				got, err := conn.Call(t.Context(), OpCallTool, sent, time.Minute)
				if err != nil || !bytes.Equal(got.Head, sent.Head) || !bytes.Equal(got.Body, sent.Body) {
					t.Errorf("a call of %d bytes came back as %d, error %v", len(sent.Body), len(got.Body), err)
					return
				}
			}
		})
	}
	callers.Wait()
}

func TestCancellationReachesTheHandler(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancelled := make(chan struct{})
	conn := connect(t, func(ctx context.Context, op Op, _ Message) (Message, error) {
		if op == OpCallTool {
			cancel()
			<-ctx.Done()
			close(cancelled)
		}
		return Message{}, errors.New("no")
	}, Limits{Grace: time.Minute})
	if _, err := conn.Call(ctx, OpCallTool, Message{}, time.Minute); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	<-cancelled
	if _, err := conn.Call(t.Context(), OpPing, Message{}, time.Minute); !errors.Is(err, Failure("no")) {
		t.Fatalf("the next call got %v, want the handler's failure", err)
	}
}

func TestPeerThatNeverGivesUpIsHung(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	conn := connect(t, func(context.Context, Op, Message) (Message, error) {
		<-release
		return Message{}, nil
	}, Limits{Grace: time.Millisecond})
	if _, err := conn.Call(t.Context(), OpCallTool, Message{}, time.Millisecond); !errors.Is(err, ErrTimeout) {
		t.Fatalf("got %v", err)
	}
	if <-conn.Done(); !errors.Is(conn.Err(), ErrHung) {
		t.Fatalf("ended with %v", conn.Err())
	}
}

func TestPeerThatDoesNotReadCannotHoldACaller(t *testing.T) {
	host, _ := pipeLink(t)
	conn := NewConn(host.Calls, echo, Limits{})
	defer conn.Close()
	for range 4 {
		_, err := conn.Call(t.Context(), OpCallTool, Message{Body: make([]byte, maxQueued)}, time.Millisecond)
		if !errors.Is(err, ErrTimeout) {
			t.Fatalf("got %v", err)
		}
	}
}

func TestBrokenPeerEndsTheConnection(t *testing.T) {
	after := func(frames ...frame) []byte {
		sent := greeting()
		for _, f := range frames {
			sent = append(f.appendHead(sent), f.Body...)
		}
		return sent
	}
	for want, sent := range map[string][]byte{
		"greeting":            []byte("hello, world\n"),
		"speaks version 9":    []byte(magic + "\x00\x09"),
		"not a frame":         append(greeting(), "some text that is no frame"...),
		"over the limit":      after(frame{kind: kindReply, Message: Message{Body: make([]byte, 101)}}),
		"not made":            after(frame{kind: kindReply, id: 7}),
		"it reused a call id": after(frame{kind: kindCall, id: 1}, frame{kind: kindCall, id: 1}),
	} {
		host, plugin := pipeLink(t)
		conn := NewConn(host.Calls, func(ctx context.Context, _ Op, m Message) (Message, error) {
			<-ctx.Done()
			return m, nil
		}, Limits{MaxBody: 100, MaxCalls: 2})
		if _, err := plugin.Calls.Write(sent); err != nil {
			t.Fatal(err)
		}
		if <-conn.Done(); !errors.Is(conn.Err(), ErrProtocol) || !strings.Contains(conn.Err().Error(), want) {
			t.Errorf("ended with %q, want %q", conn.Err(), want)
		}
	}
}

func TestRelayCarriesBytesAndRefusals(t *testing.T) {
	host, plugin := pipeLink(t)
	hostStreams, pluginStreams := NewStreams(host.Streams, true), NewStreams(plugin.Streams, false)
	defer hostStreams.Close()
	defer pluginStreams.Close()
	want := bytes.Repeat([]byte("0123456789"), 300_000)
	go func() {
		for {
			stream, err := hostStreams.Accept()
			if err != nil {
				return
			}
			go Relay(t.Context(), stream.(*Stream), func(address string) (net.Conn, error) {
				if address != "declared:443" {
					return nil, errors.New("not declared")
				}
				near, far := net.Pipe()
				go func() { _, _ = far.Write(want); _ = far.Close() }()
				return near, nil
			})
		}
	}()
	if _, err := pluginStreams.Dial(t.Context(), "other:443"); !errors.Is(err, Failure("not declared")) {
		t.Errorf("got %v", err)
	}
	conn, err := pluginStreams.Dial(t.Context(), "declared:443")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, want) {
		t.Errorf("read %d of %d bytes, error %v", len(got), len(want), err)
	}
	if _, err := conn.Write([]byte("late")); err == nil {
		t.Error("a write after the far end closed succeeded")
	}
}
