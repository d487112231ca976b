package loader_test

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
)

func TestAFaultCostsOnlyTheCallInFlight(t *testing.T) {
	t.Parallel()
	for fault, cause := range map[string]string{
		"exit": `exit status 3, after printing "goodbye"`, "crash": "panic: in the background", "garbage": "not a frame", "hang": "hung",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			r, kind := newRig(t), loader.ErrUnavailable
			if fault == "hang" {
				r.config.Limits.ToolTimeout, kind = time.Second, loader.ErrTimeout
			}
			s := r.open(r.plugin("a", "tool:obey service:x", nil), r.plugin("b", "tool:other", nil))
			r.check(r.host.Start(loader.StartOptions{}))
			r.result(s, "other", "")
			r.refuses(s, "obey", `{"do":"`+fault+`"}`, kind, "plugin a")
			r.eventually("the service runs again", func() bool { return len(r.noted("start x")) == 2 })
			r.result(s, "obey", "")
			r.result(s, "other", "")
			r.equal(r.noted("make"), "b make other agent:main:main", "a make obey agent:main:main", "a make obey agent:main:main")
			r.eventually("the state is recorded", func() bool {
				status, _ := runner.ReadStatus(r.config.StateDir, "a")
				return status.State == runner.StateRunning && status.Restarts == 1 && strings.Contains(status.LastError, cause)
			})
		})
	}
}

func TestALogFloodIsCut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.answers(r.open(r.plugin("a", "tool:obey", nil)), "obey", `{"do":"flood"}`, "flooded")
	r.check(r.host.Close())
	if r.contains(r.log.String()[len(r.log.String())-200:], "droppedLines"); strings.Count(r.log.String(), "\n") > 50_000 {
		t.Error("most of the flood reached the log")
	}
}

func TestAPluginThatKeepsFailingBacksOff(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := r.open(r.plugin("a", "tool:obey", nil))
	r.eventually("a call is refused without a restart", func() bool {
		_, err := s.Call(t.Context(), "obey", []byte(`{"do":"exit"}`))
		return strings.Contains(err.Error(), "cannot run")
	})
	if status := r.status("a"); status.State != runner.StateFailed || status.Restarts < 3 {
		t.Errorf("%+v", status)
	}
}

// underLoad runs disturb while 16 callers call tool, and fails the test if any of their calls does.
func (r *rig) underLoad(tool string, disturb func()) {
	ctx, stop := context.WithCancel(r.Context())
	var callers sync.WaitGroup
	var calls atomic.Int64
	for i := range 16 {
		callers.Go(func() {
			for s := r.session(fmt.Sprint("bulk", i)); ctx.Err() == nil; calls.Add(1) {
				if result, err := s.Call(r.Context(), tool, []byte(`{"do":"repeat","text":"x"}`)); err != nil || result.Text() != "xx" {
					r.Errorf("a call gave %+v, %v", result, err)
					return
				}
				time.Sleep(200 * time.Microsecond) // leaves a small machine time to start processes
			}
		})
	}
	defer callers.Wait()
	defer stop()
	disturb()
	if calls.Load() < 100 {
		r.Errorf("only %d calls were made", calls.Load())
	}
}

// leavesNothing fails the test if more descriptors or child processes are left at its end. TestMain looks for goroutines.
func leavesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		return
	}
	count := func() (descriptors, children int) {
		for _, thread := range must(os.ReadDir("/proc/self/task")) {
			list, _ := os.ReadFile("/proc/self/task/" + thread.Name() + "/children")
			children += len(strings.Fields(string(list)))
		}
		return len(must(os.ReadDir("/proc/self/fd"))), children
	}
	descriptors, children := count()
	t.Cleanup(func() {
		if d, c := count(); d > descriptors || c > children {
			t.Errorf("descriptors went from %d to %d, child processes from %d to %d", descriptors, d, children, c)
		}
	})
}

func TestKillsOfOnePluginFailNoCallToAnother(t *testing.T) {
	leavesNothing(t)
	r := newRig(t)
	s := r.open(r.plugin("victim", "tool:obey hook:after_tool_call", settings{"journal": ""}), r.plugin("b", "tool:other", nil))
	r.underLoad("other", func() {
		for kill := range 100 {
			r.result(s, "obey", "")
			process := must(os.FindProcess(r.status("victim").PID))
			r.check(process.Kill())
			r.check(process.Release())
			r.eventually("a restart", func() bool { return r.status("victim").Restarts > kill })
		}
	})
}

func TestMemoryIsFlatOverManySessions(t *testing.T) {
	leavesNothing(t)
	r := newRig(t)
	r.config.Limits.Sessions = 500
	p := r.plugin("a", "tool:obey", nil)
	// At 400 bytes kept for each session, the plugin would outgrow this.
	p.Manifest.Permissions.MemoryMiB = 40
	r.open(p)
	var next atomic.Int64
	heapAfter := func(sessions int64) uint64 {
		var callers sync.WaitGroup
		for range 16 {
			callers.Go(func() {
				for n := next.Add(1); n <= sessions; n = next.Add(1) {
					if _, err := r.session(fmt.Sprint("bulk", n)).Call(t.Context(), "obey", nil); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		callers.Wait()
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	if early, late := heapAfter(5_000), heapAfter(100_000); late > early+2<<20 {
		t.Errorf("the heap grew from %d to %d bytes", early, late)
	}
	if live, restarts := r.host.Sessions(), r.status("a").Restarts; live != 500 || restarts != 0 {
		t.Errorf("%d sessions live, %d restarts", live, restarts)
	}
}
