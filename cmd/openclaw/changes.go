package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/loader/install"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// describeRequest is what the user is shown before being asked about a plugin.
func describeRequest(c *install.Change) string {
	if c.New == nil {
		return block(fmt.Sprintf("%s %s would be uninstalled", c.ID, c.Old.Version), c.Notes)
	}
	head := fmt.Sprintf("%s %s from %s", c.ID, c.New.Version, c.New.Source)
	if c.Old != nil && c.Old.Digest != c.New.Digest {
		head += fmt.Sprintf(" (installed: %s from %s)", c.Old.Version, c.Old.Source)
	}
	// The description is quoted so that it cannot pass for a line of ours.
	return block(head, slices.Concat([]string{fmt.Sprintf("%q", c.Manifest.Description)}, signerLines(c), powerLines(c), c.Notes))
}

// block indents lines under a head, and keeps each to one line whatever a publisher put in it.
func block(head string, lines []string) string {
	text := diag.Line(head)
	for _, line := range lines {
		text += "\n  " + diag.Line(line)
	}
	return text
}

func signerLines(c *install.Change) []string {
	line := "is " + signedBy(c.New)
	switch {
	case c.Trust == install.OwnSource:
		line = "is built from your own source"
	case c.Trust == install.Folder:
		line = "is built from a folder, and holds the code of an MCP server that someone else may have written"
	case c.Trust == install.TrustRule:
		line += ", which a trust rule names"
	case c.Trust == install.OwnKey:
		line += ", your own key"
	case c.Trust == install.SameSigner && c.Old != nil && c.Old.Trusted:
		line += ", which no trust rule names any more"
	case c.Trust == install.SameSigner:
		line += ", as before"
	case c.New.Signer != "":
		line += ", a key that is new for this plugin: check it with the publisher"
	}
	if len(c.OtherSigners) > 0 {
		line += "; it is also signed by " + strings.Join(c.OtherSigners, " and ")
	}
	switch {
	case c.Pinned == nil:
		return []string{line}
	case c.Old == nil:
		return []string{line, fmt.Sprintf("has another signer than the uninstalled %s from %s, which was %s; it gets none of that one's settings or state",
			c.ID, c.Pinned.Source, signedBy(c.Pinned))}
	}
	return []string{line, fmt.Sprintf("has another signer than the installed %s, which is %s; once installed it takes over that one's settings and state",
		c.ID, signedBy(c.Pinned))}
}

func signedBy(r *lock.Release) string {
	if r.Signer == "" {
		return "unsigned"
	}
	return "signed by " + lock.Fingerprint(r.Signer)
}

func powerLines(c *install.Change) []string {
	var lines []string
	if c.Unconfined {
		why := cmp.Or(c.NoSandbox, "sandbox: false")
		lines = append(lines, fmt.Sprintf("runs without a sandbox (%s): it can do all that you can, whatever it declares", why))
	}
	for _, gain := range c.Gains {
		lines = append(lines, gain.Message)
	}
	if c.Action == install.Installed && !c.Unconfined && !c.New.Grants.WantsPermission() {
		lines = append(lines, "asks for no permissions")
	}
	return lines
}

func reviewLines(changes []diff.Change) []string {
	lines := make([]string, len(changes))
	for i, change := range changes {
		lines[i] = fmt.Sprintf("%s: %s", change.Class, change.Message)
	}
	return lines
}

// outcome says what was done to a plugin or, in a dry run, would be.
func outcome(c *install.Change, dryRun bool) string {
	verb := func(done, would string) string {
		if dryRun {
			return "would " + would
		}
		return done
	}
	switch c.Action {
	case install.Installed:
		return fmt.Sprintf("%s %s %s from %s", verb("installed", "install"), c.ID, c.New.Version, c.New.Source)
	case install.Updated:
		return fmt.Sprintf("%s %s %s -> %s from %s", verb("updated", "update"), c.ID, c.Old.Version, c.New.Version, c.New.Source)
	case install.Fetched:
		return fmt.Sprintf("%s %s %s %s", verb("pulled", "pull"), c.ID, c.New.Version, c.New.Digest)
	case install.RolledBack:
		return fmt.Sprintf("rolled back %s %s -> %s", c.ID, c.Old.Version, c.New.Version)
	case install.Removed:
		return "uninstalled " + c.ID
	}
	return fmt.Sprintf("%s %s is up to date", c.ID, c.New.Version)
}

// report prints what a command did. Results go to standard output, and what is left to do to standard error.
func (d *dialogue) report(changes []*install.Change, dryRun bool) error {
	a := d.app
	for _, c := range changes {
		if !a.json {
			a.printf("%s", block(outcome(c, dryRun), d.details(c, dryRun)))
		}
		if c.Problem != nil {
			a.notef("warning: %s is installed, but cannot start until you fix its settings:\n%v", c.ID, c.Problem)
		}
	}
	if a.json {
		reports := make([]changeReport, len(changes))
		for i, c := range changes {
			reports[i] = reportOf(c)
		}
		return a.printJSON(reports)
	}
	if len(changes) == 0 {
		a.printf("no plugins are configured; `%s` adds one", diag.Command("install", "REF"))
	}
	return nil
}

func (d *dialogue) details(c *install.Change, dryRun bool) []string {
	var lines []string
	if !d.shown[c] && (c.Action == install.Installed || c.Action == install.Updated && c.Needs != 0 || c.Pinned != nil) {
		lines = signerLines(c)
	}
	if c.Review != nil {
		lines = append(lines, reviewLines(c.Review)...)
	} else if !d.shown[c] && (c.Action == install.Installed || c.Action == install.Updated) {
		lines = append(lines, powerLines(c)...)
	}
	for _, moved := range c.Moved {
		lines = append(lines, "dependency: "+moved)
	}
	if missing := c.Needs &^ d.Allow; dryRun && missing != 0 {
		lines = append(lines, "needs your consent: "+strings.Join(missing.Flags(), " "))
	}
	return append(lines, c.Notes...)
}

// changeReport is one item of a command's --json output.
type changeReport struct {
	ID           string         `json:"id"`
	Action       install.Action `json:"action"`
	Source       string         `json:"source,omitempty"`
	Version      string         `json:"version,omitempty"`
	Digest       string         `json:"digest,omitempty"`
	Signer       string         `json:"signer,omitempty"`
	OtherSigners []string       `json:"otherSigners,omitempty"`
	// From is the version that was replaced or removed.
	From         string        `json:"from,omitempty"`
	Unconfined   bool          `json:"unconfined,omitempty"`
	Needs        []string      `json:"needs,omitempty"`
	Gains        []diff.Change `json:"gains,omitempty"`
	Review       []diff.Change `json:"review,omitempty"`
	Dependencies []string      `json:"dependencies,omitempty"`
	Notes        []string      `json:"notes,omitempty"`
	Problem      string        `json:"problem,omitempty"`
}

func reportOf(c *install.Change) changeReport {
	r := changeReport{
		ID: c.ID, Action: c.Action, Unconfined: c.Unconfined, Needs: c.Needs.Flags(), Gains: c.Gains, Review: c.Review, Notes: c.Notes,
		OtherSigners: c.OtherSigners, Dependencies: c.Moved,
	}
	if c.New != nil {
		r.Source, r.Version, r.Digest, r.Signer = c.New.Source, c.New.Version, c.New.Digest, lock.Fingerprint(c.New.Signer)
	}
	if c.Old != nil && c.Action != install.Unchanged && c.Action != install.Fetched {
		r.From = c.Old.Version
	}
	if c.Problem != nil {
		r.Problem = c.Problem.Error()
	}
	return r
}
