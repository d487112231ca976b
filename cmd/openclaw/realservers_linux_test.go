package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/registry/registrytest"
)

const serverSecret = "secret-0f1e2d3c4b5a"

// serverHome is a home for one published MCP server, which .ci/servers has fetched.
type serverHome struct {
	*machine
	env []string
}

func (h *serverHome) command(args ...string) *exec.Cmd {
	cmd := h.machine.command(args...)
	cmd.Env = slices.Concat(os.Environ(), goEnv, cmd.Env, h.env)
	return cmd
}

func (h *serverHome) run(args ...string) {
	h.t.Helper()
	if out, err := h.command(args...).CombinedOutput(); err != nil {
		h.t.Fatalf("openclaw %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

// newServerHome makes the plugin "server" of a package, with the flags of init, and installs it.
func newServerHome(t *testing.T, name string, flags ...string) *serverHome {
	pinned, err := os.ReadFile(filepath.Join(os.Getenv("OPENCLAW_TEST_MCP_SERVERS"), name, "pinned"))
	noError(t, err)
	kind := "npm:"
	if strings.HasPrefix(string(pinned), "github.com/") {
		kind = "go:"
	}
	h := &serverHome{machine: newMachine(t)}
	h.run(append([]string{"init", "server", "--mcp", kind + strings.TrimSpace(string(pinned))}, flags...)...)
	h.run("install", "--yes", "./server")
	return h
}

func (h *serverHome) set(key, value string) {
	h.run("config", "set", "plugins.entries.server.config."+key, value)
}

// call starts `openclaw mcp`, calls a tool through it, and returns the result as JSON.
func (h *serverHome) call(tool, args string, flags ...string) string {
	h.t.Helper()
	var log strings.Builder
	cmd := h.command(append([]string{"mcp"}, flags...)...)
	cmd.Stderr = &log
	session, err := mcpsdk.NewClient(&mcpsdk.Implementation{Name: "test"}, nil).Connect(h.t.Context(), &mcpsdk.CommandTransport{Command: cmd}, nil)
	noError(h.t, err)
	tools, err := session.ListTools(h.t.Context(), nil)
	noError(h.t, err)
	result, err := session.CallTool(h.t.Context(), &mcpsdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	noError(h.t, session.Close())
	text, _ := json.Marshal(result)
	if err != nil || result.IsError {
		h.t.Fatalf("%s: %v %s\n%s", tool, err, text, &log)
	}
	h.t.Logf("%d tools; %s answers %.200s", len(tools.Tools), tool, text)
	return string(text)
}

func (h *serverHome) answers(tool, args string, want ...string) {
	h.t.Helper()
	requireAll(h.t, h.call(tool, args), want...)
}

func requireAll(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.2000s", part, text)
		}
	}
}

// startDatabase runs commands, of which the last is a server, as a user who is not root.
func startDatabase(t *testing.T, port string, commands ...*exec.Cmd) {
	for i, cmd := range commands {
		user := []syscall.SysProcIDMap{{ContainerID: 1000, HostID: 0, Size: 1}}
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: user, GidMappings: user}
		if i < len(commands)-1 {
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			continue
		}
		noError(t, cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() })
	}
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			noError(t, conn.Close())
			return
		} else if time.Since(start) > time.Minute {
			t.Fatal(err)
		}
	}
}

func startPostgreSQL(t *testing.T) (dsn string) {
	data, password := t.TempDir(), filepath.Join(t.TempDir(), "password")
	noError(t, os.WriteFile(password, []byte(serverSecret), 0o600))
	startDatabase(t, "5432",
		exec.Command("initdb", "--no-sync", "--username=me", "--auth=scram-sha-256", "--pwfile="+password, data),
		exec.Command("postgres", "-D", data, "-h", "127.0.0.1", "-k", ""))
	return "postgres://me:" + serverSecret + "@localhost:5432/postgres"
}

func TestPublishedServers(t *testing.T) {
	if os.Getenv("OPENCLAW_TEST_MCP_SERVERS") == "" {
		t.Skip("run .ci/full mcp-servers")
	}
	needOnlyLoopback(t)

	t.Run("filesystem", func(t *testing.T) {
		author := newServerHome(t, "server-filesystem", "--workspace", "write", "--", "${workspace}")
		repository := registrytest.Docker(t).Host + "/acme/server"
		author.run("keygen", "acme")
		author.run("publish", "./server", repository, "--key", "acme.key")

		// This home has Node, and no npm.
		h, onlyNode := &serverHome{machine: newMachine(t)}, t.TempDir()
		noError(t, os.Symlink(registrytest.Need(t, "node"), filepath.Join(onlyNode, "node")))
		h.env = []string{"PATH=" + onlyNode}
		h.run("install", "--yes", repository)
		file := filepath.Join(t.TempDir(), "private")
		noError(t, os.WriteFile(file, []byte("old"), 0o600))
		h.call("write_file", fmt.Sprintf(`{"path": %q, "content": "new"}`, file), "--workspace", filepath.Dir(file))
		info, err := os.Stat(file)
		if content, _ := os.ReadFile(file); err != nil || string(content) != "new" || info.Mode() != 0o600 {
			t.Errorf("the file holds %q and has mode %v", content, info.Mode())
		}
	})
	t.Run("memory", func(t *testing.T) {
		const ada = `{"entities": [{"name": "Ada", "entityType": "person", "observations": []}]}`
		out, _ := newServerHome(t, "server-memory").command("call", "create_entities", ada).CombinedOutput()
		requireAll(t, string(out), "${stateDir}")

		h := newServerHome(t, "server-memory", "--env", "MEMORY_FILE_PATH=${stateDir}/memory.jsonl")
		h.call("create_entities", ada)
		h.answers("read_graph", "{}", "Ada")
		if graph := h.call("read_graph", "{}", "--agent", "other"); strings.Contains(graph, "Ada") {
			t.Errorf("another agent sees %s", graph)
		}
	})
	t.Run("everything", func(t *testing.T) {
		h := newServerHome(t, "server-everything")
		h.answers("get-tiny-image", "{}", `"type":"image"`)
		h.answers("get-resource-links", "{}", `"type":"resource_link"`)
		h.answers("get-resource-reference", "{}", `"type":"resource"`)
		h.answers("get-structured-content", `{"location": "Chicago"}`, `"structuredContent"`)
	})
	t.Run("sequential-thinking", func(t *testing.T) {
		newServerHome(t, "server-sequential-thinking").answers("sequentialthinking",
			`{"thought": "Hm.", "nextThoughtNeeded": false, "thoughtNumber": 1, "totalThoughts": 1}`, "thoughtHistoryLength")
	})
	t.Run("postgres", func(t *testing.T) {
		dsn := startPostgreSQL(t)
		h := newServerHome(t, "server-postgres", "--env", "DSN", "--allow", "${config.DSN}", "--", "${config.DSN}")
		h.set("DSN", dsn)
		h.answers("query", `{"sql": "select 6 * 7 as answer"}`, "42")
	})
	t.Run("dbhub", func(t *testing.T) {
		dsn := startPostgreSQL(t)
		h := newServerHome(t, "dbhub", "--env", "DSN", "--allow", "${config.DSN}", "--set", "DSN="+dsn)
		h.set("DSN", dsn)
		h.answers("execute_sql", `{"sql": "select 6 * 7 as answer"}`, "42")
	})
	t.Run("redis", func(t *testing.T) {
		startDatabase(t, "6379", exec.Command("redis-server", "--bind", "127.0.0.1", "--save", ""))
		const url = "redis://localhost:6379"
		h := newServerHome(t, "server-redis", "--allow", "${config.url}", "--set", "url="+url, "--", "${config.url}")
		h.set("url", url)
		h.call("set", `{"key": "answer", "value": "42"}`)
		h.answers("get", `{"key": "answer"}`, "42")
	})

	for _, c := range []struct {
		name, host, secret, tool, args, answer string
		more                                   []string
	}{
		{"context7-mcp", "context7.com", "CONTEXT7_API_KEY", "resolve-library-id", `{"libraryName": "zod", "query": "parse"}`,
			`{"results": [{"id": "/a/zod", "title": "From the mock", "description": "D"}]}`, nil},
		// The id is no UUID, and the server takes it.
		{"notion-mcp-server", "api.notion.com", "NOTION_TOKEN", "API-get-user", `{"user_id": "0123456789abcdef0123456789abcdef"}`,
			`{"name": "From the mock"}`, nil},
		{"tavily-mcp", "api.tavily.com", "TAVILY_API_KEY", "tavily_search", `{"query": "zod"}`,
			`{"results": [{"title": "From the mock", "url": "https://a.example", "content": "C"}]}`, nil},
		{"mcp-grafana", "grafana.example.com", "GRAFANA_SERVICE_ACCOUNT_TOKEN", "list_datasources", "{}",
			`[{"id": 1, "uid": "a", "name": "From the mock", "type": "loki"}]`, []string{"--env", "GRAFANA_URL=https://grafana.example.com"}},
		{"firecrawl-mcp", "api.firecrawl.dev", "FIRECRAWL_API_KEY", "firecrawl_scrape", `{"url": "https://a.example"}`,
			`{"success": true, "data": {"markdown": "From the mock"}}`, nil},
		{"figma-developer-mcp", "api.figma.com", "FIGMA_API_KEY", "get_figma_data", `{"fileKey": "abc"}`,
			`{"name": "From the mock", "document": {"children": []}, "components": {}, "componentSets": {}}`, []string{"--", "--stdio"}},
		{"mcp-server", "sentry.io", "SENTRY_ACCESS_TOKEN", "find_organizations", "{}",
			`[{"id": "1", "slug": "From the mock", "name": "A"}]`, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			web := newWebMock(t, c.answer, c.host)
			h := newServerHome(t, c.name, append([]string{"--env", c.secret, "--allow", c.host}, c.more...)...)
			h.set(c.secret, serverSecret)
			h.env = web.env
			h.answers(c.tool, c.args, "From the mock")
			requireAll(t, web.seen(), c.host, serverSecret)
		})
	}
}
