package installed

import (
	"fmt"

	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Code is what decides whether a plugin runs in the sandbox. Whoever would run one asks [Code.Confine].
type Code struct {
	Manifest *schema.Manifest
	// FromFolder is set for code that is built from a folder on this machine, and not pulled.
	FromFolder bool
	// SandboxOff is set where the operator has switched the sandbox off for this plugin.
	SandboxOff bool
	// Accepted is set where the user has agreed to run this code on a machine that has no sandbox.
	Accepted bool
}

// Confinement says how a plugin runs. The zero value is in the sandbox.
type Confinement struct {
	Unconfined bool
	// NoSandbox says why this machine has no sandbox, if that is why the plugin runs unconfined. The user is to be told.
	NoSandbox string
}

// IsOwnSource reports whether the code is the user's own, which they may as well run with `go run`.
// The folder of an MCP server holds someone else's.
func (c Code) IsOwnSource() bool { return c.FromFolder && (c.Manifest == nil || c.Manifest.MCP == nil) }

// Confine decides how the code runs on a machine with these capabilities.
// If it could run only with the user's yes to no sandbox, the error wraps [sandbox.ErrUnavailable].
func (c Code) Confine(machine sandbox.Capabilities) (Confinement, error) {
	switch {
	case c.SandboxOff:
		return Confinement{Unconfined: true}, nil
	case machine.Available:
		return Confinement{}, nil
	case c.IsOwnSource() || c.Accepted:
		return Confinement{Unconfined: true, NoSandbox: machine.Reason}, nil
	}
	return Confinement{}, fmt.Errorf("%w: %s; to let the plugin run unconfined, able to do all that you can, run `%s`",
		sandbox.ErrUnavailable, machine.Reason, diag.Command("install", "--no-sandbox"))
}
