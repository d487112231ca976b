package install

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// terms are what holds for every plugin of one call.
type terms struct {
	purpose purpose
	// frozen refuses any change to the lock, and takes the lock as the consent.
	frozen bool
	// preview writes nothing at all.
	preview bool
	// merge resolves a merge conflict in the lock.
	merge   bool
	allow   Permit
	machine sandbox.Capabilities
	// lockFile is for messages.
	lockFile string
}

// purpose is what a release is fetched for.
type purpose int

const (
	toInstall purpose = iota
	toStore
	toRun
)

// step is a decision about one plugin: the change that the caller is told of, and what it takes to make it.
type step struct {
	*Change
	artifact
	// oldExecutable is that of the release that is replaced, if it is known.
	oldExecutable registry.Executable
	// signature is the one that the lock is to record. It is zero if there is none to store.
	signature registry.Signature
	// entry is the plugin, source and version to write in the config; nil leaves them.
	entry *config.Plugin
	// prefix is to be written in the config, unless it is empty.
	prefix string
	// anywhere is the plugin's reference, for printed commands.
	anywhere registry.Reference
	// sandbox is the value to write for that key of the config; nil leaves it.
	sandbox *bool
	// acceptUnconfined is set if the home is to record the yes to running without a sandbox.
	acceptUnconfined bool
}

// writes reports whether the step touches config or lock.
func (s *step) writes() bool {
	return s.changesLock() || s.entry != nil || s.sandbox != nil || s.prefix != ""
}

// decide works out what is to happen to one plugin, and the consent that it takes. It does no I/O.
func decide(f *facts, t terms) (*step, error) {
	s := &step{Change: &Change{ID: f.id, Old: f.old(), Notes: f.notes}, artifact: f.artifact, anywhere: f.anywhere}
	if f.settings == nil || f.settings.Prefix != f.prefix {
		s.prefix = f.prefix
	}
	switch {
	case f.goal == remove:
		s.Action, s.Manifest = Removed, f.oldManifest
		s.checkGuard(f)
		return s, nil
	case f.goal == keepLocked && f.intact:
		s.Action, s.New, s.Manifest = Unchanged, s.Old, f.release.Manifest
	default:
		if err := s.takeRelease(f, t); err != nil {
			return nil, err
		}
	}
	s.checkWithdrawal(f, t)
	if t.frozen && s.changesLock() {
		return nil, t.lockWouldChange(difference(s.Change))
	}
	if f.goal == update && s.Action == Unchanged && registry.IsExact(f.ref.Version) {
		s.notef("the config pins it at this version; `%s` unpins it", f.installCommand(f.anywhere.Repository()))
	}
	if t.purpose == toStore {
		if s.changesLock() {
			s.Action, s.Gains, s.Review = Fetched, nil, nil
		}
		return s, nil
	}
	if t.purpose == toInstall && s.writes() {
		s.checkGuard(f)
	}
	if t.frozen {
		s.Needs = 0
	} else if needsGrants(s.Change, f, t) {
		s.Needs |= Grants
	}
	s.decideSandbox(f, t)
	return s, s.checkPolicy(f)
}

// takeRelease makes the lock entry for the release that was found, unless it is to be refused.
func (s *step) takeRelease(f *facts, t terms) error {
	m := f.release.Manifest
	s.Manifest, s.New = m, &lock.Release{
		Plugin: f.instanceOf(), Source: f.source, Version: m.Version, Digest: string(f.release.Digest),
	}
	s.New.Grant(m)
	if err := cmp.Or(s.checkID(f, t), checkTag(f, s.New)); err != nil {
		return err
	}
	s.chooseSigner(f)
	s.assignOwner(f)
	if f.formerPlugin != "" && t.purpose == toInstall {
		// Otherwise an edit of the plugin key would hand secrets past the pinned signer.
		s.Needs |= SignerChange
		s.notef("it takes over the settings in its entry, which was the plugin %s until now", f.formerPlugin)
	}
	s.compare(f)
	if f.record {
		s.entry = entryFor(f, m.Version)
	}
	return nil
}

// checkID judges the plugin that was found at a source which config and lock do not know. A signature does not say
// where a release belongs, so a signed plugin can be put under another's name. But a repository need not be named for
// its plugin. So an id that differs from the name is refused only where the name promises an id, or where the plugin
// would replace one that the operator has.
func (s *step) checkID(f *facts, t terms) error {
	if f.otherName == "" {
		return nil
	}
	var objection string
	switch {
	case f.ref.Digest != "":
		// The operator named the content itself.
	case f.nameIsID:
		objection = fmt.Sprintf("not %s; another plugin was put under this name", f.otherName)
	case t.purpose != toInstall:
	case f.ref.Kind == registry.Layout && s.Old != nil && s.Old.Digest == s.New.Digest:
		// It is a copy of the installed release, in a folder of any name.
	case s.Old != nil:
		objection = "under another name, and would replace the one from " + s.Old.Source
	case f.settings != nil && f.settings.Source != "":
		objection = "under another name, and would replace the one from " + f.settings.Source
	}
	if objection != "" {
		return fmt.Errorf("%s holds the plugin %s, %s; if %[2]s is what you want from there, run `%[4]s` and try again",
			f.source, f.plugin, objection, diag.Command("config", "set", "plugins.entries."+s.ID+".source", f.source))
	}
	if s.Old == nil && f.ref.Kind == registry.Remote {
		s.notef("its id is %s, although its repository is named %s", f.plugin, f.otherName)
	}
	return nil
}

// checkTag refuses other content under a version that the lock knows, unless the operator named its digest.
func checkTag(f *facts, next *lock.Release) error {
	if f.locked == nil || f.ref.Kind == registry.Source || f.ref.Digest != "" {
		return nil
	}
	for _, known := range []*lock.Release{f.old(), f.locked.Previous} {
		if known != nil && known.Source == next.Source && known.Version == next.Version && known.Digest != next.Digest {
			return fmt.Errorf("the tag of version %s has moved: the lock has digest %s, and %s now gives %s; "+
				"ask the publisher why, and to install it anyway run `%s`",
				known.Version, known.Digest, next.Source, next.Digest, f.installCommand(f.anywhere.Repository()+"@"+next.Digest))
		}
	}
	return nil
}

// compare sets what the step does to the lock, and how the plugin differs from the one that it replaces.
func (s *step) compare(f *facts) {
	if s.Old == nil {
		s.Action, s.Gains = Installed, diff.Exceeds(diff.Grants{}, s.New.Grants)
		return
	}
	s.Gains = diff.Exceeds(s.Old.Grants, s.New.Grants)
	switch {
	case len(s.Gains) > 0 || !s.Old.Same(s.New) || s.lostTrustRule():
		s.Action = Updated
		if f.oldManifest != nil {
			s.Review, s.oldExecutable = review(f), f.oldExecutable
		}
	case f.intact:
		s.Action, s.New, s.origin = Unchanged, s.Old, nil
	default:
		s.Action, s.New = Fetched, s.Old
	}
}

// review lists how the release differs from the locked one.
func review(f *facts) []diff.Change {
	changes := diff.Compare(f.oldManifest, f.release.Manifest)
	if f.oldExecutable == f.executable {
		return changes
	}
	changes = append(changes, diff.CodeChanged("its executable"))
	slices.SortStableFunc(changes, func(a, b diff.Change) int { return a.Class.Rank() - b.Class.Rank() })
	return changes
}

// entryFor gives the source and version with which the config is to record a reference; nil if it already does.
func entryFor(f *facts, version string) *config.Plugin {
	entry := config.Plugin{Plugin: f.instanceOf(), Source: f.ref.Repository(), Version: f.ref.Version}
	// Only the lock keeps digests. The config gets the version, since a prerelease must be named to be allowed.
	if f.ref.Digest != "" {
		entry.Version = version
	}
	if now := f.settings; now != nil && cmp.Or(now.Plugin, f.id) == f.plugin &&
		now.Source == entry.Source && now.Version == entry.Version {
		return nil
	}
	return &entry
}

// needsGrants reports whether the operator must agree to the signer and to what the plugin can do.
func needsGrants(c *Change, f *facts, t terms) bool {
	// A plugin from another source and another publisher would take over the settings of the installed one.
	takesOver := c.Old != nil && c.Pinned != nil && c.Old.Source != c.New.Source
	switch {
	case t.purpose == toRun:
		isNew := len(c.Gains) > 0 || c.Pinned != nil || c.lostTrustRule()
		return isNew && c.Trust != OwnSource && c.New.Grants.WantsPermission()
	case c.Trust == OwnSource && f.typed:
		return takesOver
	}
	return c.Old == nil || len(c.Gains) > 0 || takesOver || c.lostTrustRule()
}

// skipReason says why an update stays at the locked release rather than move to the one that it found.
// It is empty if the update goes ahead.
func skipReason(f *facts, found *registry.Release) string {
	version, locked, previous := found.Manifest.Version, f.locked, f.locked.Previous
	switch {
	case f.lockedWithdrawal() != "":
		// Any release that remains is better.
	case older(version, locked.Version):
		// Whoever can delete a tag could otherwise bring back a version with a known hole.
		return fmt.Sprintf("the newest version at %s is now %s, which is older", locked.Source, version)
	case previous != nil && previous.Digest == string(found.Digest):
		return fmt.Sprintf("%s is skipped, because you went back from it; to take it, run `%s`",
			version, f.installCommand(f.anywhere.String()))
	}
	return ""
}

// difference says why a locked release, fetched again, does not give the entry that the lock has.
func difference(c *Change) string {
	switch {
	case c.Old.Digest != c.New.Digest:
		return fmt.Sprintf("its source builds to digest %s, not the locked %s", c.New.Digest, c.Old.Digest)
	case len(c.Gains) > 0:
		return "the lock grants less than its manifest asks for (it " + c.Gains[0].Message + ")"
	case c.lostTrustRule():
		return "the trust rule under which its signer was accepted is gone"
	}
	return "the locked signature is not one that is trusted"
}

func (t terms) lockWouldChange(why string) error {
	return fmt.Errorf("%s, so %s would change; run `%s` without --frozen, and keep the lock that it writes",
		why, t.lockFile, diag.Command("install"))
}
