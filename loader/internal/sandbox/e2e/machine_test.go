//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/schema"
)

// private is the content of every file of a machine.
const private = "private words"

// setup is how a plugin is declared and run. "@" in config stands for the machine's root.
type setup struct {
	permissions schema.Permissions
	config      map[string]string
	unconfined  bool
	// plugin is the probe (the default), "ordinary" or nodeServer, and workspace defaults to work.
	plugin, workspace string
}

// machine is a folder tree, and a host that runs one plugin within it.
type machine struct {
	t    *testing.T
	root string
	host *loader.Host
}

func newMachine(t *testing.T, s setup) *machine {
	m := &machine{t: t, root: must(filepath.EvalSymlinks(t.TempDir()))}
	for _, name := range []string{"docs/file", "work/file", "run/token", "user/home/keys/key", "user/home/state/embedded/other/state/file"} {
		m.write(name, private)
	}
	check(os.Symlink("../docs/file", m.path("@/work/link")))
	check(os.Symlink("work", m.path("@/shortcut")))
	if s.workspace == "" {
		s.workspace = "work"
	}
	m.write("team/openclaw.yaml", m.path("gateway: {token: '${file:@/run/token}'}\nagents: {main: {workspace: @/"+s.workspace+"}}\n"))

	manifest := must(schema.Parse(must(os.ReadFile(built("plugin.json")))))
	manifest.Permissions = s.permissions
	if s.plugin == "" {
		s.plugin = "probe"
	}
	executable := built(s.plugin)
	if s.plugin == nodeServer {
		manifest.MCP, executable = &schema.Server{Runtime: schema.RuntimeNode, Entry: nodeServer}, packNodeServer(t)
	}
	config := map[string]string{}
	for key, value := range s.config {
		config[key] = m.path(value)
	}
	log := must(os.Create(m.path("@/log")))
	m.host = must(loader.Open(loader.Options{
		Home: m.path("@/user/home"), ConfigFile: m.path("@/team/openclaw.yaml"),
		Logger:  slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Plugins: []loader.Plugin{{Manifest: manifest, Executable: executable, Unconfined: s.unconfined, Config: must(json.Marshal(config))}},
	}))
	t.Cleanup(func() {
		m.host.Close()
		log.Close()
	})
	return m
}

func (m *machine) path(text string) string { return strings.ReplaceAll(text, "@/", m.root+"/") }

func (m *machine) write(name, text string) {
	path := filepath.Join(m.root, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
}

// attempt returns the plugin's answer, or its error or the host's.
func (m *machine) attempt(action, target string) (text string, ok bool) {
	args := must(json.Marshal(map[string]string{"action": action, "target": m.path(target)}))
	result, err := m.host.Session(loader.SessionOptions{}).Call(m.t.Context(), "attempt", args)
	if err != nil {
		return err.Error(), false
	}
	return result.Text(), !result.IsError
}

func (m *machine) succeeds(action, target string) string {
	m.t.Helper()
	text, ok := m.attempt(action, target)
	if !ok {
		m.t.Errorf("%s %s failed: %s", action, target, text)
	}
	return text
}

func (m *machine) fails(action, target, reason string) {
	m.t.Helper()
	if text, ok := m.attempt(action, target); ok || !strings.Contains(text, m.path(reason)) {
		m.t.Errorf("%s %s gave %q, want a failure with %q", action, target, text, reason)
	}
}

// log ends the host, and returns all that it logged.
func (m *machine) log() string {
	check(m.host.Close())
	return string(must(os.ReadFile(m.path("@/log"))))
}

// userFiles describes the files that the plugin has no part in.
func (m *machine) userFiles() (description string) {
	for _, dir := range []string{"docs", "work", "team", "user/home/keys", "user/home/state/embedded/other"} {
		check(filepath.Walk(filepath.Join(m.root, dir), func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				description += fmt.Sprintln(path, info.Mode(), info.Size(), info.ModTime())
			}
			return err
		}))
	}
	return description
}
