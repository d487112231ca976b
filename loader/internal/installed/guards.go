package installed

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/record"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// A guard is a plugin with a blocking hook. Only the lock says what it covers, and a bad merge can take its entry
// out. So the state folder has a record of the blocking hooks of each guard that a config has had.
const (
	guardsFolder = "guards"
	guardRecord  = ".json"
	// A guard that has left both files keeps its record under this name, in case the config alone comes back.
	formerGuardRecord = ".former"
)

type hooks = map[schema.HookName]schema.Hook

// Routing is the locked grants, by which a host routes calls and events without opening the manifest.
// A guard that was edited out of the lock still blocks what it covers: hooks that fail the lock's check give way
// to the manifest's, and a missing entry to the guard's record. If those cannot be read, it guards everything.
func (p *Plugin) Routing() *diff.Grants {
	if p.Locked == nil {
		if recorded := p.recordedHooks(); recorded != nil {
			return &diff.Grants{Hooks: recorded}
		}
		return &diff.Grants{Hooks: p.hooksRecordedElsewhere()}
	}
	if p.formerHooks != nil {
		routing := p.Locked.Grants
		routing.Hooks = maps.Clone(p.formerHooks)
		for name := range BlockingHooks(&p.Locked.Grants) {
			routing.Hooks[name] = schema.Hook{May: schema.MayBlock}
		}
		return &routing
	}
	if p.Locked.HooksCheck == p.Locked.HooksSum() {
		return &p.Locked.Grants
	}
	routing := p.Locked.Grants
	if m, err := p.Describe(); err == nil {
		routing.Hooks = diff.GrantsOf(m).Hooks
	} else {
		routing.Hooks = everyBlockingHook()
	}
	return &routing
}

// Guards reports whether the plugin has a blocking hook.
func (p *Plugin) Guards() bool { return len(BlockingHooks(p.Routing())) > 0 }

// BlockingHooks picks the hooks that make a plugin a guard.
func BlockingHooks(grants *diff.Grants) map[schema.HookName]schema.Hook {
	blocking := maps.Clone(grants.Hooks)
	maps.DeleteFunc(blocking, func(name schema.HookName, _ schema.Hook) bool { return !name.Blocking() })
	return blocking
}

func everyBlockingHook() hooks {
	all := hooks{}
	for _, name := range schema.BlockingHooks() {
		all[name] = schema.Hook{May: schema.MayBlock}
	}
	return all
}

func guardsDir(cfg *config.Config) string {
	return filepath.Join(cfg.StateDir, guardsFolder, record.Name(cfg.File))
}

func (p *Plugin) recordedHooks() hooks {
	for _, suffix := range []string{guardRecord, formerGuardRecord} {
		if recorded, err := record.Read[hooks](filepath.Join(guardsDir(p.config), p.ID+suffix)); err != nil {
			return everyBlockingHook()
		} else if recorded != nil {
			return recorded
		}
	}
	return nil
}

// hooksRecordedElsewhere looks for a guard of this name under every config and state folder that the home knows.
// The change that lost its lock entry may also have moved the config, as to a new checkout, or set stateDir.
func (p *Plugin) hooksRecordedElsewhere() (found hooks) {
	others, _ := p.config.Others() // those that can be read are all that there is to go by
	for _, known := range append(others, p.config.Known(), config.Known{StateDir: filepath.Join(p.config.Home, "state")}) {
		dir := filepath.Join(known.StateDir, guardsFolder)
		configs, _ := os.ReadDir(dir)
		for _, each := range configs {
			switch recorded, err := record.Read[hooks](filepath.Join(dir, each.Name(), p.ID+guardRecord)); {
			case err != nil, found != nil && recorded != nil && !reflect.DeepEqual(found, recorded):
				return everyBlockingHook()
			case recorded != nil:
				found = recorded
			}
		}
	}
	return found
}

// RecordGuards brings the records up to date. Call it before the set is shared. A guard that cannot be recorded
// has a [Plugin.Problem]. It returns the guards that have left both the config and the lock since the last call.
func (s *Set) RecordGuards() (gone []string) {
	dir := guardsDir(s.Config)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		id, isCurrent := strings.CutSuffix(file.Name(), guardRecord)
		path := filepath.Join(dir, file.Name())
		switch p := s.Plugin(strings.TrimSuffix(id, formerGuardRecord)); {
		case p == nil && isCurrent:
			gone = append(gone, id)
			_ = os.Rename(path, filepath.Join(dir, id+formerGuardRecord)) // if that fails, the notice is repeated
		case p != nil && p.Locked != nil && !p.Guards():
			_ = os.Remove(path) // a record that stays can only block more
		}
	}
	for _, p := range s.plugins {
		if p.Locked != nil && p.formerHooks == nil && p.Guards() {
			p.unrecorded = p.recordGuard(dir)
		}
	}
	return gone
}

// keepFormerHooks finds the guards whose lock entries cannot be believed. It writes nothing.
func (s *Set) keepFormerHooks() {
	files, _ := os.ReadDir(guardsDir(s.Config))
	for _, file := range files {
		id := strings.TrimSuffix(file.Name(), filepath.Ext(file.Name()))
		if p := s.Plugin(id); p != nil && p.Locked != nil && p.dropsHooksUnchecked() {
			p.formerHooks = p.recordedHooks()
		}
	}
}

// dropsHooksUnchecked reports whether the lock has a guard check less than its record says, and the plugin's own
// manifest does not confirm that. A bad merge can leave another plugin's entry under the guard's name.
func (p *Plugin) dropsHooksUnchecked() bool {
	drops := func(grants *diff.Grants) bool {
		for name, had := range p.recordedHooks() {
			if has, kept := grants.Hooks[name]; !kept || diff.GuardsLess(had, has) {
				return true
			}
		}
		return false
	}
	if !drops(p.Routing()) {
		return false
	}
	m, err := p.Describe()
	return err != nil || p.Problem() != nil || !drops(new(diff.GrantsOf(m)))
}

func (p *Plugin) recordGuard(dir string) error {
	path, blocking := filepath.Join(dir, p.ID+guardRecord), BlockingHooks(p.Routing())
	if recorded, _ := record.Read[hooks](path); reflect.DeepEqual(recorded, blocking) {
		return nil
	}
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = record.Write(path, blocking)
	}
	if err != nil {
		return fmt.Errorf("the state folder must be writable (set stateDir to move it): %w", err)
	}
	return nil
}
