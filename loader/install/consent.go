package install

import (
	"context"
	"fmt"
	"strings"

	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/registry"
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
	// NoSandbox lets a pulled plugin run unconfined, and records that in the config.
	NoSandbox
)

// Has reports whether p includes all of other.
func (p Permit) Has(other Permit) bool { return p&other == other }

// Flags lists the command-line flags that give p.
func (p Permit) Flags() []string {
	var flags []string
	for i, flag := range []string{"--yes", "--allow-unsigned", "--allow-signer-change", "--no-sandbox"} {
		if p.Has(1 << i) {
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
		names[i] = c.ID + " " + c.New.Version
	}
	if r.Declined {
		return fmt.Sprintf("%s was declined, so nothing was changed", strings.Join(names, ", "))
	}
	return fmt.Sprintf("%s cannot be accepted without consent (%s), so nothing was changed",
		strings.Join(names, ", "), strings.Join(r.Missing.Flags(), " "))
}

// weigh adds to c.Needs what follows from the plugin's powers, as opposed to its signature.
func (t *transaction) weigh(c *Change, r request) {
	switch t.mode {
	case frozen:
		c.Needs = 0
	case pulling:
		if c.movesLock() {
			c.Action, c.Gains, c.Review = Fetched, nil, nil
		}
		return
	default:
		if t.needsGrants(c, r) {
			c.Needs |= Grants
		}
	}

	settings, configured := t.cfg.Plugins[c.ID]
	if configured && !settings.Sandbox && t.mode != trying {
		if t.Allow.Has(NoSandbox) || !t.isStranger(c) {
			c.Unconfined = true
			return
		}
		c.sandbox = new(true)
	}
	possible := sandbox.Support().Available
	switch {
	case t.Allow.Has(NoSandbox) && (r.named || !possible):
		c.Unconfined, c.sandbox = true, new(false)
	case possible:
	case isOwnSource(c.New):
		c.Unconfined = true
	case t.mode == frozen:
		c.notef("this machine has no sandbox, so it will not run until `openclaw install --no-sandbox` records your consent")
	default:
		c.Unconfined, c.sandbox = true, new(false)
		c.Needs |= NoSandbox
	}
}

// isStranger reports whether c puts someone else's code under a config entry, so that the entry's
// sandbox: false was not said of it. Another key of a repository's trust rules is no stranger, nor is the operator.
func (t *transaction) isStranger(c *Change) bool {
	switch {
	case isOwnSource(c.New) || c.Vouched == OwnKey:
		return false
	case c.Old == nil && c.Pinned != nil && !c.New.Trusted:
		// The entry may be the uninstalled plugin's, come back from version control.
		return true
	case c.Old == nil:
		written := t.cfg.Plugins[c.ID].Source
		ref, err := registry.ParseReference(c.New.Source)
		return written != "" && (err != nil || !t.samePlace(written, ref))
	}
	return publisher(c.Old) != publisher(c.New) && (!c.New.Trusted || c.Old.Source != c.New.Source)
}

func (t *transaction) needsGrants(c *Change, r request) bool {
	// A plugin from elsewhere and someone else takes over the settings of an installed one.
	usurps := c.Old != nil && c.Pinned != nil && c.Old.Source != c.New.Source
	switch {
	case t.mode == trying:
		return c.Vouched != OwnSource && c.New.Grants.WantsPermission() && (len(c.Gains) > 0 || c.Pinned != nil || c.trustLapsed())
	case c.Vouched == OwnSource && r.typed:
		return usurps
	}
	return c.Old == nil || len(c.Gains) > 0 || usurps || c.trustLapsed()
}

// consent gets every permit that the changes need, or refuses them all.
func (t *transaction) consent(ctx context.Context, changes []*Change) error {
	refusal := &Refusal{}
	for _, c := range changes {
		if missing := c.Needs &^ t.Allow; missing != 0 {
			refusal.Changes = append(refusal.Changes, c)
			refusal.Missing |= missing
		}
	}
	if refusal.Missing == 0 {
		return nil
	}
	// A question is too easily answered out of habit to stand between a stranger and a pinned id.
	if t.Ask == nil || refusal.Missing&(Unsigned|SignerChange) != 0 {
		return refusal
	}
	for _, c := range refusal.Changes {
		for _, question := range []Permit{Grants, NoSandbox} {
			if !(c.Needs &^ t.Allow).Has(question) {
				continue
			}
			yes, err := t.Ask(ctx, c, question)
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
