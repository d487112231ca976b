//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// keeper holds granted files open on the file systems that give a file a new inode once nothing has it
// open: 9p, with which WSL2 mounts Windows drives, and proc. A rule belongs to the inode, and would be lost.
type keeper struct {
	mounts func() ([]byte, error)
	held   []*os.File
}

func newKeeper() keeper {
	return keeper{mounts: sync.OnceValues(func() ([]byte, error) { return os.ReadFile("/proc/self/mountinfo") })}
}

func (k *keeper) closeOrHold(file *os.File) {
	if k.forgetsInode(file) {
		k.held = append(k.held, file)
	} else {
		file.Close()
	}
}

// forgetsInode goes by the list of mounts, since statfs on 9p gives the type of the server's file system.
func (k *keeper) forgetsInode(file *os.File) bool {
	var stat unix.Stat_t
	if unix.Fstat(int(file.Fd()), &stat) != nil || unix.Major(stat.Dev) != 0 {
		return false // it is on a disk
	}
	mounts, _ := k.mounts()
	_, line, _ := bytes.Cut(mounts, fmt.Appendf(nil, " 0:%d /", unix.Minor(stat.Dev)))
	_, kind, _ := bytes.Cut(line, []byte(" - "))
	return bytes.HasPrefix(kind, []byte("9p ")) || bytes.HasPrefix(kind, []byte("proc "))
}

func (k *keeper) release() {
	for _, file := range k.held {
		file.Close()
	}
}
