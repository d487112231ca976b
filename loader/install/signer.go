package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
)

// verifySigner picks the signature that the lock is to record. Where trust rules match it must be
// by one of their keys. Elsewhere the best is taken, and assignOwner judges whether it needs a permit.
func (t *transaction) verifySigner(ctx context.Context, c *Change, lockedSignature func(*lock.Release) (registry.Signature, error)) error {
	// One unreadable key does not stop a plugin that another key vouches for.
	trusted, ruled, unreadable := installed.TrustedKeys(t.cfg, c.New.Source)
	if ruled {
		c.Vouched, c.New.Trusted = TrustRule, true
	}
	acceptable := func(key signature.PublicKey) bool { return !ruled || slices.Contains(trusted, key) }

	if old := c.Old; old != nil && old.Digest == c.New.Digest {
		settled, err := t.reuseSignature(c, acceptable, lockedSignature)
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
	candidates := slices.Concat(preferred, trusted, publishedKeys(signatures))
	for _, key := range candidates {
		if acceptable(key) && slices.ContainsFunc(signatures, func(s registry.Signature) bool { return c.sign(s, key) == nil }) {
			return nil
		}
	}
	if ruled {
		return cmp.Or(unreadable, untrusted(c, signatures, trusted))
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

// publishedKeys lists the keys that came with the signatures, in an order that the registry does not decide.
func publishedKeys(signatures []registry.Signature) []signature.PublicKey {
	var keys []signature.PublicKey
	for _, s := range signatures {
		if !s.Key.IsZero() {
			keys = append(keys, s.Key)
		}
	}
	slices.SortFunc(keys, func(a, b signature.PublicKey) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(keys)
}

func untrusted(c *Change, signatures []registry.Signature, trusted []signature.PublicKey) error {
	found := "is unsigned"
	if keys := publishedKeys(signatures); len(keys) > 0 {
		found = "is signed by " + fingerprints(keys, " and ")
	} else if len(signatures) > 0 {
		found = "is signed by another key"
	}
	return fmt.Errorf("%s %s %s, but the config's trust rules require a signature by %s; no flag overrides them",
		c.New.Source, c.New.Version, found, fingerprints(trusted, " or "))
}

func fingerprints(keys []signature.PublicKey, separator string) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Fingerprint()
	}
	return strings.Join(names, separator)
}

// Fingerprint names a release's signer for people. It is empty for an unsigned release.
func Fingerprint(r *lock.Release) string {
	key, err := signature.ParsePublicKey([]byte(r.Signer))
	if err != nil {
		return ""
	}
	return key.Fingerprint()
}
