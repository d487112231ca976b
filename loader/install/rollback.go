package install

import (
	"context"
	"fmt"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/registry"
)

// Rollback returns a plugin to the release that its last update replaced, from the store alone.
// That release was agreed to and bound before, so nothing is asked or run. A second rollback undoes the first.
func (in *Installer) Rollback(ctx context.Context, id string) (*Change, error) {
	t, err := in.begin(installing)
	if err != nil {
		return nil, err
	}
	defer t.close()
	p := t.set.Plugin(id)
	switch {
	case p == nil || p.Locked == nil:
		return nil, notInstalled(id)
	case p.Locked.Previous == nil:
		return nil, fmt.Errorf("%s %s has replaced no other version; `openclaw versions %s` lists those that can be installed",
			id, p.Locked.Version, p.Locked.Source)
	}
	if err := t.holdStore(ctx); err != nil {
		return nil, err
	}
	c := &Change{ID: id, Action: RolledBack, Old: &p.Locked.Release, New: p.Locked.Previous}
	if c.Manifest, c.executable, err = t.verifyStored(id, c.New); err != nil {
		return nil, fmt.Errorf("cannot return to %s %s: %w; `openclaw pull %s@%s` puts it in the store",
			id, c.New.Version, err, c.New.Source, c.New.Digest)
	}
	if !installed.Wanted(t.cfg, id, *c.New) {
		c.entry = &config.Plugin{Source: c.New.Source}
		if ref, err := registry.ParseReference(c.New.Source); err == nil && ref.Kind != registry.Source {
			c.entry.Version = c.New.Version
			c.notef("the config did not allow this version, and now holds it there")
		}
	}
	// Where there is no sandbox, both releases were allowed to run without.
	if p.Configured && !p.Settings.Sandbox && t.isStranger(c) && sandbox.Support().Available {
		c.sandbox = new(true)
	}
	changes := []*Change{c}
	if err := t.commit(ctx, changes); err != nil {
		return nil, err
	}
	t.checkSettings(changes)
	return c, nil
}
