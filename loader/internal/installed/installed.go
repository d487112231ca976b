// Package installed joins config, lock and store into the one view that hosts and reporting commands share.
// It runs no plugin code, asks no registry, and writes nothing outside the state folder. Start at [Load].
package installed

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/grants"
	"github.com/openclaw-go/openclaw/loader/lock"
)

// Set is every plugin that the config or the lock names.
type Set struct {
	// From [Load], Config and Lock are a pair that was on disk at one instant.
	Config *config.Config
	Lock   *lock.File

	plugins []*Plugin
}

// Load reads config and lock, side by side. It opens no plugin, so its cost is that of the two files.
func Load(options config.Options) (*Set, error) {
	paths, err := config.Locate(options)
	if err != nil {
		return nil, err
	}
	for {
		var locked *lock.File
		var lockErr error
		// An install writes both files. If the config stands still while the lock is read, they belong together.
		before := stat(paths.File)
		done := make(chan struct{})
		go func() {
			defer close(done)
			locked, lockErr = lock.Read(paths.LockFile)
		}()
		cfg, err := config.Load(options)
		<-done
		switch {
		case err != nil:
			return nil, err
		case lockErr != nil:
			return nil, lockErr
		case sameVersion(before, stat(paths.File)):
			return Join(cfg, locked), nil
		}
	}
}

// stat gives nil for a file that is absent.
func stat(file string) fs.FileInfo {
	info, _ := os.Stat(file)
	return info
}

func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

// Open is [Load] for a config that has been read already, which may have mistakes. It reads only the lock.
func Open(cfg *config.Config) (*Set, error) {
	locked, err := lock.Read(cfg.LockFile)
	if err != nil {
		return nil, err
	}
	return Join(cfg, locked), nil
}

// Join makes the set of a config and a lock that have both been read.
func Join(cfg *config.Config, locked *lock.File) *Set {
	locked.ResolvePending(cfg)
	ids := slices.AppendSeq(slices.Collect(maps.Keys(cfg.Plugins)), maps.Keys(locked.Plugins))
	slices.Sort(ids)
	s := &Set{Config: cfg, Lock: locked}
	guard := sync.OnceValue(func() *grants.Guard { return grants.NewGuard(cfg) })
	for _, id := range slices.Compact(ids) {
		p := &Plugin{ID: id, config: cfg, guard: guard}
		if p.Settings, p.Configured = cfg.Plugins[id]; !p.Configured {
			p.Settings = config.Plugin{Enabled: true, Sandbox: true}
		}
		if entry, ok := locked.Plugins[id]; ok {
			p.Locked = new(entry)
		}
		p.Enabled = p.Settings.Enabled
		s.plugins = append(s.plugins, p)
	}
	s.keepFormerHooks()
	return s
}

// All lists the plugins by id. Do not change the list.
func (s *Set) All() []*Plugin { return s.plugins }

// Plugin finds a plugin by id, or gives nil.
func (s *Set) Plugin(id string) *Plugin {
	i, found := slices.BinarySearchFunc(s.plugins, id, func(p *Plugin, id string) int { return strings.Compare(p.ID, id) })
	if !found {
		return nil
	}
	return s.plugins[i]
}
