package lock

import (
	"fmt"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
)

// Repository is the release's source, as the config writes it. A source that was edited into
// something that is no reference is taken for a registry's name: trust rules apply to it, and it cannot be opened.
func (r *Release) Repository() registry.Reference {
	ref, err := registry.ParseReference(r.Source)
	if err != nil {
		return registry.Reference{Kind: registry.Remote, Name: r.Source}
	}
	return ref
}

// Key is the signer's key. It is zero for an unsigned release.
func (r *Release) Key() (key signature.PublicKey, err error) {
	if err := key.UnmarshalText([]byte(r.Signer)); err != nil {
		return key, fmt.Errorf("the signer in the lock: %w", err)
	}
	return key, nil
}

// CheckManifest checks that m, which the release's digest names, is the plugin and version that the lock says.
func (r *Release) CheckManifest(id string, m *schema.Manifest) error {
	if id = r.PluginID(id); m.ID != id || m.Version != r.Version {
		return fmt.Errorf("the lock says %s %s, but its digest is that of %s %s", id, r.Version, m.ID, m.Version)
	}
	return nil
}

// CheckSignature checks that s shows the lock's signer to have signed the lock's digest.
func (r *Release) CheckSignature(s registry.Signature) error {
	key, err := r.Key()
	if err == nil {
		err = s.Verify(registry.Digest(r.Digest), key)
	}
	if err != nil {
		return fmt.Errorf("the signer in the lock did not sign version %s, as its signature does not verify: %w",
			r.Version, err)
	}
	return nil
}
