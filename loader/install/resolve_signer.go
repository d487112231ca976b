package install

import (
	"context"
	"errors"
	"fmt"

	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// addSignatures finds who has signed the release, and refuses it if the trust rules accept none of them.
// It asks the origin only if the lock does not have the answer.
func (r *resolver) addSignatures(ctx context.Context, f *facts, locked func() (registry.Signature, error)) error {
	trust := r.cfg.TrustFor(f.ref)
	f.underTrustRule = trust.Required
	f.ownKey, _ = signature.HomePublicKey(r.cfg.Home)
	if f.locked != nil && f.locked.Digest == string(f.release.Digest) {
		if answered, err := r.addLockedSignature(f, trust, locked); answered || err != nil {
			return err
		}
	}
	attached, err := f.origin.Signatures(ctx, f.release.Digest)
	if err != nil {
		return err
	}
	if len(attached) == 0 && (trust.Required || !r.terms.allow.has(Unsigned)) {
		// The cure is then the publisher's, and --allow-unsigned would be bad advice.
		if why := f.origin.WhyUnsigned(ctx, f.release.Digest); why != "" {
			return fmt.Errorf("%s %s cannot be verified: %s", f.source, f.release.Manifest.Version, why)
		}
	}
	// Of two new keys, the one that signed the highest release is the one that the publisher goes on with.
	preferred := append(f.expectedSigners(), f.notices.Signer)
	if f.signers, err = trust.Signers(f.release.Digest, attached, preferred...); err != nil {
		return fmt.Errorf("%s %s %w", f.source, f.release.Manifest.Version, err)
	}
	f.unknownSigner = len(attached) > 0 && len(f.signers) == 0
	return nil
}

// addLockedSignature reports whether the lock says who signed a release that is already locked.
func (r *resolver) addLockedSignature(f *facts, trust registry.Trust, get func() (registry.Signature, error)) (bool, error) {
	key, err := f.locked.Key()
	if err != nil || !trust.Accepts(key) {
		return false, err
	}
	if key.IsZero() {
		// If the signer may change, look whether the release has been signed since.
		mayChange := r.terms.allow.has(SignerChange) && !r.terms.frozen
		return f.locked.Source == f.source && !mayChange, nil
	}
	signed, err := get()
	switch missing := errors.Is(err, registry.ErrNotFound); {
	case missing && r.terms.frozen:
		return false, fmt.Errorf("the locked signature is missing (`%s` moves a plugin with its signatures): %w",
			diag.Command("copy"), err)
	case missing:
		return false, nil
	case err != nil:
		return false, err
	}
	signed.Key = key
	f.signers = []registry.Signature{signed}
	return true, f.locked.CheckSignature(signed)
}

// signature gets the signature of a locked release, from the store if it is there.
func (r *resolver) signature(ctx context.Context, from origin, locked *lock.Release) (registry.Signature, error) {
	if stored, err := r.store.Signature(registry.Digest(locked.Signature)); err == nil {
		return stored, nil
	}
	return from.Signature(ctx, registry.Digest(locked.Signature))
}

// expectedSigners lists the keys that this home has reason to expect for the plugin, the likeliest first.
func (f *facts) expectedSigners() []signature.PublicKey {
	var keys []signature.PublicKey
	expect := func(r *lock.Release) {
		if key, err := r.Key(); err == nil {
			keys = append(keys, key)
		}
	}
	if f.locked != nil {
		expect(f.old())
	}
	for _, u := range f.uninstalled {
		expect(u.release())
	}
	return append(keys, f.ownKey)
}
