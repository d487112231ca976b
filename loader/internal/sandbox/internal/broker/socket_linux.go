//go:build amd64 || arm64

package broker

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A process learns that a non-blocking connect has ended when its socket turns writable. A Unix socket
// is not writable while more than a quarter of its send buffer is in use, so each starts with filler in
// it, which the host takes out when the dial ends. The kernel doubles sendBuffer.
const sendBuffer = 64 << 10

var filler [sendBuffer/2 + 1]byte

// maxQuery is more than a DNS query with the longest name takes.
const maxQuery = 512

// socket is the host's side of what the process takes for a TCP or UDP socket.
type socket struct {
	ours      *net.UnixConn
	ipv6, udp bool
	// requested carries the address to dial, once.
	requested chan netip.AddrPort

	mu sync.Mutex
	// peer is the address that the process gave to connect.
	peer netip.AddrPort
	// result is EINPROGRESS until the dial ends, and 0 if it succeeded.
	result unix.Errno
	// waiting is a blocking connect.
	waiting *call
}

// newSocket also returns the process's end.
func newSocket(ipv6, udp bool) (s *socket, theirs int, err error) {
	kind := unix.SOCK_STREAM
	if udp {
		// This kind keeps messages apart and, unlike SOCK_DGRAM, can send to nothing but its other end.
		kind = unix.SOCK_SEQPACKET
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	file, theirs := os.NewFile(uintptr(pair[0]), "socket"), pair[1]
	defer file.Close()
	if !udp {
		if err = unix.SetsockoptInt(theirs, unix.SOL_SOCKET, unix.SO_SNDBUF, sendBuffer); err == nil {
			_, err = unix.Write(theirs, filler[:])
		}
	}
	var ours net.Conn
	if err == nil {
		ours, err = net.FileConn(file)
	}
	if err != nil {
		unix.Close(theirs)
		return nil, 0, err
	}
	return &socket{
		ours: ours.(*net.UnixConn), ipv6: ipv6, udp: udp,
		requested: make(chan netip.AddrPort, 1), result: unix.EINPROGRESS,
	}, theirs, nil
}

// serve returns when the process has closed its end of s, or has ended.
func (b *broker) serve(s *socket) {
	defer s.ours.Close()
	defer context.AfterFunc(b.ctx, func() { s.ours.Close() })()
	if s.udp {
		b.answerQueries(s)
		return
	}
	remote, err := b.dial(s)
	s.finishConnect(err)
	if err != nil {
		// The socket stays known, since the process has yet to ask for the error.
		_ = s.ours.CloseWrite()
		_, _ = io.Copy(io.Discard, s.ours)
		return
	}
	defer remote.Close()
	defer context.AfterFunc(b.ctx, func() { remote.Close() })()
	b.workers.Go(func() {
		copyBytes(s.ours, remote)
		_ = s.ours.CloseWrite()
	})
	copyBytes(remote, s.ours)
	_ = s.ours.CloseRead()
	if remote, ok := remote.(interface{ CloseWrite() error }); ok {
		_ = remote.CloseWrite()
	}
	s.awaitHangUp()
}

// copyBytes keeps io.Copy from splicing, which would hold two more descriptors for each direction.
func copyBytes(to io.Writer, from io.Reader) {
	_, _ = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
}

// dial waits for the process to connect s, and then dials. It gives up if the process closes its end.
func (b *broker) dial(s *socket) (net.Conn, error) {
	ctx, cancel := context.WithCancel(b.ctx)
	go func() {
		s.awaitHangUp()
		cancel()
	}()
	defer func() {
		_ = s.ours.SetReadDeadline(time.Unix(1, 0))
		<-ctx.Done()
		_ = s.ours.SetReadDeadline(time.Time{})
	}()
	select {
	case peer := <-s.requested:
		return b.network.Dial(ctx, peer.String())
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// awaitHangUp waits, without reading, until both directions are closed or the read deadline passes.
func (s *socket) awaitHangUp() {
	if raw, err := s.ours.SyscallConn(); err == nil {
		_ = raw.Read(func(fd uintptr) bool { return pending(fd, 0) != 0 })
	}
}

// finishConnect tells the process how its dial ended.
func (s *socket) finishConnect(err error) {
	result := errnoOf(err, unix.EHOSTUNREACH)
	if errors.Is(err, os.ErrPermission) {
		result = unix.EACCES
	} else if errors.Is(err, context.DeadlineExceeded) {
		result = unix.ETIMEDOUT
	}
	s.mu.Lock()
	s.result = result
	waiting := s.waiting
	s.mu.Unlock()
	_, _ = io.CopyN(io.Discard, s.ours, int64(len(filler)))
	if waiting != nil {
		waiting.reply(result)
	}
}

// answerQueries acts as the name server at whatever address the process connected s to.
func (b *broker) answerQueries(s *socket) {
	for {
		query := make([]byte, maxQuery)
		n, err := s.ours.Read(query)
		if err != nil {
			return
		}
		b.lookups <- struct{}{}
		b.workers.Go(func() {
			defer func() { <-b.lookups }()
			if answer := b.network.Answer(b.ctx, query[:n]); answer != nil {
				_, _ = s.ours.Write(answer)
			}
		})
	}
}
