package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// resolve works out the change that r asks for, and the consent that it takes. It writes nothing to the home.
func (t *transaction) resolve(ctx context.Context, r request) (*Change, error) {
	if r.remove {
		return &Change{ID: r.id, Action: Removed, Old: t.locked(r.id)}, nil
	}
	var c *Change
	if r.keep {
		c = t.stored(r.id)
	}
	if c == nil {
		var err error
		if c, err = t.fetchVerified(ctx, r); err != nil {
			return nil, err
		}
	}
	if t.mode == updating || t.mode == previewing {
		if !r.keep && t.set.Plugin(r.id).InStep() && older(c.New.Version, c.Old.Version) {
			// Whoever can delete a tag could otherwise bring back a version with a known hole.
			r.keep = true
			kept, err := t.resolve(ctx, r)
			if err == nil {
				kept.notef("the newest version at %s is now %s, which is older", c.New.Source, c.New.Version)
			}
			return kept, err
		}
		if c.Action == Unchanged && registry.IsExact(r.ref.Version) {
			c.notef("the config holds it at this version; `openclaw install %s` lifts that", r.ref.Repository())
		}
	}
	t.weigh(c, r)
	return c, nil
}

// locked returns the release that the lock has for id, or nil.
func (t *transaction) locked(id string) *lock.Release {
	entry, ok := t.set.Lock.Plugins[id]
	if !ok {
		return nil
	}
	return &entry.Release
}

// stored returns the change of nothing if the store has the locked release whole and trusted, or else nil.
func (t *transaction) stored(id string) *Change {
	old := t.locked(id)
	m, executable, err := t.verifyStored(id, old)
	if err != nil {
		return nil
	}
	return &Change{ID: id, Action: Unchanged, Old: old, New: old, Manifest: m, executable: executable}
}

// verifyStored checks a release in the store as a host would before it starts it.
func (t *transaction) verifyStored(id string, r *lock.Release) (m *schema.Manifest, executable registry.Executable, err error) {
	release, err := verifyAsLocked(t.cfg, id, r)
	if err != nil {
		return nil, executable, err
	}
	executable, err = release.Executable(registry.ThisPlatform())
	// A frozen install believes a file that nobody has written to. Hosts hash it at each start,
	// so that can delay a repair, but never runs an edited file.
	if err == nil && (t.mode != frozen || !t.store.Untouched(executable)) {
		err = t.store.VerifyExecutable(executable)
	}
	return release.Manifest, executable, err
}

// verifyAsLocked is the check that a host will make of r at each start, once the config names r's source.
func verifyAsLocked(cfg *config.Config, id string, r *lock.Release) (*registry.Release, error) {
	next := *cfg
	next.Plugins = map[string]config.Plugin{id: {Source: r.Source}}
	return installed.Verify(&next, id, *r)
}

// fetchVerified gets and checks everything of a release but its executable.
func (t *transaction) fetchVerified(ctx context.Context, r request) (*Change, error) {
	if r.keep && (r.ref.Kind != registry.Source || t.Offline) {
		old := t.locked(r.id)
		r.ref.Version, r.ref.Digest = old.Version, registry.Digest(old.Digest)
	}
	from, ref, err := t.open(ctx, r.ref)
	if err != nil {
		return nil, err
	}
	lockedSignature := func(old *lock.Release) (registry.Signature, error) {
		if stored, err := t.store.Signature(registry.Digest(old.Signature)); err == nil {
			return stored, nil
		}
		return from.Signature(ctx, registry.Digest(old.Signature))
	}
	if old, get := t.locked(r.id), lockedSignature; r.keep && old.Signature != "" {
		// The lock names both, so they cost one round trip together.
		early := sync.OnceValues(func() (registry.Signature, error) { return get(old) })
		var done sync.WaitGroup
		done.Go(func() { _, _ = early() })
		defer done.Wait()
		lockedSignature = func(*lock.Release) (registry.Signature, error) { return early() }
	}
	release, err := t.fetch(ctx, from, ref, r)
	if err != nil {
		return nil, err
	}

	m := release.Manifest
	c := &Change{
		ID: m.ID, Old: t.locked(m.ID), Manifest: m, origin: from, release: release,
		New: &lock.Release{Source: r.ref.Repository(), Version: m.Version, Digest: string(release.Digest)},
	}
	c.New.Grant(m)
	if c.Old != nil && t.samePlace(c.Old.Source, r.ref) {
		c.New.Source = c.Old.Source
	}
	if c.executable, err = release.Executable(registry.ThisPlatform()); err != nil {
		return nil, err
	}
	if err := cmp.Or(t.checkName(c, r), t.checkTag(c, r)); err != nil {
		return nil, err
	}
	if r.ref.Kind == registry.Source {
		c.Vouched = OwnSource
	} else if err := t.verifySigner(ctx, c, lockedSignature); err != nil {
		return nil, err
	}
	if err := t.assignOwner(c); err != nil {
		return nil, err
	}
	t.compare(ctx, c)
	if t.mode == frozen && c.movesLock() {
		return nil, t.lockWouldChange(difference(c))
	}
	if r.typed && !r.asWritten {
		c.entry = t.entryFor(c, r.ref)
	}
	return c, nil
}

// checkTag refuses other content under a version that the lock knows. A digest says that it is meant.
func (t *transaction) checkTag(c *Change, r request) error {
	if c.Old == nil || r.ref.Kind == registry.Source || r.ref.Digest != "" {
		return nil
	}
	for _, known := range []*lock.Release{c.Old, t.set.Lock.Plugins[c.ID].Previous} {
		if known != nil && known.Source == c.New.Source && known.Version == c.New.Version && known.Digest != c.New.Digest {
			return fmt.Errorf("the tag of version %s has moved: the lock has digest %s, and %s now gives %s; "+
				"ask the publisher why, and to take it all the same run `openclaw install %[3]s@%[4]s`",
				known.Version, known.Digest, c.New.Source, c.New.Digest)
		}
	}
	return nil
}

// compare sets what c does to the lock, and how the plugin differs from the one that it replaces.
func (t *transaction) compare(ctx context.Context, c *Change) {
	if c.Old == nil {
		c.Action, c.Gains = Installed, diff.Exceeds(diff.Grants{}, c.New.Grants)
		return
	}
	c.Action, c.Gains = Updated, diff.Exceeds(c.Old.Grants, c.New.Grants)
	if len(c.Gains) == 0 && c.Old.Same(c.New) && !c.trustLapsed() {
		c.Action, c.New = Fetched, c.Old
		if t.stored(c.ID) != nil {
			c.Action, c.origin = Unchanged, nil
		}
		return
	}
	if t.mode == frozen || c.Old.Digest == c.New.Digest {
		return
	}
	before, err := t.store.Release(registry.Digest(c.Old.Digest))
	if errors.Is(err, registry.ErrNotFound) && c.Old.Source == c.New.Source && c.Vouched != OwnSource {
		// In a fresh clone the lock is all there is of the old release.
		ref, _ := registry.ParseReference(c.Old.Source)
		ref.Digest = registry.Digest(c.Old.Digest)
		before, err = c.origin.Fetch(ctx, t.absolute(ref))
	}
	if err == nil {
		c.Review = diff.Compare(before.Manifest, c.Manifest)
	}
}

// difference says why a locked release, fetched again, does not give the entry that the lock has.
func difference(c *Change) string {
	switch {
	case c.Old.Digest != c.New.Digest:
		return fmt.Sprintf("its source builds to digest %s, not the locked %s", c.New.Digest, c.Old.Digest)
	case len(c.Gains) > 0:
		return "the lock grants less than its manifest asks for (it " + c.Gains[0].Message + ")"
	case c.trustLapsed():
		return "the trust rule under which its signer was accepted is gone"
	}
	return "the locked signature is not one that is trusted"
}

// entryFor gives the source and version with which the config is to record a typed reference; nil if it does.
func (t *transaction) entryFor(c *Change, ref registry.Reference) *config.Plugin {
	entry := config.Plugin{Source: ref.Repository(), Version: ref.Version}
	// A digest is the lock's to keep, and a prerelease matches no version that does not name one.
	if ref.Digest != "" {
		entry.Version = c.New.Version
	}
	if now, ok := t.cfg.Plugins[c.ID]; ok && now.Source == entry.Source && now.Version == entry.Version {
		return nil
	}
	return &entry
}

func (c *Change) notef(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}
