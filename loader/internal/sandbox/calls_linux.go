//go:build amd64 || arm64

package sandbox

import (
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// askHost suspends a call until package broker has answered it.
func askHost() verdict { return verdict{bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}} }

// allowSockets lets a process use the sockets that the host gives it. Those are connected to the host
// and to nothing else, so sending and receiving need no judging. bind, listen and accept stay denied,
// and so does sendmsg: descriptors sent with it count against a limit that all the user's programs share.
func allowSockets(verdicts map[uint32]verdict) {
	verdicts[unix.SYS_SOCKET] = choose(askHost(), fail(unix.EPERM), equal(0, unix.AF_INET, unix.AF_INET6))
	for _, number := range []uint32{unix.SYS_CONNECT, unix.SYS_GETSOCKNAME, unix.SYS_GETPEERNAME} {
		verdicts[number] = askHost()
	}
	for _, number := range []uint32{unix.SYS_RECVMSG, unix.SYS_SHUTDOWN} {
		verdicts[number] = allow()
	}
	// An address would be ignored, and the process would think that its datagram had left.
	verdicts[unix.SYS_SENDTO] = allowIf(unix.EPERM, equal(4, 0), equalHigh(4, 0))
	verdicts[unix.SYS_RECVFROM] = choose(allow(), askHost(), equal(4, 0), equalHigh(4, 0))
	verdicts[unix.SYS_GETSOCKOPT] = choose(askHost(), allow(), equal(1, unix.SOL_SOCKET), equal(2, unix.SO_ERROR))
	// Other options succeed and do nothing: the host's own connection has TCP_NODELAY and keep-alives.
	verdicts[unix.SYS_SETSOCKOPT] = allowIf(0, equal(1, unix.SOL_SOCKET), equal(2, unix.SO_RCVTIMEO, unix.SO_SNDTIMEO))
}

// allowAttributes has the host change modes and times, which Landlock does not govern.
func allowAttributes(verdicts map[uint32]verdict) {
	for _, number := range append(archChmod(), unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_UTIMENSAT) {
		verdicts[number] = askHost()
	}
}
