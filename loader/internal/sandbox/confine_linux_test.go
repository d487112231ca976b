//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestNoPrivilegesOrStrayDescriptors(t *testing.T) {
	needSandbox(t)
	// Like one that the host's own parent left open.
	stray := must(syscall.Open(child, syscall.O_RDONLY, 0))
	defer syscall.Close(stray)
	high, _, _ := syscall.Syscall(syscall.SYS_FCNTL, uintptr(stray), syscall.F_DUPFD, 100)
	defer syscall.Close(int(high))

	proc := fmt.Sprint("/proc/", start(t, Spec{Executable: child}, "sleep").Pid())
	status := string(must(os.ReadFile(proc + "/status")))
	for _, want := range []string{"CapPrm:\t0000000000000000", "CapEff:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"} {
		if !strings.Contains(status, want) {
			t.Errorf("no %q in\n%s", want, status)
		}
	}
	// Start may return while the kernel is still closing the launcher's descriptors.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if _, err := os.Lstat(fmt.Sprint(proc, "/fd/", high)); err != nil {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("the child inherited a stray descriptor")
		}
	}
}

func TestAGrantFollowsTheFileAndNotItsName(t *testing.T) {
	needSandbox(t)
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	log, later, link := dir+"/audit.log", dir+"/later", dir+"/link"
	writeFile(t, log, "first")
	rotating := start(t, Spec{Executable: child, Write: []string{log}}, "sleep")
	waiting := start(t, Spec{Executable: child, Read: []string{later}}, "sleep")
	if rotating.Stale() || waiting.Stale() {
		t.Error("stale before any change")
	}
	if err := errors.Join(os.Rename(log, later), os.Symlink(later, link)); err != nil {
		t.Fatal(err)
	}
	writeFile(t, log, "second")
	if !rotating.Stale() || !waiting.Stale() {
		t.Error("not stale after a rotation")
	}
	if _, err := Start(Spec{Executable: child, Read: []string{link}}); err == nil || !strings.Contains(err.Error(), "symbolic link") {
		t.Errorf("a link was granted: %v", err)
	}
}

func TestAWriteAfterTheDigestCheckIsCaught(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plugin")
	writeFile(t, path, "")
	exe := must(openExecutable(path, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"))
	defer exe.Close()
	if err := exe.verify(); err != nil {
		t.Fatal(err)
	}
	// File times move in ticks.
	for changeTime(must(exe.Stat())).Equal(changeTime(exe.opened)) {
		writeFile(t, path, "edited")
	}
	if err := exe.verifyIfChanged(); !errors.Is(err, ErrDigest) {
		t.Error(err)
	}
}

func TestAScriptIsToldToBeStatic(t *testing.T) {
	needSandbox(t)
	script := filepath.Join(t.TempDir(), "script")
	writeFile(t, script, "#!/bin/sh\n")
	if _, err := Start(Spec{Executable: script}); err == nil || !strings.Contains(err.Error(), "CGO_ENABLED=0") {
		t.Error(err)
	}
}

func TestPinnedABIIsAnnounced(t *testing.T) {
	needSandbox(t)
	newest := Support().LandlockABI
	t.Setenv(ABIVariable, "1000")
	if got := Support(); got.LandlockABI != newest || got.Pinned {
		t.Errorf("the ABI was raised: %+v", got)
	}
	t.Setenv(ABIVariable, "1")
	if got := output(t, Spec{Executable: child}, "nothing"); newest > 1 && !strings.Contains(got, "ABI 1 (lowered by "+ABIVariable) {
		t.Errorf("the log has %q", got)
	}
}

// outgrow lets a child allocate 1 GiB flat out, once the watcher has gone idle.
func outgrow(t testing.TB, ceilingMiB int, announce bool) *MemoryError {
	childIn, toChild := pipe(t)
	p := start(t, Spec{Executable: child, MemoryMiB: ceilingMiB, ExtraFiles: []*os.File{childIn}}, "grow 1024")
	for watcher.looksLeft.Load() > 0 {
		time.Sleep(time.Millisecond)
	}
	if announce {
		p.Busy()
	}
	toChild.Close()
	overrun, ok := errors.AsType[*MemoryError](p.Wait())
	if !ok {
		t.Fatalf("got %v", p.Wait())
	}
	return overrun
}

func TestMemoryCeilingNeedsNoHint(t *testing.T) {
	needSandbox(t)
	if err := outgrow(t, 32, false); err.UsedMiB <= 32 || !strings.Contains(err.Error(), "permissions: memoryMiB: ") {
		t.Error(err)
	}
}

func TestAnIdlePluginNearItsCeilingIsLookedAtSooner(t *testing.T) {
	needSandbox(t)
	for ceilingMiB, wantSooner := range map[int]bool{16: true, 256: false} {
		p := start(t, Spec{Executable: child}, "sleep")
		g := &gauge{process: p, ceilingMiB: ceilingMiB, status: must(os.Open(fmt.Sprint("/proc/", p.Pid(), "/status"))), text: make([]byte, 64)}
		g.look()
		g.status.Close()
		if got := g.patience(); got < idleInterval/2 != wantSooner {
			t.Errorf("under %d MiB it goes unwatched for %v", ceilingMiB, got)
		}
	}
}

func TestScratchFoldersAvoidMemory(t *testing.T) {
	const memory = "/dev/shm"
	if !InMemory(memory) || InMemory(largeTemp) {
		t.Skipf("needs a tmpfs at %s and a disk at %s", memory, largeTemp)
	}
	if !InMemory(memory + "/not/made/yet") {
		t.Error("a folder that is yet to be made was misjudged")
	}
	onDisk := must(os.MkdirTemp(largeTemp, "test"))
	defer os.RemoveAll(onDisk)
	for temp, want := range map[string]string{memory: largeTemp, onDisk: onDisk} {
		t.Setenv("TMPDIR", temp)
		dir := must(MakeScratch("test"))
		if os.Remove(dir); filepath.Dir(dir) != want {
			t.Errorf("with TMPDIR=%s it made %s", temp, dir)
		}
	}
}

func TestHidingMemoryEndsThePlugin(t *testing.T) {
	needSandbox(t)
	if err := start(t, Spec{Executable: child, MemoryMiB: 256}, "end-first-thread").Wait(); err == nil || err.Error() != "signal: killed" {
		t.Error(err)
	}
}

// BenchmarkOvershoot reports how far a child that allocates flat out gets past its ceiling. The
// low one stands for a child that is near its ceiling when it starts to.
func BenchmarkOvershoot(b *testing.B) {
	needSandbox(b)
	for _, c := range []struct {
		ceilingMiB int
		called     bool
	}{{256, true}, {256, false}, {8, true}, {8, false}} {
		b.Run(fmt.Sprintf("ceiling=%d/called=%t", c.ceilingMiB, c.called), func(b *testing.B) {
			worst, sum := 0, 0
			for b.Loop() {
				over := outgrow(b, c.ceilingMiB, c.called).UsedMiB - c.ceilingMiB
				worst, sum = max(worst, over), sum+over
			}
			b.ReportMetric(float64(sum)/float64(b.N), "mean-MiB")
			b.ReportMetric(float64(worst), "worst-MiB")
		})
	}
}

// BenchmarkIdle reports the share of a core that watching fifty idle children takes, far below
// their ceiling and near it.
func BenchmarkIdle(b *testing.B) {
	needSandbox(b)
	for _, ceilingMiB := range []int{256, 8} {
		b.Run(fmt.Sprint("ceiling=", ceilingMiB), func(b *testing.B) { watchIdle(b, ceilingMiB) })
	}
}

func watchIdle(b *testing.B, ceilingMiB int) {
	for range 50 {
		start(b, Spec{Executable: child, MemoryMiB: ceilingMiB}, "sleep")
	}
	cpu := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	for watcher.looksLeft.Load() > 0 {
		time.Sleep(time.Millisecond)
	}
	before := cpu()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(100*float64(cpu()-before)/float64(b.Elapsed()), "%core")
}
