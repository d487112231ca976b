package schema

import (
	"slices"
	"testing"
)

func TestTheBlockingHooksAreThoseThatTakeMay(t *testing.T) {
	var declared []HookName
	for _, name := range format().Keys([]string{"hooks"}) {
		if format().Allows([]string{"hooks", name, "may"}) {
			declared = append(declared, HookName(name))
		}
	}
	if slices.Sort(declared); !slices.Equal(declared, slices.Sorted(slices.Values(BlockingHooks()))) {
		t.Errorf("manifest.cue lets %v block, and BlockingHooks has %v", declared, BlockingHooks())
	}
}
