package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
)

// witnessProgram is the executable of testdata/witness.
var witnessProgram = sync.OnceValues(func() ([]byte, error) {
	path := filepath.Join(filepath.Dir(binary), "witness")
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./testdata/witness")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, out)
	}
	return os.ReadFile(path)
})

// vendor publishes witnesses under one key to a real registry behind a fault proxy.
type vendor struct {
	t *testing.T
	*registrytest.Proxy
	upstream *registrytest.Server
	key      *signature.PrivateKey
}

func newVendor(t *testing.T) *vendor {
	t.Parallel()
	upstream := registrytest.Docker(t)
	return &vendor{t, registrytest.NewProxy(t, upstream), upstream, registrytest.Key(t)}
}

// under is another publisher on the same registry. A nil key signs nothing.
func (v *vendor) under(key *signature.PrivateKey) *vendor {
	other := *v
	other.key = key
	return &other
}

func (v *vendor) repo(name string) string { return v.Host + "/acme/" + name }

// publish releases a witness under acme/ID. fields are further members of its manifest.
func (v *vendor) publish(id, version string, fields ...string) *registry.Release {
	v.t.Helper()
	return v.publishAt(id, id, version, fields...)
}

func (v *vendor) publishAt(name, id, version string, fields ...string) *registry.Release {
	v.t.Helper()
	program, err := witnessProgram()
	noError(v.t, err)
	tool, _, _ := strings.Cut(id, "-")
	members := map[string]any{
		"apiVersion": schema.APIVersion, "id": id, "version": version, "description": "Testifies.",
		"configSchema": json.RawMessage(`{"type":"object","properties":{"token":{"type":"string"}}}`),
		"tools":        map[string]json.RawMessage{tool: json.RawMessage(`{"description":"Testify.","inputSchema":{"type":"object"}}`)},
	}
	noError(v.t, json.Unmarshal([]byte("{"+strings.Join(fields, ",")+"}"), &members))
	text, err := json.Marshal(members)
	noError(v.t, err)
	m, err := schema.Parse(text)
	noError(v.t, err)
	// A loader ignores what follows the program, and each release gets an executable of its own.
	executable := slices.Concat(program, []byte(id+version))
	return registrytest.Publish(v.t, v.upstream.Host+"/acme/"+name, m, executable, v.key)
}

// machine runs the real binary on one home, with nothing on its PATH: no Go toolchain either.
type machine struct {
	t *testing.T
	// dir is the working directory, which holds the home. config is empty for the home's own.
	dir, home, config string
	env               []string
}

func newMachine(t *testing.T) *machine {
	dir := t.TempDir()
	return &machine{t: t, dir: dir, home: filepath.Join(dir, "home")}
}

func (m *machine) command(args ...string) *exec.Cmd {
	if m.config != "" {
		args = append(slices.Clip(args), "--config", m.config)
	}
	cmd := exec.Command(binary, args...)
	cmd.Dir = m.dir
	cmd.Env = append([]string{"HOME=" + m.dir, "TMPDIR=" + m.dir, "OPENCLAW_PLUGINS_HOME=" + m.home}, m.env...)
	return cmd
}

// ok runs a command that must succeed, and returns both its streams.
func (m *machine) ok(args ...string) string {
	m.t.Helper()
	out, err := m.command(args...).CombinedOutput()
	if err != nil {
		m.t.Fatalf("openclaw %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// refused runs a command that must exit 1 and leave config and lock as they were.
func (m *machine) refused(args ...string) string {
	m.t.Helper()
	before := m.read("openclaw.yaml") + m.read("openclaw.lock")
	cmd := m.command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 {
		m.t.Fatalf("openclaw %s: %v, want exit status 1\n%s", strings.Join(args, " "), cmd.ProcessState, out)
	}
	if after := m.read("openclaw.yaml") + m.read("openclaw.lock"); after != before {
		m.t.Fatalf("openclaw %s failed, yet changed\n%s\nto\n%s", strings.Join(args, " "), before, after)
	}
	return string(out)
}

// path finds a file that lies beside the config.
func (m *machine) path(name string) string {
	if m.config != "" {
		return filepath.Join(filepath.Dir(m.config), name)
	}
	return filepath.Join(m.home, name)
}

func (m *machine) read(name string) string {
	text, _ := os.ReadFile(m.path(name))
	return string(text)
}

func (m *machine) write(name, text string) {
	m.t.Helper()
	noError(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	noError(m.t, os.WriteFile(m.path(name), []byte(text), 0o644))
}

// clone is a new machine that has this one's config and lock, as from git, and nothing else.
func (m *machine) clone() *machine {
	other := newMachine(m.t)
	other.write("openclaw.yaml", m.read("openclaw.yaml"))
	other.write("openclaw.lock", m.read("openclaw.lock"))
	return other
}

// testimony is the answer of a witness.
type testimony struct {
	Version    string
	Config     struct{ Token string }
	Calls      int
	TokenBytes int
}

func (m *machine) call(tool string) testimony {
	m.t.Helper()
	var stderr bytes.Buffer
	cmd := m.command("call", tool)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	var answer testimony
	if err != nil || json.Unmarshal(out, &answer) != nil {
		m.t.Fatalf("openclaw call %s: %v\n%s%s", tool, err, out, &stderr)
	}
	return answer
}

// runs demands that a call of the tool is answered by this version.
func (m *machine) runs(tool, version string) {
	m.t.Helper()
	if got := m.call(tool).Version; got != version {
		m.t.Fatalf("%s runs version %s, want %s", tool, got, version)
	}
}

// files maps every file in the home that has content to its hash.
func (m *machine) files() map[string][32]byte {
	m.t.Helper()
	sums := map[string][32]byte{}
	noError(m.t, filepath.WalkDir(m.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if len(content) > 0 {
			sums[path] = sha256.Sum256(content)
		}
		return err
	}))
	return sums
}

// untouched demands that the home is the same after action as before.
func (m *machine) untouched(action func()) {
	m.t.Helper()
	before := m.files()
	action()
	if after := m.files(); !maps.Equal(before, after) {
		maps.DeleteFunc(after, func(path string, sum [32]byte) bool { return before[path] == sum })
		m.t.Fatalf("the home had %d files and was changed: %v", len(before), after)
	}
}

// executables lists those in the store.
func (m *machine) executables() []string {
	paths, _ := filepath.Glob(filepath.Join(m.home, "store", "*", "executables", "*"))
	return paths
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// says demands that text has each of the parts, but none that starts with "!".
func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, part) == unwanted {
			t.Fatalf("%q is wanted: %v, in:\n%s", part, !unwanted, text)
		}
	}
}
