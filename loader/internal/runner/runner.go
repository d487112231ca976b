// Package runner starts one instance of a plugin, as a sandboxed child process or compiled in,
// checks its bindings against its manifest and speaks the wire to it, or MCP to an MCP server.
// Every kind goes through the same [Instance]. Start at [Start]. It trusts nothing that the plugin sends.
package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/egress"
	"github.com/openclaw-go/openclaw/loader/internal/redact"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

const (
	// startLimit is for the plugin's own start and its register function.
	startLimit = 15 * time.Second
	// exitGrace is how long a plugin has to exit by itself once its wire has closed.
	exitGrace = 2 * time.Second
	// maxHangGrace is how long it has, at most, to give up a call that timed out.
	maxHangGrace = 5 * time.Second
	maxOpenCalls = 1024
)

// Spec describes the instance to start.
type Spec struct {
	Manifest *schema.Manifest
	// Register is set for a compiled-in plugin, and Executable for a child process.
	Register           func(*sdk.API)
	Executable, SHA256 string
	Unconfined         bool
	// CoverDir is where an executable that was built with -cover may write its counters.
	CoverDir string

	Config config.Resolved
	// StateDir is the root of the plugin's private folders.
	StateDir   string
	Workspaces []string
	// Agent is the one agent that an MCP server serves; see [Spec.ForAgent].
	Agent string
	// StandIns lets an MCP server start without its settings, to list its tools.
	StandIns bool
	// Host gives the limits, and the paths that no grant may expose. Shield, if set, gives more such paths.
	Host, Shield *config.Config
	Logger       *slog.Logger
	// Deliver takes a message from one of the plugin's channels. Unless it returns an error,
	// it calls finished once the message is answered. With finished nil, it only checks the message.
	Deliver func(message sdk.InboundMessage, finished func(error)) error
}

// ForAgent narrows the spec of an MCP server to one agent. A server knows nothing of agents,
// so each has a process of its own, with only its own workspace and state.
func (s Spec) ForAgent(id string) Spec {
	s.Agent, s.Workspaces = id, []string{s.Host.Workspace(id)}
	return s
}

// Instance is a running plugin whose bindings match its manifest.
type Instance struct {
	// PID is 0 for a compiled-in plugin.
	PID     int
	Started time.Time

	spec     Spec
	secrets  *redact.Redactor
	folders  folders
	log      *pluginLog
	body     body
	dialer   *egress.Dialer
	conn     connection
	bindings wire.Bindings
	watched  watchedCalls
	// room is nil for a plugin without a memory ceiling.
	room *sendRoom
	// hangUp tells the plugin's code that its connection has ended.
	hangUp func()

	// An MCP server has server, and any other plugin streams and routes.
	server  *server
	streams *wire.Streams
	routes  routeProxy

	// exited is closed, with exitErr set, once nothing of the plugin runs and its log is drained.
	exited  chan struct{}
	exitErr error
	helpers sync.WaitGroup
}

// connection carries the host's operations to the plugin's code, in the protocol that it speaks.
// Its methods are those of [wire.Conn].
type connection interface {
	Call(ctx context.Context, op wire.Op, request wire.Message, timeout time.Duration) (wire.Message, error)
	Done() <-chan struct{}
	Err() error
	Close()
	Fail(cause error)
}

// body is where the plugin's code runs.
type body interface {
	// wait returns once the code has ended. kill ends it, as far as that can be done.
	wait() error
	kill()
	// busy says that it is about to be given work.
	busy()
	// stale reports whether a granted file has been replaced by one that it cannot open.
	stale() bool
	// hint turns the text of a sandbox denial into the permissions line that would allow it, or "".
	hint(text string) string
}

// Start runs a plugin and binds it. ctx bounds only the start; end the instance with [Instance.Close].
func Start(ctx context.Context, spec Spec) (*Instance, error) {
	i := &Instance{Started: time.Now(), spec: spec, secrets: redact.New(spec.Config.Secrets), exited: make(chan struct{})}
	var err error
	if i.folders, err = makeFolders(spec.StateDir); err != nil {
		return nil, err
	}
	i.log = newPluginLog(spec.Logger, i.secrets)
	launch, bind := i.launchWithWire, i.bind
	if spec.Manifest.MCP != nil {
		launch, bind = i.launchServer, i.greetServer
	}
	if err := launch(); err != nil {
		i.folders.removeTemp()
		return nil, i.secrets.Error(err)
	}
	go i.reap()
	if err := bind(ctx); err != nil {
		i.Kill()
		<-i.exited
		return nil, ranAndFailed{err}
	}
	return i, nil
}

type ranAndFailed struct{ error }

func (e ranAndFailed) Unwrap() error { return e.error }

// RanAndFailed reports whether an error of [Start] came after the plugin's code had begun to run.
func RanAndFailed(err error) bool { return errors.As(err, new(ranAndFailed)) }

// Check starts a plugin with scratch folders and no config, checks that it binds exactly, and ends it.
// Of spec it needs only the manifest and the code.
func Check(ctx context.Context, spec Spec) error {
	if spec.Manifest.MCP != nil {
		return checkServer(spec)
	}
	scratch, err := sandbox.MakeScratch("openclaw-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// Registering has no side effects, so it is granted nothing.
	m := *spec.Manifest
	m.Permissions = schema.Permissions{Workspace: schema.AccessNone, MemoryMiB: m.Permissions.MemoryMiB}
	spec.Manifest, spec.StateDir, spec.Host, spec.Logger = &m, scratch, config.Scratch(scratch), slog.New(slog.DiscardHandler)
	spec.Config = config.Resolved{Operator: []byte("{}"), Effective: []byte("{}")}
	instance, err := Start(ctx, spec)
	if err != nil {
		return err
	}
	instance.Close()
	return nil
}

// reap ends the plugin once its connection has, and works out why that was.
func (i *Instance) reap() {
	<-i.conn.Done()
	cause := i.conn.Err()
	misbehaved := errors.Is(cause, wire.ErrProtocol) || errors.Is(cause, wire.ErrHung)
	if misbehaved {
		i.body.kill()
	}
	overdue := time.AfterFunc(exitGrace, i.body.kill)
	i.hangUp()
	exit := i.body.wait()
	overdue.Stop()
	i.helpers.Wait()
	if i.server == nil {
		i.routes.close()
	}
	lastWords := i.log.close()
	i.folders.removeTemp()

	switch {
	case misbehaved:
		i.exitErr = fmt.Errorf("it %w", cause)
	case errors.Is(cause, wire.ErrClosed):
		i.exitErr = errStopped
	case exit == nil:
		i.exitErr = fmt.Errorf("it exited%s", lastWords)
	default:
		i.exitErr = fmt.Errorf("%w%s", exit, lastWords)
	}
	close(i.exited)
}

var errStopped = errors.New("the host stopped it")

// Exited is closed once nothing of the plugin runs.
func (i *Instance) Exited() <-chan struct{} { return i.exited }

// Err says why the plugin has exited, and is nil until it has.
func (i *Instance) Err() error {
	select {
	case <-i.exited:
		return i.exitErr
	default:
		return nil
	}
}

// Alive reports whether the plugin can still be called. It turns false a moment before [Instance.Exited] is closed.
func (i *Instance) Alive() bool { return i.conn.Err() == nil }

// Stale reports whether a granted file has been replaced, so that only a new instance can open it.
func (i *Instance) Stale() bool { return i.body.stale() }

// Close asks the plugin to exit, kills it if it will not, and waits.
func (i *Instance) Close() {
	i.conn.Close()
	<-i.exited
}

// Kill ends the plugin at once, without waiting.
func (i *Instance) Kill() {
	i.conn.Close()
	i.body.kill()
}
