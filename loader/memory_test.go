package loader_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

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
