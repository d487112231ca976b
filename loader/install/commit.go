package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/lock"
)

// commit writes the changes to config and lock. Other processes may have committed since they were planned.
func (t *transaction) commit(ctx context.Context, changes []*Change) error {
	writing := slices.DeleteFunc(slices.Clone(changes), func(c *Change) bool { return !c.writes() })
	tidies := t.set.Lock.Interrupted && t.mode != frozen
	if len(writing) == 0 && !tidies {
		// Without the record gc may free this lock's plugins, but a read-only home has no gc either.
		if err := rememberLock(t.cfg); err != nil && t.holdsLock {
			return err
		}
		return nil
	}
	if err := rememberLock(t.cfg); err != nil {
		return err
	}

	unlock, err := config.LockEdits(ctx, t.cfg.Paths)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := t.load(t.mode)
	if err != nil {
		return err
	}
	if err := t.recheck(now, writing); err != nil {
		return err
	}
	editor, err := config.OpenEditor(t.cfg.File)
	if err != nil {
		return err
	}
	entries := map[string]*lock.Entry{}
	for _, c := range writing {
		if err := t.editConfig(now.Config, editor, c); err != nil {
			return about(c.ID, err)
		}
		entries[c.ID] = nextEntry(now.Lock, c)
	}
	if err := t.write(now.Lock, editor, entries); err != nil {
		return err
	}
	for _, c := range writing {
		if c.restored {
			// A record that stays is not looked at while its id is installed, and is replaced by the next uninstall.
			_ = forgetFormer(t.cfg, c)
		}
	}
	return nil
}

// recheck makes sure that what was verified and agreed to still holds for config and lock as they are now.
func (t *transaction) recheck(now *installed.Set, changes []*Change) error {
	for _, c := range changes {
		entry := now.Lock.Plugins[c.ID]
		alreadyDone := c.New != nil && entry.Same(c.New)
		if !alreadyDone && !samePlugin(t.set, now, c.ID) {
			return fmt.Errorf("%s was changed by another command meanwhile, so nothing was written; run this one again", c.ID)
		}
		if c.New == nil {
			continue
		}
		if _, err := verifyAsLocked(now.Config, c.ID, c.New); err != nil {
			return about(c.ID, err)
		}
	}
	return checkNames(now.Lock, changes)
}

func samePlugin(then, now *installed.Set, id string) bool {
	a, wasLocked := then.Lock.Plugins[id]
	b, isLocked := now.Lock.Plugins[id]
	// `config set` may give a plugin its first entry while it is being installed.
	wanted, wants := then.Config.Plugins[id], now.Config.Plugins[id]
	return wasLocked == isLocked && a.Same(&b.Release) && wanted.Source == wants.Source && wanted.Version == wants.Version
}

func (t *transaction) editConfig(cfg *config.Config, editor *config.Editor, c *Change) error {
	if c.Action == Removed {
		if err := retire(cfg, editor, c); err != nil {
			return err
		}
		_, err := editor.Unset(config.EntryPath(c.ID)...)
		return err
	}
	var errs []error
	set := func(key string, value any) { errs = append(errs, editor.Set(config.EntryPath(c.ID, key), value)) }
	if now := cfg.Plugins[c.ID]; c.entry != nil {
		if c.entry.Source != now.Source {
			set("source", c.entry.Source)
		}
		switch c.entry.Version {
		case now.Version:
		case "":
			_, err := editor.Unset(config.EntryPath(c.ID, "version")...)
			errs = append(errs, err)
		default:
			set("version", c.entry.Version)
		}
	}
	if c.sandbox != nil {
		set("sandbox", *c.sandbox)
		if *c.sandbox {
			c.notef("the config now has sandbox: true for it, since running unconfined was allowed to another publisher")
		} else {
			c.notef("the config now has sandbox: false for it")
		}
	}
	if c.Action == Installed {
		errs = append(errs, restoreSettings(cfg, editor, c))
	}
	return errors.Join(errs...)
}

// nextEntry is the plugin's lock entry after c, or nil.
func nextEntry(locked *lock.File, c *Change) *lock.Entry {
	if c.New == nil {
		return nil
	}
	entry, ok := locked.Plugins[c.ID]
	if replaced := entry.Release; ok && replaced.Digest != c.New.Digest {
		entry.Previous = &replaced
	}
	entry.Release = *c.New
	return &entry
}

// write replaces config and lock as one. When both change, the lock first announces its new entries
// as pending on the new config. Saving the config is then the one step that makes both true.
func (t *transaction) write(locked *lock.File, editor *config.Editor, entries map[string]*lock.Entry) error {
	if !editor.Changed() {
		locked.Apply(entries)
		return locked.Write(t.cfg.LockFile)
	}
	edited, err := config.Parse(t.cfg.File, editor.Bytes())
	if edited == nil {
		return err
	}
	locked.Announce(entries, edited)
	if err := locked.Write(t.cfg.LockFile); err != nil {
		return err
	}
	saveErr := editor.Save()
	// Readers get the right state from here on, so the last write only tidies.
	settled, err := t.load(removing)
	if err == nil {
		err = settled.Lock.Write(t.cfg.LockFile)
	}
	if err != nil && saveErr == nil {
		t.warnf("the change is made, but the lock still lists it as pending (%v); `openclaw install` tidies that", err)
	}
	return saveErr
}
