// Package atomicfile replaces a file so that a reader, or the machine after a crash,
// finds either all of the old content or all of the new. Start at [Write].
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const maxSymlinks = 40

// Write replaces the file at path and returns once the change is on disk. A new file gets perm,
// less the umask. One that exists keeps its mode, its owner and any symbolic link that leads to it.
func Write(path string, data []byte, perm fs.FileMode) error {
	target, err := followLinks(path)
	if err == nil {
		err = replace(target, data, perm)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is the temporary file's, which means nothing to the user
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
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
