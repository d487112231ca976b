// Package mcp offers a host's tools to Model Context Protocol clients. Start at [ServeStream] for
// standard input and output, or [NewHandler] for streamable HTTP.
//
// Each client has an agent session of its own, and so its own list of tools. The SDK keeps one list
// for a whole server, so tools/list is answered here, and every call goes to one unlisted tool that relays it.
package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
)

// Options configure a server.
type Options struct {
	// AgentID is the agent that clients act as. The default is "main".
	AgentID string
	// Version is what clients are told.
	Version string
	// KeepAlive is the longest silence on an HTTP event stream. The default is 15 seconds.
	KeepAlive time.Duration
}

// ServeStream serves one client on newline-delimited JSON, until it closes in or ctx ends.
// Then it cancels the calls that are still open, ends the agent session, and closes in and out.
func ServeStream(ctx context.Context, host *loader.Host, in io.ReadCloser, out io.WriteCloser, options Options) error {
	c := newClient(host, "", options.AgentID, rand.Text())
	defer c.end()
	defer context.AfterFunc(ctx, c.cancel)()
	server, stop := newServer(host, options)
	defer stop()
	// A line past this is refused unread, so leave the host room to refuse large arguments under their request's id.
	maxLine := func() int { return 2 * host.Config().Limits.PayloadMiB << 20 }
	lines := &stream{in: in, out: out, maxLine: maxLine, budget: host.Budget()}
	if err := lines.held.serveOn(server); err != nil {
		return err
	}
	err := server.Run(c.attach(ctx), lines)
	if err == nil || ctx.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return fmt.Errorf("the MCP connection broke: %w", err)
}

// newServer returns a server that answers for the client in each connection's context.
// It tells of changes to the tools until stop is called.
func newServer(host *loader.Host, options Options) (server *mcpsdk.Server, stop func()) {
	server = mcpsdk.NewServer(&mcpsdk.Implementation{Name: "openclaw", Version: cmp.Or(options.Version, "unknown")}, &mcpsdk.ServerOptions{
		Capabilities: &mcpsdk.ServerCapabilities{Tools: &mcpsdk.ToolCapabilities{ListChanged: true}},
	})
	server.AddReceivingMiddleware(answerTools)
	addRelay := func() {
		server.AddTool(&mcpsdk.Tool{Name: relayTool, InputSchema: map[string]string{"type": "object"}}, relayCall)
	}
	addRelay()
	// Adding it again is the only way to have the SDK notify each client, in the manner of its protocol version.
	return server, host.OnReload(func(toolsChanged bool) {
		if toolsChanged {
			addRelay()
		}
	})
}

// client is one MCP client's place in the host.
type client struct {
	session *loader.Session
	// gone ends when the client's calls are to be cancelled.
	gone   context.Context
	cancel context.CancelFunc
	// using is held shared by each request, so that none begins the session anew after its end.
	using sync.RWMutex
}

type clientKey struct{}

func newClient(host *loader.Host, caller, agentID, name string) *client {
	agentID = cmp.Or(agentID, config.MainAgent)
	key := "agent:" + agentID + ":mcp:" + name
	c := &client{session: host.Session(loader.SessionOptions{AgentID: agentID, Key: key, Caller: caller})}
	c.gone, c.cancel = context.WithCancel(context.Background())
	return c
}

func (c *client) caller() string { return c.session.Identity().Caller }

// attach marks the context that a connection is made with. The SDK hands its values to every request.
func (c *client) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, clientKey{}, c)
}

func clientOf(ctx context.Context) *client { return ctx.Value(clientKey{}).(*client) }

// use runs a request, which is cancelled if the client goes.
func (c *client) use(ctx context.Context, request func(context.Context) (mcpsdk.Result, error)) (mcpsdk.Result, error) {
	c.using.RLock()
	defer c.using.RUnlock()
	if c.gone.Err() != nil {
		return nil, errSessionEnded
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.gone, cancel)()
	result, err := request(ctx)
	switch {
	case err != nil && c.gone.Err() != nil:
		// The client has not cancelled this, and may be waiting.
		return nil, errSessionEnded
	case ctx.Err() != nil && c.gone.Err() == nil:
		// The transports know this error, and send no answer in its place.
		return nil, context.Canceled
	}
	return result, err
}

var errSessionEnded = &jsonrpc.Error{Code: codeSessionEnded, Message: "the MCP session has ended"}

func (c *client) end() {
	c.cancel()
	c.using.Lock()
	defer c.using.Unlock()
	c.session.End()
}
