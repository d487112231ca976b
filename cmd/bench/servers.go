//go:build linux

package main

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/openclaw-go/openclaw/schema"
)

const sandboxRuntimeName = "sandbox-runtime"

// nodeServer is a published MCP server that .ci/servers has installed, and how every contender starts it.
type nodeServer struct {
	name      string
	env, args []string
}

func (s nodeServer) folder() string {
	return filepath.Join(os.Getenv("OPENCLAW_TEST_MCP_SERVERS"), s.name)
}

func (s nodeServer) pinned() string {
	return strings.TrimSpace(string(must(os.ReadFile(filepath.Join(s.folder(), "pinned")))))
}

// installServer makes a plugin of s, publishes it signed and installs it. grants are flags of init.
func (b *bench) installServer(home string, s nodeServer, grants ...string) *schema.Manifest {
	dir := filepath.Join(b.tempDir(), s.name)
	args := append([]string{"init", dir, "--mcp", "npm:" + s.pinned()}, grants...)
	for _, variable := range s.env {
		args = append(args, "--env", variable)
	}
	output(b.openclaw(home, append(append(args, "--"), s.args...)...))
	output(b.openclaw(home, "publish", dir))
	output(b.openclaw(home, "install", "--yes", s.name))
	return must(schema.Load(dir)).Manifest
}

func (s nodeServer) command(program string, args ...string) *exec.Cmd {
	cmd := commandIn(s.folder(), program, append(args, s.args...)...)
	cmd.Env = append(cmd.Environ(), s.env...)
	return cmd
}

func (s nodeServer) npx() *exec.Cmd { return s.command("npx", "--no-install", s.pinned()) }

func (s nodeServer) bare(m *schema.Manifest) *exec.Cmd { return s.command("node", m.MCP.Entry) }

// sandboxRuntime starts Anthropic's sandbox by its script, with no npx before it or inside it.
func (b *bench) sandboxRuntime(s nodeServer, m *schema.Manifest, writable string, hosts ...string) *exec.Cmd {
	settings := filepath.Join(b.tempDir(), "settings.json")
	writeFile(settings, fmt.Sprintf(`{"network": {"allowedDomains": %q, "deniedDomains": []},
		"filesystem": {"denyRead": [], "allowWrite": [%q], "denyWrite": []}}`, hosts, writable))
	script := filepath.Join(nodeServer{name: "sandbox-runtime"}.folder(), "node_modules", ".bin", "srt")
	// Its proxy is the only way out, also to the mock on loopback.
	return s.command("node", script, "--settings", settings, "env", "NO_PROXY=", "no_proxy=", "node", m.MCP.Entry)
}

func benchServers(b *bench) {
	servers := []nodeServer{
		{name: "server-filesystem", args: []string{os.TempDir()}}, {name: "server-memory"}, {name: "server-everything"},
		{name: "server-sequential-thinking"}, {name: "server-postgres", args: []string{"postgres://localhost/db"}},
		{name: "context7-mcp"}, {name: "notion-mcp-server"}, {name: "tavily-mcp", env: []string{"TAVILY_API_KEY=key"}},
		{name: "firecrawl-mcp", env: []string{"FIRECRAWL_API_KEY=key"}},
		{name: "figma-developer-mcp", env: []string{"FIGMA_API_KEY=key"}, args: []string{"--stdio"}},
	}
	home, tools := b.tempDir(), 0
	for _, s := range servers {
		var grants []string
		if s.name == "server-filesystem" {
			s.args, grants = []string{"${workspace}"}, []string{"--workspace", "write"}
		}
		tools += len(b.installServer(home, s, grants...).Tools)
	}
	memory := map[string]*series{}
	listing := func(name string, commands func() []*exec.Cmd) contender {
		memory[name] = &series{name: name}
		return contender{name, func() float64 {
			var clients []*mcpClient
			listed, used := 0, 0.0
			took := milliseconds(func() {
				for _, cmd := range commands() {
					clients = append(clients, b.startMCP(cmd))
				}
				for _, c := range clients {
					c.ready().send("tools/list", "{}")
				}
				for _, c := range clients {
					listed += bytes.Count(c.receive(`"tools"`), []byte(`"inputSchema":`))
				}
			})
			if listed != tools {
				b.Fatalf("%s lists %d tools, and the manifests have %d", name, listed, tools)
			}
			for _, c := range clients {
				used += proportionalMiB(c.Process.Pid)
			}
			for _, c := range clients {
				c.stop()
			}
			memory[name].samples = append(memory[name].samples, used)
			return took
		}}
	}
	const ours, theirs = "10 Node servers, to all tools listed", "10 npx"
	times := b.alternate(
		listing(ours, func() []*exec.Cmd { return []*exec.Cmd{b.openclaw(home, "mcp")} }),
		listing(theirs, func() (all []*exec.Cmd) {
			for _, s := range servers {
				all = append(all, s.npx())
			}
			return all
		}))
	b.compare(ms, 50, times[0], times[1])
	memory[ours].name = "memory then, all processes"
	b.compare(mib, 20, *memory[ours], *memory[theirs])
}

// proportionalMiB is the memory of a process and its descendants, with shared pages counted once.
func proportionalMiB(pid int) (total float64) {
	for _, member := range family(pid) {
		var kib float64
		rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", member))
		_, line, _ := strings.Cut(string(rollup), "\nPss:")
		_, _ = fmt.Sscan(line, &kib)
		total += kib / 1024
	}
	return total
}

func benchFirst(b *bench) {
	home, workspace := b.tempDir(), b.tempDir()
	note := filepath.Join(workspace, "note")
	writeFile(note, "the text of the note")
	s := nodeServer{name: "server-filesystem", args: []string{"${workspace}"}}
	m := b.installServer(home, s, "--workspace", "write")
	s.args = []string{workspace}
	first := func(name string, command func() *exec.Cmd) contender {
		return contender{name, func() float64 {
			cmd := command()
			start := time.Now()
			c := b.startMCP(cmd).ready()
			defer c.stop()
			c.call("read_text_file", fmt.Sprintf(`{"path":%q}`, note), "the text of the note")
			return time.Since(start).Seconds() * 1000
		}}
	}
	times := b.alternate(
		first("one Node server, to its first answer", func() *exec.Cmd { return b.openclaw(home, "mcp", "--workspace", workspace) }),
		first("npx", s.npx),
		first(sandboxRuntimeName, func() *exec.Cmd { return b.sandboxRuntime(s, m, workspace) }),
		first("the bare server", func() *exec.Cmd { return s.bare(m) }))
	b.compare(ms, 1.7, times[0], times[1])
	b.compare(ms, 1.5, times[0], times[2])
	b.compare(ms, 0, times[0], times[3])
}

func benchUpstream(b *bench) {
	mock := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"object": "user", "name": "From the mock"}`)
	}))
	b.Cleanup(mock.Close)
	home, roots := b.tempDir(), filepath.Join(b.tempDir(), "roots.pem")
	writeFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: mock.Certificate().Raw}))
	s := nodeServer{name: "notion-mcp-server", env: []string{"NOTION_TOKEN=token", "BASE_URL=" + mock.URL}}
	m := b.installServer(home, s, "--allow", mock.Listener.Addr().String())
	calling := func(name string, cmd *exec.Cmd) contender {
		cmd.Env = append(cmd.Environ(), "SSL_CERT_FILE="+roots, "NODE_EXTRA_CA_CERTS="+roots)
		c := b.startMCP(cmd).ready()
		call := func(int) error {
			c.call("API-get-self", "{}", "From the mock")
			return nil
		}
		// Node compiles the path of a call as it goes.
		for range 2000 {
			check(call(0))
		}
		return loaded(name, 1, median, call)
	}
	times := b.alternate(
		calling("a call that makes an HTTPS request, p50", b.openclaw(home, "mcp")),
		calling(sandboxRuntimeName, b.sandboxRuntime(s, m, b.tempDir(), "127.0.0.1")),
		calling("the bare server", s.bare(m)))
	b.compare(us, 4, times[0], times[1])
	b.compare(us, 0.8, times[0], times[2])
}
