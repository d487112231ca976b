//go:build amd64 || arm64

package broker

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Check says why the host could not answer the calls of its child pid, or returns nil.
func Check(pid int) error {
	if err := Available(); err != nil {
		return err
	}
	memory, err := os.OpenFile("/proc/"+strconv.Itoa(pid)+"/mem", os.O_RDWR, 0)
	if err != nil {
		return fmt.Errorf("the host may not read its child's memory (%w)", err)
	}
	return memory.Close()
}

// Available is as much of [Check] as can be known with no child.
var Available = sync.OnceValue(func() error {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if string(scope) == "3\n" || string(scope) == "2\n" && os.Getuid() != 0 {
		return errors.New("the host may not read its child's memory, since kernel.yama.ptrace_scope is above 1")
	}
	// The listener is tried on a thread of its own, which ends with the goroutine.
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		result <- tryListener()
	}()
	return <-result
})

func tryListener() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	filter := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER,
		uintptr(unsafe.Pointer(&filter)))
	if errno == unix.EBUSY {
		return errors.New("a process can have one seccomp listener, and the host's is taken, " +
			"as by WSL2's mirrored networking or a container runtime")
	} else if errno != 0 {
		return fmt.Errorf("this system gives no seccomp listener (%w)", errno)
	}
	defer unix.Close(int(fd))
	// Without this flag, a signal could leave the process with a descriptor that it does not know of.
	add := addRequest{flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd)}
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&add))); errno == unix.EINVAL {
		return errors.New("handing over a socket needs Linux 5.14")
	}
	return nil
}

// The kernel's struct seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	notification struct {
		id        uint64
		thread, _ uint32
		number, _ uint32
		_         uint64
		args      [6]uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
	addRequest struct {
		id                            uint64
		flags, source, _, targetFlags uint32
	}
)

// call is a suspended system call. A signal can interrupt it at any time, even as it is answered. It
// then comes again as a new call, so each handler must be safe to repeat.
type call struct {
	notification
	listener syscall.RawConn
}

// receive waits for a call. It returns nil once the process has ended.
func receive(listener syscall.RawConn) *call {
	for {
		var events int16
		err := listener.Read(func(fd uintptr) bool {
			events = pending(fd, unix.POLLIN)
			return events != 0
		})
		if err != nil || events&unix.POLLHUP != 0 {
			return nil
		}
		c := &call{listener: listener}
		if c.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)) == nil {
			return c
		}
	}
}

// pending returns those of events that hold for fd now, and any hang-up or error.
func pending(fd uintptr, events int16) int16 {
	poll := []unix.PollFd{{Fd: int32(fd), Events: events}}
	for {
		if _, err := unix.Poll(poll, 0); !errors.Is(err, unix.EINTR) {
			return poll[0].Revents
		}
	}
}

func (c *call) ioctl(request uintptr, argument unsafe.Pointer) error {
	errno := unix.EINTR
	err := c.listener.Control(func(fd uintptr) {
		for errno == unix.EINTR {
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument))
		}
	})
	if err == nil && errno != 0 {
		return errno
	}
	return err
}

// reply ends the call with 0, or with err's number.
func (c *call) reply(err error) {
	r := response{id: c.id, errno: -int32(errnoOf(err, unix.EPERM))}
	_ = c.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r))
}

func errnoOf(err error, otherwise unix.Errno) unix.Errno {
	if errno, ok := errors.AsType[unix.Errno](err); ok || err == nil {
		return errno
	}
	return otherwise
}

// resume lets the kernel run the call. It is only for calls that are harmless with any arguments.
func (c *call) resume() {
	r := response{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	_ = c.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r))
}

// replyWithFile gives the process a copy of fd, and ends the call with the copy's number.
func (c *call) replyWithFile(fd int, closeOnExec bool) error {
	add := addRequest{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd)}
	if closeOnExec {
		add.targetFlags = unix.O_CLOEXEC
	}
	// Interrupted by one of Go's own signals, this request would end the call with descriptor 0.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before unix.Sigset_t
	all.Val[0] = ^uint64(0)
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &all, &before); err != nil {
		return err
	}
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) }()
	return c.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&add))
}

// stillWaiting fails if the call is over. Until then, its thread's id names no other process.
func (c *call) stillWaiting() error {
	return c.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
}

// proc names a file in the calling thread's folder under /proc.
func (c *call) proc(name string) string { return "/proc/" + strconv.Itoa(int(c.thread)) + "/" + name }

// descriptor is the number in the call's first argument.
func (c *call) descriptor() string { return strconv.Itoa(int(int32(c.args[0]))) }

// memory is the address space of a process that waits in a call.
type memory struct{ fd int }

func (c *call) withMemory(use func(memory) error) error {
	fd, err := unix.Open(c.proc("mem"), unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := c.stillWaiting(); err != nil {
		return err
	}
	return use(memory{fd})
}

func (m memory) read(address uint64, into []byte) error {
	if n, _ := unix.Pread(m.fd, into, int64(address)); n != len(into) {
		return unix.EFAULT
	}
	return nil
}

func (m memory) write(address uint64, data []byte) error {
	if n, _ := unix.Pwrite(m.fd, data, int64(address)); n != len(data) {
		return unix.EFAULT
	}
	return nil
}

func (m memory) readPath(address uint64) (string, error) {
	buffer := make([]byte, unix.PathMax)
	n, err := unix.Pread(m.fd, buffer, int64(address))
	if err != nil {
		return "", unix.EFAULT
	}
	path, _, ended := bytes.Cut(buffer[:n], []byte{0})
	if !ended {
		return "", unix.ENAMETOOLONG
	}
	return string(path), nil
}
