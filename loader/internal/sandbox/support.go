package sandbox

import (
	"fmt"
	"os"
	"strconv"
)

// ABIVariable names the environment variable that makes the host act as on an older kernel, for
// tests. A number from 1 caps the Landlock ABI, and seccomp then denies what that ABI cannot; 0
// leaves no sandbox, so that [Start] refuses to confine.
const ABIVariable = "OPENCLAW_PLUGINS_LANDLOCK_ABI"

// Capabilities says what this machine can enforce.
type Capabilities struct {
	Available bool `json:"available"`
	// Reason says why no sandbox is available.
	Reason      string `json:"reason,omitempty"`
	LandlockABI int    `json:"landlockABI,omitempty"`
	// Pinned is set when [ABIVariable] lowered LandlockABI.
	Pinned bool `json:"pinned,omitempty"`
	// Notes list what differs here, such as what plugins can do only on a newer kernel.
	Notes []string `json:"notes,omitempty"`
}

// String is one line for people.
func (c Capabilities) String() string {
	if !c.Available {
		return "unavailable: " + c.Reason
	}
	pinned := ""
	if c.Pinned {
		pinned = " (lowered by " + ABIVariable + ")"
	}
	return fmt.Sprintf("Landlock ABI %d%s and seccomp confine files, network, processes, signals and memory", c.LandlockABI, pinned)
}

// Support says whether plugins can be confined here, or why not.
func Support() Capabilities {
	abi, err := probe()
	if err != nil {
		return Capabilities{Reason: err.Error()}
	}
	c := Capabilities{Available: true, LandlockABI: abi}
	if value := os.Getenv(ABIVariable); value != "" {
		pin, err := strconv.Atoi(value)
		if err != nil || pin < 1 {
			return Capabilities{Pinned: true, Reason: fmt.Sprintf("%s is set to %q, which switches Landlock off; unset it", ABIVariable, value)}
		}
		c.LandlockABI, c.Pinned = min(abi, pin), pin < abi
	}
	if c.LandlockABI < abiRefer {
		c.Notes = append(c.Notes, "plugins cannot move a file from one folder to another (needs Linux 5.19)")
	}
	if c.LandlockABI < abiTruncate {
		c.Notes = append(c.Notes, "plugins must open a file to truncate it (truncating by name needs Linux 6.2)")
	}
	return c
}

// The Landlock ABI versions that first govern each thing.
const (
	abiRefer    = 2
	abiTruncate = 3
	abiTCP      = 4
	abiIoctl    = 5
	abiScopes   = 6
)
