// Package configfile reads, locks and saves the file of a config. What its keys mean is for package config to say.
package configfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamledit"
	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/registry/atomicfile"
)

const (
	// FormatVersion is the newest config format that this release reads, and the one it writes.
	FormatVersion = 1
	maxFileBytes  = 16 << 20
)

// Read reads and closes a config or a secret that was just opened, refusing one that is too large to be either.
func Read(f *os.File, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil {
		data.Grow(int(min(info.Size(), maxFileBytes)) + bytes.MinRead)
	}
	if _, err := data.ReadFrom(io.LimitReader(f, maxFileBytes+1)); err != nil {
		return nil, err
	}
	if data.Len() > maxFileBytes {
		return nil, &fs.PathError{Op: "read", Path: f.Name(), Err: fmt.Errorf("larger than the limit of %d MiB", maxFileBytes>>20)}
	}
	return data.Bytes(), nil
}

// CheckVersion refuses a file whose format this release does not know.
func CheckVersion(file string, root *yaml.Node) error {
	n, r := yamlnode.Child(root, "version"), yamlnode.Report{File: file}
	if yamlnode.IsNull(n) {
		return nil
	}
	switch version, err := strconv.Atoi(n.Value); {
	case err != nil || version < 1:
		r.Add(n, "format-version", "version is the config's format, a whole number", fmt.Sprintf("write `version: %d`", FormatVersion))
	case version > FormatVersion:
		r.Add(n, "format-version", fmt.Sprintf("this config has format version %d, newer than the %d that this openclaw reads",
			version, FormatVersion), "upgrade openclaw")
	}
	return r.Findings.Err()
}

// Lock waits until no other process is changing the config or its lock file, and keeps them out until
// unlock is called or this process ends. Read both files after taking it. It is not reentrant.
func Lock(ctx context.Context, file, lockFile string) (unlock func(), err error) {
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	// Locking the folder itself leaves nothing behind in a team's repository. Windows and NFS need a file.
	for _, lock := range []*flock.Flock{flock.New(dir, flock.SetFlag(os.O_RDONLY)), flock.New(filepath.Join(dir, ".openclaw.editing"))} {
		if _, err = lock.TryLockContext(ctx, 5*time.Millisecond); err == nil {
			atomicfile.Sweep(file)
			atomicfile.Sweep(lockFile)
			return func() { _ = lock.Unlock() }, nil
		}
	}
	return nil, fmt.Errorf("waiting to edit %s: %w", file, err)
}

// Edit applies change to the config and saves it, under [Lock].
func Edit(ctx context.Context, file, lockFile string, change func(*Editor) error) error {
	unlock, err := Lock(ctx, file, lockFile)
	if err != nil {
		return err
	}
	defer unlock()
	editor, err := Open(file)
	if err != nil {
		return err
	}
	if err := change(editor); err != nil {
		return err
	}
	return editor.Save()
}

// Editor changes values in the text of a config, leaving comments, order, layout and line ends as they are.
type Editor struct {
	*yamledit.Editor
	file string
}

// Open reads a config for editing. It may have mistakes, but must be YAML of a known format.
func Open(file string) (*Editor, error) {
	data, err := Read(os.Open(file))
	if errors.Is(err, fs.ErrNotExist) {
		data, err = fmt.Appendf(nil, "version: %d\n", FormatVersion), nil
	}
	if err != nil {
		return nil, err
	}
	editor, err := yamledit.New(file, data)
	if err != nil {
		return nil, err
	}
	return &Editor{editor, file}, CheckVersion(file, editor.Root())
}

// Save writes the file, if it has changed.
func (e *Editor) Save() error {
	if !e.Changed() {
		return nil
	}
	return atomicfile.Write(e.file, e.Bytes(), 0o644)
}
