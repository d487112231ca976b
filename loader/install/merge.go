package install

import (
	"context"
	"errors"
	"maps"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// load reads config and lock. With merge it also takes a lock that git left with a conflict. It then returns
// the releases that are still to replace an entry of the merged lock.
func load(options config.Options, merge bool) (*installed.Set, map[string]lock.Release, error) {
	set, err := installed.Load(options)
	conflict, ok := errors.AsType[*lock.Conflict](err)
	if !ok || !merge {
		return set, nil, err
	}
	cfg, err := config.Load(options)
	if err != nil {
		return nil, nil, err
	}
	merged, updates := mergeLocks(cfg, conflict.Ours, conflict.Theirs)
	return installed.Join(cfg, merged), updates, nil
}

// mergeLocks takes whole entries from the two sides of a conflict. Where they lock one plugin to different versions,
// the newer one that the config allows is an update of the other, so it is verified and agreed to as any update is.
func mergeLocks(cfg *config.Config, ours, theirs *lock.File) (merged *lock.File, updates map[string]lock.Release) {
	ours.ResolvePending(cfg)
	theirs.ResolvePending(cfg)
	merged, updates = &lock.File{Plugins: maps.Clone(theirs.Plugins), NeedsRewrite: true}, map[string]lock.Release{}
	for id, from := range ours.Plugins {
		to, onBoth := theirs.Plugins[id]
		allowed := func(e lock.Entry) bool { return installed.Wanted(cfg, id, e.Release) }
		switch {
		case !onBoth:
		case from.Version != to.Version || from.Source != to.Source:
			if allowed(from) && (!allowed(to) || older(to.Version, from.Version)) {
				from, to = to, from
			}
			if allowed(to) {
				updates[id] = to.Release
			}
		case from.HooksCheck != from.HooksSum():
			// Only their side changed the plugin, and git put a part of that change into our entry.
			from = to
		}
		merged.Plugins[id] = from
	}
	return merged, updates
}

// unmix corrects the entry that an update from a merge conflict starts at. Lines that only the other side changed
// are in no conflict, so git has put them in this entry too, where they would pass for consent.
func unmix(ctx context.Context, f *facts) {
	f.locked.Grants = diff.Grants{}
	if f.oldManifest != nil {
		f.locked.Grant(f.oldManifest)
		f.hooks = f.locked.Grants.Hooks
	}
	digest := registry.Digest(f.locked.Digest)
	attached, _ := f.origin.Signatures(ctx, digest) // without them, the entry keeps the signer that it has
	for _, signed := range registry.Verified(digest, attached) {
		if string(signed.Digest) == f.locked.Signature {
			f.locked.Signer = signed.Key.String()
		}
	}
	if f.locked.Inherits == f.locked.Signer {
		f.locked.Inherits = ""
	}
}
