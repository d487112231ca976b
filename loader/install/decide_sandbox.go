package install

import (
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// decideSandbox decides whether the plugin runs unconfined, and what is to be recorded of that. Where the machine has
// a sandbox, --no-sandbox goes into the config. Where it has none, the yes holds for this machine and stays in the home.
func (s *step) decideSandbox(f *facts, t terms) {
	code := s.code()
	switchesOff := t.allow.has(NoSandbox) && t.machine.Available
	if t.purpose != toRun {
		code.SandboxOff, code.Accepted = f.settings != nil && !f.settings.Sandbox, f.unconfinedAccepted
	}
	switch {
	case code.SandboxOff && !switchesOff && s.isStranger(f):
		code.SandboxOff, s.sandbox = false, new(true)
	case !code.SandboxOff && switchesOff && f.named:
		code.SandboxOff, s.sandbox = true, new(false)
	}
	confinement, err := code.Confine(t.machine)
	switch {
	case err == nil:
		s.Unconfined, s.NoSandbox = confinement.Unconfined, confinement.NoSandbox
	case !t.allow.has(NoSandbox) && (t.frozen || s.Action == RolledBack):
		s.notef("this machine has no sandbox, so it will not run until `%s` records your consent",
			diag.Command("install", "--no-sandbox"))
	default:
		s.Unconfined, s.NoSandbox, s.acceptUnconfined = true, t.machine.Reason, true
		s.Needs |= NoSandbox
	}
}

func (s *step) code() installed.Code {
	return installed.Code{Manifest: s.Manifest, FromFolder: isFolderSource(s.New)}
}

// isStranger reports whether the step puts another publisher's code under a config entry, so that the entry's
// sandbox: false was not meant for it. The operator is no stranger, nor is another key of the same trust rules.
func (s *step) isStranger(f *facts) bool {
	switch {
	case s.code().IsOwnSource() || s.Trust == OwnKey:
		return false
	case s.Old == nil:
		// With a pinned signer, the entry may be the uninstalled plugin's, restored from version control.
		return s.Pinned != nil && !s.New.Trusted || f.entryIsForOtherSource
	}
	return publisher(s.Old) != publisher(s.New) && (!s.New.Trusted || s.Old.Source != s.New.Source)
}
