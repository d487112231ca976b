package gateway

import (
	"context"
	"net/http"
	"strings"
)

// routeWriter follows one request to a plugin's route.
type routeWriter struct {
	http.ResponseWriter
	// caller is whose token the request came with, which has been removed since, or nil.
	caller *caller
	// onStream marks the request as one that will not finish by itself.
	onStream func()
}

func (w *routeWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *routeWriter) WriteHeader(status int) {
	if strings.HasPrefix(w.Header().Get("Content-Type"), "text/event-stream") {
		w.onStream()
	}
	w.ResponseWriter.WriteHeader(status)
}

func (s *Server) serveRoute(w http.ResponseWriter, r *http.Request, access *access, caller *caller) {
	r, done := caller.whileAdmitted(r)
	defer done()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	route := &routeWriter{w, caller, func() {
		stop := context.AfterFunc(s.draining, cancel)
		context.AfterFunc(ctx, func() { stop() })
	}}
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		route.onStream()
	}
	if body, paced := r.Body.(*pacedBody); paced {
		defer body.closeUnlessWhole(w)
		if caller.mayReach(r.URL) {
			body.relax()
		}
	}
	access.hideTokens(r.Header)
	s.routes.ServeHTTP(route, r.WithContext(ctx))
}

func (s *Server) guardRoute(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var caller *caller
		if route, ok := w.(*routeWriter); ok {
			caller = route.caller
		}
		if caller.mayReach(r.URL) {
			next.ServeHTTP(w, r)
		} else {
			caller.refuse(w, r, "routes")
		}
	})
}
