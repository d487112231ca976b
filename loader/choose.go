package loader

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/grants"
	"github.com/openclaw-go/openclaw/schema"
)

// choose returns the plugin that is to serve after a reload, retained, and why that is not fresh if it differs.
// In order of preference it is fresh, the old version with the new config, or old as it runs.
// What the operator has taken away is never left to old: fresh then stands, though it cannot run.
func choose(ctx context.Context, old, fresh *plugin) (chosen *plugin, err error) {
	fresh.retain()
	tried := []*plugin{fresh}
	defer func() {
		chosen.retain()
		for _, p := range tried {
			p.release()
		}
	}()
	if old == nil || !old.enabled || !fresh.enabled || !old.mayStayFor(fresh) {
		return fresh, nil
	}
	if old.sameAs(fresh) {
		return old, nil
	}
	if err = fresh.try(ctx); err == nil {
		return fresh, nil
	}
	if _, broken := old.prepare(); broken != nil {
		return fresh, err
	}
	kept := old
	if refitted := old.withConfigOf(fresh); refitted != nil && !old.sameAs(refitted) {
		refitted.retain()
		tried = append(tried, refitted)
		if refitted.try(ctx) == nil {
			kept = refitted
		}
	}
	if kept == old && !old.reachesNoMoreThan(fresh) {
		return fresh, fmt.Errorf("stopped %s %s, which had access that the config no longer gives: %w", old.id, old.version, err)
	}
	kept.noteError("still serving the version before the last change", err)
	return kept, fmt.Errorf("still serving %s %s: %w", old.id, old.version, err)
}

// try starts p, which then lingers for its first caller.
func (p *plugin) try(ctx context.Context) error {
	proc, err := p.hold(ctx)
	if err == nil {
		proc.drop()
	}
	return err
}

// withConfigOf returns p's code with fresh's config, or nil if that is fresh over again or cannot be had.
func (p *plugin) withConfigOf(fresh *plugin) *plugin {
	refitted := &plugin{host: p.host, id: p.id, version: p.version, enabled: true, config: fresh.config, grants: p.grants, entry: p.entry, given: p.given}
	switch {
	case p.given == nil:
		was, is := p.entry, fresh.entry
		if was.Locked.Digest == is.Locked.Digest || was.StateDir() != is.StateDir() || was.Settings.Sandbox != is.Settings.Sandbox {
			return nil
		}
	case p.given == fresh.given:
		return nil
	case !bytes.Equal(p.given.Config, fresh.given.Config):
		refitted.given = new(*p.given)
		refitted.given.Config = fresh.given.Config
	}
	return refitted
}

// reachesNoMoreThan reports whether fresh's config, valid or not, gives p's manifest every secret, host
// and path that p has. p is prepared.
func (p *plugin) reachesNoMoreThan(fresh *plugin) bool {
	spec := p.prepared.Load().spec
	settings, _ := fresh.settings(spec.Manifest)
	has, err := spec.Manifest.Resolve(spec.Config.Operator, spec.Config.Effective)
	if err != nil {
		return false
	}
	given, _ := spec.Manifest.Resolve(settings.Operator, settings.Effective)
	if !isSubset(spec.Config.Secrets, settings.Secrets) || !isSubset(has.Hosts, given.Hosts) || !isSubset(has.Files, given.Files) ||
		p.seesWorkspace() && !isSubset(spec.Workspaces, workspaces(fresh.config)) {
		return false
	}
	// A folder that it keeps may have come to hold a secret.
	_, err = grants.NewGuard(fresh.config).Paths(has, spec.Workspaces)
	return err == nil || spec.Unconfined || spec.Register != nil
}

func isSubset[Item comparable](some, all []Item) bool {
	return !slices.ContainsFunc(some, func(item Item) bool { return !slices.Contains(all, item) })
}

func (p *plugin) seesWorkspace() bool {
	return p.grants.Workspace == schema.AccessRead || p.grants.Workspace == schema.AccessWrite
}

// mayStayFor reports whether p could go on serving under fresh's config. What the operator
// has removed, confined or stopped trusting must go, even with nothing to replace it.
func (p *plugin) mayStayFor(fresh *plugin) bool {
	if p.given != nil || fresh.given != nil {
		return p.given != nil && fresh.given != nil && (fresh.given.Unconfined || !p.given.Unconfined)
	}
	was, is := p.entry, fresh.entry
	if was.Problem() != nil || !is.Configured || is.Locked == nil || is.Settings.Sandbox && !was.Settings.Sandbox {
		return false
	}
	// The config belongs to the id and its signer.
	if was.Locked.Signer != is.Locked.Signer {
		return false
	}
	// One that was never prepared has not been trusted yet; it is checked when it starts.
	if p.prepared.Load() == nil {
		return slices.Equal(p.config.Trust, fresh.config.Trust)
	}
	return p.stillTrusted(fresh.config) == nil
}

// sameAs reports whether a process of p is what fresh would start.
func (p *plugin) sameAs(fresh *plugin) bool {
	was, is := p.config, fresh.config
	if p.given != fresh.given || was.StateDir != is.StateDir || !sameForProcess(was.Limits, is.Limits) || !p.grants.Equal(*fresh.grants) {
		return false
	}
	if p.isStale() {
		return false
	}
	if p.entry != nil && (p.entry.Locked.Digest != fresh.entry.Locked.Digest || fresh.entry.Problem() != nil) {
		return false
	}
	// A running process has its folders for life, so it must go when they change or come to hold a secret or a key.
	if p.seesWorkspace() && !slices.Equal(workspaces(was), workspaces(is)) ||
		(p.seesWorkspace() || len(p.grants.Files) > 0) && (!slices.Equal(was.SecretFiles(), is.SecretFiles()) || !slices.Equal(was.Trust, is.Trust)) {
		return false
	}
	if ready := p.prepared.Load(); ready != nil {
		return ready.fingerprint == is.Fingerprint(p.id)
	}
	return !p.wasStarted.Load() && was.Fingerprint(p.id) == is.Fingerprint(p.id)
}

// isStale reports whether a file granted to p's process has been replaced, as by log rotation.
func (p *plugin) isStale() bool {
	proc := p.running.Load()
	return proc != nil && proc.Stale()
}

// sameForProcess compares the limits that a process is started with. The host reads the others as it goes.
func sameForProcess(a, b config.Limits) bool {
	return a.PayloadMiB == b.PayloadMiB && a.ToolTimeout == b.ToolTimeout && a.HookTimeout == b.HookTimeout
}
