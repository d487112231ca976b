package install

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/schema"
)

// Uninstall removes plugins from config and lock. Their state and settings are kept for the same signer's return.
// With purge those are deleted, and the signer is forgotten; that also works for a plugin which is already uninstalled.
func (in *Installer) Uninstall(ctx context.Context, purge bool, ids ...string) ([]*Change, error) {
	// Mistakes in the config do not stop a removal, which may be the way to fix them.
	load := func() (*installed.Set, error) {
		cfg, err := config.Load(in.Config)
		if cfg == nil {
			return nil, err
		}
		return installed.Open(cfg)
	}
	set, err := load()
	if err != nil {
		return nil, err
	}
	var changes []*Change
	var steps []*step
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		f := &facts{request: request{id: id}}
		f.lookUp(set)
		c := &Change{ID: id, Action: Removed, Old: f.old()}
		if set.Plugin(id) != nil {
			steps = append(steps, &step{Change: c})
		} else if !purge || schema.CheckID(id) != nil || !slices.ContainsFunc(leftovers(set.Config, id), exists) {
			return nil, notInstalled(id)
		}
		changes = append(changes, c)
	}
	if err := (&applier{planned: set, load: load, warnf: in.warnf}).commit(ctx, steps, set.Lock.Interrupted); err != nil {
		return nil, err
	}
	var errs []error
	if purge {
		for _, c := range changes {
			errs = append(errs, about(c.ID+" is uninstalled, but not purged", removeAll(leftovers(set.Config, c.ID))))
		}
	}
	return changes, errors.Join(errs...)
}

// leftovers lists what an uninstalled plugin leaves behind. The record of its signer comes last,
// so that the signer stays pinned for as long as any of its data is left.
func leftovers(cfg *config.Config, id string) []string {
	states := filepath.Dir(installed.StateDir(cfg, id, ""))
	return []string{states, cfg.SecretsDir(id), uninstalledFile(cfg, id)}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func removeAll(paths []string) error {
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
