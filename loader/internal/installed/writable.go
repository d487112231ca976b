package installed

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckStateDir says whether plugins can keep their state, audit files included.
func CheckStateDir(dir string) error {
	if err := CheckWritable(dir); err != nil {
		return fmt.Errorf("the state folder %s is not writable (%w); set stateDir to one that is", dir, err)
	}
	return nil
}

// CheckWritable tries a folder or, if it is yet to be made, the nearest one above it.
func CheckWritable(dir string) error {
	probe, err := os.CreateTemp(dir, ".probe")
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return CheckWritable(filepath.Dir(dir))
	}
	if err == nil {
		// A full disk may still take an empty file.
		_, err = probe.Write(make([]byte, 16<<10))
		err = errors.Join(err, probe.Close(), os.Remove(probe.Name()))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
