// Package mcpclient speaks MCP to a server on its standard input and output. A [Conn] takes the
// operations of the plugin wire, so the host calls, limits and masks a server as it does any plugin.
package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

// handshakeVersion is the last version of MCP that begins with initialize, which nearly every server expects.
const handshakeVersion = "2025-11-25"

// maxListBytes ends a list of tools that goes on for ever. It is well above what a manifest can hold.
const maxListBytes = 32 << 20

// Options set a connection's limits, and where what the server says goes.
type Options struct {
	MaxLine int
	// Grace is how long a server has to answer a ping after a call has timed out.
	Grace time.Duration
	// Log takes the server's log messages, and its lines that are not JSON-RPC.
	Log io.Writer
	// Progress is told of a watched call's progress. It must not wait.
	Progress func(ticket uint64, progress wire.Progress)
}

// Conn is a connection to one server. Call [Conn.Initialize] first.
type Conn struct {
	options Options
	input   io.WriteCloser
	session *mcpsdk.ClientSession

	ended    context.Context
	end      context.CancelCauseFunc
	drained  chan struct{}
	incoming chan jsonrpc.Message
	outgoing chan []byte
	// exchanges has the open requests by their id, and owed counts the server's.
	exchanges sync.Map
	owed      atomic.Int64
	probing   atomic.Bool
}

// exchange takes the answer to a request as the server wrote it. The SDK would decode it into
// floating-point numbers, which lose the digits of a large id.
type exchange struct {
	ctx    context.Context
	id     jsonrpc.ID
	answer atomic.Pointer[jsonrpc.Response]
}

type exchangeKey struct{}

// New starts reading the server's output. Closing the connection closes the server's input.
func New(input io.WriteCloser, output io.Reader, options Options) *Conn {
	c := &Conn{
		options: options, input: input,
		drained: make(chan struct{}), incoming: make(chan jsonrpc.Message), outgoing: make(chan []byte),
	}
	c.ended, c.end = context.WithCancelCause(context.Background())
	go c.writeLines()
	go func() {
		defer close(c.drained)
		c.Fail(c.readLines(output))
	}()
	return c
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.ended.Done() }

// Drained is closed once the server's output has been read to its end.
func (c *Conn) Drained() <-chan struct{} { return c.drained }

// Err says why the connection ended, and is nil until it has.
func (c *Conn) Err() error { return context.Cause(c.ended) }

// Close ends the connection and fails every open call.
func (c *Conn) Close() { c.Fail(wire.ErrClosed) }

// Fail is Close with a cause for [Conn.Err].
func (c *Conn) Fail(cause error) {
	c.end(cause)
	_ = c.input.Close()
}

// Initialize makes the handshake, and returns the server's instructions.
func (c *Conn) Initialize(ctx context.Context) (instructions string, err error) {
	// With no capabilities, the server cannot ask for other roots, for a model or for the user.
	client := mcpsdk.NewClient(&mcpsdk.Implementation{Name: "openclaw", Version: "1"}, &mcpsdk.ClientOptions{
		Capabilities: &mcpsdk.ClientCapabilities{}, MultiRoundTrip: &mcpsdk.MultiRoundTripOptions{Disabled: true},
	})
	c.session, err = client.Connect(ctx, &transport{Conn: c}, &mcpsdk.ClientSessionOptions{ProtocolVersion: handshakeVersion})
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && c.Err() == nil {
		// Later versions have no initialize.
		c.session, err = client.Connect(ctx, &transport{Conn: c}, nil)
	}
	if err != nil {
		return "", err
	}
	return c.session.InitializeResult().Instructions, nil
}

// Call is [wire.Conn.Call] for the operations that apply to a server.
func (c *Conn) Call(ctx context.Context, op wire.Op, request wire.Message, timeout time.Duration) (wire.Message, error) {
	switch op {
	case wire.OpCallTool, wire.OpCallWatchedTool:
		return c.callTool(ctx, op, request, timeout)
	case wire.OpOffer: // a server has no factories, so every session gets every tool
		return wire.HandleJSON(ctx, request, func(_ context.Context, offer wire.Offer) (wire.Offered, error) {
			return wire.Offered{Names: offer.Names}, nil
		})
	case wire.OpEndSession, wire.OpPing:
		return wire.Message{}, nil
	}
	return wire.Message{}, wire.Failure("an MCP server has only tools")
}

func (c *Conn) callTool(ctx context.Context, op wire.Op, request wire.Message, timeout time.Duration) (wire.Message, error) {
	params := &mcpsdk.CallToolParams{Arguments: json.RawMessage(request.Body)}
	ticket, name, err := wire.ParseNumberAndName(request.Head)
	if op == wire.OpCallWatchedTool && err == nil {
		params.Meta = mcpsdk.Meta{"progressToken": ticket}
		_, name, err = wire.ParseNumberAndName(name)
	}
	if err != nil {
		return wire.Message{}, err
	}
	params.Name = string(name)
	result, err := c.request(ctx, timeout, func(ctx context.Context) error {
		_, err := c.session.CallTool(ctx, params)
		return err
	})
	if errors.Is(err, wire.ErrTimeout) {
		go c.endIfHung()
	}
	return wire.Message{Head: []byte{byte(wire.FormResult)}, Body: result}, err
}

// endIfHung pings, since a server owes no answer to a call that was cancelled.
func (c *Conn) endIfHung() {
	if c.probing.Swap(true) {
		return
	}
	defer c.probing.Store(false)
	_, err := c.request(context.Background(), c.options.Grace, func(ctx context.Context) error { return c.session.Ping(ctx, nil) })
	if errors.Is(err, wire.ErrTimeout) {
		c.Fail(wire.ErrHung)
	}
}

// Tools lists the server's tools, each as the server wrote it.
func (c *Conn) Tools(ctx context.Context, timeout time.Duration) (tools []json.RawMessage, err error) {
	deadline := time.Now().Add(timeout)
	for cursor, size := "", 0; size < maxListBytes; {
		result, err := c.request(ctx, time.Until(deadline).Round(time.Second), func(ctx context.Context) error {
			_, err := c.session.ListTools(ctx, &mcpsdk.ListToolsParams{Cursor: cursor})
			return err
		})
		if err != nil {
			return nil, err
		}
		var page struct {
			Tools []json.RawMessage `json:"tools"`
			Next  string            `json:"nextCursor"`
		}
		if err := json.Unmarshal(result, &page); err != nil {
			return nil, fmt.Errorf("its list of tools is malformed: %w", err)
		}
		if tools = append(tools, page.Tools...); page.Next == "" {
			return tools, nil
		}
		cursor, size = page.Next, size+len(result)
	}
	return nil, errors.New("its list of tools does not end")
}

// request returns the result of the one request that send makes. The server's own error is a [wire.Failure].
func (c *Conn) request(caller context.Context, timeout time.Duration, send func(context.Context) error) (json.RawMessage, error) {
	e := new(exchange)
	ctx, cancel := context.WithTimeout(context.WithValue(caller, exchangeKey{}, e), timeout)
	defer cancel()
	e.ctx = ctx
	err := send(ctx)
	c.exchanges.Delete(e.id)
	switch answer := e.answer.Load(); {
	case answer != nil && answer.Error != nil:
		return nil, wire.Failure(answer.Error.Error())
	case answer != nil:
		return answer.Result, nil
	case caller.Err() != nil:
		return nil, caller.Err()
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%w after %v", wire.ErrTimeout, timeout)
	}
	// Whoever gets any other error waits for the server to end.
	c.Fail(cmp.Or(err, errors.New("the request was never sent")))
	return nil, c.Err()
}
