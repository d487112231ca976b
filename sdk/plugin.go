package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

// plugin is the plugin's side of the wire. Its registrations do not change once ready is set.
type plugin struct {
	register func(*API)
	api      *API
	conn     atomic.Pointer[wire.Conn]
	streams  *wire.Streams
	ready    atomic.Bool

	init      wire.Init
	bindings  wire.Bindings
	factories map[string]*ToolRegistration
	hooks     map[string]hookFunc
	routes    map[string]http.Handler
	units     map[wire.Unit]*unit
	channels  map[string]ChannelPlugin

	sessions   sync.Map // uint64 -> *session
	deliveries sync.Map // ticket -> *Delivery
	lastTicket atomic.Uint64
	reporting  sync.Mutex // held for each report of progress
}

// Serve runs a plugin over link until the host closes it. Hosts use it for compiled-in
// plugins; a plugin's own program calls [Main].
func Serve(link wire.Link, log io.Writer, register func(*API)) {
	newPlugin(link, log, register).serve(link)
}

func newPlugin(link wire.Link, log io.Writer, register func(*API)) *plugin {
	p := &plugin{
		register: register, streams: wire.NewStreams(link.Streams, false),
		factories: map[string]*ToolRegistration{}, hooks: map[string]hookFunc{}, routes: map[string]http.Handler{},
		units: map[wire.Unit]*unit{}, channels: map[string]ChannelPlugin{},
	}
	p.api = &API{plugin: p, Logger: slog.New(slog.NewJSONHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))}
	return p
}

func (p *plugin) serve(link wire.Link) {
	connected := make(chan struct{})
	conn := wire.NewConn(link.Calls, func(ctx context.Context, op wire.Op, m wire.Message) (wire.Message, error) {
		if op == wire.OpInit {
			<-connected
		}
		return p.handle(ctx, op, m)
	}, wire.Limits{})
	p.conn.Store(conn)
	close(connected)
	<-conn.Done()
	_ = p.streams.Close()
	if !p.ready.Load() {
		return
	}
	for _, u := range p.units {
		u.cancelRun()
	}
	for id := range p.sessions.Range {
		p.endSession(id.(uint64))
	}
}

func (p *plugin) handle(ctx context.Context, op wire.Op, m wire.Message) (reply wire.Message, err error) {
	defer p.recoverAs(&err)
	if op == wire.OpInit {
		return wire.HandleJSON(ctx, m, p.initialize)
	}
	if !p.ready.Load() {
		return reply, errors.New("the plugin is not initialized")
	}
	switch op {
	case wire.OpCallTool:
		return p.callTool(ctx, m)
	case wire.OpCallWatchedTool:
		return p.callWatchedTool(ctx, m)
	case wire.OpHook:
		return p.hooks[string(m.Head)](ctx, m.Body)
	case wire.OpObserve:
		return p.observe(ctx, m)
	case wire.OpOffer:
		return wire.HandleJSON(ctx, m, p.offer)
	case wire.OpEndSession:
		id, _, err := wire.ParseNumberAndName(m.Head)
		p.endSession(id)
		return reply, err
	case wire.OpStart:
		return wire.HandleJSON(ctx, m, p.startUnit)
	case wire.OpStop:
		return wire.HandleJSON(ctx, m, p.stopUnit)
	case wire.OpSend:
		return wire.HandleJSON(ctx, m, p.send)
	case wire.OpStatus:
		return wire.HandleJSON(ctx, m, p.channelStatus)
	case wire.OpDelivered:
		p.delivered(m)
		return reply, nil
	case wire.OpDescribe:
		return wire.HandleJSON(ctx, m, p.describe)
	case wire.OpPing:
		return reply, nil
	default:
		return reply, fmt.Errorf("operation %d is newer than the plugin's SDK", op)
	}
}

// recoverAs, deferred, turns a panic into the error of one call.
func (p *plugin) recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
		p.api.Logger.Error((*err).Error(), "stack", panicStack())
	}
}

// panicStack gives the calls that led to a panic, innermost first, less the runtime's and the SDK's.
// It is one line, because a log would spell out the line breaks of the runtime's own form.
func panicStack() string {
	var calls []string
	counters := make([]uintptr, 64)
	frames := runtime.CallersFrames(counters[:runtime.Callers(0, counters)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "github.com/openclaw-go/openclaw/sdk") {
			calls = append(calls, fmt.Sprintf("%s (%s:%d)", frame.Function, path.Base(frame.File), frame.Line))
		}
	}
	return strings.Join(calls, " < ")
}

func (p *plugin) initialize(_ context.Context, init wire.Init) (wire.Bindings, error) {
	p.init = init
	api := p.api
	api.ID, api.Name, api.Version, api.Config, api.StateDir = init.ID, init.Name, init.Version, Config(init.Config), init.StateDir
	p.bindings.Progress = true
	p.register(api)
	p.ready.Store(true)
	if len(p.routes) > 0 {
		go p.serveRoutes()
	}
	return p.bindings, nil
}
