package loader

import (
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/schema"
)

// Routes returns the handler of the plugins' HTTP routes; mount it at /plugins/.
// Every request goes through authenticate, but for those that match a route declared auth: "plugin".
// A route that authenticate guards never sees the Authorization header.
func (h *Host) Routes(authenticate func(http.Handler) http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if climbs(r.URL.Path) {
			http.Error(w, "the path has an empty, . or .. segment", http.StatusBadRequest)
			return
		}
		id, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/plugins/"), "/")
		p := h.retainPlugin(id)
		if p == nil {
			authenticate(http.NotFoundHandler()).ServeHTTP(w, r)
			return
		}
		defer p.release()
		// What does not match gets the mux's 404, 405 or redirect.
		handler := p.routes.match(r)
		if route, matched := handler.(pluginRoute); !matched || route.Auth != schema.AuthPlugin {
			handler = authenticate(handler)
		}
		handler.ServeHTTP(w, r)
	})
}

// climbs looks at the decoded path, so %2e%2e and %2f hide nothing.
func climbs(decoded string) bool {
	decoded = strings.ReplaceAll(decoded, `\`, "/")
	return path.Clean(decoded) != strings.TrimSuffix(decoded, "/")
}

// retainPlugin returns an enabled plugin, which the caller must release, or nil.
// A stream may stay open for hours, so it must not hold a whole generation.
func (h *Host) retainPlugin(id string) *plugin {
	g := h.acquire()
	if g == nil {
		return nil
	}
	defer g.release()
	p := g.plugin(id)
	if p == nil || !p.enabled {
		return nil
	}
	p.retain()
	return p
}

// routeTable matches requests to one plugin's routes. It is built on first use.
type routeTable struct {
	plugin *plugin
	once   sync.Once
	mux    *http.ServeMux
}

func (t *routeTable) match(r *http.Request) http.Handler {
	t.once.Do(func() {
		t.mux = http.NewServeMux()
		for name, route := range t.plugin.grants.Routes {
			prefixed := route
			prefixed.Path = "/plugins/" + t.plugin.id + route.Path
			t.mux.Handle(prefixed.Pattern(), pluginRoute{route, name, t.plugin})
		}
	})
	handler, _ := t.mux.Handler(r)
	return handler
}

type pluginRoute struct {
	schema.Route
	name   string
	plugin *plugin
}

func (route pluginRoute) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p := route.plugin
	limit := int64(p.host.Config().Limits.RouteBodyMiB) << 20
	if r.ContentLength > limit {
		runner.RefuseBody(w, limit)
		return
	}
	proc, err := p.supervisorFor(noAgent).hold(r.Context())
	if err != nil {
		// The caller may be anybody, so the cause goes only to the log.
		w.Header().Set("Retry-After", "5")
		http.Error(w, "plugin "+p.id+" is not running", http.StatusServiceUnavailable)
		return
	}
	defer proc.drop()
	if proc.spec.Manifest.Routes[route.name] != route.Route {
		http.NotFound(w, r)
		return
	}
	prefix := "/plugins/" + p.id
	handler := http.StripPrefix(prefix, proc.Route(prefix, route.name))
	if r.ContentLength < 0 {
		handler = http.MaxBytesHandler(handler, limit)
	}
	handler.ServeHTTP(w, r)
}

// cutStreamsAfter ends the requests that still hold a replaced plugin once limit has passed:
// an event stream or a WebSocket never finishes by itself.
func (t *routeTable) cutStreamsAfter(limit time.Duration) {
	if len(t.plugin.grants.Routes) == 0 {
		return
	}
	for _, proc := range t.plugin.processes() {
		go func() {
			select {
			case <-proc.Exited():
			case <-time.After(limit):
				proc.EndRequests()
			}
		}()
	}
}
