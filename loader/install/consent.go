package install

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Permit is a set of things that the operator must agree to. None implies another.
type Permit uint8

const (
	// Grants accepts a plugin's signer on first use, and what its manifest says it can do.
	Grants Permit = 1 << iota
	// Unsigned accepts a release without a signature.
	Unsigned
	// SignerChange accepts another publisher than the one that the id is pinned to.
	SignerChange
	// NoSandbox lets a pulled plugin run unconfined. That is recorded in the config or, if the machine has no
	// sandbox, in the home.
	NoSandbox
	// GuardLess accepts that a plugin's blocking hooks check less than before, or go with the plugin.
	// If they go, the [Change] has no New.
	GuardLess
	// Withdrawn accepts a release that its publisher has withdrawn.
	Withdrawn
)

// has reports whether p includes all of other.
func (p Permit) has(other Permit) bool { return p&other == other }

// Flags lists the command-line flags that give p.
func (p Permit) Flags() []string {
	var flags []string
	byBit := []string{"--yes", "--allow-unsigned", "--allow-signer-change", "--no-sandbox", "--yes", "--allow-withdrawn"}
	for i, flag := range byBit {
		if p.has(1<<i) && !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	return flags
}

// Refusal is the error for consent that was not given. Nothing has been changed.
type Refusal struct {
	// Changes are those that lack consent, and Missing is all that they lack.
	Changes []*Change
	Missing Permit
	// Declined is set when a question was put, and answered no.
	Declined bool
}

func (r *Refusal) Error() string {
	names := make([]string, len(r.Changes))
	for i, c := range r.Changes {
		if names[i] = "the removal of " + c.ID; c.New != nil {
			names[i] = c.ID + " " + c.New.Version
		}
	}
	if r.Declined {
		return fmt.Sprintf("%s was declined, so nothing was changed", strings.Join(names, ", "))
	}
	return fmt.Sprintf("%s cannot be accepted without consent (%s), so nothing was changed",
		strings.Join(names, ", "), strings.Join(r.Missing.Flags(), " "))
}

// consent gets every permit that the changes need, or refuses them all.
func (in *Installer) consent(ctx context.Context, changes []*Change) error {
	refusal := &Refusal{}
	for _, c := range changes {
		if missing := c.Needs &^ in.Allow; missing != 0 {
			refusal.Changes = append(refusal.Changes, c)
			refusal.Missing |= missing
		}
	}
	if refusal.Missing == 0 {
		return nil
	}
	// People answer questions out of habit, so an unsigned or withdrawn release, or a new signer, takes a flag.
	if in.Ask == nil || refusal.Missing&(Unsigned|SignerChange|Withdrawn) != 0 {
		return refusal
	}
	for _, c := range refusal.Changes {
		for _, question := range []Permit{Grants, GuardLess, NoSandbox} {
			if !(c.Needs &^ in.Allow).has(question) {
				continue
			}
			yes, err := in.Ask(ctx, c, question)
			if err != nil {
				return err
			}
			if !yes {
				return &Refusal{Changes: []*Change{c}, Missing: question, Declined: true}
			}
		}
	}
	return nil
}
