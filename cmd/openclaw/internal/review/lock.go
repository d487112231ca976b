package review

import (
	"bytes"
	"context"
	"slices"
	"strconv"

	"golang.org/x/mod/semver"

	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// locks reviews each lock entry that differs, and checks it against its registry.
func (r *review) locks(ctx context.Context, before, after *installation) error {
	if !r.comparable(!bytes.Equal(before.lockText, after.lockText), before.lockProblems, after.lockProblems, after.tree.top(after.lockName)) {
		return nil
	}
	var claims []claim
	for _, id := range keysOf(before.lock.Plugins, after.lock.Plugins) {
		old, had := before.lock.Plugins[id]
		entry, has := after.lock.Plugins[id]
		if !had || !has || !sameEntry(old.Release, entry.Release) {
			r.noteVersions(diag.Plugin{ID: id, File: after.tree.show(after.lockName), Before: old.Version, After: entry.Version})
		}
		switch {
		case !has && before.guards(id):
			r.change(guardDisabled, id, after.lockAt(id), "leaves the lock, so its blocking hooks guard nothing")
			continue
		case !has:
			r.change(pluginRemoved, id, after.lockAt(id), "leaves the lock")
			continue
		case !had:
			r.change(pluginAdded, id, after.lockAt(id), "enters the lock at version %s, from %s", entry.Version, entry.Source)
			r.change(signerChanged, id, after.lockAt(id, "signer"), "is accepted %s", signedBy(entry.Release))
			r.inheritance(after, id, old.Release, entry.Release)
		case !sameEntry(old.Release, entry.Release):
			r.releases(after, id, old.Release, entry.Release)
		}
		for _, change := range diff.Exceeds(old.Grants, entry.Grants) {
			r.add(change.Diagnostic(id, grantAt(after, id, change.Path)))
		}
		if !had || !sameEntry(old.Release, entry.Release) {
			claims = append(claims, claim{id: id, release: entry.Release, earlier: old.Release, at: after.lockAt(id, "digest")})
		}
		if back := entry.Previous; back != nil && !sameEntry(*back, old.Release) && (old.Previous == nil || !sameEntry(*back, *old.Previous)) {
			r.change(rollbackChanged, id, after.lockAt(id, "previous"), "can be rolled back, unasked, to version %s from %s, %s", back.Version, back.Source, signedBy(*back))
			claims = append(claims, claim{id: id, release: *back, at: after.lockAt(id, "previous")})
		}
	}
	return r.verify(ctx, before, after, claims)
}

func sameEntry(a, b lock.Release) bool {
	return a.Same(&b) && a.Trusted == b.Trusted && a.Grants.Equal(b.Grants)
}

func (r *review) releases(in *installation, id string, old, now lock.Release) {
	if old.Plugin != now.Plugin {
		r.change(sourceChanged, id, in.lockAt(id, "plugin"), "is the plugin %s, not %s", now.PluginID(id), old.PluginID(id))
	}
	if old.Source != now.Source {
		r.change(sourceChanged, id, in.lockAt(id, "source"), "comes from %s, not %s", now.Source, old.Source)
	}
	switch {
	case semver.Compare("v"+now.Version, "v"+old.Version) < 0:
		r.change(releaseChanged, id, in.lockAt(id, "version"), "is downgraded from version %s to %s", old.Version, now.Version)
	case old.Version != now.Version:
		r.change(releaseChanged, id, in.lockAt(id, "version"), "goes from version %s to %s", old.Version, now.Version)
	case old.Digest != now.Digest:
		r.change(digestChanged, id, in.lockAt(id, "digest"), "has other contents under the same version, %s", now.Version)
	case old.Signer == now.Signer && old.Signature != now.Signature:
		r.change(settingChanged, id, in.lockAt(id, "signature"), "has another signature by the same signer")
	}
	switch {
	case old.Signer != now.Signer:
		r.change(signerChanged, id, in.lockAt(id, "signer"), "is accepted %s; before, %s", signedBy(now), signedBy(old))
	case old.Trusted && !now.Trusted:
		r.change(signerChanged, id, in.lockAt(id, "signer"), "keeps its signer even if the trust rule for that key is removed")
	case now.Trusted && !old.Trusted:
		r.change(settingChanged, id, in.lockAt(id, "trusted"), "now runs only while a trust rule names its signer")
	}
	r.inheritance(in, id, old, now)
	if !old.Grants.Equal(now.Grants) && len(diff.Exceeds(old.Grants, now.Grants)) == 0 {
		r.change(settingChanged, id, in.lockAt(id, "grants"), "is granted no more than before, and in some respect less")
	}
	for name, had := range old.Grants.Hooks {
		switch hook, kept := now.Grants.Hooks[name]; {
		case !name.Blocking():
		case !kept:
			r.change(guardDisabled, id, in.lockAt(id, "grants"), "loses its blocking %s hook", name)
		case diff.GuardsLess(had, hook):
			r.change(guardDisabled, id, in.lockAt(id, "grants", "hooks", string(name)), "guards less with its blocking %s hook than it did", name)
		}
	}
}

func (r *review) inheritance(in *installation, id string, old, now lock.Release) {
	if old.Inherits != now.Inherits {
		r.change(signerChanged, id, in.lockAt(id, "inherits"), "gets the config and state that belong to %s", lock.Fingerprint(now.Owner()))
	}
}

func signedBy(release lock.Release) diag.Prose {
	if release.Signer == "" {
		return "without a signature"
	}
	return diag.Sayf("from the signer %s", lock.Fingerprint(release.Signer))
}

// grantAt finds in the lock a change whose path leads into a manifest.
func grantAt(in *installation, id string, path []string) diag.Position {
	switch path[0] {
	case "permissions":
		path = path[1:]
	case "configSchema":
		path = []string{"defaults"}
	}
	if path[0] == "network" {
		path = []string{"network", strconv.Itoa(slices.Index(in.lock.Plugins[id].Grants.Network, path[1]))}
	}
	return in.lockAt(id, append([]string{"grants"}, path...)...)
}
