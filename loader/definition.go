package loader

import (
	"errors"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// definition is one version of a plugin with one config. It never changes.
// Making one reads nothing, so a host of a thousand plugins pays only for those that it uses.
type definition struct {
	id, version string
	enabled     bool
	config      *config.Config
	// grants routes calls and events without opening the manifest.
	grants *diff.Grants
	// prefix goes before the declared names of its tools and channels. Only the plugin itself uses them without it.
	prefix string
	// Exactly one of entry and given is set.
	entry *installed.Plugin
	given *Plugin
}

func defineInstalled(cfg *config.Config, entry *installed.Plugin) definition {
	d := definition{id: entry.ID, enabled: entry.Enabled, config: cfg, entry: entry, grants: entry.Routing()}
	d.prefix = entry.Settings.Prefix
	if entry.Locked != nil {
		d.version = entry.Locked.Version
	}
	return d
}

func defineGiven(cfg *config.Config, given *Plugin) (definition, error) {
	m := given.Manifest
	if m == nil || (given.Register == nil) == (given.Executable == "") {
		return definition{}, errors.New("a loader.Plugin needs a Manifest, and either Register or Executable")
	}
	settings, configured := cfg.Plugins[m.ID]
	return definition{
		id: m.ID, version: m.Version, enabled: !configured || settings.Enabled,
		config: cfg, grants: new(diff.GrantsOf(m)), given: given, prefix: settings.Prefix,
	}, nil
}

// settings resolves the plugin's config. With an error comes as much of it as could be read.
func (d *definition) settings(m *schema.Manifest) (config.Resolved, error) {
	if d.given != nil && d.given.Config != nil {
		resolved, err := config.Resolve(m, d.given.Config)
		resolved.Secrets = append(resolved.Secrets, d.given.Secrets...)
		return resolved, err
	}
	return d.config.PluginConfig(d.id, m)
}

// candidate describes a start of the plugin to a policy.
func (d *definition) candidate(spec runner.Spec) config.Candidate {
	if d.entry != nil {
		return d.entry.Candidate(spec.Manifest, spec.Config, spec.Unconfined)
	}
	return config.Candidate{ID: d.id, Grants: *d.grants, Settings: spec.Config.Effective, Unconfined: spec.Unconfined}
}

// stillTrusted checks an installed plugin's release against the trust rules of cfg, and the key files as they now are.
func (d *definition) stillTrusted(cfg *config.Config) error {
	if d.entry == nil || d.entry.Locked == nil {
		return nil
	}
	_, err := installed.Verify(cfg, d.id, d.entry.Locked.Release)
	return err
}

// declared gives the name that the manifest has for one of the plugin's tools or channels.
func (d *definition) declared(name string) string { return name[len(d.prefix):] }

func (d *definition) seesWorkspace() bool { return d.grants.Workspace.Covers(schema.AccessRead) }

func (d *definition) isGuard() bool { return len(installed.BlockingHooks(d.grants)) > 0 }

// isUnlocked reports whether the config names the plugin and the lock does not.
func (d *definition) isUnlocked() bool { return d.entry != nil && d.entry.Locked == nil }
