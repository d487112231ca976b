package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"

	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/budget"
)

const (
	// firstSessionless is the protocol version that did away with sessions.
	firstSessionless = "2026-07-28"
	// listenMethod is its request for notifications, which is answered only when they end.
	listenMethod = "subscriptions/listen"
)

// Handler serves MCP over streamable HTTP. It checks neither caller nor body size: put it behind
// something that does, as package gateway. The query ?agent=ID picks an agent of the config.
//
// A client of a version with sessions has one agent session for each. From 2026-07-28 there are none:
// a request runs in the agent session that ?session=NAME names, or else in one of its own. Without a name,
// server/discover offers only the versions with sessions, so a client that speaks both keeps its tools' state.
type Handler struct {
	host                  *loader.Host
	options               Options
	stateful, sessionless http.Handler
	sessions              sessionTable
	responses             openResponses
	unsubscribe           []func()

	// streams ends when the requests that wait for notifications must.
	streams    context.Context
	endStreams context.CancelFunc
}

// NewHandler returns a handler for host. Close it when done.
func NewHandler(host *loader.Host, options Options) *Handler {
	h := &Handler{host: host, options: options, sessions: sessionTable{host: host, byID: map[string]*session{}}}
	h.streams, h.endStreams = context.WithCancel(context.Background())
	transport := func(stateless bool, middleware mcpsdk.Middleware) http.Handler {
		server, stop := newServer(host, options)
		server.AddReceivingMiddleware(middleware, h.responses.attach)
		h.unsubscribe = append(h.unsubscribe, stop)
		return mcpsdk.NewStreamableHTTPHandler(func(*http.Request) *mcpsdk.Server { return server }, &mcpsdk.StreamableHTTPOptions{
			Stateless: stateless, JSONResponse: true, PropagateRequestCancellation: true,
			// The SDK's own checks cannot follow the config: they would refuse an allowed proxy, and a raised limit.
			DisableLocalhostProtection: true, MaxRequestBodyBytes: -1,
		})
	}
	h.stateful, h.sessionless = transport(false, h.admitSessions), transport(true, h.boundListening)
	return h
}

// Sessions returns the number of open MCP sessions.
func (h *Handler) Sessions() int { return h.sessions.count() }

// EndStreams ends the requests that only wait for notifications, and lets calls go on.
func (h *Handler) EndStreams() { h.endStreams() }

// Close cancels the calls of every MCP session, and ends it.
func (h *Handler) Close() {
	h.endStreams()
	for _, stop := range h.unsubscribe {
		stop()
	}
	h.sessions.close()
}

// EndSessionsOf cancels the calls in a caller's MCP sessions, and ends them.
func (h *Handler) EndSessionsOf(caller string) { h.sessions.dropAll(caller) }

// ServeHTTP serves the operator, who may act as any agent.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.ServeCaller(w, r, "") }

// ServeCaller serves a request that came with the token of a name under gateway.callers.
// The request reaches only that caller's agents and sessions.
func (h *Handler) ServeCaller(w http.ResponseWriter, r *http.Request, caller string) {
	parcel := &parcel{lease: budget.From(r.Context())}
	// Package gateway has reserved room for the body, and read it.
	if body, buffered := r.Body.(interface{ Take() []byte }); buffered {
		message := body.Take()
		envelope, refusal := parcel.takeArguments(message)
		if refusal != nil {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			_, _ = w.Write(encodeRefusal(idOf(message), refusal))
			return
		}
		r = r.WithContext(r.Context())
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(envelope)), int64(len(envelope))
	}
	res, r := newResponse(w, r, parcel, cmp.Or(h.options.KeepAlive, defaultKeepAlive))
	defer res.finish()
	defer h.responses.add(res, r)()
	h.route(res, r, caller)
}

func (h *Handler) route(w http.ResponseWriter, r *http.Request, caller string) {
	if id := r.Header.Get("Mcp-Session-Id"); id != "" {
		h.serveInSession(w, r, caller, id)
		return
	}
	query := r.URL.Query()
	agentID, name := cmp.Or(query.Get("agent"), h.options.AgentID, config.MainAgent), query.Get("session")
	if caller != "" {
		rights := h.host.Config().Gateway.Callers[caller]
		if agentID = cmp.Or(query.Get("agent"), rights.DefaultAgent()); !slices.Contains(rights.Agents, agentID) {
			http.Error(w, fmt.Sprintf("the caller %s may not act as the agent %.100q", caller, agentID), http.StatusForbidden)
			return
		}
	}
	if _, known := h.host.Config().Agents[agentID]; !known {
		http.Error(w, fmt.Sprintf("there is no agent %.100q; add it under agents in the config", agentID), http.StatusBadRequest)
		return
	}
	sessionless := r.Header.Get("Mcp-Protocol-Version") >= firstSessionless
	transport := h.sessionless
	if !sessionless || name == "" && r.Header.Get("Mcp-Method") == "server/discover" {
		transport, name = h.stateful, ""
	}
	c := newClient(h.host, caller, agentID, cmp.Or(name, rand.Text()))
	if sessionless && name == "" {
		defer c.end()
	}
	transport.ServeHTTP(w, r.WithContext(c.attach(r.Context())))
}

func (h *Handler) serveInSession(w http.ResponseWriter, r *http.Request, caller, id string) {
	s := h.sessions.enter(caller, id)
	if s == nil {
		http.Error(w, "the MCP session has ended, or is another replica's; initialize a new one", http.StatusNotFound)
		return
	}
	defer func() { h.sessions.leave(s, r.Method == http.MethodGet && r.Context().Err() != nil) }()
	switch r.Method {
	case http.MethodDelete:
		h.sessions.end(s)
		w.WriteHeader(http.StatusNoContent)
	case http.MethodGet:
		ctx, cancel := h.untilStreamsEnd(r.Context())
		defer cancel()
		h.stateful.ServeHTTP(w, r.WithContext(ctx))
	default:
		h.stateful.ServeHTTP(w, r)
	}
}

func (h *Handler) untilStreamsEnd(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(h.streams, cancel)
	return ctx, func() { stop(); cancel() }
}

func (h *Handler) admitSessions(next mcpsdk.MethodHandler) mcpsdk.MethodHandler {
	return func(ctx context.Context, method string, request mcpsdk.Request) (mcpsdk.Result, error) {
		// The SDK closes a connection whose first initialize fails.
		if connection := request.GetSession().(*mcpsdk.ServerSession); method == "initialize" && connection.InitializeParams() == nil {
			if err := h.sessions.add(clientOf(ctx), connection); err != nil {
				return nil, err
			}
		}
		return next(ctx, method, request)
	}
}

func (h *Handler) boundListening(next mcpsdk.MethodHandler) mcpsdk.MethodHandler {
	return func(ctx context.Context, method string, request mcpsdk.Request) (mcpsdk.Result, error) {
		if method == listenMethod {
			var cancel context.CancelFunc
			ctx, cancel = h.untilStreamsEnd(ctx)
			defer cancel()
		}
		return next(ctx, method, request)
	}
}
