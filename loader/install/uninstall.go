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
	t, err := in.begin(removing)
	if err != nil {
		return nil, err
	}
	defer t.close()
	var changes, listed []*Change
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		c := &Change{ID: id, Action: Removed, Old: t.locked(id)}
		if t.set.Plugin(id) != nil {
			listed = append(listed, c)
		} else if !purge || schema.CheckID(id) != nil || !slices.ContainsFunc(remains(t.cfg, id), exists) {
			return nil, notInstalled(id)
		}
		changes = append(changes, c)
	}
	if err := t.commit(ctx, listed); err != nil {
		return nil, err
	}
	var errs []error
	if purge {
		for _, c := range changes {
			errs = append(errs, about(c.ID+" is uninstalled, but not purged", removeAll(remains(t.cfg, c.ID))))
		}
	}
	return changes, errors.Join(errs...)
}

// remains lists what an uninstalled plugin leaves behind. The record of its signer comes last,
// so that the pin outlasts what it guards.
func remains(cfg *config.Config, id string) []string {
	states := filepath.Dir(installed.StateDir(cfg, id, ""))
	return []string{states, cfg.SecretsDir(id), formersFile(cfg, id)}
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
