package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/store"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema/diag"
)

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
		return keep, about("nothing was freed, because it is not known what is still needed", err)
	})
	if err != nil || dryRun {
		return swept, err
	}
	return swept, forgetPulls(cfg.Home, st)
}

func needed(cfg *config.Config, dryRun bool) (keep store.Keep, err error) {
	others, err := cfg.Others()
	if err != nil {
		return keep, err
	}
	for _, known := range append(others, cfg.Known()) {
		releases, err := releasesOf(cfg, known)
		// A config that is missing from a folder which is still there may be on another git branch.
		if err == nil && len(releases) == 0 && !dryRun && !exists(filepath.Dir(known.LockFile)) {
			err = cfg.Forget(known)
		}
		if err != nil {
			return keep, err
		}
		for _, r := range releases {
			keep.Releases = append(keep.Releases, registry.Digest(r.Digest))
			if r.Signature != "" {
				keep.Signatures = append(keep.Signatures, registry.Digest(r.Signature))
			}
		}
	}
	return keep, nil
}

// releasesOf lists what a config's lock names, in whichever role, and what its hosts are running.
func releasesOf(cfg *config.Config, known config.Known) ([]lock.Release, error) {
	locked, err := lock.Read(known.LockFile)
	if err != nil {
		return nil, err
	}
	if locked.Missing {
		other, err := cfg.LoadOther(known)
		if err != nil {
			return nil, err
		}
		if len(other.Plugins) > 0 {
			return nil, fmt.Errorf("%s names plugins, but %s is missing or empty; restore it, or write it anew with `%s`",
				known.File, known.LockFile, diag.ShellLine("openclaw", "--home", cfg.Home, "--config", known.File, "install"))
		}
	}
	releases, err := installed.Held(known.StateDir)
	for _, entry := range locked.Entries() {
		releases = append(releases, entry.Release)
		if entry.Previous != nil {
			releases = append(releases, *entry.Previous)
		}
	}
	return releases, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
