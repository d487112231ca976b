package installed

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/store"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

const (
	source = "ghcr.io/acme/plugins/notes"
	entry  = "plugins: {entries: {notes: {source: " + source + "}}}\n"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// home has the plugin notes in its store, and the keys signer.pub and other.pub. Tests change config and locked.
type home struct {
	t      *testing.T
	dir    string
	config string
	locked lock.Release
	other  signature.PublicKey
}

func newHome(t *testing.T) *home {
	h := &home{t: t, dir: t.TempDir(), config: entry, other: registrytest.Key(t).Public()}
	key, m := registrytest.Key(t), registrytest.Manifest(t, "notes", "1.2.0")
	m.Permissions.Network = []string{"example.com"}
	m.Hooks = map[schema.HookName]schema.Hook{schema.BeforeToolCall: {May: schema.MayBlock}}
	ref := registry.Reference{Kind: registry.Layout, Name: t.TempDir()}
	release := registrytest.Publish(t, ref.String(), m, []byte("an executable"), key)

	client := registry.NewClient(registry.Options{})
	defer client.Close()
	repository, err := client.Open(ref)
	must(t, err)
	signatures, err := repository.Signatures(t.Context(), release.Digest)
	must(t, err)
	files := store.Open(h.dir)
	end, err := files.Begin(t.Context())
	must(t, err)
	defer end()
	must(t, files.Pull(t.Context(), repository, release))
	must(t, files.PutSignature(signatures[0]))

	h.locked = lock.Release{
		Source: source, Version: "1.2.0", Digest: string(release.Digest),
		Signer: key.Public().String(), Signature: string(signatures[0].Digest),
	}
	h.locked.Grant(m)
	h.write("signer.pub", key.Public().PEM())
	h.write("other.pub", h.other.PEM())
	return h
}

func (h *home) write(name string, data []byte) {
	must(h.t, os.WriteFile(filepath.Join(h.dir, name), data, 0o644))
}

func (h *home) load() *Set {
	h.t.Helper()
	h.write("openclaw.yaml", []byte(h.config))
	h.write("openclaw.lock", (&lock.File{Plugins: map[string]lock.Entry{"notes": {Release: h.locked}}}).Bytes())
	set, err := Load(config.Options{Home: h.dir})
	must(h.t, err)
	return set
}

func (h *home) trust(repository string, keys ...string) {
	h.config += "trust:\n"
	for _, key := range keys {
		h.config += "- {repository: '" + repository + "', key: " + key + ".pub}\n"
	}
}

func (h *home) unsign() { h.locked.Signer, h.locked.Signature = "", "" }

func TestWhatMayRun(t *testing.T) {
	const untrusted = "not among the keys that the trust rules give"
	for name, c := range map[string]struct {
		change  func(*home)
		refusal string
	}{
		"as installed":          {func(*home) {}, ""},
		"unsigned":              {(*home).unsign, ""},
		"wider grants":          {func(h *home) { h.locked.Grants.Workspace = schema.AccessWrite }, ""},
		"narrower grants":       {func(h *home) { h.locked.Grants.Network = nil }, "it can connect to example.com:443"},
		"another version":       {func(h *home) { h.locked.Version = "1.3.0" }, "its digest is that of notes 1.2.0"},
		"another signer":        {func(h *home) { h.locked.Signer = h.other.String() }, "signature does not verify"},
		"missing signature":     {func(h *home) { h.locked.Signature = "sha256:" + strings.Repeat("0", 64) }, "`openclaw install` to fetch"},
		"one key of two":        {func(h *home) { h.trust("ghcr.io/acme/*", "other", "signer") }, ""},
		"a lost key beside it":  {func(h *home) { h.trust("ghcr.io/acme/*", "lost", "signer") }, ""},
		"a rule for others":     {func(h *home) { h.trust("ghcr.io/acme/plugins/note", "other") }, ""},
		"key revoked":           {func(h *home) { h.trust("ghcr.io/acme/*", "other") }, untrusted},
		"key file deleted":      {func(h *home) { h.trust("ghcr.io/acme/*", "lost") }, "lost.pub"},
		"only rule deleted":     {func(h *home) { h.locked.Trusted = true }, "was accepted is gone"},
		"rule without a star":   {func(h *home) { h.trust("https://GHCR.io:443/acme/", "other") }, untrusted},
		"signature struck out":  {func(h *home) { h.trust("ghcr.io/acme/*", "signer"); h.unsign() }, "it is unsigned"},
		"lock evades the rules": {func(h *home) { h.trust("ghcr.io/acme/*", "other"); h.locked.Source = "./mine" }, untrusted},
		"bare id under a registry": {func(h *home) {
			h.config, h.locked.Source = "registry: ghcr.io/acme\nplugins: {entries: {notes: }}\n", "notes"
			h.trust("ghcr.io/acme/*", "other")
		}, untrusted},
		"relative layout": {func(h *home) {
			h.locked.Source = "oci:" + filepath.Join(h.dir, "vendor", "notes")
			h.trust("oci:./vendor/*", "other")
		}, untrusted},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			c.change(h)
			err := h.load().Plugin("notes").VerifyExecutable()
			if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v, want %q", err, c.refusal)
			}
		})
	}
}

func TestStoreDamageIsFoundAndItsRepairNoticed(t *testing.T) {
	h := newHome(t)
	p := h.load().Plugin("notes")
	files := filepath.Join(h.dir, "store")
	must(t, os.Rename(files, files+".away"))
	if _, err := p.Manifest(); !errors.Is(err, registry.ErrNotFound) {
		t.Errorf("without a store: %v", err)
	}
	must(t, os.Rename(files+".away", files))
	must(t, p.VerifyExecutable())

	launch, _ := p.Launch(ToStart)
	path := launch.Executable
	must(t, os.Chmod(path, 0o755))
	must(t, os.WriteFile(path, []byte("an execrtable"), 0o755))
	if err := p.VerifyExecutable(); err == nil || !strings.Contains(err.Error(), "was changed") {
		t.Errorf("an edit that keeps the size: %v", err)
	}
}

func TestPluginInOnlyOneFileStaysVisible(t *testing.T) {
	h := newHome(t)
	h.config = "plugins: {entries: {wanted: }}\n"
	all := h.load().All()
	for i, want := range []string{"in the lock but has no entry", "in the config but not installed"} {
		if err := all[i].Problem(); !all[i].Enabled || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: enabled %v, problem %v", all[i].ID, all[i].Enabled, err)
		}
	}
	if !all[0].Guards() {
		t.Error("the guard vanished with its entry")
	}
}

func TestInStep(t *testing.T) {
	h := newHome(t)
	for settings, want := range map[string]bool{
		"source: " + source:                         true,
		"source: " + source + ", version: ^1.1":     true,
		"source: " + source + ":1.2.0":              true,
		"source: " + source + "@" + h.locked.Digest: true,
		"version: 1.2":                              true,
		"version: 1.20":                             false,
		"source: ghcr.io/mallory/notes":             false,
	} {
		h.config = "registry: ghcr.io/acme/plugins\nplugins: {entries: {notes: {" + settings + "}}}\n"
		if p := h.load().Plugin("notes"); p.InStep() != want || p.Problem() != nil {
			t.Errorf("%s: in step %v, problem %v", settings, p.InStep(), p.Problem())
		}
	}
}

func TestOpenKeepsTheConfigThatItIsGiven(t *testing.T) {
	h := newHome(t)
	old := h.load().Config
	h.write("openclaw.yaml", []byte("plugins: {entries: {notes: {enabled: false}}}\n"))
	set, err := Open(old)
	must(t, err)
	if set.Config != old || !set.Plugin("notes").Enabled {
		t.Error("the config was read again")
	}
}

func TestHoldLastsUntilItsLastRelease(t *testing.T) {
	h := newHome(t)
	set := h.load()
	first, err := set.Plugin("notes").Hold()
	must(t, err)
	second, err := set.Plugin("notes").Hold()
	must(t, err)
	first()
	held, err := Held(set.Config.StateDir)
	if err != nil || len(held) != 1 || held[0].Digest != h.locked.Digest || held[0].Signature != h.locked.Signature {
		t.Errorf("held %v, %v", held, err)
	}
	second()
	if held, err := Held(set.Config.StateDir); err != nil || len(held) != 0 {
		t.Errorf("still held: %v, %v", held, err)
	}
}

func TestToolOn(t *testing.T) {
	switches := config.Tools{Disabled: []string{"gh_*", "was_optional", "both"}, Enabled: []string{"extra_*", "both"}}
	for _, c := range []struct {
		name                      string
		optional, byDefault, want bool
	}{
		{"plain", true, true, true}, {"plain", true, false, false}, {"extra_x", true, false, true},
		{"gh_pr", true, true, false}, {"gh_required", false, true, true}, {"was_optional", false, true, false}, {"both", true, true, false},
	} {
		if got := ToolOn(switches, "", c.name, diff.ToolGrant{Optional: c.optional, EnabledByDefault: c.byDefault}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestHooksAreRoutedAsTheManifestHasThem(t *testing.T) {
	const hook = schema.BeforeToolCall
	h := newHome(t)
	routed := func() map[schema.HookName]schema.Hook { return h.load().Plugin("notes").Routing().Hooks }
	granted := h.locked.Grants.Hooks
	for _, edited := range []map[schema.HookName]schema.Hook{nil, {hook: {May: schema.MayBlock, Tools: []string{"none"}}}} {
		h.locked.Grants.Hooks = edited
		if got := routed(); len(got) != 1 || got[hook].May != schema.MayBlock || got[hook].Tools != nil {
			t.Errorf("with %v in the lock, the hooks are %v", edited, got)
		}
	}

	must(t, os.RemoveAll(filepath.Join(h.dir, "store")))
	if got := routed(); len(got) != 2 {
		t.Errorf("with neither lock nor manifest to go by, the hooks are %v", got)
	}
	h.locked.Grants.Hooks = granted
	if got := routed(); len(got) != 1 {
		t.Errorf("a lock as it was written needs no manifest, yet the hooks are %v", got)
	}
}
