package install

import (
	"github.com/openclaw-go/openclaw/registry"
)

// movedDependencies compares two executables in the store. It names nothing if either does not say what it holds.
func (a *applier) movedDependencies(old, next registry.Executable) []string {
	before, beforeErr := old.Contents(a.store.ExecutablePath(old))
	after, afterErr := next.Contents(a.store.ExecutablePath(next))
	if beforeErr != nil || afterErr != nil {
		return nil
	}
	moved := before.Moved(after)
	if before.Go != after.Go && before.Go != "" && after.Go != "" {
		moved = append(moved, "Go "+before.Go+" -> "+after.Go)
	}
	return moved
}
