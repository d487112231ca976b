package loader

import (
	"context"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/node"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
)

// Sandbox says whether plugins can be confined on this machine, or why not.
func Sandbox() sandbox.Capabilities { return sandbox.Support() }

// MakeScratch makes a temporary folder that is fit to hold the state of plugins.
func MakeScratch(prefix string) (string, error) { return sandbox.MakeScratch(prefix) }

// RemoveScratch removes a folder that plugins have run from, in which a Node server's files may be read-only.
func RemoveScratch(dir string) error { return node.Remove(dir) }

// ConfineAsSource sets p.Unconfined for an executable that was built from a folder on this machine. The user's own
// source runs without a sandbox where there is none; noSandbox then says why, and the user is to be told.
func (p *Plugin) ConfineAsSource() (noSandbox string, err error) {
	code := installed.Code{Manifest: p.Manifest, FromFolder: true, SandboxOff: p.Unconfined}
	confinement, err := code.Confine(sandbox.Support())
	p.Unconfined = confinement.Unconfined
	return confinement.NoSandbox, err
}

// Check starts a plugin with no config and no grants, checks that it binds exactly what its manifest declares,
// and ends it.
func Check(ctx context.Context, p Plugin) error { return runner.Check(ctx, p.spec()) }

func (p *Plugin) spec() runner.Spec {
	return runner.Spec{
		Manifest: p.Manifest, Register: p.Register, Executable: p.Executable, SHA256: p.SHA256, Unconfined: p.Unconfined,
		CoverDir: p.CoverDir,
	}
}
