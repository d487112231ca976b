// Package atomicfile replaces a file so that a reader, or the machine after a crash,
// finds either all of the old content or all of the new. [Write] is for files that people own,
// and [Create] for those that this program does.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"
)

const maxSymlinks = 40

// Write replaces the file at path and returns once the change is on disk. A new file gets perm,
// less the umask. One that exists keeps its mode, its owner and any symbolic link that leads to it.
func Write(path string, data []byte, perm fs.FileMode) error {
	if old, err := os.Stat(path); err == nil {
		perm = old.Mode().Perm() // so that the draft of a private file is never readable by others
	}
	target, err := followLinks(path)
	if err == nil {
		err = replace(target, filepath.Dir(target), perm, func(draft *os.File) error {
			_, err := draft.Write(data)
			if old, statErr := os.Stat(target); err == nil && statErr == nil {
				keepOwner(draft, old)
				err = draft.Chmod(old.Mode().Perm())
			}
			return err
		})
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is the temporary file's, which means nothing to the user
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// Create gives path what fill writes, and exactly this mode whatever the umask. It makes the missing folders.
// The draft is written in the folder drafts, which must be on the same file system.
// If fill fails, path is as it was.
func Create(path, drafts string, mode fs.FileMode, fill func(io.Writer) error) error {
	if err := errors.Join(Mkdir(drafts), Mkdir(filepath.Dir(path))); err != nil {
		return err
	}
	return replace(path, drafts, 0o600, func(draft *os.File) error { return cmp.Or(fill(draft), draft.Chmod(mode)) })
}

// Bytes is the fill function for content that is in memory.
func Bytes(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

func replace(path, drafts string, perm fs.FileMode, fill func(*os.File) error) error {
	name := filepath.Join(drafts, fmt.Sprintf(".%s%020d", filepath.Base(path), rand.Uint64()))
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if err = fill(draft); err == nil {
		err = draft.Sync()
	}
	if err = cmp.Or(err, draft.Close()); err == nil {
		// Windows refuses to replace a file while a reader has it open, so this tries again there.
		err = robustio.Rename(name, path)
	}
	if err != nil {
		_ = os.Remove(name)
		return err
	}
	return syncDir(filepath.Dir(path))
}

// Mkdir makes dir and its missing parents, which other users can read whatever the umask.
func Mkdir(dir string) error {
	_, err := os.Stat(dir)
	parent := filepath.Dir(dir)
	if !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := Mkdir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(os.Chmod(dir, 0o755), syncDir(parent))
}

// Sweep removes the temporary files that a [Write] of path left behind when its process was killed.
// The caller must know that no Write of path is under way.
func Sweep(path string) {
	target, err := followLinks(path)
	if err != nil {
		return
	}
	dir, name := filepath.Split(target)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		// The random number is longer than a date that someone would name a backup with.
		if suffix, ok := strings.CutPrefix(entry.Name(), "."+name); ok && len(suffix) > 14 && strings.Trim(suffix, "0123456789") == "" {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// followLinks differs from filepath.EvalSymlinks in that the last target need not exist yet.
func followLinks(path string) (string, error) {
	for range maxSymlinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if path = target; !filepath.IsAbs(target) {
			path = dir + string(filepath.Separator) + target
		}
	}
	return "", errors.New("too many symbolic links")
}
