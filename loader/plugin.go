package loader

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/redact"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// plugin is one version of a plugin with one config. A change to either makes a new plugin.
// Making one reads nothing, so a host of a thousand pays only for those that it uses.
type plugin struct {
	host        *Host
	id, version string
	enabled     bool
	config      *config.Config
	// grants routes calls and events without opening the manifest.
	grants *diff.Grants
	// Exactly one of entry and given is set.
	entry *installed.Plugin
	given *Plugin

	// refs counts the generations, queued events and open requests that need the plugin.
	refs      atomic.Int64
	preparing sync.Mutex
	prepared  atomic.Pointer[preparation]

	supervisor
	observer   observer
	background *background // guarded by host.changing
	routesOnce sync.Once
	routes     *http.ServeMux
}

// preparation is a plugin's verified manifest and resolved config.
type preparation struct {
	spec runner.Spec
	// fingerprint is of the config and the secrets as they were when read.
	fingerprint string
	contracts   map[string]contract
	secrets     *redact.Redactor
	unhold      func()
}

func newInstalledPlugin(h *Host, cfg *config.Config, entry *installed.Plugin) *plugin {
	p := &plugin{host: h, id: entry.ID, enabled: entry.Enabled, config: cfg, entry: entry, grants: entry.Routing()}
	if entry.Locked != nil {
		p.version = entry.Locked.Version
	}
	return p
}

func newGivenPlugin(h *Host, cfg *config.Config, given *Plugin) (*plugin, error) {
	m := given.Manifest
	if m == nil || (given.Register == nil) == (given.Executable == "") {
		return nil, errors.New("a loader.Plugin needs a Manifest, and either Register or Executable")
	}
	grants := diff.GrantsOf(m)
	settings, configured := cfg.Plugins[m.ID]
	return &plugin{
		host: h, id: m.ID, version: m.Version, enabled: !configured || settings.Enabled, config: cfg, grants: &grants, given: given,
	}, nil
}

func (p *plugin) log() *slog.Logger { return p.host.log.With("plugin", p.id) }

// retain may be called only by one who holds the plugin already, or before anyone does.
func (p *plugin) retain() {
	if p.refs.Add(1) == 1 {
		p.host.plugins.add()
	}
}

// retainIfLive is retain for one who does not: it fails once the plugin is shutting down.
func (p *plugin) retainIfLive() bool {
	for {
		refs := p.refs.Load()
		if refs == 0 || p.refs.CompareAndSwap(refs, refs+1) {
			return refs > 0
		}
	}
}

func (p *plugin) release() {
	if p.refs.Add(-1) > 0 {
		return
	}
	if p.prepared.Load() == nil && !p.wasStarted.Load() {
		p.host.plugins.done()
		return
	}
	go func() {
		defer p.host.plugins.done()
		p.shutDown()
		if ready := p.prepared.Load(); ready != nil {
			ready.unhold()
		}
	}()
}

// prepare verifies the plugin and resolves its config. Only success is remembered,
// so a repaired store or a secret that appears takes effect without a reload.
func (p *plugin) prepare() (*preparation, error) {
	p.preparing.Lock()
	defer p.preparing.Unlock()
	if ready := p.prepared.Load(); ready != nil {
		return ready, nil
	}
	ready := &preparation{fingerprint: p.config.Fingerprint(p.id), unhold: func() {}}
	if err := p.fillSpec(ready); err != nil {
		ready.unhold()
		return nil, err
	}
	ready.contracts = make(map[string]contract, len(ready.spec.Manifest.Tools))
	for name, tool := range ready.spec.Manifest.Tools {
		ready.contracts[name] = newContract(tool)
	}
	ready.secrets = redact.New(ready.spec.Config.Secrets)
	p.prepared.Store(ready)
	return ready, nil
}

func (p *plugin) fillSpec(ready *preparation) (err error) {
	spec := &ready.spec
	if given := p.given; given != nil {
		*spec = runner.Spec{
			Manifest: given.Manifest, Register: given.Register, Executable: given.Executable, SHA256: given.SHA256,
			Unconfined: given.Unconfined, StateDir: filepath.Join(p.config.StateDir, "embedded", p.id),
		}
	} else if err := p.fillInstalledSpec(ready); err != nil {
		return err
	}
	spec.Config, err = p.settings(spec.Manifest)
	spec.Workspaces, spec.Host, spec.Shield, spec.Logger = workspaces(p.config), p.config, p.host.options.Shield, p.log()
	return err
}

// settings resolves the plugin's config. With an error comes as much of it as could be read.
func (p *plugin) settings(m *schema.Manifest) (config.Resolved, error) {
	if p.given != nil && p.given.Config != nil {
		return config.Resolve(m, p.given.Config)
	}
	return p.config.PluginConfig(p.id, m)
}

func (p *plugin) fillInstalledSpec(ready *preparation) error {
	if err := p.entry.Problem(); err != nil {
		return err
	}
	unhold, err := p.entry.Hold()
	if err != nil {
		return err
	}
	ready.unhold = unhold
	spec := &ready.spec
	spec.Unconfined, spec.StateDir = !p.entry.Settings.Sandbox, p.entry.StateDir()
	// The operator's own source runs without a sandbox where there is none; a stranger's needs their yes.
	if ref, _ := registry.ParseReference(p.entry.Locked.Source); ref.Kind == registry.Source && !spec.Unconfined {
		if support := sandbox.Support(); !support.Available {
			p.log().Warn("running without a sandbox", "reason", support.Reason)
			spec.Unconfined = true
		}
	}
	if spec.Manifest, err = p.entry.Manifest(); err != nil {
		return err
	}
	spec.Executable, spec.SHA256, err = p.entry.Executable()
	return err
}

// stillTrusted checks an installed plugin's release against the trust rules of cfg, and the key files as they now are.
func (p *plugin) stillTrusted(cfg *config.Config) error {
	if p.entry == nil || p.entry.Locked == nil {
		return nil
	}
	_, err := installed.Verify(cfg, p.id, p.entry.Locked.Release)
	return err
}

func (p *plugin) cannotRun(cause error) error {
	return failure(ErrUnavailable, "plugin %s cannot run: %w", p.id, cause)
}

// workspaces lists every agent's workspace: isolation is between plugins, not between one plugin's agents.
func workspaces(cfg *config.Config) []string {
	var folders []string
	for _, id := range slices.Sorted(maps.Keys(cfg.Agents)) {
		folders = append(folders, cfg.Workspace(id))
	}
	return folders
}

// mask hides the plugin's secrets in text that it sent.
func (p *plugin) mask(text string) string { return p.prepared.Load().secrets.String(text) }

func (p *plugin) hasSecret(document []byte) bool {
	return !bytes.Equal(p.prepared.Load().secrets.JSON(document), document)
}

// declaredIn checks that the manifest, and not only the lock, has the hook as b describes it.
func (b hookBinding) declaredIn(m *schema.Manifest) error {
	if hook, ok := m.Hooks[b.name]; !ok || hook.May != b.May || len(hook.Tools) > 0 && len(b.Tools) == 0 {
		return fmt.Errorf("the lock's %s hook is not the manifest's; run: openclaw install", b.name)
	}
	return nil
}
