package installed

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/store"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// Verify checks a locked release in the store, offline, and gives it:
//
//  1. the manifest is the one that the lock's digest names, and has the lock's id and version;
//  2. the config's trust rules, as they are now, accept the lock's signer;
//  3. the manifest asks for nothing beyond the lock's grants;
//  4. that signer signed that digest.
//
// If something is missing from the store, the error wraps [registry.ErrNotFound].
func Verify(cfg *config.Config, id string, locked lock.Release) (*registry.Release, error) {
	release, signer, err := admit(cfg, id, locked)
	if err != nil || signer.IsZero() {
		return release, err
	}
	signed, err := store.Open(cfg.Home).Signature(registry.Digest(locked.Signature))
	if err != nil {
		return nil, repairable(err)
	}
	if err := locked.CheckSignature(signed); err != nil {
		return nil, err
	}
	return release, nil
}

// admit makes every check of [Verify] but that of the signature, taking the lock's word for who signed.
// The signer is zero for an unsigned release.
func admit(cfg *config.Config, id string, locked lock.Release) (release *registry.Release, signer signature.PublicKey, err error) {
	if release, err = stored(cfg, id, locked); err != nil {
		return nil, signer, err
	}
	if signer, err = locked.Key(); err != nil {
		return nil, signer, err
	}
	if err := cmp.Or(checkTrust(cfg, id, locked, signer), checkGrants(locked, release.Manifest)); err != nil {
		return nil, signer, err
	}
	return release, signer, nil
}

func checkGrants(locked lock.Release, m *schema.Manifest) error {
	excess := diff.Exceeds(locked.Grants, diff.GrantsOf(m))
	if len(excess) == 0 {
		return nil
	}
	more := ""
	if len(excess) > 1 {
		more = fmt.Sprintf(" (and %d more)", len(excess)-1)
	}
	return fmt.Errorf("the lock grants less than its manifest asks for: it %s%s; run `%s` to be asked",
		excess[0].Message, more, diag.Command("install"))
}

func stored(cfg *config.Config, id string, locked lock.Release) (*registry.Release, error) {
	release, err := store.Open(cfg.Home).Release(registry.Digest(locked.Digest))
	if err != nil {
		return nil, repairable(err)
	}
	if err := locked.CheckManifest(id, release.Manifest); err != nil {
		return nil, fmt.Errorf("%w; restore %s, or run `%s`", err, cfg.LockFile, diag.Command("update", id))
	}
	return release, nil
}

func checkTrust(cfg *config.Config, id string, locked lock.Release, signer signature.PublicKey) error {
	sources := []registry.Reference{locked.Repository()}
	// The config's source counts too, or a lock could step outside the rules by naming another.
	if wanted, err := cfg.Source(id); err == nil && cfg.Plugins[id].Source != "" && wanted.Repository() != locked.Source {
		sources = append(sources, wanted)
	}
	for i, source := range sources {
		switch trust := cfg.TrustFor(source); {
		case !trust.Required && locked.Trusted && i == 0:
			return fmt.Errorf("the trust rule under which its signer, %s, was accepted is gone; "+
				"put it back, or run `%s` to be asked", signer.Fingerprint(), diag.Command("install"))
		case trust.Accepts(signer):
		case trust.Unreadable != nil:
			return trust.Unreadable
		case signer.IsZero():
			return fmt.Errorf("it is unsigned, and the trust rules require a signature for %s", source)
		default:
			return fmt.Errorf("its signer, %s, is not among the keys that the trust rules give for %s; add that key, or run `%s`",
				signer.Fingerprint(), source, diag.Command("update", id))
		}
	}
	return nil
}

// repairable adds the cure to a fault of the store.
func repairable(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, registry.ErrNotFound):
		return fmt.Errorf("%w; run `%s` to fetch it", err, diag.Command("install"))
	}
	return fmt.Errorf("%w; run `%s` to repair it", err, diag.Command("install"))
}
