package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/health"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry/registrytest"
)

// TestInstallSurvivesCrashes strikes each command at seeded points among its changes to the disk: with SIGKILL
// at 200 of them, and at others by failing every write from there on. The old state or the new must be whole
// and run, and the command must then go through with no other help.
func TestInstallSurvivesCrashes(t *testing.T) {
	v, base := newVendor(t), newMachine(t)
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0"} {
		v.publish("one", version)
		base.ok("install", "--yes", v.repo("one")+":^"+version)
	}
	base.ok("config", "set", "plugins.entries.one.config.token", "kept")
	pull := []string{"pull"}
	for i := range 20 {
		version := fmt.Sprint("1.0.", i)
		registrytest.Publish(t, v.repo("garbage"), registrytest.Manifest(t, "garbage", version), []byte(version), v.key)
		pull = append(pull, v.repo("garbage")+":"+version)
	}
	v.publish("one", "2.1.0")
	v.publish("two", "1.0.0")
	const old = "one ^2.0.0 2.0.0"

	for seed, test := range []struct {
		args            []string
		kills, fullDisk int
		want            string
	}{
		{[]string{"install", "--yes", v.repo("one") + ":1.1.0", v.repo("two")}, 60, 8, "one 1.1.0 1.1.0, two  1.0.0"},
		{[]string{"update"}, 40, 4, "one ^2.0.0 2.1.0"},
		{[]string{"rollback", "one"}, 20, 8, "one 1.1.0 1.1.0"},
		{[]string{"gc"}, 80, 0, old},
		{[]string{"uninstall", "one"}, 24, 6, ""},
	} {
		t.Run(test.args[0], func(t *testing.T) {
			t.Parallel()
			base := base.copyFor(t)
			if test.args[0] == "gc" {
				base.ok(pull...)
			}
			steps, _ := base.copyFor(t).strikeAt(-1, nil, test.args)
			random := rand.New(rand.NewPCG(1, uint64(seed)))
			seen := map[string]int{}
			try := func(blow func(pid int) error, picked []int) {
				for _, step := range picked {
					m := base.copyFor(t)
					_, status := m.strikeAt(step, blow, test.args)
					state := m.state()
					seen[state]++
					if state != test.want && (state != old || status.ExitStatus() == 0) {
						t.Fatalf("struck at step %d of %d (exit status %d), the state is %q", step, steps, status.ExitStatus(), state)
					}
					if state != "" {
						if got := m.call("one"); got.Version != strings.Fields(strings.Split(state, ",")[0])[2] || got.Config.Token != "kept" {
							t.Fatalf("struck at step %d, in state %q, it answers %+v", step, state, got)
						}
					}
					if state == old {
						m.ok(test.args...)
					} else {
						m.ok("install")
					}
					if state := m.state(); state != test.want || strings.Contains(m.read("openclaw.lock"), "pending") {
						t.Fatalf("struck at step %d, the next command leaves %q and\n%s", step, state, m.read("openclaw.lock"))
					}
					noError(t, os.RemoveAll(m.dir))
				}
			}
			try(func(pid int) error { return unix.Kill(pid, unix.SIGKILL) }, pickSteps(random, steps, test.kills))
			try(func(pid int) error { return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil) }, pickSteps(random, steps, test.fullDisk))
			t.Logf("%d steps; states after the blow: %v", steps, seen)
			if seen[old] == 0 || seen[test.want] == 0 {
				t.Errorf("the blows did not fall on both sides of the commit: %v", seen)
			}
		})
	}
}

// pickSteps draws up to count different steps. Given enough, it takes all of the last ones, which hold the commit.
func pickSteps(random *rand.Rand, steps, count int) []int {
	const commit = 24
	all := random.Perm(steps)
	if count > commit {
		slices.SortStableFunc(all, func(a, b int) int { return min(steps-a, commit+1) - min(steps-b, commit+1) })
	}
	return all[:min(count, steps)]
}

// state reads the home as a host does, checks every release that it can run or roll back to,
// and lists each plugin's id, wanted version and locked version.
func (m *machine) state() string {
	m.t.Helper()
	inventory, err := health.Load(config.Options{Home: m.home})
	noError(m.t, err)
	m.verify(inventory)
	var plugins []string
	previous := &lock.File{Version: inventory.Lock.Version, Plugins: map[string]lock.Entry{}}
	for _, p := range inventory.List() {
		if len(p.Problems)+len(p.Warnings) > 0 {
			m.t.Fatalf("config and lock disagree: %+v\n%s%s", p, m.read("openclaw.yaml"), m.read("openclaw.lock"))
		}
		if release := inventory.Lock.Plugins[p.ID].Previous; release != nil {
			previous.Plugins[p.ID] = lock.Entry{Release: *release}
		}
		plugins = append(plugins, fmt.Sprint(p.ID, " ", inventory.Config.Plugins[p.ID].Version, " ", p.Version))
	}
	inventory.Config.LockFile = filepath.Join(m.t.TempDir(), "previous.lock")
	noError(m.t, os.WriteFile(inventory.Config.LockFile, previous.Bytes(), 0o600))
	rolledBack, err := health.Open(inventory.Config)
	noError(m.t, err)
	for id := range previous.Plugins {
		m.verify(rolledBack, id)
	}
	return strings.Join(plugins, ", ")
}

func (m *machine) verify(inventory *health.Inventory, ids ...string) {
	m.t.Helper()
	verdicts, err := inventory.Verify(ids...)
	noError(m.t, err)
	for _, verdict := range verdicts {
		if !verdict.OK {
			m.t.Fatalf("%+v", verdict)
		}
	}
}

// copyFor makes a machine with a copy of this one's home. Executables are linked, since nothing writes into one.
func (m *machine) copyFor(t *testing.T) *machine {
	other := newMachine(t)
	noError(t, filepath.WalkDir(m.home, func(path string, entry fs.DirEntry, err error) error {
		target := other.home + strings.TrimPrefix(path, m.home)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, 0o755)
		case filepath.Base(filepath.Dir(path)) == "executables":
			return os.Link(path, target)
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(target, content, 0o644)
	}))
	return other
}

// strikeAt runs a command under ptrace, and deals the blow as it is about to take the given step.
// It returns the number of steps that the command took.
func (m *machine) strikeAt(step int, blow func(pid int) error, args []string) (steps int, status unix.WaitStatus) {
	// Only the thread that starts a tracee can steer it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := m.command(args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	noError(m.t, cmd.Start())
	defer func() { _ = cmd.Process.Release() }()
	pid := cmd.Process.Pid
	for first := true; ; first = false {
		thread, err := unix.Wait4(-pid, &status, unix.WALL|unix.WNOTHREAD, nil)
		if err == unix.EINTR {
			continue
		}
		noError(m.t, err)
		if !status.Stopped() {
			if thread == pid {
				return steps, status
			}
			continue
		}
		if first {
			noError(m.t, unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL))
		}
		signal := status.StopSignal()
		if signal == unix.SIGTRAP|0x80 && changesDisk(thread) {
			if steps == step {
				noError(m.t, blow(pid))
			}
			steps++
		}
		if signal&^0x80 == unix.SIGTRAP || signal == unix.SIGSTOP {
			signal = 0
		}
		_ = unix.PtraceSyscall(thread, int(signal)) // fails once the process is killed
	}
}

// changesDisk reports whether a stopped thread is entering a system call that changes a file.
// Of a download's many writes, it counts the few that cross a whole MiB.
func changesDisk(thread int) bool {
	var call struct {
		op     uint8
		_      [23]byte
		number uint64
		args   [6]uint64
	}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	if errno != 0 || call.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return false
	}
	switch call.number {
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT, unix.SYS_FSYNC, unix.SYS_FLOCK:
		return true
	case unix.SYS_OPENAT:
		return call.args[2]&unix.O_CREAT != 0
	case unix.SYS_WRITE:
		info, err := os.Stat(fmt.Sprintf("/proc/%d/fd/%d", thread, call.args[0]))
		return err == nil && info.Mode().IsRegular() && (info.Size() == 0 || info.Size()>>20 != (info.Size()+int64(call.args[2]))>>20)
	}
	return false
}
