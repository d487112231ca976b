package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/schema"
)

// Uninstall removes plugins from config and lock. Their state and settings are kept for the same signer's return.
// With purge those are deleted, unless another config uses them, and the signer is forgotten.
// That also works for a plugin which is already uninstalled.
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
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	for _, id := range ids {
		c := &Change{ID: id, Action: Removed}
		if p := set.Plugin(id); p != nil {
			if p.Locked != nil {
				c.Old = &p.Locked.Release
			}
			steps = append(steps, &step{Change: c})
		} else if !purge || schema.CheckID(id) != nil || !slices.ContainsFunc(leftovers(set.Config, id), exists) {
			return nil, notInstalled(id)
		}
		changes = append(changes, c)
	}
	if err := (&applier{planned: set, load: load, warnf: in.warnf}).commit(ctx, steps, set.Lock.NeedsRewrite); err != nil {
		return nil, err
	}
	if !purge {
		return changes, nil
	}
	used, err := usesBeside(set.Config, ids)
	if err != nil {
		return changes, fmt.Errorf("%s is uninstalled, but not purged, because it is not known what is in use: %w",
			strings.Join(ids, ", "), err)
	}
	for _, c := range changes {
		err = errors.Join(err, about(c.ID+" is uninstalled, but not purged", removeLeftovers(set.Config, c, used)))
	}
	return changes, err
}
