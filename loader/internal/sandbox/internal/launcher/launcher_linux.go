//go:build amd64 || arm64

package launcher

import (
	"syscall"
	"unsafe"
)

// Variable holds the number of the launcher's control socket, as one byte above '0'. The next two
// descriptors are the Landlock ruleset and the plugin's executable.
const Variable = "OPENCLAW_SANDBOX_LAUNCHER"

// Plan is what the host sends on the control socket, followed by the plugin's arguments and environment
// as NUL-terminated strings. The socket closes when the plugin starts, or carries a failure: one
// byte of errno and the name of the step.
type Plan struct {
	// ExecKey is the unused sixth argument without which the filter refuses execveat. The plugin
	// never learns it, so the launcher's exec is the last.
	ExecKey uint64
	// ArgCount is how many of the strings are arguments, the name included.
	ArgCount uint64
	// Trial says that the executable is an empty file. If the kernel gets as far as finding that out, the
	// launcher creates the file that the first argument names, and exits.
	Trial bool
	// Umask replaces the host's, unless it is 0.
	Umask uint64
	// FilterFlags may ask for a listener, which the launcher then sends to the host.
	FilterFlags uint64
	FilterLen   uint64
	Filter      [512]syscall.SockFilter
}

// Bytes is the plan as it is sent. Both ends are the same executable, so they agree on the layout.
func (p *Plan) Bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p))
}

// MaxText is how many bytes may follow a plan.
const MaxText = 64 << 10

// StepExec names the step that starts the plugin's executable.
const StepExec = "exec"

const (
	sysCloseRange           = 436
	sysLandlockRestrictSelf = 446
	closeRangeCloexec       = 4
	prSetNoNewPrivs         = 38
	seccompSetModeFilter    = 1
	seccompNewListener      = 8
	capabilityVersion3      = 0x20080522
	atEmptyPath             = 0x1000

	maxOpenFiles = 1024
	maxMessage   = int(unsafe.Sizeof(Plan{})) + MaxText + 1
)

// init runs on the main thread, the only one whose exec keeps the parent-death signal.
func init() {
	value, _ := syscall.Getenv(Variable)
	if len(value) != 1 {
		return
	}
	control := int(value[0] - '0')
	step, errno := launch(control)
	_, _ = syscall.Write(control, append([]byte{byte(errno)}, step...))
	syscall.Exit(126)
}

// launch returns only when it fails.
func launch(control int) (step string, errno syscall.Errno) {
	ruleset, executable := uintptr(control+1), uintptr(control+2)
	plan, argv, env := receive(control)
	if plan == nil {
		return "reading the plan", syscall.EPROTO
	}
	// Otherwise whoever starts a set-user-ID program could run code of their own under its user.
	if syscall.Getuid() != syscall.Geteuid() || syscall.Getgid() != syscall.Getegid() {
		return "the host runs with another user's or group's rights than its own", syscall.EPERM
	}

	// The host may itself have inherited descriptors that it does not know of.
	if _, _, errno = syscall.RawSyscall(sysCloseRange, uintptr(control), 1<<32-1, closeRangeCloexec); errno != 0 {
		return "closing descriptors", errno
	}
	// These fail only where the limit is lower already.
	_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: maxOpenFiles, Max: maxOpenFiles})
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
	if plan.Umask != 0 {
		syscall.Umask(int(plan.Umask))
	}

	// With no_new_privs, exec does not give root its capabilities back.
	if _, _, errno = syscall.RawSyscall6(syscall.SYS_PRCTL, prSetNoNewPrivs, 1, 0, 0, 0, 0); errno != 0 {
		return "setting no_new_privs", errno
	}
	if errno = dropCapabilities(); errno != 0 {
		return "dropping capabilities", errno
	}
	if _, _, errno = syscall.RawSyscall(sysLandlockRestrictSelf, ruleset, 0, 0); errno != 0 {
		return "applying Landlock", errno
	}
	filter := syscall.SockFprog{Len: uint16(plan.FilterLen), Filter: &plan.Filter[0]}
	listener, _, errno := syscall.RawSyscall(sysSeccomp, seccompSetModeFilter, uintptr(plan.FilterFlags), uintptr(unsafe.Pointer(&filter)))
	if errno == syscall.EINVAL && plan.FilterFlags != 0 {
		// A kernel with backports may have a new Landlock and lack the other flags.
		listener, _, errno = syscall.RawSyscall(sysSeccomp, seccompSetModeFilter, seccompNewListener, uintptr(unsafe.Pointer(&filter)))
	}
	if errno != 0 {
		return "applying seccomp", errno
	}
	if plan.FilterFlags != 0 {
		// The listener closes on exec, so the plugin cannot answer its own calls.
		if errno = send(control, int(listener), plan.ExecKey); errno != 0 {
			return "handing over the listener", errno
		}
	}
	var noPath byte
	_, _, errno = syscall.RawSyscall6(sysExecveat, executable, uintptr(unsafe.Pointer(&noPath)),
		uintptr(unsafe.Pointer(&argv[0])), uintptr(unsafe.Pointer(&env[0])), atEmptyPath, uintptr(plan.ExecKey))
	if !plan.Trial || errno != syscall.ENOEXEC {
		return StepExec, errno
	}
	// The path is absolute, so the first argument is unused.
	_, _, errno = syscall.RawSyscall6(syscall.SYS_OPENAT, 0, uintptr(unsafe.Pointer(argv[1])), syscall.O_CREAT|syscall.O_WRONLY, 0o600, 0, 0)
	if errno == 0 {
		syscall.Exit(0)
	}
	return "writing to a granted folder", errno
}

// dropCapabilities calls capset only if there are any: systemd's SystemCallFilter=~@privileged forbids it.
func dropCapabilities() syscall.Errno {
	header, held, none := [2]uint32{capabilityVersion3}, [6]uint32{}, [6]uint32{}
	_, _, errno := syscall.RawSyscall(syscall.SYS_CAPGET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&held)), 0)
	if errno != 0 || held != none {
		_, _, errno = syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&none)), 0)
	}
	return errno
}

// send passes a descriptor. The filter lets the call through only with the key.
func send(control, fd int, key uint64) syscall.Errno {
	rights := syscall.UnixRights(fd)
	message := syscall.Msghdr{
		Iov: &syscall.Iovec{Base: new(byte), Len: 1}, Iovlen: 1,
		Control: &rights[0], Controllen: uint64(len(rights)),
	}
	_, _, errno := syscall.RawSyscall6(syscall.SYS_SENDMSG, uintptr(control), uintptr(unsafe.Pointer(&message)), 0, 0, 0, uintptr(key))
	return errno
}

// receive waits for the host's one message. The plan is nil if none came whole.
func receive(control int) (plan *Plan, argv, env []*byte) {
	message := make([]byte, maxMessage)
	n, err := syscall.Read(control, message)
	for err == syscall.EINTR {
		n, err = syscall.Read(control, message)
	}
	start := int(unsafe.Sizeof(*plan))
	if n <= start || n == maxMessage {
		return nil, nil, nil
	}
	var texts []*byte
	for i := start; i < n; i++ {
		if message[i] == 0 {
			texts = append(texts, &message[start])
			start = i + 1
		}
	}
	plan = (*Plan)(unsafe.Pointer(&message[0]))
	count := plan.ArgCount
	return plan, append(texts[:count:count], nil), append(texts[count:], nil)
}
