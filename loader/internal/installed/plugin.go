package installed

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/grants"
	"github.com/openclaw-go/openclaw/loader/internal/store"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Plugin is what the config wants and the lock has under one id. Its methods are safe for concurrent use.
type Plugin struct {
	ID string
	// Settings is the config's entry, or the defaults if the plugin is not Configured.
	Settings   config.Plugin
	Configured bool
	// Locked is nil for a plugin that is not installed.
	Locked *lock.Entry
	// Enabled is false only where the config says so. An enabled plugin may be unable to run,
	// and whatever its blocking hooks cover must then be blocked.
	Enabled bool

	config *config.Config
	guard  func() *grants.Guard
	// unrecorded is why [Set.RecordGuards] could not record this guard.
	unrecorded error
	// formerHooks are a guard's recorded hooks, if its lock entry drops them and that cannot be confirmed.
	formerHooks hooks
	// verified remembers only success, so that a repaired store is noticed.
	verified atomic.Pointer[registry.Release]
}

// WithReleaseOf is the plugin with other's release in place of its own.
func (p *Plugin) WithReleaseOf(other *Plugin) *Plugin {
	return &Plugin{
		ID: p.ID, Settings: p.Settings, Configured: p.Configured, Enabled: p.Enabled, config: p.config, guard: p.guard,
		Locked: other.Locked,
	}
}

// Problem says why the plugin cannot run, as far as config and lock show it.
func (p *Plugin) Problem() error {
	switch {
	case len(p.Settings.Problems) > 0:
		return p.Settings.Problems
	case p.Locked == nil:
		return p.notInstalled()
	case !p.Configured:
		return fmt.Errorf("it is in the lock but has no entry in %s; run `%s`, or `%s` to keep it",
			p.config.File, diag.Command("uninstall", p.ID), InstallCommand(p.Locked.Source, p.ID, p.Locked.Plugin))
	case p.Locked.PluginID(p.ID) != p.config.PluginID(p.ID):
		// The entry's settings are meant for another plugin than the one that would run.
		return fmt.Errorf("the config has it as the plugin %s, and the lock as %s; run `%s`",
			p.config.PluginID(p.ID), p.Locked.PluginID(p.ID), diag.Command("install"))
	}
	return cmp.Or(CheckPrefix(p.Settings.Prefix, &p.Locked.Grants), p.unrecorded)
}

func (p *Plugin) notInstalled() error {
	return fmt.Errorf("it is in the config but not installed; run `%s`, or `%s` to drop it",
		diag.Command("install"), diag.Command("uninstall", p.ID))
}

// InstallCommand is the command that installs ref as the entry id. instanceOf is empty unless the entry is an instance.
func InstallCommand(ref, id, instanceOf string) string {
	if instanceOf == "" {
		return diag.Command("install", ref)
	}
	return diag.Command("install", ref, "--as", id)
}

// InStep reports whether the lock has the source and version that the config asks for.
// Until it does, what runs is still what the lock has.
func (p *Plugin) InStep() bool { return p.Locked != nil && Wanted(p.config, p.ID, p.Locked.Release) }

// Wanted reports whether a release is of the source and version that the config has for a plugin.
func Wanted(cfg *config.Config, id string, release lock.Release) bool {
	_, configured := cfg.Plugins[id]
	wanted, err := cfg.Source(id)
	if !configured || err != nil || wanted.Digest != "" && string(wanted.Digest) != release.Digest {
		return false
	}
	if cfg.PluginID(id) != release.PluginID(id) || !cfg.Resolver().Same(wanted, release.Repository()) {
		return false
	}
	if wanted.Version == "" && (wanted.Kind == registry.Source || wanted.Digest != "") {
		return true
	}
	satisfied, _ := registry.Satisfies(release.Version, wanted.Version)
	return satisfied
}

// Describe reads the locked manifest, checking only that it is the one that the lock's digest names.
// It serves to show and configure a plugin; to run one, use [Plugin.Launch].
func (p *Plugin) Describe() (*schema.Manifest, error) {
	release, err := p.Stored()
	if err != nil {
		return nil, err
	}
	return release.Manifest, nil
}

// Stored is [Plugin.Describe] for the whole release.
func (p *Plugin) Stored() (*registry.Release, error) {
	if p.Locked == nil {
		return nil, p.notInstalled()
	}
	return stored(p.config, p.ID, p.Locked.Release)
}

// Manifest gives the locked manifest once it has passed [Verify].
func (p *Plugin) Manifest() (*schema.Manifest, error) {
	release, err := p.release()
	if err != nil {
		return nil, err
	}
	return release.Manifest, nil
}

func (p *Plugin) release() (*registry.Release, error) {
	if release := p.verified.Load(); release != nil {
		return release, nil
	}
	if p.Locked == nil {
		return nil, p.notInstalled()
	}
	release, err := Verify(p.config, p.ID, p.Locked.Release)
	if err == nil {
		p.verified.Store(release)
	}
	return release, err
}

// VerifyExecutable is [Plugin.Manifest], and also hashes the executable.
func (p *Plugin) VerifyExecutable() error {
	release, err := p.release()
	if err != nil {
		return err
	}
	executable, err := p.executableOf(release)
	if err != nil {
		return err
	}
	return repairable(store.Open(p.config.Home).VerifyExecutable(executable))
}

func (p *Plugin) executableOf(release *registry.Release) (registry.Executable, error) {
	executable, err := release.Executable(registry.ThisPlatform())
	if files := store.Open(p.config.Home); err == nil && !files.HasExecutable(executable) {
		err = repairable(files.VerifyExecutable(executable))
	}
	return executable, err
}

// StateDir is the plugin's private folder, which may not exist yet. It is empty for one that is not installed.
func (p *Plugin) StateDir() string {
	if p.Locked == nil {
		return ""
	}
	return StateDir(p.config, p.ID, &p.Locked.Release)
}

// StateDir is the folder of an entry with one plugin and one owner, so that whoever else takes the entry's name
// does not get the state.
func StateDir(cfg *config.Config, id string, r *lock.Release) string {
	owner := r.Owner()
	if r.Plugin != "" {
		owner += "\n" + r.Plugin
	}
	sum := sha256.Sum256([]byte(owner))
	return filepath.Join(cfg.StateDir, "plugins", id, hex.EncodeToString(sum[:16]))
}
