package health

import (
	"slices"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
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
// Without ids it checks them all. An enabled plugin also fails if its entries in config and lock keep it from running.
func (inv *Inventory) Verify(ids ...string) ([]Verdict, error) {
	for _, id := range ids {
		if _, err := inv.installed(id); err != nil {
			return nil, err
		}
	}
	plugins := slices.DeleteFunc(slices.Clone(inv.set.All()), func(p *installed.Plugin) bool {
		return p.Locked == nil && !p.Enabled || len(ids) > 0 && !slices.Contains(ids, p.ID)
	})
	return each(plugins, func(p *installed.Plugin) Verdict {
		verdict := Verdict{ID: p.ID, OK: true}
		if p.Locked != nil {
			verdict.Version, verdict.Digest, verdict.Signer = p.Locked.Version, p.Locked.Digest, lock.Fingerprint(p.Locked.Signer)
		}
		err := p.VerifyExecutable()
		if err == nil && p.Enabled {
			err = p.Problem()
		}
		if err != nil {
			verdict.OK, verdict.Error = false, err.Error()
		}
		return verdict
	}), nil
}
