// Package gateway serves a host over HTTP: tool calls, MCP, the plugins' routes, probes and metrics.
// Start at [New] and its example.
//
// A request passes, in order: the pace check on its body, the Host and Origin checks, the token
// and its caller's rights (but for the probes and routes declared auth: "plugin"), and the size limit.
package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/internal/budget"
	"github.com/openclaw-go/openclaw/loader/mcp"
)

// Options configure a gateway. The tokens, origins and limits come from the host's config, and follow its reloads.
type Options struct {
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
	// Monitor, if set, adds the host's tool calls to /metrics.
	Monitor *Monitor
	// Version is what MCP clients are told.
	Version string
	// NoChannels has [Server.Serve] leave the plugins' channels stopped.
	NoChannels bool
	// OnReady, if set, is called once [Server.Serve] has started the services and channels.
	OnReady func()
	// StallTimeout is how long a request's headers may take, and how far its body may fall behind.
	// The default is 10 seconds.
	StallTimeout time.Duration
}

// Server is the gateway of one host. Run it with [Server.Serve], or mount it in a server of your own.
type Server struct {
	host    *loader.Host
	options Options
	mcp     *mcp.Handler
	routes  http.Handler
	metrics func() http.Handler

	access      atomic.Pointer[access]
	refreshing  sync.Mutex
	unsubscribe func()

	starting atomic.Bool
	// draining ends when streams, which never finish by themselves, must.
	draining   context.Context
	endStreams context.CancelFunc
}

// New returns a gateway for host. If the config sets no token, it makes one and keeps it in stateDir.
func New(host *loader.Host, options Options) (*Server, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	options.StallTimeout = cmp.Or(options.StallTimeout, 10*time.Second)
	first, err := readAccess(host.Config())
	if err != nil {
		return nil, err
	}
	s := &Server{host: host, options: options, mcp: mcp.NewHandler(host, mcp.Options{Version: options.Version})}
	s.access.Store(first)
	// Requests notice a reload by themselves, but a caller needs a new token file before it can send one.
	s.unsubscribe = host.OnReload(func(bool) { s.currentAccess() })
	s.routes = host.Routes(s.guardRoute)
	s.metrics = sync.OnceValue(s.newMetricsHandler)
	s.draining, s.endStreams = context.WithCancel(context.Background())
	return s, nil
}

// Close ends MCP sessions and open streams. It leaves the host running. [Server.Serve] calls it.
func (s *Server) Close() {
	s.unsubscribe()
	s.endStreams()
	s.mcp.Close()
}

// ServeHTTP routes by hand: a ServeMux would redirect a path that climbs, where we refuse it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		r = pace(w, r, s.options.StallTimeout)
	}
	access := s.currentAccess()
	if !access.admitBrowser(w, r) {
		return
	}
	switch path, caller := r.URL.Path, access.callerOf(r); {
	case strings.HasPrefix(path, "/plugins/"):
		s.serveRoute(w, r, access, caller)
	case path == "/healthz":
		if allowMethod(w, r, http.MethodGet) {
			writeJSON(w, http.StatusOK, []byte(`{"ok":true}`))
		}
	case path == "/readyz":
		if allowMethod(w, r, http.MethodGet) {
			s.serveReady(w, r, caller)
		}
	case caller == nil:
		refuseUnauthorized(w, r)
	case path == "/metrics" && !caller.mayMonitor():
		caller.refuse(w, r, "metrics")
	case (path == "/tools/invoke" || path == "/tools" || path == "/mcp") && !caller.mayUseTools():
		caller.refuse(w, r, "agents")
	case path == "/tools/invoke":
		if allowMethod(w, r, http.MethodPost) {
			s.serveInvoke(w, r, caller)
		}
	case path == "/tools":
		if allowMethod(w, r, http.MethodGet) {
			s.serveTools(w, r, caller)
		}
	case path == "/mcp":
		s.serveMCP(w, r, caller)
	case path == "/metrics":
		if allowMethod(w, r, http.MethodGet) {
			s.metrics().ServeHTTP(w, r)
		}
	default:
		refuse(w, r, http.StatusNotFound, notFound, "no such path; there are /tools/invoke, /tools, /mcp, /plugins/ID/, /metrics, /healthz and /readyz")
	}
}

func allowMethod(w http.ResponseWriter, r *http.Request, method string) bool {
	if r.Method == method || method == http.MethodGet && r.Method == http.MethodHead {
		return true
	}
	w.Header().Set("Allow", method)
	refuse(w, r, http.StatusMethodNotAllowed, invalidRequest, r.URL.Path+" takes "+method)
	return false
}

func (s *Server) serveReady(w http.ResponseWriter, r *http.Request, caller *caller) {
	var why string
	if s.starting.Load() {
		why = "services and channels are starting"
	} else if s.draining.Err() != nil {
		why = "the gateway is shutting down"
	} else if err := s.host.Ready(r.Context()); err == nil {
		writeJSON(w, http.StatusOK, []byte(`{"ok":true}`))
		return
	} else if why = "a plugin or the state folder is not ready; send the token to see why"; caller.mayMonitor() {
		why = err.Error()
	}
	writeError(w, http.StatusServiceUnavailable, notReady, why)
}

func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request, caller *caller) {
	if r.Method == http.MethodPost {
		body, lease := s.readBody(w, r)
		if lease == nil {
			return
		}
		defer lease.Release()
		w = &pacedAnswer{w, lease, s.options.StallTimeout}
		r = r.WithContext(budget.With(r.Context(), lease))
		r.Body = newBufferedBody(body)
	}
	r, done := caller.whileAdmitted(r)
	defer done()
	s.mcp.ServeCaller(w, r, caller.name)
}
