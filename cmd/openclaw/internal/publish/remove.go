package publish

import (
	"context"
	"errors"
	"fmt"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
)

// Unsigned describes a release, or a catalog's index, that has lost a key's signature.
type Unsigned struct {
	Repository string          `json:"repository"`
	Version    string          `json:"version,omitempty"`
	Digest     registry.Digest `json:"digest"`
	// SignaturesLeft counts those by other keys.
	SignaturesLeft int `json:"signaturesLeft"`
}

// RemoveSignatures takes a key's signatures off what ref names: one release, all of them, or a catalog's index.
// It goes on past a failure, so that as little as possible stays signed by a key that has leaked.
func RemoveSignatures(
	ctx context.Context, in *registry.Repository, ref registry.Reference, key signature.PublicKey,
) ([]Unsigned, error) {
	targets, err := signedThings(ctx, in, ref)
	if err != nil {
		return nil, err
	}
	done := []Unsigned{}
	for _, target := range targets {
		removed, left, removeErr := in.RemoveSignatures(ctx, target.Digest, key)
		if removeErr != nil {
			err = errors.Join(err, fmt.Errorf("removing the signature of %s: %w", target, removeErr))
		} else if target.SignaturesLeft = left; removed > 0 {
			done = append(done, target)
		}
	}
	return done, err
}

func (u Unsigned) String() string {
	return registry.Reference{Name: u.Repository, Version: u.Version, Digest: u.Digest}.String()
}

func signedThings(ctx context.Context, in *registry.Repository, ref registry.Reference) (all []Unsigned, _ error) {
	add := func(version string, d registry.Digest) {
		all = append(all, Unsigned{Repository: in.Name(), Version: version, Digest: d})
	}
	switch {
	case ref.IsCatalog():
		catalog, err := in.FetchCatalog(ctx)
		if err != nil {
			return nil, err
		}
		add("", catalog.Digest)
	case ref.Digest != "" || registry.IsExact(ref.Version):
		release, err := in.Fetch(ctx, ref)
		if err != nil {
			return nil, err
		}
		add(release.Manifest.Version, release.Digest)
	default:
		releases, err := readReleases(ctx, in)
		if err != nil {
			return nil, err
		}
		for _, r := range releases {
			if ref.Admits(r.Release) {
				add(r.Manifest.Version, r.Digest)
			}
		}
	}
	return all, nil
}
