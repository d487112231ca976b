package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// setDirect has writes bypass the page cache. A file system that cannot do so refuses, and nothing changes.
func setDirect(file *os.File, direct bool) {
	flags := 0
	if direct {
		flags = unix.O_DIRECT
	}
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFL, flags)
}
