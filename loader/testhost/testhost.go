// Package testhost is the binary's side of sdk/sdktest: a real host of one plugin,
// driven over a connection. Start at [Serve].
package testhost

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

type testHost struct {
	log  *slog.Logger
	conn atomic.Pointer[wire.Conn]
	// ctx ends with the test, and takes the listener along.
	ctx      context.Context
	binaries string
	build    Builder

	// These are set by open, before host is.
	manifest *schema.Manifest
	options  loader.Options
	host     atomic.Pointer[loader.Host]
	serving  atomic.Bool
}

// Builder compiles a plugin for this machine, into the file executable. coverMode is empty, or a -covermode of go build.
type Builder func(ctx context.Context, source *schema.Source, coverMode, executable string) error

// Serve answers a test until it closes stream or ctx ends.
func Serve(ctx context.Context, stream wire.Duplex, build Builder, log *slog.Logger) error {
	binaries, err := os.MkdirTemp("", "openclaw-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(binaries)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t := &testHost{log: log, ctx: ctx, binaries: binaries, build: build}
	conn := wire.NewConn(stream, t.handle, wire.Limits{})
	t.conn.Store(conn)
	select {
	case <-conn.Done():
	case <-ctx.Done():
	}
	if host := t.host.Load(); host != nil {
		return host.Close()
	}
	return nil
}

func (t *testHost) handle(ctx context.Context, op wire.Op, m wire.Message) (wire.Message, error) {
	if op == wire.OpTestOpen {
		return wire.HandleJSON(ctx, m, t.open)
	}
	if t.host.Load() == nil {
		return wire.Message{}, errors.New("no plugin is open")
	}
	switch op {
	case wire.OpTestCheck:
		return wire.HandleJSON(ctx, m, attached(t, t.check))
	case wire.OpTestCall:
		return wire.HandleJSON(ctx, m, t.call)
	case wire.OpTestTools:
		return wire.HandleJSON(ctx, m, t.tools)
	case wire.OpTestEnd:
		return wire.HandleJSON(ctx, m, t.end)
	case wire.OpTestHook:
		return wire.HandleJSON(ctx, m, attached(t, t.hook))
	case wire.OpTestSend:
		return wire.HandleJSON(ctx, m, attached(t, t.send))
	case wire.OpTestStatus:
		return wire.HandleJSON(ctx, m, attached(t, t.status))
	case wire.OpTestKill:
		return wire.HandleJSON(ctx, m, attached(t, kill))
	case wire.OpTestServe:
		return wire.Message{}, t.serve(ctx)
	case wire.OpTestRestart:
		return wire.Message{}, errors.Join(t.host.Load().Close(), t.start(ctx))
	default:
		return wire.Message{}, fmt.Errorf("operation %d is newer than this openclaw; upgrade it", op)
	}
}

func (t *testHost) open(ctx context.Context, open wire.TestOpen) (opened wire.TestOpened, err error) {
	source, err := schema.Load(open.Dir)
	if err != nil {
		return opened, err
	}
	t.manifest = source.Manifest
	plugin := loader.Plugin{Manifest: t.manifest, Config: open.Config, Executable: filepath.Join(t.binaries, t.manifest.ID+".exe")}
	plugin.Unconfined, plugin.CoverDir = open.NoSandbox, open.CoverDir
	if err := t.build(ctx, source, open.CoverMode, plugin.Executable); err != nil {
		return opened, err
	}
	if noSandbox, err := plugin.ConfineAsSource(); err != nil {
		return opened, err
	} else if noSandbox != "" {
		t.log.Warn("running without a sandbox", "reason", noSandbox)
	}
	t.options = loader.Options{Plugins: []loader.Plugin{plugin}, Agent: t, Logger: t.log}
	if t.options.Config, err = t.configure(open); err != nil {
		return opened, err
	}
	if err := t.start(ctx); err != nil {
		return opened, err
	}
	address, err := t.listen()
	if err != nil {
		return opened, err
	}
	return attached(t, func(_ context.Context, plugin *runner.Instance, _ wire.Nothing) (wire.TestOpened, error) {
		return wire.TestOpened{URL: "http://" + address + "/plugins/" + t.manifest.ID, StateDir: plugin.StateDir(), Files: source.Files}, nil
	})(ctx, wire.Nothing{})
}

func (t *testHost) configure(open wire.TestOpen) (*config.Config, error) {
	cfg := config.Scratch(open.Scratch)
	cfg.Tools.Enabled = []string{"*"}
	for _, id := range open.Agents {
		if err := config.CheckAgentID(id); err != nil {
			return nil, err
		}
		cfg.Agents[id] = config.Agent{Workspace: cfg.Workspace(id)}
	}
	if open.Workspace != "" {
		workspace, err := filepath.Abs(open.Workspace)
		if err != nil {
			return nil, err
		}
		cfg.Agents["main"] = config.Agent{Workspace: workspace}
	}
	for id := range t.manifest.Channels {
		cfg.Channels[id] = config.Channel{Agent: "main", AllowFrom: open.AllowFrom}
	}
	return cfg, nil
}

func (t *testHost) start(ctx context.Context) error {
	host, err := loader.Open(t.options)
	if err != nil {
		return err
	}
	if t.host.Store(host); t.serving.Load() {
		return t.serve(ctx)
	}
	return nil
}

func (t *testHost) serve(ctx context.Context) error {
	host := t.host.Load()
	t.serving.Store(true)
	before := host.Status()[0].LastError
	if err := errors.Join(host.Start(loader.StartOptions{}), host.Settle(ctx)); err != nil {
		return err
	}
	if failure := host.Status()[0].LastError; failure != before {
		return errors.New(failure)
	}
	return nil
}

func (t *testHost) listen() (address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.host.Load().Routes(func(next http.Handler) http.Handler { return next }).ServeHTTP(w, r)
	})}
	context.AfterFunc(t.ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	return listener.Addr().String(), nil
}

// Reply asks the test's agent.
func (t *testHost) Reply(ctx context.Context, turn loader.Turn) (string, error) {
	received := sdk.MessageReceived{Session: turn.Session.Identity(), Message: turn.Message}
	return wire.CallJSON[string](ctx, t.conn.Load().Call, wire.OpTestTurn, nil, received, time.Hour)
}
