//go:build unix

package main

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// polledStdin returns standard input as a file that Go's poller watches, if it is a pipe or a socket.
// A blocking read would keep its thread, and each request would first wait for another thread to wake.
func (a *app) polledStdin() (in *os.File, restore func()) {
	info, err := a.stdin.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return a.stdin, func() {}
	}
	// The mode belongs to the open file, and writers to the same socket expect it to block.
	for _, out := range []*os.File{a.stdout, a.stderr} {
		if other, err := out.Stat(); err != nil || os.SameFile(info, other) {
			return a.stdin, func() {}
		}
	}
	stdin := a.stdin.Fd()
	flags, err := unix.FcntlInt(stdin, unix.F_GETFL, 0)
	if err != nil {
		return a.stdin, func() {}
	}
	fd, err := unix.FcntlInt(stdin, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return a.stdin, func() {}
	}
	_ = unix.SetNonblock(fd, true) // if that fails, the file works as before
	return os.NewFile(uintptr(fd), a.stdin.Name()), func() { _, _ = unix.FcntlInt(stdin, unix.F_SETFL, flags) }
}
