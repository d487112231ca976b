package loader_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
)

func TestAPluginIsSentNoMoreAtOnceThanItsCeilingHolds(t *testing.T) {
	if !sandbox.Support().Available {
		t.Skip("there is no ceiling without a sandbox")
	}
	t.Parallel()
	r := newRig(t)
	p := r.plugin("a", "tool:obey", nil)
	p.Manifest.Permissions.MemoryMiB = 48
	s := r.open(p)
	args := []byte(`{"do":"linger","times":400,"text":"` + strings.Repeat("x", 2_000_000) + `"}`)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if result, err := s.Call(t.Context(), "obey", args); err != nil || !slices.Contains([]string{"1", "2", "3"}, result.Text()) {
				t.Errorf("calls at once: %s, %v", result.Text(), err)
			}
		})
	}
	callers.Wait()
}

func TestLibraryCallsShareTheHostsRoom(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.compiledIn, r.config.Limits.InFlightMiB = true, 8
	s := r.open(r.plugin("a", "tool:obey", nil))
	large := `{"do":"linger","times":50,"text":"` + strings.Repeat("x", 2<<20) + `"}`
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			if result, err := s.Call(t.Context(), "obey", []byte(large)); err != nil || result.Text() != "1" {
				t.Errorf("calls at once: %s, %v", result.Text(), err)
			}
		})
	}
	callers.Wait()
}

func TestACallIsRefusedWhenNoRoomComes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.compiledIn, r.config.Limits.InFlightMiB, r.config.Limits.ToolTimeout = true, 8, time.Second
	s := r.open(r.plugin("a", "tool:obey", nil))
	other := must(r.host.Budget().Reserve(t.Context(), 0))
	r.check(other.AddResult(t.Context(), 7<<20))
	r.refuses(s, "obey", `{"text":"`+strings.Repeat("x", 1<<20)+`"}`, loader.ErrUnavailable, "limits.inFlightMiB")
	const largeResult = `{"do":"repeat","text":"x","times":1000000}`
	r.refuses(s, "obey", largeResult, loader.ErrTimeout)
	r.answers(s, "obey", `{"do":"repeat","text":"x"}`, "xx")
	other.Release()
	r.result(s, "obey", largeResult)
}
