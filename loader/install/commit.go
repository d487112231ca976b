package install

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/configfile"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// commit writes the steps to config and lock. Other processes may have committed since they were planned.
// With rewrite, it writes the lock even if no step changes it.
func (a *applier) commit(ctx context.Context, steps []*step, rewrite bool) error {
	cfg := a.planned.Config
	steps = slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return !s.writes() })
	err := cfg.Remember()
	idle := len(steps) == 0 && !rewrite
	if idle {
		recordGuards(a.planned)
	}
	if idle && a.endHold == nil {
		// The home may be read-only, and then has no gc that needs the record.
		return nil
	}
	if idle || err != nil {
		return err
	}

	unlock, err := configfile.Lock(ctx, cfg.File, cfg.LockFile)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := a.load()
	if err != nil {
		return err
	}
	if err := recheck(a.planned, now, steps); err != nil {
		return err
	}
	editor, err := configfile.Open(cfg.File)
	if err != nil {
		return err
	}
	entries := map[string]*lock.Entry{}
	var restored []*step
	for _, s := range steps {
		err := editConfig(now.Config, editor, s)
		if err == nil && s.Action == Installed {
			var done bool
			if done, err = restoreSettings(cfg, editor, s.Change); done {
				restored = append(restored, s)
			}
		}
		if err != nil {
			return about(s.ID, err)
		}
		entries[s.ID] = nextEntry(now.Lock, s.Change)
	}
	if err := a.write(now.Lock, editor, entries); err != nil {
		return err
	}
	for _, s := range restored {
		// A record that stays is not read while its id is installed, and the next uninstall replaces it.
		_ = forgetUninstalled(cfg, s.Change)
	}
	if now, err = a.load(); err != nil {
		a.warnf("%v", err)
		return nil
	}
	recordGuards(now)
	checkSettings(now.Config, steps)
	return nil
}

// recordGuards makes a guard block if it leaves the lock even before a host has run it. That is left to the host
// where the state folder may be another user's, as in an image or under sudo: it could not use our private files.
func recordGuards(set *installed.Set) {
	home, state := set.Config.Home, set.Config.StateDir
	if filepath.Dir(state) == home && !belongsToAnother(home) && !belongsToAnother(state) {
		set.RecordGuards()
	}
}

// recheck makes sure that what was verified and agreed to still holds for config and lock as they are now.
func recheck(then, now *installed.Set, steps []*step) error {
	for _, s := range steps {
		entry := now.Lock.Plugins[s.ID]
		alreadyDone := s.New != nil && entry.Same(s.New)
		if !alreadyDone && !samePlugin(then, now, s.ID) {
			return fmt.Errorf("%s was changed by another command meanwhile, so nothing was written; run this one again", s.ID)
		}
		if s.New == nil {
			continue
		}
		if _, err := verifyAsLocked(now.Config, s.ID, s.New); err != nil {
			return about(s.ID, err)
		}
	}
	return checkNames(now, steps)
}

func samePlugin(then, now *installed.Set, id string) bool {
	a, wasLocked := then.Lock.Plugins[id]
	b, isLocked := now.Lock.Plugins[id]
	// `config set` may give a plugin its first entry while it is being installed.
	wanted, wants := then.Config.Plugins[id], now.Config.Plugins[id]
	return wasLocked == isLocked && a.Same(&b.Release) && wanted.Source == wants.Source && wanted.Version == wants.Version
}

func editConfig(cfg *config.Config, editor *configfile.Editor, s *step) error {
	var errs []error
	set := func(key string, value any) { errs = append(errs, editor.Set(config.EntryPath(s.ID, key), value)) }
	unset := func(keys ...string) {
		_, err := editor.Unset(config.EntryPath(s.ID, keys...)...)
		errs = append(errs, err)
	}
	if s.Action == Removed {
		errs = append(errs, recordUninstalled(cfg, editor, s.Change))
		unset()
	}
	if now := cfg.Plugins[s.ID]; s.entry != nil {
		if s.entry.Plugin != "" {
			set("plugin", s.entry.Plugin)
		}
		if s.entry.Source != now.Source {
			set("source", s.entry.Source)
		}
		switch s.entry.Version {
		case now.Version:
		case "":
			unset("version")
		default:
			set("version", s.entry.Version)
		}
	}
	if s.prefix != "" {
		set("prefix", s.prefix)
	}
	if s.sandbox != nil {
		set("sandbox", *s.sandbox)
		if *s.sandbox {
			s.notef("the config now has sandbox: true for it, since running unconfined was allowed for another signer")
		} else {
			s.notef("the config now has sandbox: false for it")
		}
	}
	return errors.Join(errs...)
}

// nextEntry is the plugin's lock entry after c, or nil.
func nextEntry(locked *lock.File, c *Change) *lock.Entry {
	if c.New == nil {
		return nil
	}
	entry, ok := locked.Plugins[c.ID]
	if ok && entry.Digest != c.New.Digest {
		entry.Previous = c.Old
	}
	entry.Release = *c.New
	return &entry
}

// write replaces config and lock as one. When both change, the lock first announces its new entries
// as pending on the new config. Saving the config is then the one step that makes both true.
func (a *applier) write(locked *lock.File, editor *configfile.Editor, entries map[string]*lock.Entry) error {
	paths := a.planned.Config.Paths
	if !editor.Changed() {
		locked.Apply(entries)
		return locked.Write(paths.LockFile)
	}
	edited, err := config.Parse(paths.File, editor.Bytes())
	if edited == nil {
		return err
	}
	locked.Announce(entries, edited)
	if err := locked.Write(paths.LockFile); err != nil {
		return err
	}
	saveErr := editor.Save()
	// Readers get the right state from here on, so the last write only removes the pending section.
	settled, err := a.load()
	if err == nil {
		err = settled.Lock.Write(paths.LockFile)
	}
	if err != nil && saveErr == nil {
		a.warnf("the change is made, but the lock still lists it as pending (%v); `%s` tidies that",
			err, diag.Command("install"))
	}
	return saveErr
}

// checkSettings finds the plugins that are now installed but cannot start with the settings that they have.
// It also notes the hooks whose timeout the config caps.
func checkSettings(cfg *config.Config, steps []*step) {
	for _, s := range steps {
		if s.New != nil && s.changesLock() {
			_, s.Problem = cfg.PluginConfig(s.ID, s.Manifest)
			s.Notes = append(s.Notes, installed.CappedHooks(cfg, s.Manifest.Hooks)...)
		}
	}
}
