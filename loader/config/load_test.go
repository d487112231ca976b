package config

import (
	"fmt"
	"github.com/openclaw-go/openclaw/loader/internal/configfile"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
)

func tryLoad(t testing.TB, text string) (*Config, error) {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "openclaw.yaml"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Load(Options{Home: home})
}

func load(t testing.TB, text string) *Config {
	t.Helper()
	c, err := tryLoad(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

const written = `# our gateway
x-pinned: &pinned {version: 1.10, sandbox: no}
registry: ghcr.io/acme/plugins
catalogs: ghcr.io/acme/plugins
gateway:
trust: [{repository: "ghcr.io/acme/*", key: ./acme.pub}]
agents:
  main: {workspace: ~/projets/été}
  Ops:
    workspace: ~
    sandboxed: Yes
  idle:
channels:
  telegram:
    allowFrom: [1234567, -1001234567890123456789, 007, +15551234567, "*"]
limits: {toolTimeout: 90s, sessions: 20_000}
plugins:
  entries:
    1password:
      <<: *pinned
      enabled: off
    2048:
`

func TestConfigIsReadAsItWasMeant(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(written)
	limits := Scratch(user).Limits // for the limits that are not spelt out here
	limits.ExecutableMiB, limits.PayloadMiB, limits.RouteBodyMiB, limits.Sessions = 512, 16, 1024, 20000
	limits.ToolTimeout, limits.HookTimeout, limits.SessionIdle = 90*time.Second, 15*time.Second, 30*time.Minute
	limits.ToolTimeoutSet = true
	for name, text := range map[string]string{
		"clean": written, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(written, "\n", "\r\n"),
		"UTF-16": utf16, "document markers": "---\n" + written + "---\n",
	} {
		t.Run(name, func(t *testing.T) {
			c := load(t, text)
			same(t, "catalogs", c.Catalogs, []string{"ghcr.io/acme/plugins"})
			same(t, "gateway", c.Gateway, Gateway{Listen: "127.0.0.1:18700", Callers: map[string]Caller{}})
			same(t, "trust", c.Trust, []TrustRule{{"ghcr.io/acme/*", filepath.Join(c.Home, "acme.pub")}})
			same(t, "agents", c.Agents, map[string]Agent{
				"main": {Workspace: filepath.Join(user, "projets", "été")},
				"Ops":  {Workspace: user, Sandboxed: true},
				"idle": {Workspace: filepath.Join(c.Home, "state", "workspaces", "idle")},
			})
			same(t, "channel", c.Channels["telegram"],
				Channel{Agent: "main", AllowFrom: []string{"1234567", "-1001234567890123456789", "007", "+15551234567", "*"}})
			same(t, "limits", c.Limits, limits)
			same(t, "plugins", c.Plugins, map[string]Plugin{"1password": {Version: "1.10"}, "2048": {Enabled: true, Sandbox: true}})
		})
	}
}

func TestEmptyConfigsAreTheDefault(t *testing.T) {
	for _, text := range []string{"", "\n", "# nothing\n", "---\n", "{}", "plugins:\n  entries:\ntools:\nagents:\n"} {
		c := load(t, text)
		if len(c.Plugins) != 0 || c.Limits != Scratch(c.Home).Limits || len(c.Agents) != 1 {
			t.Errorf("%q gave %+v", text, c)
		}
	}
}

func TestMistakesArePositionedAndQuoteNoValue(t *testing.T) {
	bomb := "x-0: &a0 [1, 1]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("x-%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	for _, c := range []struct {
		text, want string
		parses     bool
	}{
		{"gateway:\n  tokn: hunter2\n", `:2:3: unknown key gateway.tokn; did you mean "token"?`, true},
		{"trsut: &t []\n", `:1:1: unknown key trsut; did you mean "trust"?`, true},
		{"plugins:\n  hello: {}\n", ":2:3: unknown key plugins.hello; expected one of entries", true},
		{"gateway: hunter2\n", ":1:10: gateway must be a mapping", true},
		{"gateway: {listen: 8080}\n", ":1:19: gateway.listen must be HOST:PORT", true},
		{"limits: {toolTimeout: 30}\n", ":1:23: limits.toolTimeout must be a length of time", true},
		{"tools:\n  disabled: a, b\n", ":2:13: tools.disabled must be a list", true},
		{"trust:\n- repository: a.io/b\n", `:2:3: a trust rule needs "key"`, true},
		{"trust: [{repository: 'acme/*', key: k}]\n", ":1:22: a trust rule's repository must be HOST/PATH", true},
		{"trust: [{repository: 'ghcr.io/acme/x:*', key: k}]\n", ":1:22: a trust rule's repository must be HOST/PATH", true},
		{"mirrors: [{from: 'https://ghcr.io/acme', to: 'oci:x'}]\n", ":1:18: a mirror's from must be HOST/PATH", true},
		{"mirrors: [{from: 'ghcr.io/acme/*', to: ./usb}]\n", ":1:40: a mirror's to must be HOST/PATH", true},
		{"policy:\n  network:\n  # - a.example\n", ":2:3: policy.network has no value", true},
		{"policy: {workspace: Read}\n", ":1:21: policy.workspace takes none, read or write", true},
		{"policy: {unsigned: ''}\n", ":1:20: policy.unsigned must be true or false", true},
		{"agents: {a: {tools: }}\n", ":1:14: agents.a.tools has no value", true},
		{"gateway: {callers: {'a:b': {}}}\n", `"a:b" is not a caller's name`, true},
		{"agents: {../up: {}}\n", `:1:10: "../up" is not an agent id`, true},
		{"a: 1\n<<<<<<< HEAD\nb: 1\n=======\n", ":2:1: a merge conflict marker", false},
		{"registry: a\nregistry: b\n", `:2:1: "registry" is already set on line 1`, false},
		{"novelty: 1\nversion: 2\n", ":2:10: this config has format version 2", false},
		{"gateway:\n\ttoken: hunter2\n", "indent with spaces", false},
		{"gateway: {token: ${TOKEN}}\n", "put a ${...} value in quotes", false},
		{"gateway:\n  token: *hunter2\n", ":2:1: a value that starts with *", false},
		{"gateway:\n  token: !hunter2\n", ":2:10: a value that starts with !", false},
		{"registry: a\n# caf\xe9\n", ":2:1: this line holds a control character, or is not UTF-8", false},
		{"registry: a\n---\nregistry: b\n", ":2:1: a second YAML document", false},
		{"version: 1\nregistry:\u00a0a\ngateway: {}\n", ":2:1: this line has a no-break space", false},
		{"gateway:\n\u00a0\u00a0token: hunter2\n", ":2:1: this line has a no-break space", false},
		{"```yaml\nversion: 1\n```\n", "remove the ``` lines", false},
		{"x-a: &a {b: *a}\n", "inside its own anchor", false},
		{bomb, "limit of 1000000 values", false},
	} {
		cfg, err := tryLoad(t, c.text)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") || (cfg != nil) != c.parses {
			t.Errorf("%.40q: got %v (config: %v), want %s", c.text, err, cfg != nil, c.want)
		}
	}
}

func TestMistakeInAnEntryStopsThatPluginAlone(t *testing.T) {
	c := load(t, "plugins:\n  entries:\n    good: {}\n    bad: {enabeld: false, sandbox: maybe}\n")
	bad := c.Plugins["bad"]
	if len(c.Plugins["good"].Problems) != 0 || len(bad.Problems) != 2 || !bad.Enabled || !bad.Sandbox {
		t.Fatalf("%+v", c.Plugins)
	}
	same(t, "fix", c.Problems()[0].Fix, `did you mean "enabled"?`)
}

func TestFlagsOutrankEnvironmentOutranksFile(t *testing.T) {
	c := load(t, "gateway: {listen: 'file:1'}\ninsecureRegistries: [file]\n")
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	flags.String("listen", "unset:1", "")
	listen := func() string {
		var err error
		if c, err = Load(Options{Home: c.Home, Flags: map[string]*pflag.Flag{"gateway.listen": flags.Lookup("listen")}}); err != nil {
			t.Fatal(err)
		}
		return c.Gateway.Listen
	}
	t.Setenv("OPENCLAW_GATEWAY_LISTEN", "not-ours:1")
	same(t, "listen", listen(), "file:1")
	t.Setenv("OPENCLAW_PLUGINS_GATEWAY_LISTEN", "env:1")
	t.Setenv("OPENCLAW_PLUGINS_INSECURE_REGISTRIES", "a:5000, b")
	same(t, "listen", listen(), "env:1")
	same(t, "insecureRegistries", c.InsecureRegistries, []string{"a:5000", "b"})
	_ = flags.Set("listen", "flag:1")
	same(t, "listen", listen(), "flag:1")

	t.Setenv("OPENCLAW_PLUGINS_LIMITS_SESSIONS", "many")
	if _, err := Load(Options{Home: c.Home}); err == nil || !strings.Contains(err.Error(), "OPENCLAW_PLUGINS_LIMITS_SESSIONS must be a whole number") {
		t.Errorf("a bad variable gave %v", err)
	}
	if asWritten, err := Parse("x.yaml", nil); err != nil || asWritten.Gateway.Listen != "127.0.0.1:18700" {
		t.Errorf("Parse looked at the environment: %v, %v", asWritten, err)
	}
}

func BenchmarkLoad1000Plugins(b *testing.B) {
	text := "plugins:\n  entries:\n"
	for i := range 1000 {
		text += fmt.Sprintf("    plugin-%d:\n      source: ghcr.io/acme/plugins/plugin-%d\n      version: ^1.2.0\n", i, i)
	}
	c := load(b, text)
	for b.Loop() {
		if _, err := Load(Options{Home: c.Home}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestTheManualsExampleLoads(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/config.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if c := load(t, example); len(c.Plugins) != 1 || len(c.Problems()) != 0 {
		t.Errorf("%+v", c.Plugins)
	}
	var visit func(s *shape)
	visit = func(s *shape) {
		for _, inner := range s.keys {
			visit(inner)
		}
		if s.env != "" && !strings.Contains(string(page), "| `"+s.env+"` |") {
			t.Errorf("the manual lacks %s%s", envPrefix, s.env)
		}
	}
	visit(format())
}

func TestConcurrentEditsLoseNothing(t *testing.T) {
	cfg := Scratch(filepath.Join(t.TempDir(), "new"))
	var editors sync.WaitGroup
	for i := range 8 {
		editors.Go(func() {
			err := configfile.Edit(t.Context(), cfg.File, cfg.LockFile, func(e *configfile.Editor) error { return e.Set(EntryPath(fmt.Sprint(i), "enabled"), false) })
			if err != nil {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	cfg, err := Load(Options{Home: cfg.Home})
	if err != nil || len(cfg.Plugins) != 8 {
		t.Fatalf("%v, %v", cfg, err)
	}
	if files, _ := os.ReadDir(cfg.Home); len(files) != 1 {
		t.Errorf("left behind: %v", files)
	}
}

func TestCommaInAListItemStays(t *testing.T) {
	c := load(t, `{catalogs: ["oci:a,b"], gateway: {allowedOrigins: ["https://a,b"]}}`)
	same(t, "catalogs", c.Catalogs, []string{"oci:" + filepath.Join(c.Home, "a,b")})
	same(t, "origins", c.Gateway.AllowedOrigins, []string{"https://a,b"})
}

func TestPathInAVariableStartsAtTheWorkingFolder(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("OPENCLAW_PLUGINS_STATE_DIR", "state")
	t.Setenv("OPENCLAW_PLUGINS_CATALOGS", "oci:a, ghcr.io/b")
	c := load(t, "registry: oci:r")
	same(t, "stateDir", c.StateDir, filepath.Join(dir, "state"))
	same(t, "catalogs", c.Catalogs, []string{"oci:" + filepath.Join(dir, "a"), "ghcr.io/b"})
	same(t, "registry", c.Registry, "oci:"+filepath.Join(c.Home, "r"))
}

func TestVariableNamesTheConfigUnlessAFlagDoes(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("OPENCLAW_PLUGINS_CONFIG", filepath.Join(dir, "team.yaml"))
	paths, _ := Locate(Options{Home: "home"})
	same(t, "lock", paths.LockFile, filepath.Join(dir, "team.lock"))
	paths, _ = Locate(Options{Home: "home", File: filepath.Join(dir, "flag.yaml")})
	same(t, "file", paths.File, filepath.Join(dir, "flag.yaml"))
}
