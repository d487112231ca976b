package loader

import (
	"context"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
)

// SandboxSupport says what this machine can enforce.
type SandboxSupport = sandbox.Capabilities

// Sandbox says whether plugins can be confined on this machine, or why not.
func Sandbox() SandboxSupport { return sandbox.Support() }

// MakeScratch makes a temporary folder that is fit to hold the state of plugins.
func MakeScratch(prefix string) (string, error) { return sandbox.MakeScratch(prefix) }

// Check starts a plugin with no config and no grants, checks that it binds exactly what its manifest declares, and ends it.
func Check(ctx context.Context, p Plugin) error {
	return runner.Check(ctx, runner.Spec{Manifest: p.Manifest, Register: p.Register, Executable: p.Executable, SHA256: p.SHA256, Unconfined: p.Unconfined})
}
