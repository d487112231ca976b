//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// keepOwner may fail: only root can give a file away, and only root's edit would lock its owner out.
func keepOwner(draft *os.File, old fs.FileInfo) {
	owner := old.Sys().(*syscall.Stat_t)
	_ = draft.Chown(int(owner.Uid), int(owner.Gid))
}

func syncDir(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
