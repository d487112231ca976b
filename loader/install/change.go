package install

import (
	"fmt"

	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// Change is what a call does to one plugin. Its texts are the publisher's: escape them for a terminal.
type Change struct {
	ID     string
	Action Action
	// Old and New are the plugin's lock entry before and after; nil is none.
	Old, New *lock.Release
	// Manifest is that of New or, for a removal, that of Old if the store has it.
	Manifest *schema.Manifest

	// Gains is what New can do that has not been agreed to.
	Gains []diff.Change
	// Review is every difference between the two manifests, if the old one is available.
	Review []diff.Change
	// Moved names the dependencies that differ, as "NAME OLD -> NEW", once both executables are in the store.
	Moved []string
	// Needs is the consent that the change takes, whether or not it has been given.
	Needs Permit
	// Trust says why the signer is accepted.
	Trust Trust
	// OtherSigners are the fingerprints of the keys that have signed New beside the one that the lock pins.
	OtherSigners []string
	// Pinned is the release, installed or uninstalled, whose signer differs from New's; nil if there is none.
	Pinned *lock.Release
	// Unconfined plugins run without the sandbox.
	Unconfined bool
	// NoSandbox says why this machine has no sandbox, if that is why the plugin runs unconfined.
	NoSandbox string

	// Notes are sentences about what the operator might not expect.
	Notes []string
	// Problem says why the plugin, though installed, cannot start with the settings that it has.
	Problem error
}

// Action is what happens to one plugin.
type Action string

// The actions. A plugin is Fetched when the store gains it and the lock stays as it is.
const (
	Unchanged  Action = "unchanged"
	Fetched    Action = "fetched"
	Installed  Action = "installed"
	Updated    Action = "updated"
	RolledBack Action = "rolled-back"
	Removed    Action = "removed"
)

// Trust is a reason to accept a release's signer.
type Trust int

// The reasons. FirstUse rests only on the operator's yes.
const (
	FirstUse Trust = iota
	SameSigner
	TrustRule
	OwnKey
	OwnSource
	// Folder is a source folder that holds someone else's code.
	Folder
)

// changesLock reports whether the plugin's lock entry is replaced, added or removed.
func (c *Change) changesLock() bool { return c.Action != Unchanged && c.Action != Fetched }

// lostTrustRule reports whether the signer was accepted under a trust rule that no longer applies.
func (c *Change) lostTrustRule() bool {
	return c.Old != nil && c.Old.Trusted && !c.New.Trusted && c.Old.Signer == c.New.Signer
}

func (c *Change) notef(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}
