// Package health finds out what is installed and what is wrong with it.
// Start at [Load]. [Inventory.List], [Inventory.Verify] and [Examine] look ever more closely;
// only the last runs plugins.
package health

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/node"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// The states of a plugin, beside those that a host records.
const (
	stateReady        = "ready"
	stateDisabled     = "disabled"
	stateNotInstalled = "not installed"
	stateCannotRun    = "cannot run"
)

// Plugin is the report on one plugin.
type Plugin struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	Source      string `json:"source,omitempty"`
	Digest      string `json:"digest,omitempty"`
	// Plugin is the plugin's id if this is an instance under another name. Prefix is in the names of Tools and Channels.
	Plugin string `json:"plugin,omitempty"`
	Prefix string `json:"prefix,omitempty"`
	// Signer is the fingerprint of the key; an unsigned plugin has none.
	Signer  string `json:"signer,omitempty"`
	Enabled bool   `json:"enabled"`
	Sandbox bool   `json:"sandbox"`
	// State is "ready", "running", "failed", "cannot run", "disabled" or "not installed".
	State string `json:"state"`
	// Serving is the version that a running host goes on with, because the last change did not start.
	Serving string `json:"serving,omitempty"`
	// Problems keep the plugin from running; Warnings do not.
	Problems []string `json:"problems,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// LastError and Restarts are what the gateway last recorded.
	LastError string `json:"lastError,omitempty"`
	Restarts  int    `json:"restarts,omitempty"`

	Tools []string `json:"tools"`
	// OptionalTools are those of Tools that can be switched off alone.
	OptionalTools []string `json:"-"`
	// DisabledTools are those of Tools that are switched off.
	DisabledTools []string          `json:"disabledTools,omitempty"`
	Channels      []string          `json:"channels,omitempty"`
	Hooks         []schema.HookName `json:"hooks,omitempty"`
	Routes        []string          `json:"routes,omitempty"`
	Services      []string          `json:"services,omitempty"`
}

// List reports on every plugin. It makes the checks of a start, but for verifying the signature and hashing the executable.
func (inv *Inventory) List() []Plugin {
	return each(inv.set.All(), func(p *installed.Plugin) Plugin { return inv.report(p, installed.ToList) })
}

// Details is what the store has on an installed plugin.
type Details struct {
	Status  Plugin
	Release *registry.Release
	Notices registry.Notices
	// Verified is set if the release passes the checks of a start, its signature's included.
	Verified bool
}

// Inspect reports on one installed plugin.
func (inv *Inventory) Inspect(id string) (Details, error) {
	p, err := inv.installed(id)
	if err != nil {
		return Details{}, err
	}
	release, err := p.Stored()
	if err != nil {
		return Details{}, err
	}
	_, err = p.Manifest()
	return Details{inv.report(p, installed.ToList), release, inv.notices.Of(&p.Locked.Release), err == nil}, nil
}

func (inv *Inventory) installed(id string) (*installed.Plugin, error) {
	if p := inv.set.Plugin(id); p != nil && p.Locked != nil {
		return p, nil
	}
	return nil, fmt.Errorf("%q is not installed; see `%s`", id, diag.Command("list"))
}

func (inv *Inventory) report(p *installed.Plugin, purpose installed.Purpose) Plugin {
	r := inv.outline(p)
	r.Warnings = append(r.Warnings, inv.notices.Warnings(p)...)
	var m *schema.Manifest
	if p.Enabled {
		launch, err := p.Launch(purpose)
		if purpose == installed.ToExamine && launch.Executable != "" {
			err = inv.tryOut(p, launch, err)
		}
		if m, r.Sandbox = launch.Manifest, !launch.Unconfined; err != nil {
			r.Problems = strings.Split(err.Error(), "\n")
		}
		if err == nil && purpose == installed.ToExamine && m.RunsOnNode() {
			if warning := node.VersionWarning(launch.Executable, m.MCP.Entry); warning != "" {
				r.warn("%s", warning)
			}
		}
		if m != nil && !p.InStep() {
			r.warn("the config asks for another source or version than the lock has; run `%s`", diag.Command("install"))
		}
	}
	if m == nil {
		m, _ = p.Describe()
	}
	if m != nil {
		r.Name, r.Description = m.Name, m.Description
	}
	status, _ := runner.ReadStatus(inv.Config.StateDir, p.ID)
	r.LastError, r.Restarts = status.LastError, status.Restarts
	if status.Outdated && p.Enabled {
		r.Serving = status.Version
		r.warn("a running host is still serving %s, as it was before the last change", status.Version)
	}
	if status.Outdated || status.Digest != r.Digest {
		status.State = runner.StateIdle // of another release than this one
	}
	// A host has its own variables, with which the plugin may run although it cannot here.
	var failedStart string
	if p.Enabled && len(r.Problems) == 0 && status.State != runner.StateRunning {
		failedStart = p.FailedStart()
	}
	switch {
	case !p.Enabled:
		r.State = stateDisabled
	case p.Locked == nil:
		r.State = stateNotInstalled
	case status.State == runner.StateRunning:
		r.State = status.State
	case len(r.Problems) > 0:
		r.State = stateCannotRun
	case failedStart != "":
		r.State, r.Problems = runner.StateFailed, strings.Split("it did not start: "+failedStart, "\n")
	case status.State == runner.StateFailed || status.Outdated:
		r.State = runner.StateFailed
	default:
		r.State = stateReady
	}
	return r
}

func (inv *Inventory) outline(p *installed.Plugin) Plugin {
	r := Plugin{ID: p.ID, Source: p.Settings.Source, Enabled: p.Enabled, Sandbox: p.Settings.Sandbox, Tools: []string{}}
	if p.Locked == nil {
		return r
	}
	r.Version, r.Source, r.Digest, r.Signer = p.Locked.Version, p.Locked.Source, p.Locked.Digest, lock.Fingerprint(p.Locked.Signer)
	grants := &p.Locked.Grants
	r.Plugin, r.Prefix = p.Locked.Plugin, p.Settings.Prefix
	for _, declared := range slices.Sorted(maps.Keys(grants.Tools)) {
		name, tool := r.Prefix+declared, grants.Tools[declared]
		r.Tools = append(r.Tools, name)
		if tool.Optional {
			r.OptionalTools = append(r.OptionalTools, name)
		}
		if !installed.ToolOn(inv.Config.Tools, r.Prefix, declared, tool) {
			r.DisabledTools = append(r.DisabledTools, name)
		}
	}
	for _, declared := range slices.Sorted(maps.Keys(grants.Channels)) {
		r.Channels = append(r.Channels, r.Prefix+declared)
	}
	r.Hooks = slices.Sorted(maps.Keys(grants.Hooks))
	r.Routes, r.Services = slices.Sorted(maps.Keys(grants.Routes)), grants.Services
	return r
}

func (r *Plugin) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// each maps the plugins on all cores, keeping their order.
func each[T any](plugins []*installed.Plugin, look func(*installed.Plugin) T) []T {
	results := make([]T, len(plugins))
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() {
			for i := first; i < len(plugins); i += workers {
				results[i] = look(plugins[i])
			}
		})
	}
	group.Wait()
	return results
}
