package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
)

// maxPassedOver bounds the releases by other signers that are read on the way to the one that speaks.
const maxPassedOver = 200

// Notices are what a publisher says about a plugin's releases. The highest stable release that
// a trusted or pinned key has signed speaks for all, itself included. The zero value says nothing.
type Notices struct {
	// Version is the release that speaks, and Signer the key for which it does.
	Version string              `json:"version"`
	Signer  signature.PublicKey `json:"signer,omitzero"`
	// Withdrawn gives a reason for each version that nobody should use.
	Withdrawn  map[string]string `json:"withdrawn,omitempty"`
	Deprecated string            `json:"deprecated,omitempty"`
}

// NoticesOf gives what a manifest says, whether or not it speaks.
func NoticesOf(m *schema.Manifest) Notices {
	return Notices{Version: m.Version, Withdrawn: m.Withdrawn, Deprecated: m.Deprecated}
}

// Withdrawal gives the reason why a version is withdrawn, or "". Withdrawing 1.0.0 withdraws its builds too.
func (n Notices) Withdrawal(version string) string {
	for _, withdrawn := range slices.Sorted(maps.Keys(n.Withdrawn)) {
		if same, _ := Satisfies(version, withdrawn); same {
			return n.Withdrawn[withdrawn]
		}
	}
	return ""
}

// Remaining picks the versions that satisfy wanted and are not withdrawn, in their order.
func (n Notices) Remaining(versions []string, wanted string) []string {
	matching, _ := Matching(versions, wanted) // a range that cannot be read matches nothing
	return slices.DeleteFunc(matching, func(version string) bool { return n.Withdrawal(version) != "" })
}

// Own leaves out the stable versions above the one that speaks, which only others have signed.
func (n Notices) Own(versions []string) []string {
	return slices.DeleteFunc(slices.Clone(versions), func(version string) bool {
		stable, _ := Satisfies(version, "")
		return stable && n.Version != "" && CompareVersions(version, n.Version) > 0
	})
}

// Later gives the notices of the higher release. So deleting a tag, or a mirror that lacks it, revives nothing.
func (n Notices) Later(other Notices) Notices {
	if CompareVersions(other.Version, n.Version) > 0 {
		return other
	}
	return n
}

// Notices finds the release of a plugin that speaks for any of keys. Higher tags are passed over if
// another key signed them, or if they hold another plugin or version, as a signed release that was moved does.
func (r *Repository) Notices(ctx context.Context, id string, keys ...signature.PublicKey) (Notices, error) {
	keys = slices.DeleteFunc(slices.Clone(keys), signature.PublicKey.IsZero)
	if len(keys) == 0 {
		return Notices{}, nil
	}
	versions, err := r.Versions(ctx)
	if err != nil {
		return Notices{}, err
	}
	for i, version := range (Notices{}).Remaining(versions, "") {
		if i == maxPassedOver {
			return Notices{}, fmt.Errorf("none of the %d highest versions of %s is signed by %s", i, r, fingerprints(keys, " or "))
		}
		release, signers, err := r.Signed(ctx, version, keys...)
		if err != nil {
			return Notices{}, fmt.Errorf("looking for withdrawn releases: %w", err)
		}
		if len(signers) > 0 && slices.Contains(keys, signers[0]) && release.Manifest.ID == id {
			notices := NoticesOf(release.Manifest)
			notices.Signer = signers[0]
			return notices, nil
		}
	}
	return Notices{}, nil
}

// Signed reads the release under a listed version, and the keys that signed it, as [Verified] orders them.
// It gives no release and no error if the tag is gone, or holds anything but a valid release of that version.
func (r *Repository) Signed(
	ctx context.Context, version string, known ...signature.PublicKey,
) (*Release, []signature.PublicKey, error) {
	release, err := r.Fetch(ctx, Reference{Version: version})
	if _, invalid := errors.AsType[invalidError](err); invalid || errors.Is(err, ErrNotFound) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	signatures, err := r.Signatures(ctx, release.Digest)
	return release, keysOf(Verified(release.Digest, signatures, known...)), err
}
