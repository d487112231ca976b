//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/openclaw-go/openclaw/schema"
)

// machineVariable tells a copy of these tests what is special about the machine that it runs on.
const machineVariable = "OPENCLAW_TEST_MACHINE"

func onlyOn(t *testing.T, machine string) {
	if os.Getenv(machineVariable) != machine {
		t.Skipf("needs %s=%s", machineVariable, machine)
	}
}

// again prepares a run of some of these tests, and a check that each of them passed.
func again(t *testing.T, machine string, tests ...string) (cmd *exec.Cmd, run func()) {
	cmd = exec.Command(must(os.Executable()), "-test.v", "-test.run=^("+strings.Join(tests, "|")+")$")
	cmd.Env = append(os.Environ(), childVariable+"="+child, machineVariable+"="+machine)
	return cmd, func() {
		out, err := cmd.CombinedOutput()
		if err != nil || strings.Count(string(out), "\n--- PASS") != len(tests) {
			t.Errorf("%v\n%s", err, out)
		}
	}
}

// imitate calls run on a thread that has no capabilities, and whose filter has these verdicts. Programs that
// it starts inherit both. answer, if set, gets the filter's listener.
func imitate(t *testing.T, verdicts map[uint32]verdict, answer func(listener int), run func()) {
	code := []bpf.Instruction{bpf.LoadAbsolute{Off: offsetNumber, Size: 4}}
	for number, v := range verdicts {
		code = append(append(code, bpf.JumpIf{Cond: bpf.JumpEqual, Val: number, SkipFalse: uint8(len(v))}), v...)
	}
	raw := must(bpf.Assemble(append(code, allow()...)))
	filter, flags := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}, uintptr(0)
	if answer != nil {
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // the thread ends with this goroutine
		var none [2]unix.CapUserData
		err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
			unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
		listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
		if err != nil || errno != 0 {
			t.Error(err, errno)
			return
		}
		if answer != nil {
			go answer(int(listener))
		}
		run()
	}()
	<-done
}

func TestUnderAHardenedSystemdUnit(t *testing.T) {
	needSandbox(t)
	kill := verdict{bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS}}
	const writeAndRun = unix.PROT_WRITE | unix.PROT_EXEC
	verdicts := map[uint32]verdict{
		// RestrictSUIDSGID, which DynamicUser implies, and RestrictNamespaces.
		unix.SYS_OPENAT2: fail(unix.ENOSYS), unix.SYS_CLONE3: fail(unix.ENOSYS), unix.SYS_UNSHARE: fail(unix.EPERM),
		// RestrictAddressFamilies and MemoryDenyWriteExecute.
		unix.SYS_SOCKET: allowIf(unix.EAFNOSUPPORT, equal(0, unix.AF_INET, unix.AF_INET6, unix.AF_UNIX)),
		unix.SYS_MMAP:   choose(fail(unix.EPERM), allow(), masked(2, writeAndRun, writeAndRun)),
	}
	// SystemCallFilter=~@privileged @resources @debug @mount ends a process for these, and some units deny process_vm_* too.
	for _, number := range []uint32{
		unix.SYS_CAPSET, unix.SYS_SETUID, unix.SYS_SETGROUPS, unix.SYS_SETRLIMIT, unix.SYS_SETPRIORITY, unix.SYS_SCHED_SETAFFINITY,
		unix.SYS_PTRACE, unix.SYS_PIDFD_GETFD, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_MOUNT, unix.SYS_BPF,
	} {
		verdicts[number] = kill
	}
	_, run := again(t, "systemd", "TestTrial", "TestAGrantFollowsTheFileAndNotItsName", "TestSocketsObeyTheGrants",
		"TestAServerChangesModesAndTimesOnlyWhereItWrites", "TestNoPrivilegesOrStrayDescriptors")
	imitate(t, verdicts, nil, run)
}

// The imitation takes the one listener, so this is also a machine like WSL2 with mirrored networking.
func TestOnRHEL9(t *testing.T) {
	needSandbox(t)
	_, run := again(t, "no-listener", "TestTrial", "TestWire", "TestWithNoListener")
	imitate(t, map[uint32]verdict{unix.SYS_LANDLOCK_CREATE_RULESET: askHost()}, refuseSignalScope, run)
}

// refuseSignalScope answers landlock_create_ruleset as RHEL 9 does, until no process has the filter.
func refuseSignalScope(listener int) {
	defer unix.Close(listener)
	for {
		poll := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(poll, -1); err != nil {
			continue
		} else if poll[0].Revents != unix.POLLIN {
			return
		}
		var call struct {
			id     uint64
			thread uint32
			_      [20]byte
			args   [6]uint64
		}
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call))); errno != 0 {
			continue
		}
		reply := struct {
			id           uint64
			value        int64
			errno, flags int32
		}{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if memory, err := os.Open(fmt.Sprint("/proc/", call.thread, "/mem")); err == nil {
			var attr [24]byte
			_, _ = memory.ReadAt(attr[:], int64(call.args[0]))
			memory.Close()
			if binary.NativeEndian.Uint64(attr[16:])&unix.LANDLOCK_SCOPE_SIGNAL != 0 {
				reply.errno, reply.flags = -int32(unix.EINVAL), 0
			}
		}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&reply)))
	}
}

func TestWithNoListener(t *testing.T) {
	onlyOn(t, "no-listener")
	m := newMock(t, "tcp", "127.0.0.1:0")
	spec := reaching(m.grant("127.0.0.1"), schema.Host{Name: schema.AnyHost})
	if got := output(t, spec, "dial "+m.String()); !strings.HasSuffix(got, "socket: operation not permitted") {
		t.Errorf("an SDK plugin got %q", got)
	}
	spec.Server = true
	if _, err := Start(spec); !errors.Is(err, ErrNoSockets) || fmt.Sprint(CheckSockets()) != err.Error() {
		t.Errorf("a server that needs the network got %v, and a check says %v", err, CheckSockets())
	}
	dir := t.TempDir()
	output(t, Spec{Executable: child, Server: true, Own: []string{dir}, Dir: dir}, "create file 666")
	if mode := must(os.Stat(dir + "/file")).Mode(); mode != 0o600 {
		t.Errorf("a server that cannot change modes made a file with %v", mode)
	}
}

func TestTrial(t *testing.T) {
	needSandbox(t)
	dir := t.TempDir()
	notes, err := Try(dir, dir)
	if wantNote := os.Getenv(machineVariable) == "no-listener"; err != nil || (len(notes) > 0) != wantNote {
		t.Errorf("got %q and %v", notes, err)
	}
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestTrialFindsAKernelThatBreaksItsPromise(t *testing.T) {
	needSandbox(t)
	for number, want := range map[uint32]string{unix.SYS_LANDLOCK_RESTRICT_SELF: "applying Landlock", unix.SYS_CLOSE_RANGE: "closing descriptors"} {
		cmd, run := again(t, "broken", "TestTrialFails")
		cmd.Env = append(cmd.Env, "WANT="+want)
		imitate(t, map[uint32]verdict{number: fail(unix.EPERM)}, nil, run)
	}
}

func TestTrialFails(t *testing.T) {
	onlyOn(t, "broken")
	if _, err := Try(t.TempDir(), t.TempDir()); err == nil || !strings.Contains(err.Error(), os.Getenv("WANT")) {
		t.Error(err)
	}
}

func TestInAMountNamespace(t *testing.T) {
	needSandbox(t)
	if os.Getuid() != 0 {
		t.Skip("mounting needs root")
	}
	cmd, run := again(t, "own-mounts", "TestTrialFindsANoexecFolder")
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if err := (&exec.Cmd{Path: child, SysProcAttr: cmd.SysProcAttr}).Run(); err != nil {
		t.Skip(err)
	}
	run()
}

func TestTrialFindsANoexecFolder(t *testing.T) {
	onlyOn(t, "own-mounts")
	dir := t.TempDir()
	if err := unix.Mount("none", dir, "tmpfs", unix.MS_NOEXEC, ""); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Unmount(dir, 0) }()
	if _, err := Try(dir, t.TempDir()); !errors.Is(err, ErrNoExec) {
		t.Errorf("for programs: %v", err)
	}
	if _, err := Try(t.TempDir(), dir); err != nil {
		t.Errorf("for data: %v", err)
	}
}

func TestAGrantOn9pLasts(t *testing.T) {
	mount := os.Getenv("OPENCLAW_TEST_9P")
	if mount == "" {
		t.Skip("needs OPENCLAW_TEST_9P, a folder on 9p")
	}
	granted, other := must(os.MkdirTemp(mount, "granted")), must(os.MkdirTemp(mount, "other"))
	for dir, want := range map[string]string{granted: "done", other: "permission denied"} {
		if got := output(t, Spec{Executable: child, Write: []string{granted}}, "create "+filepath.Join(dir, "file")+" 600"); got != want {
			t.Errorf("in %s: %s", dir, got)
		}
	}
	if _, err := Try(mount, mount); err != nil {
		t.Error(err)
	}
}
