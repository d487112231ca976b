package loader

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/grants"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// choose returns the plugin that is to serve after a reload, retained. In order of preference that is fresh,
// the old version with the new config, or old as it runs; the error says why fresh did not start.
// old never keeps access that the operator has taken away: fresh is then chosen, although it cannot run.
func choose(ctx context.Context, old, fresh *plugin) (chosen *plugin, err error) {
	fresh.retain()
	tried := []*plugin{fresh}
	defer func() {
		chosen.retain()
		for _, p := range tried {
			p.release()
		}
	}()
	if old != nil && old.isGuard() && fresh.isUnlocked() {
		// The guard's record on disk may have been lost too.
		fresh.grants = &diff.Grants{Hooks: installed.BlockingHooks(old.grants)}
	}
	if old == nil || !old.enabled || !fresh.enabled || !mayStayFor(old, fresh) || !withinPolicy(old, fresh.config) {
		return fresh, nil
	}
	if sameAs(old, fresh) {
		old.record.noteOutdated(nil)
		return old, nil
	}
	if err = fresh.supervisorFor(noAgent).try(ctx); err == nil {
		return fresh, nil
	}
	if _, broken := old.prepare(); broken != nil {
		return fresh, err
	}
	kept := old
	if refitted := withConfigOf(old, fresh); refitted != nil && !sameAs(old, refitted) {
		refitted.retain()
		tried = append(tried, refitted)
		if refitted.supervisorFor(noAgent).try(ctx) == nil {
			kept = refitted
		}
	}
	if kept == old && !reachesNoMoreThan(old, fresh) {
		return fresh, fmt.Errorf("stopped %s %s, which had access that the config no longer gives: %w", old.id, old.version, err)
	}
	if !guardsAsMuchAs(kept, fresh) {
		return fresh, fmt.Errorf("what %s guards is blocked until it can run: %w", fresh.id, err)
	}
	kept.record.noteOutdated(err)
	return kept, fmt.Errorf("still serving %s %s: %w", old.id, old.version, err)
}

// guardsAsMuchAs reports whether p, which is prepared, checks all that fresh would if it ran.
// A guard's settings are its rules, so one with older settings does not.
func guardsAsMuchAs(p, fresh *plugin) bool {
	switch {
	case !p.isGuard() && !fresh.isGuard():
		return true
	case p.prepared.Load().fingerprint != fresh.config.Fingerprint(p.id):
		return false
	case p.given != nil:
		return bytes.Equal(p.given.Config, fresh.given.Config)
	}
	for name, hook := range installed.BlockingHooks(fresh.grants) {
		if has, hooked := p.grants.Hooks[name]; !hooked || diff.GuardsLess(hook, has) {
			return false
		}
	}
	return true
}

// withConfigOf returns p's code with fresh's config, or nil if that is the same as fresh or cannot be had.
func withConfigOf(p, fresh *plugin) *plugin {
	refitted := p.definition
	refitted.config = fresh.config
	switch {
	case p.given == nil:
		was, is := p.entry, fresh.entry
		if was.Locked.Digest == is.Locked.Digest || was.StateDir() != is.StateDir() || was.Settings.Sandbox != is.Settings.Sandbox {
			return nil
		}
		refitted.entry = is.WithReleaseOf(was)
	case p.given == fresh.given:
		return nil
	case !bytes.Equal(p.given.Config, fresh.given.Config):
		refitted.given = new(*p.given)
		refitted.given.Config = fresh.given.Config
	}
	return newPlugin(p.host, refitted)
}

// reachesNoMoreThan reports whether fresh's config, valid or not, gives p's manifest every secret, host
// and path that p has. p is prepared.
func reachesNoMoreThan(p, fresh *plugin) bool {
	spec := p.prepared.Load().spec
	settings, _ := fresh.settings(spec.Manifest)
	has, err := spec.Manifest.Resolve(spec.Config.Operator, spec.Config.Effective)
	if err != nil {
		return false
	}
	given, _ := spec.Manifest.Resolve(settings.Operator, settings.Effective)
	if !isSubset(spec.Config.Secrets, settings.Secrets) || !isSubset(has.Hosts, given.Hosts) || !isSubset(has.Files, given.Files) ||
		p.seesWorkspace() && !isSubset(spec.Workspaces, grants.Workspaces(fresh.config)) {
		return false
	}
	// A folder that it keeps may have come to hold a secret.
	err = grants.NewGuard(fresh.config).CheckAll(has, spec.Workspaces)
	return err == nil || spec.Unconfined || spec.Register != nil
}

func isSubset[Item comparable](some, all []Item) bool {
	return !slices.ContainsFunc(some, func(item Item) bool { return !slices.Contains(all, item) })
}

// mayStayFor reports whether p could go on serving under fresh's config. What the operator
// has removed, renamed, confined or stopped trusting must go, even with nothing to replace it.
func mayStayFor(p, fresh *plugin) bool {
	if p.prefix != fresh.prefix {
		return false
	}
	if p.given != nil || fresh.given != nil {
		return p.given != nil && fresh.given != nil && (fresh.given.Unconfined || !p.given.Unconfined)
	}
	was, is := p.entry, fresh.entry
	if was.Problem() != nil || !is.Configured || is.Locked == nil || is.Settings.Sandbox && !was.Settings.Sandbox {
		return false
	}
	// The config belongs to the id and its signer.
	if was.Locked.Signer != is.Locked.Signer || was.Locked.Plugin != is.Locked.Plugin {
		return false
	}
	// One that was never prepared has not been trusted yet; it is checked when it starts.
	if p.prepared.Load() == nil {
		return slices.Equal(p.config.Trust, fresh.config.Trust)
	}
	return p.stillTrusted(fresh.config) == nil
}

// withinPolicy reports whether p, as it runs or would start, keeps within the policy of cfg.
func withinPolicy(p *plugin, cfg *config.Config) bool {
	was, is := p.config.Policy, cfg.Policy
	ready := p.prepared.Load()
	if ready == nil {
		// It is checked when it starts, against the config that it was defined with.
		return len(was.Loosens(is))+len(is.Loosens(was)) == 0 && (is.Sources == nil || p.config.Registry == cfg.Registry)
	}
	if is.Network != nil || was.Network != nil {
		reach, _ := ready.spec.Manifest.Resolve(ready.spec.Config.Operator, ready.spec.Config.Effective)
		if !slices.Equal(was.Narrow(reach.Hosts), is.Narrow(reach.Hosts)) {
			return false
		}
	}
	return cfg.CheckPolicy(p.candidate(ready.spec)) == nil
}

// sameAs reports whether a process of p is what fresh would start.
func sameAs(p, fresh *plugin) bool {
	was, is := p.config, fresh.config
	if p.given != fresh.given || was.StateDir != is.StateDir || !sameForProcess(was.Limits, is.Limits) || !p.grants.Equal(*fresh.grants) {
		return false
	}
	// A server takes each agent's workspace from the config that it was defined with.
	if isStale(p) || p.isServer() && !maps.EqualFunc(was.Agents, is.Agents, sameWorkspace) {
		return false
	}
	if p.entry != nil && (p.entry.Locked.Digest != fresh.entry.Locked.Digest || fresh.entry.Problem() != nil) {
		return false
	}
	// A running process has its folders for life, so it must go when they change or come to hold a secret or a key.
	if p.seesWorkspace() && !slices.Equal(grants.Workspaces(was), grants.Workspaces(is)) ||
		(p.seesWorkspace() || len(p.grants.Files) > 0) && (!slices.Equal(was.SecretFiles(), is.SecretFiles()) || !slices.Equal(was.Trust, is.Trust)) {
		return false
	}
	if ready := p.prepared.Load(); ready != nil {
		return ready.fingerprint == is.Fingerprint(p.id)
	}
	return !p.wasStarted() && was.Fingerprint(p.id) == is.Fingerprint(p.id)
}

func sameWorkspace(a, b config.Agent) bool { return a.Workspace == b.Workspace }

// isStale reports whether a file granted to p's process has been replaced, as by log rotation.
func isStale(p *plugin) bool { return slices.ContainsFunc(p.processes(), (*process).Stale) }

// sameForProcess compares the limits that a process is started with. The host reads the others as it goes.
func sameForProcess(a, b config.Limits) bool {
	return a.PayloadMiB == b.PayloadMiB && a.InFlightMiB == b.InFlightMiB &&
		a.ToolTimeout == b.ToolTimeout && a.HookTimeout == b.HookTimeout
}
