package install

import (
	"context"
	"errors"
	"fmt"

	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
)

// verifySigner picks the signature that the lock is to record. Where trust rules match it must be
// by one of their keys. Elsewhere the best is taken, and assignOwner judges whether it needs a permit.
func (t *transaction) verifySigner(ctx context.Context, c *Change, lockedSignature func(*lock.Release) (registry.Signature, error)) error {
	trust := t.cfg.TrustFor(c.New.Repository())
	if trust.Required {
		c.Vouched, c.New.Trusted = TrustRule, true
	}
	if old := c.Old; old != nil && old.Digest == c.New.Digest {
		settled, err := t.reuseSignature(c, trust.Accepts, lockedSignature)
		if settled || err != nil {
			return err
		}
	}

	signatures, err := c.origin.Signatures(ctx, c.release.Digest)
	if err != nil {
		return err
	}
	preferred, err := t.knownSigners(c)
	if err != nil {
		return err
	}
	signers, err := trust.Signers(c.release.Digest, signatures, preferred...)
	if err != nil {
		return fmt.Errorf("%s %s %w", c.New.Source, c.New.Version, err)
	}
	if len(signers) > 0 {
		return c.sign(signers[0], signers[0].Key)
	}
	if c.Old == nil || !c.Old.Same(c.New) {
		c.Needs |= Unsigned
	}
	if len(signatures) > 0 {
		c.notef("it has a signature whose key is not published beside it; a `trust` rule in the config can name that key")
	}
	return nil
}

// reuseSignature settles the signer of a release that is already locked, as far as the lock can.
func (t *transaction) reuseSignature(c *Change, acceptable func(signature.PublicKey) bool,
	lockedSignature func(*lock.Release) (registry.Signature, error),
) (settled bool, err error) {
	if c.Old.Signer == "" {
		// The lock records the consent. With leave to change the signer, look whether there is one by now.
		looks := t.Allow.Has(SignerChange) && t.mode != frozen
		return c.Vouched != TrustRule && c.Old.Source == c.New.Source && !looks, nil
	}
	key, err := signature.ParsePublicKey([]byte(c.Old.Signer))
	if err != nil {
		return false, fmt.Errorf("the signer in %s: %w", t.cfg.LockFile, err)
	}
	if !acceptable(key) {
		return false, nil
	}
	locked, err := lockedSignature(c.Old)
	if errors.Is(err, registry.ErrNotFound) {
		if t.mode != frozen {
			return false, nil
		}
		return false, fmt.Errorf("the locked signature is missing (`openclaw copy` moves a plugin with its signatures): %w", err)
	}
	if err == nil {
		err = about("the locked signature", c.sign(locked, key))
	}
	return err == nil, err
}

// sign records that key signed the release, if s shows that it did.
func (c *Change) sign(s registry.Signature, key signature.PublicKey) error {
	if err := s.Verify(c.release.Digest, key); err != nil {
		return err
	}
	s.Key = key
	c.signature, c.New.Signer, c.New.Signature = s, key.String(), string(s.Digest)
	return nil
}

// knownSigners lists the keys that this home has reason to expect for a plugin, the likeliest first.
func (t *transaction) knownSigners(c *Change) ([]signature.PublicKey, error) {
	var signers []string
	if c.Old != nil {
		signers = append(signers, c.Old.Signer)
	} else {
		formers, err := readFormers(t.cfg, c.ID)
		if err != nil {
			return nil, err
		}
		for _, f := range formers {
			signers = append(signers, f.Signer)
		}
	}
	var keys []signature.PublicKey
	for _, signer := range signers {
		if key, err := signature.ParsePublicKey([]byte(signer)); err == nil {
			keys = append(keys, key)
		}
	}
	if own, ok := signature.HomePublicKey(t.cfg.Home); ok {
		keys = append(keys, own)
	}
	return keys, nil
}

// Fingerprint names a release's signer for people. It is empty for an unsigned release.
func Fingerprint(r *lock.Release) string {
	key, err := signature.ParsePublicKey([]byte(r.Signer))
	if err != nil {
		return ""
	}
	return key.Fingerprint()
}
