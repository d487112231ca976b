//go:build amd64 || arm64

package broker

import (
	"context"
	"net"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Network is package sandbox's, which describes it.
type Network interface {
	Dial(ctx context.Context, address string) (net.Conn, error)
	Answer(ctx context.Context, query []byte) []byte
}

type broker struct {
	network  Network
	writable []os.FileInfo
	// ctx ends with the process.
	ctx     context.Context
	workers sync.WaitGroup
	// lookups has a place for each DNS query that may be under way.
	lookups chan struct{}

	mu sync.Mutex
	// sockets are keyed by the inode of the process's end.
	sockets map[uint64]*socket
}

const maxLookups = 16

// amd64Chmod is the number of chmod(2), which arm64 lacks. Its filter never sends this number here.
const amd64Chmod = 90

// Serve takes over a seccomp listener and answers its calls, until stop is called. The process may
// change the mode and times of what is beneath writable.
func Serve(listener int, network Network, writable []os.FileInfo) (stop func(), err error) {
	// Non-blocking, it joins Go's poller and holds no thread.
	if err := unix.SetNonblock(listener, true); err != nil {
		unix.Close(listener)
		return nil, err
	}
	file := os.NewFile(uintptr(listener), "seccomp listener")
	raw, err := file.SyscallConn()
	if err != nil {
		file.Close()
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	b := &broker{
		network: network, writable: writable, ctx: ctx,
		lookups: make(chan struct{}, maxLookups), sockets: map[uint64]*socket{},
	}
	b.workers.Go(func() {
		for c := receive(raw); c != nil; c = receive(raw) {
			b.answer(c)
		}
	})
	return func() {
		cancel()
		file.Close()
		b.workers.Wait()
	}, nil
}

func (b *broker) answer(c *call) {
	switch c.number {
	case unix.SYS_SOCKET:
		if err := b.open(c); err != nil {
			c.reply(err)
		}
	case unix.SYS_CONNECT:
		b.connect(c)
	case unix.SYS_GETSOCKNAME, unix.SYS_GETPEERNAME, unix.SYS_GETSOCKOPT, unix.SYS_RECVFROM:
		b.describe(c)
	case unix.SYS_FCHMOD:
		c.reply(b.chmod(c, target{dir: int32(c.args[0])}, c.args[1]))
	case unix.SYS_FCHMODAT:
		c.reply(b.chmod(c, target{dir: int32(c.args[0]), path: c.args[1]}, c.args[2]))
	case amd64Chmod:
		c.reply(b.chmod(c, target{dir: unix.AT_FDCWD, path: c.args[0]}, c.args[1]))
	case unix.SYS_UTIMENSAT:
		c.reply(b.setTimes(c))
	default:
		c.reply(unix.ENOSYS)
	}
}
