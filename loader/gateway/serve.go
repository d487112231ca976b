package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/loader"
)

// Serve starts the host's services and channels, and answers on listener until ctx ends. Then it drains:
// it accepts no more, ends event streams and WebSockets, and gives other requests limits.toolTimeout
// to finish. The caller closes the host afterwards.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer s.Close()
	var unused unusedConnections
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: s.options.StallTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ConnState: unused.track, ErrorLog: slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelWarn),
	}
	server.RegisterOnShutdown(unused.close)
	tasks, ctx := errgroup.WithContext(ctx)
	// Tools do not wait for services, but /readyz does.
	s.starting.Store(true)
	tasks.Go(func() error {
		err := s.host.Start(loader.StartOptions{NoChannels: s.options.NoChannels, Address: listener.Addr().String()})
		if s.starting.Store(false); err == nil && s.options.OnReady != nil {
			s.options.OnReady()
		}
		return err
	})
	tasks.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	<-ctx.Done()
	s.drain(server)
	return tasks.Wait()
}

func (s *Server) drain(server *http.Server) {
	limit := s.host.Config().Limits.ToolTimeout
	s.options.Logger.Info("draining", "limit", limit)
	s.endStreams()
	s.mcp.EndStreams()
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		s.options.Logger.Warn("cutting the requests that outlasted limits.toolTimeout")
		_ = server.Close()
	}
}

// unusedConnections are those on which no request has come. Clients keep such spares, and Shutdown
// would wait five seconds for them, though it serves none.
type unusedConnections struct{ set sync.Map }

func (u *unusedConnections) track(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		u.set.Store(conn, nil)
	case http.StateActive, http.StateClosed:
		u.set.Delete(conn)
	}
}

func (u *unusedConnections) close() {
	for conn := range u.set.Range {
		_ = conn.(net.Conn).Close()
	}
}
