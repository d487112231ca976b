//go:build amd64 || arm64

package sandbox

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/openclaw-go/openclaw/loader/internal/sandbox/internal/broker"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox/internal/launcher"
)

// self is the running executable, even after an upgrade has replaced its file.
const self = "/proc/self/exe"

var probe = sync.OnceValues(func() (abi int, err error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch errno {
	case 0:
	case unix.EOPNOTSUPP:
		return 0, errors.New("this kernel has Landlock switched off; add landlock to its lsm= boot parameter")
	default:
		return 0, fmt.Errorf("this system has no Landlock (%w); it needs Linux 5.13 and, in a container, a seccomp profile that allows it", errno)
	}
	action := uint32(unix.SECCOMP_RET_KILL_PROCESS)
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_GET_ACTION_AVAIL, 0, uintptr(unsafe.Pointer(&action))); errno != 0 {
		return 0, fmt.Errorf("this system has no seccomp filters (%w)", errno)
	}
	if _, err := os.Stat(self); err != nil {
		return 0, fmt.Errorf("the sandbox needs /proc to be mounted (%w)", err)
	}
	return int(version), nil
})

func (p *Process) startConfined(spec Spec, exe *executable, abi int) error {
	rules, err := newRuleset(abi)
	if err != nil {
		return err
	}
	defer rules.Close()
	p.atExit(rules.release)
	control, err := p.startLauncher(spec.ExtraFiles, rules.File, exe.File)
	if err != nil {
		return fmt.Errorf("starting the sandbox's launcher: %w", err)
	}
	defer control.Close()

	// The launcher boots meanwhile, and does nothing until it has the plan.
	if p.granted, err = rules.allowPlugin(spec, exe.File); err != nil {
		return err
	}
	if spec.Node {
		if err := rules.allowNode(exe, p.Pid()); err != nil {
			return err
		}
	}
	answered := spec.Server || spec.Network != nil
	if answered {
		p.unanswered = broker.Check(p.Pid())
		answered = p.unanswered == nil
	}
	if spec.Server && spec.Network != nil && !answered {
		return noSockets(p.unanswered)
	}
	plan, err := newPlan(spec, p.Pid(), abi, answered)
	if err != nil {
		return err
	}
	// When the machine runs out of memory, the kernel then ends a plugin before the host.
	_ = os.WriteFile("/proc/"+strconv.Itoa(p.Pid())+"/oom_score_adj", []byte("1000"), 0)
	if err := exe.verify(); err != nil {
		return err
	}
	if spec.MemoryMiB > 0 {
		if err := watchMemory(p, spec.MemoryMiB); err != nil {
			return err
		}
	}
	if _, err := control.Write(plan); err != nil {
		return fmt.Errorf("instructing the sandbox's launcher: %w", err)
	}
	return awaitExec(control, exe.Name(), func(listener int) error {
		stop, err := broker.Serve(listener, spec.Network, rules.writable)
		if err == nil {
			p.atExit(stop)
		}
		return err
	})
}

// startLauncher returns the host's end of the control socket.
func (p *Process) startLauncher(wire []*os.File, ruleset, exe *os.File) (*os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "launcher"), os.NewFile(uintptr(pair[1]), "host")
	defer theirs.Close()
	p.cmd.Path = self
	p.cmd.Env = []string{launcher.Variable + "=" + string(rune('0'+firstExtraFile+len(wire))), "GOMAXPROCS=1"}
	p.cmd.ExtraFiles = append(slices.Clip(wire), theirs, ruleset, exe)
	p.cmd.SysProcAttr = processAttributes()
	if err := p.cmd.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	return ours, nil
}

// newPlan prepares all that the launcher applies. answered says that the host will answer calls.
func newPlan(spec Spec, pid, abi int, answered bool) ([]byte, error) {
	var key [8]byte
	rand.Read(key[:])
	plan := launcher.Plan{ExecKey: binary.NativeEndian.Uint64(key[:]), ArgCount: uint64(1 + len(spec.Args)), Trial: spec.trial}
	verdicts := policy(uint32(pid), plan.ExecKey, abi)
	if answered {
		plan.FilterFlags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
		if abi >= abiRefer {
			// From Linux 5.19, signals can be kept from interrupting a call that the host is working on.
			plan.FilterFlags |= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		}
		verdicts[unix.SYS_SENDMSG] = launcherOnly(plan.ExecKey) // it hands over the listener
		if spec.Network != nil {
			allowSockets(verdicts)
		}
	}
	if spec.Server {
		allowServer(verdicts)
		if answered {
			allowAttributes(verdicts)
		} else {
			plan.Umask = 0o077 // it cannot restore a private file's mode, so all that it makes is private
		}
	}
	filter, err := assemble(verdicts)
	if err != nil {
		return nil, fmt.Errorf("assembling the seccomp filter: %w", err)
	}
	for i, in := range filter {
		plan.Filter[i] = syscall.SockFilter{Code: in.Op, Jt: in.Jt, Jf: in.Jf, K: in.K}
	}
	plan.FilterLen = uint64(len(filter))
	texts := slices.Concat([]string{spec.Name}, spec.Args, environment(spec, descriptors(spec.ExtraFiles)))
	text := strings.Join(texts, "\x00") + "\x00"
	if len(text) > launcher.MaxText {
		return nil, fmt.Errorf("the arguments and environment take more than %d KiB", launcher.MaxText>>10)
	}
	return append(plan.Bytes(), text...), nil
}

// awaitExec waits until the launcher has become the plugin, or has said why it could not. If it sends
// a seccomp listener first, serve takes that over.
func awaitExec(control *os.File, path string, serve func(listener int) error) error {
	message, rights := make([]byte, 256), make([]byte, unix.CmsgSpace(4))
	for {
		n, rightsLen, flags, _, err := unix.Recvmsg(int(control.Fd()), message, rights, unix.MSG_CMSG_CLOEXEC)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return fmt.Errorf("the sandbox's launcher ended early: %w", err)
		case flags&unix.MSG_CTRUNC != 0:
			return fmt.Errorf("taking the sandbox's listener: %w", unix.EMFILE)
		case rightsLen > 0:
			if err := serve(int(binary.NativeEndian.Uint32(rights[unix.CmsgLen(0):]))); err != nil {
				return err
			}
		case n == 0:
			return nil
		default:
			return launchError(message[:n], path)
		}
	}
}

func launchError(failure []byte, path string) error {
	errno, step := syscall.Errno(failure[0]), string(failure[1:])
	switch {
	case step != launcher.StepExec:
		return fmt.Errorf("entering the sandbox: %s: %w", step, errno)
	case errno == unix.EACCES && mountedNoExec(path):
		return fmt.Errorf("start %s: %w", path, ErrNoExec)
	case errno == unix.EACCES || errno == unix.ENOENT:
		return fmt.Errorf("start %s: %w; a plugin must be one static executable (build it with CGO_ENABLED=0), on a file system that allows running it", path, errno)
	default:
		return &os.PathError{Op: "start", Path: path, Err: errno}
	}
}
