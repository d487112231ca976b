//go:build amd64 || arm64

package broker

import (
	"encoding/binary"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// target is how a call names a file: by a path in the process's memory from dir, or with none, by dir.
type target struct {
	dir      int32
	path     uint64
	noFollow bool
}

// chmod changes a mode, but adds no bit that would give other users the file or its owner's rights.
func (b *broker) chmod(c *call, t target, argument uint64) error {
	file, info, err := b.openWritable(c, t)
	if err != nil {
		return err
	}
	defer file.Close()
	mode := uint32(argument) & 0o7777
	added := mode &^ info.Sys().(*syscall.Stat_t).Mode
	switch {
	case added&(unix.S_ISUID|unix.S_ISGID|unix.S_IWOTH) != 0:
		return unix.EPERM
	case !info.IsDir() && mode&(unix.S_ISUID|unix.S_ISGID) != 0:
		// Writing to a file clears these, so keeping them could put them back on new content.
		return unix.EPERM
	case info.IsDir() && added&0o077 != 0 && b.isGrant(info):
		// The granted folder is what keeps other users from all that is in it.
		return unix.EPERM
	}
	return unix.Chmod(ownPath(file), mode)
}

// setTimes answers utimensat(2).
func (b *broker) setTimes(c *call) error {
	var times []unix.Timespec // none means now
	if at := c.args[2]; at != 0 {
		times = make([]unix.Timespec, 2)
		raw := make([]byte, binary.Size(times))
		if err := c.withMemory(func(m memory) error { return m.read(at, raw) }); err != nil {
			return err
		}
		if _, err := binary.Decode(raw, binary.NativeEndian, times); err != nil {
			return err
		}
	}
	file, _, err := b.openWritable(c, target{int32(c.args[0]), c.args[1], c.args[3]&unix.AT_SYMLINK_NOFOLLOW != 0})
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.UtimesNanoAt(unix.AT_FDCWD, ownPath(file), times, 0)
}

// openWritable opens the target if it is in a write grant and belongs to the user. It finds the file as
// the process would, and then again from the root, to see which folders really hold it.
func (b *broker) openWritable(c *call, t target) (*os.File, os.FileInfo, error) {
	found, err := t.open(c)
	if err != nil {
		return nil, nil, err
	}
	defer found.Close()
	wanted, err := found.Stat()
	if err != nil {
		return nil, nil, err
	}
	path, err := os.Readlink(ownPath(found))
	if err != nil {
		return nil, nil, err
	}
	granted := false
	file, info, err := OpenWithoutLinks(path, func(step os.FileInfo) { granted = granted || b.isGrant(step) })
	if err != nil {
		return nil, nil, unix.EPERM
	}
	// The host may be root, whose powers the process must not borrow.
	owned := int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
	if !granted || !owned || !os.SameFile(info, wanted) || info.Mode().Type()&^(os.ModeDir|os.ModeSymlink) != 0 {
		file.Close()
		return nil, nil, unix.EPERM
	}
	return file, info, nil
}

func (b *broker) isGrant(info os.FileInfo) bool {
	return slices.ContainsFunc(b.writable, func(grant os.FileInfo) bool { return os.SameFile(grant, info) })
}

func (t target) open(c *call) (*os.File, error) {
	path, flags := c.proc("cwd"), unix.O_PATH|unix.O_CLOEXEC
	if t.dir != unix.AT_FDCWD {
		path = c.proc("fd/" + strconv.Itoa(int(t.dir)))
	}
	if t.path != 0 {
		var given string
		err := c.withMemory(func(m memory) (err error) {
			given, err = m.readPath(t.path)
			return err
		})
		// The C library changes a file that it holds open through /proc/self.
		switch rest, isSelf := strings.CutPrefix(given, "/proc/self/"); {
		case err != nil:
			return nil, err
		case isSelf:
			path = c.proc(rest)
		case given == "" || given[0] == '/':
			path = given
		default:
			path += "/" + given
		}
		if t.noFollow {
			flags |= unix.O_NOFOLLOW
		}
	}
	fd, err := unix.Open(path, flags, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), path)
	if err := c.stillWaiting(); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// ownPath names the very file that is open, for the calls that refuse an O_PATH descriptor.
func ownPath(file *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())) }
