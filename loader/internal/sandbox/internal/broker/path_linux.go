//go:build amd64 || arm64

package broker

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// OpenWithoutLinks opens a path with O_PATH, one name at a time, and shows visit each file on the way,
// the last included. A link on the way fails with ELOOP, and one at the end is opened itself. openat2
// could do this in one call, but systemd's RestrictSUIDSGID takes that away.
func OpenWithoutLinks(path string, visit func(os.FileInfo)) (*os.File, os.FileInfo, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, nil, err
	}
	var file *os.File
	var info os.FileInfo
	for name := range strings.SplitSeq(strings.TrimSuffix(path, "/"), "/") {
		parent := unix.AT_FDCWD
		if file == nil {
			name = "/"
		} else {
			defer file.Close()
			if parent = int(file.Fd()); info.Mode()&os.ModeSymlink != 0 {
				return nil, nil, unix.ELOOP
			}
		}
		fd, err := unix.Openat(parent, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return nil, nil, err
		}
		file = os.NewFile(uintptr(fd), path)
		if info, err = file.Stat(); err != nil {
			file.Close()
			return nil, nil, err
		}
		visit(info)
	}
	return file, info, nil
}
