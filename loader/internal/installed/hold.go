package installed

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/openclaw-go/openclaw/loader/lock"
)

// A hold is a shared lock on an empty file that is named for a release's digests, so it ends with its process.
const holdsDir = "holds"

// Hold keeps gc from freeing the locked release until release is called or this process ends.
func (p *Plugin) Hold() (release func(), err error) {
	if p.Locked == nil {
		return nil, p.notInstalled()
	}
	dir := filepath.Join(p.config.StateDir, holdsDir)
	name := strings.ReplaceAll(p.Locked.Digest+"_"+p.Locked.Signature, ":", "-")
	for err == nil {
		hold := flock.New(filepath.Join(dir, name), flock.SetPermissions(0o644))
		if err = os.MkdirAll(dir, 0o755); err == nil {
			err = hold.RLock()
		}
		// Held may have removed the file between our opening and our locking it.
		if err == nil && isInPlace(hold) {
			return func() { _ = hold.Unlock() }, nil
		}
		_ = hold.Unlock()
	}
	return nil, fmt.Errorf("the state folder must be writable (set stateDir to move it): %w", err)
}

func isInPlace(hold *flock.Flock) bool {
	locked, lockedErr := hold.Stat()
	named, namedErr := os.Stat(hold.Path())
	return lockedErr == nil && namedErr == nil && os.SameFile(locked, named)
}

// Held lists the Digest and Signature of each release that a live host holds, and clears away the holds that have ended.
func Held(stateDir string) ([]lock.Release, error) {
	dir := filepath.Join(stateDir, holdsDir)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var held []lock.Release
	for _, entry := range entries {
		probe := flock.New(filepath.Join(dir, entry.Name()))
		free, err := probe.TryLock()
		if err != nil {
			return nil, err
		}
		if !free {
			digest, signature, _ := strings.Cut(strings.ReplaceAll(entry.Name(), "-", ":"), "_")
			held = append(held, lock.Release{Digest: digest, Signature: signature})
		} else if isInPlace(probe) {
			_ = os.Remove(probe.Path()) // an ended hold that stays does no harm
		}
		_ = probe.Unlock()
	}
	return held, nil
}
