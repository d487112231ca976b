package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// replace ignores the mode: on Windows a file takes its access list from its folder.
func replace(path string, data []byte, _ fs.FileMode) error {
	pending, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	defer os.Remove(pending.Name())
	_, err = pending.Write(data)
	if err := errors.Join(err, pending.Sync(), pending.Close()); err != nil {
		return err
	}
	return os.Rename(pending.Name(), path)
}
