package install

import (
	"context"
	"fmt"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Rollback returns a plugin to the release that its last update replaced, from the store alone.
// That release was agreed to and bound before, so nothing is asked or run. A second rollback undoes the first.
func (in *Installer) Rollback(ctx context.Context, id string) (*Change, error) {
	j, err := in.begin(terms{})
	if err != nil {
		return nil, err
	}
	defer j.close()
	f := &facts{request: request{id: id}}
	switch f.lookUp(j.set); {
	case f.locked == nil:
		return nil, notInstalled(id)
	case f.settings == nil && j.set.Plugin(id).Guards():
		return nil, fmt.Errorf("the entry of %s has left the config, so its hooks would run without the settings "+
			"that they had; put the entry back first", id)
	case f.locked.Previous == nil:
		return nil, fmt.Errorf("%s %s has replaced no other version; `%s` lists those that can be installed",
			id, f.locked.Version, diag.Command("versions", f.locked.Source))
	}
	if f.plugin = f.locked.Previous.PluginID(id); f.settings != nil && f.plugin != j.set.Config.PluginID(id) {
		return nil, fmt.Errorf("the config no longer has %s as an instance of %s", id, f.plugin)
	}
	if err := j.applier.holdStore(ctx); err != nil {
		return nil, err
	}
	previous := f.locked.Previous
	if err := j.resolver.refuseWithdrawn(f, previous); err != nil {
		return nil, err
	}
	if f.artifact, err = j.resolver.stored(id, previous); err != nil {
		return nil, fmt.Errorf("cannot return to %s %s: %w; `%s` puts it in the store",
			id, previous.Version, err, diag.Command("pull", previous.Source+"@"+previous.Digest))
	}
	f.unconfinedAccepted = j.resolver.unconfinedAccepted(id, previous)
	j.terms.allow = 0 // a rollback records no consent
	s := decideRollback(f, j.terms, installed.Wanted(j.set.Config, id, *previous))
	s.anywhere, _ = j.set.Config.Resolver().Resolve(previous.Repository()) // it is only printed
	j.resolver.addPolicyFacts(f)
	if err := s.checkPolicy(f); err != nil {
		return nil, err
	}
	if err := j.applier.commit(ctx, []*step{s}, false); err != nil {
		return nil, err
	}
	return s.Change, nil
}

// decideRollback is [decide] for a return to the previous release, which the config may not allow as it is.
func decideRollback(f *facts, t terms, allowed bool) *step {
	s := &step{Change: &Change{ID: f.id, Action: RolledBack, Old: f.old(), New: f.locked.Previous, Manifest: f.release.Manifest}}
	if !allowed {
		s.entry = &config.Plugin{Plugin: s.New.Plugin, Source: s.New.Source}
		if !isFolderSource(s.New) {
			s.entry.Version = s.New.Version
			s.notef("the config did not allow this version, so it now pins it")
		}
	}
	// The operator named this release, so a hook that checks less is only pointed out.
	s.checkGuard(f)
	s.decideSandbox(f, t)
	s.Needs = 0
	return s
}
