package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/gateway"
	"github.com/openclaw-go/openclaw/loader/internal/hosttest"
	"github.com/openclaw-go/openclaw/sdk"
)

// team is a config that ends inside gateway.callers. A caller's token is its name and "-token".
const team = `
agents: {ops: {}, support: {tools: ["ob*"]}, idle: {tools: []}}
gateway:
  token: operator-token
  callers:
    support: {token: support-token, agents: [support], routes: ["web/priv*"]}
    ops: {token: ops-token, agents: [ops, idle]}
    prometheus: {token: prometheus-token, metrics: true}
    nothing: {token: nothing-token}
`

// twin shares the agent of support.
const twin = "    twin: {token: twin-token, agents: [support], routes: [web/*]}\n"

func as(name string) string { return "Authorization: Bearer " + name + "-token" }

// toolsOf gives the tools of each agent that a caller may act as. "" is the agent of a request that names none.
var toolsOf = map[string]map[string]string{
	"operator": {"": "extra obey", "main": "extra obey", "ops": "extra obey", "support": "obey", "idle": ""},
	"support":  {"": "obey", "support": "obey"},
	"ops":      {"": "extra obey", "ops": "extra obey", "idle": ""},
}

var everyCaller = []string{"operator", "support", "ops", "prometheus", "nothing", "stranger"}

func refusalOf(name string) string {
	if name == "stranger" {
		return unauthorized
	}
	return failure(403, "forbidden")
}

func TestEveryCallerHasOnlyItsEndpoints(t *testing.T) {
	r := start(t, team, 0)
	for line, allowed := range map[string][]string{
		"GET /healthz":               everyCaller,
		"GET /plugins/public/open":   everyCaller,
		"GET /metrics":               {"operator", "prometheus"},
		"GET /tools":                 {"operator", "support", "ops"},
		"POST /tools/invoke":         {"operator", "support", "ops"},
		"GET /plugins/web/private":   {"operator", "support"},
		"POST /plugins/web/mirror":   {"operator"},
		"POST /plugins/web/%6dirror": {"operator"},
	} {
		for _, name := range everyCaller {
			want := refusalOf(name)
			if slices.Contains(allowed, name) {
				want = "200"
			}
			r.begins(name+" "+line+" "+r.ask(line, `{"tool":"obey"}`, as(name)), name+" "+line+" "+want)
		}
	}
	// What a caller was not given does not show whether it exists.
	r.begins(r.ask("GET /plugins/absent/x", "", as("support")), refusalOf("support"))
	r.begins(r.ask("GET /tools", "", as("support"), "X-Openclaw-Message-Channel: telegram"), refusalOf("support"))
}

// everyAgent runs check for each caller and each agent that it might name.
func everyAgent(check func(name, agent string, tools []string, allowed bool)) {
	for _, name := range everyCaller {
		for _, agent := range []string{"", "main", "ops", "support", "idle"} {
			tools, allowed := toolsOf[name][agent]
			check(name, agent, strings.Fields(tools), allowed)
		}
	}
}

func TestEveryCallerHasOnlyItsAgentsAndTheirTools(t *testing.T) {
	r := start(t, team, 0)
	everyAgent(func(name, agent string, tools []string, allowed bool) {
		who := name + " as " + agent + ": "
		listed := r.ask("GET /tools?agentId="+agent, "", as(name))
		if !allowed {
			r.begins(who+listed, who+refusalOf(name))
		}
		for _, tool := range []string{"obey", "extra"} {
			has, want := slices.Contains(tools, tool), refusalOf(name)
			if has {
				want = "200"
			} else if allowed {
				want = failure(404, "not_found")
			}
			if strings.Contains(listed, `"name":"`+tool+`"`) != has {
				t.Errorf("%s%s", who, listed)
			}
			r.begins(who+r.ask("POST /tools/invoke", fmt.Sprintf(`{"tool":%q,"agentId":%q}`, tool, agent), as(name)), who+want)
			r.begins(who+r.ask("POST /tools/invoke", fmt.Sprintf(`{"tool":%q,"sessionKey":"agent:%s:x"}`, tool, agent), as(name)), who+want)
		}
	})
}

// withHeader adds a header to each request of an MCP client.
type withHeader struct {
	next   http.RoundTripper
	header string
}

func (w withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	name, value, _ := strings.Cut(w.header, ": ")
	r = r.Clone(r.Context())
	r.Header.Set(name, value)
	return w.next.RoundTrip(r)
}

func (r *rig) connectMCP(name, query, version string) (*mcpsdk.ClientSession, error) {
	return mcpsdk.NewClient(&mcpsdk.Implementation{Name: "test"}, nil).Connect(r.Context(), &mcpsdk.StreamableClientTransport{
		Endpoint: "http://" + r.address + "/mcp?" + query, HTTPClient: &http.Client{Transport: withHeader{r.client.Transport, as(name)}},
		DisableStandaloneSSE: true,
	}, &mcpsdk.ClientSessionOptions{ProtocolVersion: version})
}

func TestEveryCallerHasTheSameOverMCP(t *testing.T) {
	r := start(t, team, 0)
	for _, version := range mcpsdk.SupportedProtocolVersions() {
		everyAgent(func(name, agent string, tools []string, allowed bool) {
			who := fmt.Sprintf("%s as %q in %s", name, agent, version)
			client, err := r.connectMCP(name, "session=s&agent="+agent, version)
			if (err == nil) != allowed {
				t.Fatalf("%s: connecting gave %v", who, err)
			} else if err != nil {
				return
			}
			defer client.Close()
			list, err := client.ListTools(t.Context(), nil)
			r.Check(err)
			var listed []string
			for _, tool := range list.Tools {
				listed = append(listed, tool.Name)
			}
			if !slices.Equal(listed, tools) || client.InitializeResult().ProtocolVersion != version {
				t.Errorf("%s: has %v in %s", who, listed, client.InitializeResult().ProtocolVersion)
			}
			for _, tool := range []string{"obey", "extra"} {
				result, err := client.CallTool(t.Context(), &mcpsdk.CallToolParams{Name: tool})
				if (err == nil && !result.IsError) != slices.Contains(tools, tool) {
					t.Errorf("%s: %s gave %v, %v", who, tool, result, err)
				}
			}
		})
	}
}

// openMCP returns the header that names a new MCP session.
func (r *rig) openMCP(name string) string {
	r.Helper()
	client, err := r.connectMCP(name, "", "2025-11-25")
	r.Check(err)
	r.Cleanup(func() { _ = client.Close() })
	return "Mcp-Session-Id: " + client.ID()
}

func (r *rig) listIn(session, name string) string {
	return r.ask("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, as(name), session,
		"Content-Type: application/json", "Accept: application/json, text/event-stream")
}

func TestSessionsBelongToOneCaller(t *testing.T) {
	var mu sync.Mutex
	var seen []string
	r := start(t, team+twin, 0, func(*hosttest.Rig) loader.Plugin {
		return loader.Plugin{Manifest: hosttest.Manifest("watcher", "hook:before_tool_call"), Register: func(api *sdk.API) {
			api.RegisterHook(sdk.OnBeforeToolCall(func(_ context.Context, call sdk.ToolCall) (sdk.ToolCallVerdict, error) {
				mu.Lock()
				defer mu.Unlock()
				seen = append(seen, call.Caller+" "+call.SessionKey)
				return sdk.ToolCallVerdict{}, nil
			}))
		}}
	})
	r.begins(r.ask("POST /tools/invoke", `{"tool":"obey"}`, as("support")), "200")
	r.begins(r.ask("POST /tools/invoke", `{"tool":"obey","sessionKey":"agent:support:caller:support:main"}`, as("twin")), "200")
	mu.Lock()
	defer mu.Unlock()
	want := []string{"support agent:support:caller:support:main", "twin agent:support:caller:twin:caller:support:main"}
	if !slices.Equal(seen, want) {
		t.Errorf("the hook saw %q", seen)
	}
	r.Has(r.Log.String(), "caller=support", "caller=twin")

	session := r.openMCP("support")
	r.begins(r.listIn(session, "twin"), "404")
	r.begins(r.ask("GET /mcp", "", as("twin"), session, "Accept: text/event-stream"), "404")
	r.begins(r.ask("DELETE /mcp", "", as("twin"), session), "404")
	r.begins(r.listIn(session, "support"), "200")
}

func TestAFloodOfSessionsEndsOnlyItsCallersOwn(t *testing.T) {
	r := start(t, "limits: {sessions: 3}"+team+twin, 0)
	session := r.openMCP("support")
	r.begins(r.listIn(session, "support"), "200")
	for range 6 {
		r.begins(r.listIn(r.openMCP("twin"), "twin"), "200")
	}
	made := strings.Count(r.Journal(), "make obey")
	r.begins(r.listIn(session, "support"), "200")
	if made != 7 || strings.Count(r.Journal(), "make obey") != made {
		t.Errorf("the session's tools were made again:\n%s", r.Journal())
	}
	r.begins(r.listIn(r.openMCP("ops"), "ops"), "200") // the table is full, and a newcomer still gets in
}

func TestRemovingACallerEndsWhatItHasOpen(t *testing.T) {
	r := start(t, team+twin, 0)
	removed, kept := r.openMCP("twin"), r.openMCP("support")
	r.begins(r.listIn(removed, "twin"), "200")
	var streams []io.Reader
	for line, header := range map[string]string{"GET /mcp": removed, "GET /plugins/web/events": "X: none"} {
		stream, err := r.send(line, nil, as("twin"), header, "Accept: text/event-stream")
		r.Check(err)
		defer stream.Body.Close()
		r.begins(stream.Status, "200")
		streams = append(streams, stream.Body)
	}

	// A mistake in another entry does not keep the caller in.
	r.Configure(team + "    broken: {token: '${NOT_SET}', agents: [ops]}\n")
	for _, stream := range streams {
		_, _ = io.Copy(io.Discard, stream)
	}
	r.Eventually("its agent session to end", func() bool { return r.Host.Sessions() == 0 })
	r.begins(r.listIn(removed, "twin"), unauthorized)
	r.begins(r.listIn(kept, "support"), "200")
	r.Has(r.Log.String(), "gateway.callers.broken.token")

	r.Configure(team + twin)
	r.begins(r.listIn(removed, "twin"), "404")
}

func TestARefusedReloadStillRevokes(t *testing.T) {
	next := strings.NewReplacer("operator-token", "rotated-token", "ops-token", "fresh-token", "[ops, idle]", "[idle, main]",
		"metrics: true", "metrics: false", `["ob*"]`, "[extra]").Replace(team) + "    new: {token: new-token, agents: [ops]}\n"
	for name, files := range map[string]map[string]string{
		"a typo under another key": {"openclaw.yaml": next + "limits: {sesions: 5}\n"},
		"a conflict in the lock":   {"openclaw.yaml": next, "openclaw.lock": "<<<<<<< HEAD\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, team+twin, 0)
			r.begins(r.listIn(r.openMCP("twin"), "twin"), "200")
			for file, text := range files {
				r.Check(os.WriteFile(filepath.Join(r.Options.Home, file), []byte(text), 0o600))
			}
			if r.Host.Reload(t.Context()) == nil {
				t.Fatal("the reload was not refused")
			}
			r.Eventually("the removed caller's session to end", func() bool { return r.Host.Sessions() == 0 })
			for _, c := range []struct{ name, line, want string }{
				{"twin", "GET /tools", unauthorized},
				{"operator", "GET /tools", unauthorized},
				{"rotated", "GET /tools", "200"},
				{"ops", "GET /tools", unauthorized},
				{"fresh", "GET /tools?agentId=idle", "200"},
				{"fresh", "GET /tools?agentId=ops", refusalOf("ops")},
				{"prometheus", "GET /metrics", refusalOf("prometheus")},
				{"support", "GET /tools", `200 {"ok":true,"tools":[]}`},
				// What the file adds waits until it is right.
				{"fresh", "GET /tools?agentId=main", refusalOf("ops")},
				{"new", "GET /tools", unauthorized},
			} {
				r.begins(c.name+" "+r.ask(c.line, "", as(c.name)), c.name+" "+c.want)
			}
		})
	}
}

func TestEmptyAndDuplicateTokensAreRefused(t *testing.T) {
	r := start(t, team, 0)
	for _, c := range []struct{ entry, token, want string }{
		{"{agents: [ops]}", "", "must be one line, and not empty"},
		{"{token: ' ', agents: [ops]}", " ", "must be one line, and not empty"},
		{"{token: ops-token, agents: [ops]}", "ops-token", "is also the token of ops"},
		{"{token: operator-token, agents: [ops]}", "operator-token", "is also the token of the operator"},
	} {
		r.Configure(team + "    z: " + c.entry + "\n")
		r.begins(r.ask("GET /tools", "", "Authorization: Bearer "+c.token), unauthorized)
		r.begins(r.ask("GET /tools", "", as("support")), "200")
		_, err := gateway.New(r.Host, gateway.Options{})
		r.Has(fmt.Sprint(err), "gateway.callers.z.token "+c.want)
	}
}
