package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/opencontainers/go-digest"

	"github.com/openclaw-go/openclaw/loader/internal/node"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/atomicfile"
)

const lockPoll = 10 * time.Millisecond

// lock is shared by writers and held alone by a sweep. The kernel frees it when its holder dies.
func (s *Store) lock() (*flock.Flock, error) {
	return flock.New(filepath.Join(s.root, "lock"), flock.SetPermissions(0o644)), atomicfile.Mkdir(s.root)
}

// Begin keeps [Store.Sweep] out until end is called. Hold it from before the first pull until a
// lock file names what was pulled. Any number of callers can hold it at once.
func (s *Store) Begin(ctx context.Context) (end func(), err error) {
	lock, err := s.lock()
	if err == nil {
		s.clearDrafts(lock)
		_, err = lock.TryRLockContext(ctx, lockPoll)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to the store: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}

// clearDrafts frees what killed writers left. With no writer alive, that is every draft.
func (s *Store) clearDrafts(lock *flock.Flock) {
	if drafts, _ := os.ReadDir(filepath.Join(s.root, draftsDir)); len(drafts) == 0 {
		return
	}
	if alone, _ := lock.TryLock(); alone {
		_ = s.sweepDir(draftsDir, nil, false, &Swept{})
		_ = lock.Unlock()
	}
}

// Keep lists what a sweep spares. A release stands for all its parts and its executables.
type Keep struct{ Releases, Signatures []registry.Digest }

// Swept counts what a sweep removed.
type Swept struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// Sweep removes everything but what keep lists; a dry run only counts it. It calls keep once no
// writer is at work, so nothing can be pulled and locked between the listing and the removal.
func (s *Store) Sweep(ctx context.Context, dryRun bool, keep func() (Keep, error)) (swept Swept, err error) {
	lock, err := s.lock()
	if err == nil {
		_, err = lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return swept, fmt.Errorf("cannot write to the store: %w", err)
	}
	defer lock.Close()
	wanted, err := keep()
	if err != nil {
		return swept, err
	}
	spared, err := s.pathsOf(wanted)
	if err != nil {
		return swept, err
	}
	// Documents go first, so that a sweep that is killed leaves no release without its executable.
	for _, dir := range []string{documentsDir, executablesDir, draftsDir} {
		if err := s.sweepDir(dir, spared, dryRun, &swept); err != nil {
			return swept, err
		}
	}
	return swept, nil
}

func (s *Store) pathsOf(keep Keep) (map[string]bool, error) {
	paths := map[string]bool{}
	for _, bundle := range keep.Signatures {
		if bundle.Validate() == nil {
			paths[s.documentPath(bundle)] = true
		}
	}
	for _, index := range keep.Releases {
		release, err := s.Release(index)
		// A damaged release is of no more use than an absent one.
		if errors.Is(err, registry.ErrNotFound) || errors.Is(err, registry.ErrMismatch) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("cannot tell what release %s needs: %w", index, err)
		}
		for _, part := range release.Parts() {
			paths[s.documentPath(digest.FromBytes(part))] = true
		}
		// A home can be shared by machines of several platforms.
		for _, platform := range release.Platforms() {
			executable, _ := release.Executable(platform)
			paths[s.ExecutablePath(executable)], paths[node.Tree(s.ExecutablePath(executable))] = true, true
		}
	}
	return paths, nil
}

func (s *Store) sweepDir(name string, spared map[string]bool, dryRun bool, swept *Swept) error {
	entries, err := os.ReadDir(filepath.Join(s.root, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(s.root, name, entry.Name())
		if spared[path] {
			continue
		}
		err := filepath.WalkDir(path, func(_ string, found fs.DirEntry, err error) error {
			if err != nil || found.IsDir() {
				return err
			}
			info, err := found.Info()
			if err == nil {
				swept.Files++
				swept.Bytes += info.Size()
			}
			return err
		})
		if err == nil && !dryRun {
			err = node.Remove(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
