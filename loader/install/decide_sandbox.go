package install

import "github.com/openclaw-go/openclaw/schema/diag"

// decideSandbox decides whether the plugin runs unconfined, and whether the config is to say so.
func (s *step) decideSandbox(f *facts, t terms) {
	if f.settings != nil && !f.settings.Sandbox && t.purpose != toRun {
		if t.allow.Has(NoSandbox) || !isStranger(s.Change, f.entryIsForOtherSource) {
			s.Unconfined = true
			return
		}
		s.sandbox = new(true)
	}
	switch {
	case t.allow.Has(NoSandbox) && (f.named || !t.hasSandbox):
		s.Unconfined, s.sandbox = true, new(false)
	case t.hasSandbox:
	case isOwnSource(s.New):
		s.Unconfined = true
	case t.frozen:
		s.notef("this machine has no sandbox, so it will not run until `%s` records your consent",
			diag.Command("install", "--no-sandbox"))
	default:
		s.Unconfined, s.sandbox = true, new(false)
		s.Needs |= NoSandbox
	}
}

// isStranger reports whether the change puts another publisher's code under a config entry, so that the entry's
// sandbox: false was not meant for it. The operator is no stranger, nor is another key of the same trust rules.
func isStranger(c *Change, entryIsForOtherSource bool) bool {
	switch {
	case isOwnSource(c.New) || c.Trust == OwnKey:
		return false
	case c.Old == nil:
		// With a pinned signer, the entry may be the uninstalled plugin's, restored from version control.
		return c.Pinned != nil && !c.New.Trusted || entryIsForOtherSource
	}
	return publisher(c.Old) != publisher(c.New) && (!c.New.Trusted || c.Old.Source != c.New.Source)
}
