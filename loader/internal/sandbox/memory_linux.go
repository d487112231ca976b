//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// No resource limit caps a Go program and cgroups need privileges, so the host looks. A process
// cannot grow without running: one timer reads every plugin's CPU clock, which is cheap, and
// the memory of only those that ran.
const (
	busyInterval = 4 * time.Millisecond
	idleInterval = 100 * time.Millisecond
	// An idle plugin near its ceiling is looked at sooner: before one that woke, and grew by
	// growthMiB each millisecond, could be slackMiB past it.
	growthMiB, slackMiB = 3, 96
	// busyCPU is the CPU time between two looks that marks a plugin as working.
	busyCPU = 500 * time.Microsecond
	// busyLooks is how many short intervals follow the last sign of work.
	busyLooks = 5
	// threadKiB is about what the kernel keeps for a thread.
	threadKiB = 32
)

// watcher is shared by all plugins. Its timer runs while any is watched.
var watcher struct {
	sync.Mutex
	gauges map[*gauge]struct{}
	timer  *time.Timer
	// looksLeft counts down the short intervals.
	looksLeft atomic.Int32
}

// gauge measures one process.
type gauge struct {
	process    *Process
	ceilingMiB int
	// status stays bound to this process even if its id is used again.
	status *os.File
	cpu    time.Duration
	// roomMiB is how far below its ceiling the process was when it last ran.
	roomMiB int
	text    []byte
}

// watchMemory ends p when it outgrows the ceiling, for as long as it runs.
func watchMemory(p *Process, ceilingMiB int) error {
	status, err := os.Open("/proc/" + strconv.Itoa(p.Pid()) + "/status")
	if err != nil {
		return fmt.Errorf("watching the plugin's memory: %w", err)
	}
	g := &gauge{process: p, ceilingMiB: ceilingMiB, status: status, text: make([]byte, 2<<10)}
	watcher.Lock()
	defer watcher.Unlock()
	if watcher.gauges == nil {
		watcher.gauges = map[*gauge]struct{}{}
		watcher.timer = time.AfterFunc(busyInterval, lookAtAll)
	}
	watcher.gauges[g] = struct{}{}
	hurry()
	p.atExit(func() {
		watcher.Lock()
		defer watcher.Unlock()
		delete(watcher.gauges, g)
		status.Close()
	})
	return nil
}

func expectWork() {
	if watcher.looksLeft.Load() > 0 {
		return
	}
	watcher.Lock()
	defer watcher.Unlock()
	if len(watcher.gauges) > 0 {
		hurry()
	}
}

// hurry starts the short intervals, without putting off a look that is due. The caller holds the lock.
func hurry() {
	if watcher.looksLeft.Swap(busyLooks) == 0 {
		watcher.timer.Reset(busyInterval)
	}
}

func lookAtAll() {
	watcher.Lock()
	defer watcher.Unlock()
	left := max(watcher.looksLeft.Load()-1, 0)
	idle := idleInterval
	for g := range watcher.gauges {
		if g.look() {
			left = busyLooks
		}
		idle = min(idle, g.patience())
	}
	switch {
	case len(watcher.gauges) == 0:
		left = 0
	case left > 0:
		watcher.timer.Reset(busyInterval)
	default:
		watcher.timer.Reset(idle)
	}
	watcher.looksLeft.Store(left)
}

// patience is how long the process may go unwatched while it is idle.
func (g *gauge) patience() time.Duration {
	return time.Duration(g.roomMiB+slackMiB) * time.Millisecond / growthMiB
}

// look enforces the ceiling, and reports whether the process is working.
func (g *gauge) look() (working bool) {
	// This is how clock_getcpuclockid(3) names another process's clock.
	clock := int32(^g.process.Pid()<<3 | 2)
	var now unix.Timespec
	// A raw call does not wake the runtime's monitor thread, which costs more than the call.
	if _, _, errno := unix.RawSyscall(unix.SYS_CLOCK_GETTIME, uintptr(clock), uintptr(unsafe.Pointer(&now)), 0); errno == 0 {
		ran := time.Duration(now.Nano()) - g.cpu
		if ran == 0 {
			return false
		}
		g.cpu += ran
		working = ran >= busyCPU
	}
	switch usedKiB, ok := g.usedKiB(); {
	case !ok:
		// It is exiting, and this changes nothing; or it ended its first thread, which hides its memory.
		g.process.Kill()
	case usedKiB > g.ceilingMiB<<10:
		g.process.overrun.CompareAndSwap(nil, &MemoryError{CeilingMiB: g.ceilingMiB, UsedMiB: (usedKiB + 1023) >> 10})
		g.process.Kill()
	default:
		g.roomMiB = g.ceilingMiB - usedKiB>>10
	}
	return working
}

// InMemory reports whether files at path, which need not exist yet, take memory that no ceiling counts.
func InMemory(path string) bool {
	var fs unix.Statfs_t
	if err := unix.Statfs(path, &fs); err != nil {
		return filepath.Dir(path) != path && InMemory(filepath.Dir(path))
	}
	return fs.Type == unix.TMPFS_MAGIC || fs.Type == unix.RAMFS_MAGIC
}

// usedKiB counts what the kernel cannot take back. That leaves out the cached pages of files.
func (g *gauge) usedKiB() (total int, ok bool) {
	n, err := g.status.ReadAt(g.text, 0)
	for n == len(g.text) {
		g.text = make([]byte, 2*n)
		n, err = g.status.ReadAt(g.text, 0)
	}
	if err != io.EOF {
		return 0, false
	}
	for _, field := range []struct {
		label string
		kiB   int
	}{{"\nRssAnon:", 1}, {"\nRssShmem:", 1}, {"\nVmPTE:", 1}, {"\nVmSwap:", 1}, {"\nThreads:", threadKiB}} {
		_, rest, _ := bytes.Cut(g.text[:n], []byte(field.label))
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		count, err := strconv.Atoi(string(bytes.Trim(line, " \tkB")))
		if err != nil {
			return 0, false
		}
		total += count * field.kiB
	}
	return total, true
}
