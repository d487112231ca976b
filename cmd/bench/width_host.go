//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/cmd/bench/internal/echo"
	"github.com/openclaw-go/openclaw/cmd/bench/internal/load"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/sdk"
)

func compiledInEcho(api *sdk.API) {
	api.RegisterTool(sdk.ToolRegistration{Names: []string{"echo"}, Factory: func(sdk.ToolContext) ([]sdk.Tool, error) {
		return []sdk.Tool{sdk.NewTool("echo", echo.Tool)}, nil
	}})
}

type bearer struct{}

func (bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token)
	return http.DefaultTransport.RoundTrip(r)
}

func (b *bench) mcpSession(transport mcp.Transport) *mcp.ClientSession {
	session := must(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(context.Background(), transport, nil))
	b.Cleanup(func() { _ = session.Close() })
	return session
}

func echoOverMCP(session *mcp.ClientSession, args []byte) func(int) error {
	return func(int) error {
		result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: "echo", Arguments: json.RawMessage(args)})
		if err == nil && result.Content[0].(*mcp.TextContent).Text != string(args) {
			return load.ErrWrongAnswer
		}
		return err
	}
}

func benchInterfaces(b *bench) {
	b.throughEachInterface(b.home("", nil, echoManifest()),
		b.scratchHost(loader.Options{Plugins: []loader.Plugin{{Manifest: echoManifest(), Register: compiledInEcho}}}))
}

// throughEachInterface times the echo tool of a home. compiledIn may be nil.
func (b *bench) throughEachInterface(home string, compiledIn *loader.Host) {
	gateway, library := b.serve(home), b.open(loader.Options{Home: home})
	gateway.await(textInvocation(echo.Document(small)))
	stdio := b.mcpSession(&mcp.CommandTransport{Command: b.openclaw(home, "mcp")})
	streamable := b.mcpSession(&mcp.StreamableClientTransport{Endpoint: "http://" + gateway.address + "/mcp", HTTPClient: &http.Client{Transport: bearer{}}})
	for _, input := range []struct {
		name string
		args []byte
	}{{"100 B", echo.Document(small)}, {"1 MiB of prose", echo.Document(large)}, {"1 MiB of 75,000 values", echo.Records(large)}} {
		if compiledIn != nil {
			b.report(us, b.alternate(loaded("compiled in, "+input.name, 1, median, echoThrough(compiledIn, input.args)))...)
		}
		b.report(us, b.alternate(
			loaded("library, "+input.name, 1, median, echoThrough(library, input.args)),
			posting("HTTP, "+input.name, gateway, 1, median, textInvocation(input.args)),
			loaded("MCP on stdio, "+input.name, 1, median, echoOverMCP(stdio, input.args)),
			loaded("MCP on HTTP, "+input.name, 1, median, echoOverMCP(streamable, input.args)),
			contender{"CLI, " + input.name, func() float64 {
				cmd := b.openclaw(home, "call", "echo", "-")
				cmd.Stdin = bytes.NewReader(input.args)
				return 1000 * milliseconds(func() { output(cmd, string(input.args)) })
			}})...)
	}
}

// textInvocation looks for the answer as text, since an MCP server's result need not have structured content.
func textInvocation(args []byte) exchange {
	e := invocation(args)
	e.want = must(json.Marshal(string(args)))
	return e
}

func benchHooks(b *bench) {
	for _, c := range []struct {
		count int
		kind  string
	}{{0, "guard"}, {1, "guard"}, {10, "guard"}, {1, "observer"}, {10, "observer"}} {
		host := b.scratchHost(loader.Options{}, append(manifests(c.count, c.kind, c.kind), echoManifest())...)
		name := fmt.Sprintf("%d × %s, ", c.count, c.kind)
		b.report(us, b.alternate(loaded(name+"100 B", 1, median, echoThrough(host, echo.Document(small))),
			loaded(name+"1 MiB", 1, median, echoThrough(host, echo.Document(large))))...)
		b.report(perSecond, b.alternate(loaded(name+"16 callers", 16, rate, echoThrough(host, echo.Document(small))))...)
		check(host.Close())
	}
}

func benchRelay(b *bench) {
	body := make([]byte, bulk)
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		_, _ = w.Write(body[:size])
	}))
	defer origin.Close()
	session := b.scratchHost(loader.Options{}, manifest("client", "fetch:"+origin.Listener.Addr().String())).Session(loader.SessionOptions{})
	fetch := func(how string, size int) func(int) error {
		args := fmt.Appendf(nil, `{"url":"%s/%d","how":%q}`, origin.URL, size, how)
		return func(int) error { return callAndCheck(session, "fetch", args, fmt.Sprint(size)) }
	}
	for _, how := range []string{"by default", "on a socket", "on a new socket"} {
		b.report(us, b.alternate(loaded("a call that fetches 100 B "+how, 1, median, fetch(how, small)))...)
		b.report(mbPerSec, b.alternate(loaded("a call that fetches 100 MB "+how, 1, throughput, fetch(how, bulk)))...)
	}
}

type parrot struct{}

func (parrot) Reply(_ context.Context, turn loader.Turn) (string, error) {
	return turn.Message.Text, nil
}

func benchChannels(b *bench) {
	host := b.scratchHost(loader.Options{Agent: parrot{}, Adjust: func(cfg *config.Config) {
		cfg.Channels["chat"] = config.Channel{AllowFrom: []string{"*"}}
	}}, manifest("chat", "chatter"))
	check(host.Start(loader.StartOptions{}))
	chat := func(words int) func(int) error {
		text := strings.Repeat("word ", words)
		return func(sender int) error {
			return callAndCheck(host.Session(loader.SessionOptions{}), "chatter", fmt.Appendf(nil, `{"sender":"%d","text":%q}`, sender, text), "answered")
		}
	}
	b.report(perSecond, b.alternate(loaded("100 B in and out, 16 chats", 16, rate, chat(20)), loaded("100 kB in, 25 pieces out", 16, rate, chat(20_000)))...)
}

func benchSessions(b *bench) {
	args := echo.Document(small)
	for _, limit := range []int{1000, 10_000} {
		host := b.scratchHost(loader.Options{Adjust: func(cfg *config.Config) { cfg.Limits.Sessions = limit }}, echoManifest())
		var last atomic.Int64
		b.report(perSecond, b.alternate(loaded(fmt.Sprintf("a new one each call, %d live", limit), 16, rate, func(int) error {
			return callAndCheck(host.Session(loader.SessionOptions{Key: fmt.Sprint(last.Add(1))}), "echo", args, string(args))
		}))...)
		check(host.Close())
	}
}

func benchIdle(b *bench) {
	s := b.serve(b.home("", nil, append(manifests(50, "idler", "service"), echoManifest())...))
	s.await(invocation(echo.Document(small)))
	time.Sleep(5 * time.Second)
	if running := len(family(s.Process.Pid)); running < 52 {
		b.Fatalf("only %d processes run", running)
	}
	b.report(percent, b.alternate(contender{"of a core, host of 50 idle plugins", func() float64 {
		before := cpuTime(s.Process.Pid)
		time.Sleep(4 * time.Second)
		return 100 * (cpuTime(s.Process.Pid) - before).Seconds() / 4
	}})...)
}

func cpuTime(pid int) (total time.Duration) {
	for _, thread := range must(os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))) {
		var running time.Duration
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/schedstat", pid, thread.Name()))
		_, _ = fmt.Sscan(string(stat), &running)
		total += running
	}
	return total
}

func benchPlugins(b *bench) {
	call := func(name, home string) contender {
		return timed(name, func() *exec.Cmd { return b.openclaw(home, "call", "echo", "text=hi") }, `"hi"`)
	}
	var calls []contender
	for _, count := range []int{1, 100, 1000} {
		home, suffix := b.crowdedHome(manifests(count-1, "other", "echoes:10")), fmt.Sprintf(", %d installed", count)
		calls = append(calls, call("call"+suffix, home))
		host := b.open(loader.Options{Home: home})
		b.report(ms, b.alternate(
			timed("list"+suffix, func() *exec.Cmd { return b.openclaw(home, "list", "--json") }, `"echo"`),
			timed("install --frozen"+suffix, func() *exec.Cmd { return b.openclaw(home, "install", "--frozen") }),
			starting("serve to first answer"+suffix, func() *server { return b.serve(home) }, nil),
			contender{"reload" + suffix, func() float64 { return milliseconds(func() { check(host.Reload(context.Background())) }) }})...)
	}
	all := b.alternate(calls...)
	b.compare(ms, 0.5, all[2], all[0])
}

func benchTools(b *bench) {
	for _, count := range []int{1, 10} {
		home := b.home("", nil, manifests(count, "kit", "echoes:1000")...)
		b.report(ms, b.alternate(
			timed(fmt.Sprintf("tools --json, %d,000 tools", count), func() *exec.Cmd { return b.openclaw(home, "tools", "--json") }, "kit0_999"),
			timed(fmt.Sprintf("call, %d,000 tools", count), func() *exec.Cmd { return b.openclaw(home, "call", "kit0_999", "text=hi") }, `"hi"`))...)
	}
}
