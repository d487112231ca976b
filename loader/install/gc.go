package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/store"
)

const locksDir = "locks"

// user is a config that has installed into the home's store.
type user struct {
	LockFile string `json:"lockFile"`
	// StateDir is where its hosts say what they are running.
	StateDir string `json:"stateDir"`
}

// rememberConfig tells later runs of gc about a config. They find the home's own without being told.
func rememberConfig(cfg *config.Config) error {
	own, err := config.Locate(config.Options{Home: cfg.Home})
	if err != nil || own.LockFile == cfg.LockFile {
		return err
	}
	path := filepath.Join(cfg.Home, locksDir, fileNameFor(cfg.LockFile+"\n"+cfg.StateDir)+".json")
	if exists(path) {
		return nil
	}
	return writeRecord(path, user{cfg.LockFile, cfg.StateDir})
}

// GC frees what is in the store and is needed by no lock that has installed into it, no rollback
// and no running host. It waits for installs that are under way.
func (in *Installer) GC(ctx context.Context, dryRun bool) (store.Swept, error) {
	cfg, err := config.Load(in.Config)
	if err != nil {
		return store.Swept{}, err
	}
	st := store.Open(cfg.Home)
	swept, err := st.Sweep(ctx, dryRun, func() (store.Keep, error) {
		keep, err := needed(cfg, dryRun)
		if err != nil {
			return keep, fmt.Errorf("nothing was freed, because it is not known what is still needed: %w", err)
		}
		return keep, nil
	})
	if err != nil || dryRun {
		return swept, err
	}
	return swept, forgetPulls(cfg.Home, st)
}

func needed(cfg *config.Config, dryRun bool) (keep store.Keep, err error) {
	own, err := config.Load(config.Options{Home: cfg.Home})
	if own == nil {
		return keep, err
	}
	add := func(u user) (int, error) {
		releases, err := u.releases()
		for _, r := range releases {
			keep.Releases = append(keep.Releases, registry.Digest(r.Digest))
			if r.Signature != "" {
				keep.Signatures = append(keep.Signatures, registry.Digest(r.Signature))
			}
		}
		return len(releases), err
	}
	for _, c := range []*config.Config{cfg, own} {
		if _, err := add(user{c.LockFile, c.StateDir}); err != nil {
			return keep, err
		}
	}
	err = eachRecord(filepath.Join(cfg.Home, locksDir), func(path string, u user) error {
		count, err := add(u)
		// A lock that is missing from a folder which is still there may be on another git branch.
		if err == nil && count == 0 && !dryRun && !exists(filepath.Dir(u.LockFile)) {
			return os.Remove(path)
		}
		return err
	})
	return keep, err
}

// releases lists what the user's lock names, in whichever role, and what its hosts are running.
func (u user) releases() ([]lock.Release, error) {
	locked, err := lock.Read(u.LockFile)
	if err != nil {
		return nil, err
	}
	releases, err := installed.Held(u.StateDir)
	add := func(entry lock.Entry) {
		releases = append(releases, entry.Release)
		if entry.Previous != nil {
			releases = append(releases, *entry.Previous)
		}
	}
	for _, entry := range locked.Plugins {
		add(entry)
	}
	for _, pending := range locked.Pending {
		if pending.Then != nil {
			add(*pending.Then)
		}
	}
	return releases, err
}
