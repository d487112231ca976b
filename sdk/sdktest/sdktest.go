// Package sdktest runs a plugin in the real host, sandboxed as in production, from a Go test.
// Start at [Check] and [Start].
//
//	func TestPlugin(t *testing.T) {
//		sdktest.Check(t, ".")
//		got := sdktest.Start(t, ".").Call("greet", map[string]any{"name": "Ada"}).Text()
//	}
//
// The host is the openclaw binary, so a plugin's module needs none of its dependencies. That binary is
// $OPENCLAW_PLUGINS_BIN; else, if the SDK comes from a full checkout, one built from that; else openclaw on the PATH.
package sdktest

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// Options are what an operator's config would say. All are optional.
type Options struct {
	// Config is the plugin's config. It is validated, and gets its defaults.
	Config map[string]any
	// Workspace is the main agent's. The default is an empty folder.
	Workspace string
	// Agents are the ids of agents beside main.
	Agents []string
	// AllowFrom lists the senders that the plugin's channels may deliver from. The default is anybody.
	AllowFrom []string
	// Agent answers their messages. The default answers with the same text.
	Agent func(context.Context, sdk.InboundMessage) (reply string, err error)
	// NoSandbox runs the plugin unconfined, as sandbox: false does.
	NoSandbox bool
}

// Plugin is a plugin in a host of its own, with every optional tool switched on.
// A method that returns no error fails the test instead.
type Plugin struct {
	// StateDir is the plugin's api.StateDir.
	StateDir string

	t       testing.TB
	open    wire.TestOpen
	options Options
	host    *hostProcess
	url     string
	inbox   inbox
}

// Check fails the test unless the plugin in dir has a valid manifest, binds exactly what that declares,
// and decodes its config and each tool's arguments into Go types that agree with their schemas.
// Like [Start], it refuses a plugin_gen.go that is out of date.
// Give it a Config under which the factories offer every tool.
func Check(t testing.TB, dir string, options ...Options) {
	t.Helper()
	p := Start(t, dir, options...)
	findings := demand[wire.TestFindings](p, wire.OpTestCheck, wire.Nothing{})
	for _, drift := range findings.Drift {
		t.Error(drift)
	}
	if len(findings.Unchecked) > 0 {
		t.Errorf("no factory offered %q, so their inputs went unchecked; pass sdktest.Options with a Config under which they are offered", findings.Unchecked)
	}
}

// Start builds the plugin in dir, starts it and binds it. It ends with the test, and its log is shown if that fails.
func Start(t testing.TB, dir string, options ...Options) *Plugin {
	t.Helper()
	var o Options
	if len(options) > 0 {
		o = options[0]
	}
	open := wire.TestOpen{Dir: dir, Scratch: t.TempDir(), Config: []byte("{}"), Workspace: o.Workspace, Agents: o.Agents, AllowFrom: o.AllowFrom}
	if open.NoSandbox = o.NoSandbox; o.AllowFrom == nil {
		open.AllowFrom = []string{"*"}
	}
	if o.Config != nil {
		open.Config = encode(t, o.Config)
	}
	return start(t, open, o)
}

// Twin starts the plugin again in a second host that shares the first one's state, as `serve` and `mcp` do.
func (p *Plugin) Twin() *Plugin {
	p.t.Helper()
	return start(p.t, p.open, p.options)
}

func start(t testing.TB, open wire.TestOpen, options Options) *Plugin {
	t.Helper()
	if open.CoverDir = collectCoverage(t); open.CoverDir != "" {
		open.CoverMode = testing.CoverMode()
	}
	p := &Plugin{t: t, open: open, options: options, inbox: inbox{arrived: make(chan struct{}, 1)}}
	p.host = startHost(t, func(ctx context.Context, _ wire.Op, m wire.Message) (wire.Message, error) {
		return wire.HandleJSON(ctx, m, p.turn)
	})
	opened := demand[wire.TestOpened](p, wire.OpTestOpen, open)
	p.url, p.StateDir = opened.URL, opened.StateDir
	// go test reuses a result until a file that the test itself has looked at changes.
	sources, _ := filepath.Glob(filepath.Join(open.Dir, "*"))
	for _, file := range append(sources, opened.Files...) {
		_, _ = os.Stat(file)
	}
	return p
}

// URL returns where a route's path, such as "/webhook", is served. No token is needed.
func (p *Plugin) URL(path string) string { return p.url + path }

// Restart stops the host in order and starts another on the same state. It serves if this one did.
func (p *Plugin) Restart() {
	p.t.Helper()
	demand[wire.Nothing](p, wire.OpTestRestart, wire.Nothing{})
}

// Kill ends the plugin's process without warning. The host then restarts it, as after any crash.
func (p *Plugin) Kill() {
	p.t.Helper()
	demand[wire.Nothing](p, wire.OpTestKill, wire.Nothing{})
}

// Log returns the host's log so far, which has the plugin's.
func (p *Plugin) Log() string { return p.host.log.String() }

// patience bounds each request to the host. A first build may be slow; the host's own limits are tighter.
const patience = 10 * time.Minute

func request[Reply, Request any](p *Plugin, op wire.Op, request Request) (Reply, error) {
	reply, err := wire.CallJSON[Reply](context.Background(), p.host.conn.Call, op, nil, request, patience)
	return reply, p.host.explain(err)
}

func demand[Reply, Request any](p *Plugin, op wire.Op, r Request) Reply {
	p.t.Helper()
	reply, err := request[Reply](p, op, r)
	if err != nil {
		p.t.Fatal(err)
	}
	return reply
}

func encode(t testing.TB, value any) []byte {
	t.Helper()
	if raw, ok := value.(json.RawMessage); ok || value == nil {
		return raw
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}
