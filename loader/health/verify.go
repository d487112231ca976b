package health

import (
	"github.com/openclaw-go/openclaw/loader/installed"
	"github.com/openclaw-go/openclaw/loader/lock"
)

// Verdict is the result of verifying one installed plugin.
type Verdict struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
	// Signer is the fingerprint of the key; an unsigned plugin has none.
	Signer string `json:"signer,omitempty"`
	OK     bool   `json:"ok"`
	Error  string `json:"error,omitempty"`
}

// Verify checks installed plugins, enabled or not, from the lock down to the bytes of their executables.
func Verify(plugins []*installed.Plugin) []Verdict {
	return each(plugins, func(p *installed.Plugin) Verdict {
		verdict := Verdict{ID: p.ID, Version: p.Locked.Version, Digest: p.Locked.Digest, Signer: lock.Fingerprint(p.Locked.Signer), OK: true}
		if err := p.VerifyExecutable(); err != nil {
			verdict.OK, verdict.Error = false, err.Error()
		}
		return verdict
	})
}
