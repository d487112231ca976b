// Package loader is the host: it binds installed and compiled-in plugins to their manifests and
// runs their tools, hooks, routes, services and channels. Start at [Open] and its example.
//
// The life of a host:
//
//  1. [Open] reads the config and the lock. It runs no plugin code.
//  2. A plugin is verified, started and bound on first need, and ended when nothing needs it.
//     One that fails costs only its own calls in flight, and is restarted with backoff.
//  3. [Host.Start], for a host that serves, runs services and channels.
//  4. [Host.Reload] starts what changed, swaps it in, and ends the old once its calls have finished.
//     [Host.Watch] does that whenever the files change.
//  5. [Host.Close] stops all of it in reverse.
//
// Every method is safe for concurrent use.
package loader

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/budget"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
)

// Options configure a host. The zero value runs what is installed in the default home.
type Options struct {
	// Home and ConfigFile are the command line's --home and --config.
	Home, ConfigFile string
	// Flags outrank the config file and the environment; see [config.Options].
	Flags map[string]*pflag.Flag
	// Config, if set, is used in place of any config file, also after a reload; see [config.Scratch].
	// One from [config.Parse] is given Home as its home.
	Config *config.Config
	// Shield, if set, is another config whose home, state and secrets no plugin may be granted either.
	Shield *config.Config
	// Adjust, if set, may change the config each time it is read.
	Adjust func(*config.Config)
	// Plugins run beside the installed ones.
	Plugins []Plugin
	// Agent answers the messages of channels. A host without one refuses them.
	Agent Agent
	// Logger takes the host's log and the plugins'. The default is [slog.Default].
	Logger *slog.Logger
	// OnCall, if set, is told of every tool call as it ends. It must be quick.
	OnCall func(CallRecord)
}

// Plugin is a plugin that the program brings itself: compiled in, or as an executable.
type Plugin struct {
	Manifest *schema.Manifest
	// Register compiles the plugin in. It is then trusted code: bound exactly, but not confined.
	Register func(*sdk.API)
	// Executable runs as a child process, in the sandbox unless Unconfined.
	// SHA256, if set, is checked before each start.
	Executable, SHA256 string
	Unconfined         bool
	// CoverDir is a folder that an executable built with -cover writes its counters to.
	CoverDir string
	// Config is the plugin's config. If nil, it comes from plugins.entries.<id>.config.
	Config json.RawMessage
	// Secrets are values in Config to keep out of all output, beside those that the manifest marks.
	Secrets []string
}

// Host runs plugins.
type Host struct {
	options Options
	log     *slog.Logger
	// ctx ends when the host gives up on an orderly stop, or has made one.
	ctx      context.Context
	cancel   context.CancelFunc
	current  atomic.Pointer[generation]
	sessions sessionTable
	chats    chatQueues
	budget   budget.Budget
	// plugins counts those that have not yet been shut down.
	plugins tally
	// events counts what observing hooks have yet to see.
	events tally
	// lasting is set on a host that serves or watches, whose plugins' states are worth recording.
	lasting       atomic.Bool
	loggedNotices sync.Map
	serving       atomic.Pointer[StartOptions]
	subscribers   sync.Map // *func(bool) -> nil

	// changing serializes Start, Reload and Close, and guards the fields below.
	changing sync.Mutex
	given    []*Plugin
	closed   bool
}

// Open returns a host for what the config and the lock name, and for options.Plugins.
// A plugin that cannot run is no error here: it fails its own calls, and blocks what its hooks guard.
func Open(options Options) (*Host, error) {
	h := &Host{options: options, log: cmp.Or(options.Logger, slog.Default())}
	for _, given := range options.Plugins {
		h.given = append(h.given, &given)
	}
	if options.Config != nil && options.Config.Home == "" {
		paths, err := config.Locate(config.Options{Home: options.Home, File: options.Config.File})
		if err != nil {
			return nil, err
		}
		options.Config.SetPaths(paths)
	}
	if options.Config != nil && options.Adjust != nil {
		options.Adjust(options.Config)
	}
	set, err := h.read()
	if err != nil {
		return nil, err
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	plugins, err := h.listPlugins(set, h.given)
	if err != nil {
		return nil, err
	}
	g, err := newGeneration(set.Config, plugins)
	if err != nil {
		return nil, err
	}
	h.chats.ctx, h.chats.cut = context.WithCancel(h.ctx)
	h.budget.Limits = func() (int, time.Duration) {
		limits := &h.Config().Limits
		return limits.InFlightMiB, limits.ToolTimeout
	}
	h.current.Store(g)
	h.sessions.open(h)
	return h, nil
}

func (h *Host) read() (*installed.Set, error) {
	if h.options.Config != nil {
		return installed.Open(h.options.Config)
	}
	set, err := installed.Load(h.configOptions())
	if err == nil && h.options.Adjust != nil {
		h.options.Adjust(set.Config)
	}
	if err == nil && !set.Lock.Missing {
		// A state folder that cannot be written stops the plugins, which then say so.
		_ = set.Config.RememberUse()
	}
	return set, err
}

func (h *Host) configOptions() config.Options {
	return config.Options{Home: h.options.Home, File: h.options.ConfigFile, Flags: h.options.Flags}
}

// Config returns the config now in force. Do not change it.
func (h *Host) Config() *config.Config { return h.current.Load().config }

// Budget is the host's room for arguments and results. Packages gateway and mcp reserve from it before they read a call.
func (h *Host) Budget() *budget.Budget { return &h.budget }

// Settle waits until observing hooks have seen every event so far.
func (h *Host) Settle(ctx context.Context) error { return h.events.wait(ctx) }

// Close is [Host.Shutdown] with 30 seconds to finish.
func (h *Host) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	return h.Shutdown(ctx)
}

// Shutdown stops channels and services, lets calls in flight and observing hooks finish, ends
// every session and then every plugin. If ctx ends first, it kills what is left and returns ctx's error.
// The agent's turns get two thirds of the time to ctx's deadline, so that a slow one costs no service its stop.
func (h *Host) Shutdown(ctx context.Context) error {
	defer context.AfterFunc(ctx, h.cancel)()
	if deadline, ok := ctx.Deadline(); ok {
		defer time.AfterFunc(time.Until(deadline)*2/3, h.chats.cut).Stop()
	}
	h.changing.Lock()
	defer h.changing.Unlock()
	if h.closed {
		return nil
	}
	h.closed = true
	defer h.cancel()

	g := h.current.Load()
	if serving := h.serving.Swap(nil); serving != nil {
		for _, p := range slices.Backward(g.plugins) {
			p.background.stop()
		}
		_ = h.chats.open.wait(h.ctx)
		g.observe(schema.GatewayStop, sdk.Gateway{Address: serving.Address})
	}
	h.sessions.close()
	g.release()
	if h.plugins.wait(h.ctx) != nil {
		// Cancelling has killed the processes; give their owners a moment to notice.
		last, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = h.plugins.wait(last)
		return ctx.Err()
	}
	return nil
}
