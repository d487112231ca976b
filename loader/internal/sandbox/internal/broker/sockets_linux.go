//go:build amd64 || arm64

package broker

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// maxSockets bounds what one process can make the host hold: two descriptors for each.
const maxSockets = 512

const dnsPort = 53

// open answers socket(2).
func (b *broker) open(c *call) error {
	const flags = unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC
	family, kind, protocol := int32(c.args[0]), int32(c.args[1])&^flags, int32(c.args[2])
	isTCP := kind == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP)
	isUDP := kind == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP)
	if !isTCP && !isUDP {
		return unix.EPROTONOSUPPORT
	}
	b.mu.Lock()
	full := len(b.sockets) >= maxSockets
	b.mu.Unlock()
	if full {
		return unix.EMFILE
	}
	s, theirs, err := newSocket(family == unix.AF_INET6, isUDP)
	if err != nil {
		return err
	}
	defer unix.Close(theirs)
	var stat unix.Stat_t
	if err := errors.Join(unix.Fstat(theirs, &stat), unix.SetNonblock(theirs, c.args[1]&unix.SOCK_NONBLOCK != 0)); err != nil {
		s.ours.Close()
		return err
	}
	b.mu.Lock()
	b.sockets[stat.Ino] = s
	b.mu.Unlock()
	// This ends when the last copy of the other end is closed, also if the process never got one.
	b.workers.Go(func() {
		b.serve(s)
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.sockets[stat.Ino] == s {
			delete(b.sockets, stat.Ino)
		}
	})
	return c.replyWithFile(theirs, c.args[1]&unix.SOCK_CLOEXEC != 0)
}

// socketOf finds the socket in a call's first argument, or returns nil. A process that swaps its
// descriptors meanwhile confuses only itself.
func (b *broker) socketOf(c *call) *socket {
	var stat unix.Stat_t
	if unix.Stat(c.proc("fd/"+c.descriptor()), &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.sockets[stat.Ino]
}

// connect answers connect(2): at once if the socket is non-blocking, and else when the dial ends.
func (b *broker) connect(c *call) {
	s := b.socketOf(c)
	if s == nil {
		c.reply(unix.ENOTSOCK)
		return
	}
	var peer netip.AddrPort
	err := c.withMemory(func(m memory) (err error) {
		peer, err = readAddress(m, c.args[1], uint32(c.args[2]))
		return err
	})
	if err != nil {
		c.reply(err)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.udp && peer.Port() != dnsPort:
		c.reply(unix.EPERM)
		return
	case s.udp:
		s.peer, s.result = peer, 0
	case !s.peer.IsValid():
		s.peer = peer
		s.requested <- peer
	case s.peer != peer:
		c.reply(unix.EISCONN)
		return
	}
	if s.result != unix.EINPROGRESS || !isBlocking(c) {
		c.reply(s.result)
		return
	}
	if s.waiting != nil {
		s.waiting.reply(unix.EALREADY)
	}
	s.waiting = c
}

func isBlocking(c *call) bool {
	info, _ := os.ReadFile(c.proc("fdinfo/" + c.descriptor()))
	var position, flags int
	_, _ = fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags)
	return flags&unix.O_NONBLOCK == 0
}

// describe answers the calls that would show the process a Unix socket where it expects its own kind.
func (b *broker) describe(c *call) {
	s := b.socketOf(c)
	if s == nil {
		c.resume()
		return
	}
	s.mu.Lock()
	peer, result := s.peer, s.result
	s.mu.Unlock()
	// Each of these calls takes a buffer, and then the address of its size.
	give := func(argument int, value []byte) error {
		return c.withMemory(func(m memory) error { return writeSized(m, c.args[argument], c.args[argument+1], value) })
	}
	switch c.number {
	case unix.SYS_GETSOCKNAME:
		c.reply(give(1, encodeAddress(netip.AddrPort{}, s.ipv6)))
	case unix.SYS_GETPEERNAME:
		if result != 0 {
			c.reply(unix.ENOTCONN)
			return
		}
		c.reply(give(1, encodeAddress(peer, s.ipv6)))
	case unix.SYS_GETSOCKOPT: // the filter sends only SO_ERROR here
		if !peer.IsValid() {
			result = 0
		}
		c.reply(give(3, binary.NativeEndian.AppendUint32(nil, uint32(result))))
	case unix.SYS_RECVFROM:
		// Resolvers check who answered. The pair's end has no address, so the kernel leaves this one in place.
		if s.udp {
			_ = give(4, encodeAddress(peer, s.ipv6))
		}
		c.resume()
	}
}

// writeSized fills a buffer as far as the size at sizeAt allows, and sets that to the value's size.
func writeSized(m memory, bufferAt, sizeAt uint64, value []byte) error {
	var size [4]byte
	if err := m.read(sizeAt, size[:]); err != nil {
		return err
	}
	if err := m.write(bufferAt, value[:min(len(value), int(binary.NativeEndian.Uint32(size[:])))]); err != nil {
		return err
	}
	return m.write(sizeAt, binary.NativeEndian.AppendUint32(nil, uint32(len(value))))
}

// readAddress copies a struct sockaddr_in or sockaddr_in6.
func readAddress(m memory, at uint64, size uint32) (netip.AddrPort, error) {
	var raw [unix.SizeofSockaddrInet6]byte
	if err := m.read(at, raw[:min(size, uint32(len(raw)))]); err != nil {
		return netip.AddrPort{}, err
	}
	port := binary.BigEndian.Uint16(raw[2:])
	switch family := binary.NativeEndian.Uint16(raw[:]); {
	case family == unix.AF_INET && size >= unix.SizeofSockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port), nil
	case family == unix.AF_INET6 && size >= unix.SizeofSockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port), nil
	}
	return netip.AddrPort{}, unix.EAFNOSUPPORT
}

// encodeAddress makes a struct sockaddr_in or sockaddr_in6. The zero address gives the unspecified one.
func encodeAddress(address netip.AddrPort, ipv6 bool) []byte {
	family, raw, ip := uint16(unix.AF_INET6), make([]byte, unix.SizeofSockaddrInet6), address.Addr().As16()
	if ipv6 {
		copy(raw[8:], ip[:])
	} else {
		family, raw = unix.AF_INET, raw[:unix.SizeofSockaddrInet4]
		copy(raw[4:], ip[12:])
	}
	binary.NativeEndian.PutUint16(raw, family)
	binary.BigEndian.PutUint16(raw[2:], address.Port())
	return raw
}
