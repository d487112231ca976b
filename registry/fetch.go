package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	spec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/openclaw-go/openclaw/registry/internal/oci"
	"github.com/openclaw-go/openclaw/schema"
)

// Fetch reads the release that ref picks, in one request once its tag or digest is known.
// It checks every digest, the plugin manifest, and that the release is the version asked for,
// and for a bare reference the plugin asked for. It does not look at signatures.
func (r *Repository) Fetch(ctx context.Context, ref Reference) (*Release, error) {
	index, version, err := r.fetchIndex(ctx, ref)
	if err != nil {
		return nil, err
	}
	var readErr error
	release, err := parseRelease(index, func(part spec.Descriptor) (content []byte, _ error) {
		content, readErr = r.fetchPart(ctx, part)
		return content, readErr
	}, validate)
	if err == nil {
		err = checkIdentity(release, ref, version)
	}
	if err != nil && readErr == nil {
		err = invalidError{err}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.releaseName(version, ref.Digest), err)
	}
	return release, nil
}

// invalidError says that what a repository holds was read, and is not the release that it should be.
type invalidError struct{ error }

func (e invalidError) Unwrap() error { return e.error }

// releaseName names one release in a message.
func (r *Repository) releaseName(version string, digest Digest) string {
	name := Reference{Name: r.name, Version: version, Digest: digest}.String()
	if r.mirror != "" {
		name += " (mirrored at " + r.mirror + ")"
	}
	return name
}

// fetchIndex also returns the version or range that the release must satisfy.
func (r *Repository) fetchIndex(ctx context.Context, ref Reference) (index []byte, version string, err error) {
	version = ref.Version
	switch exact, isExact := parseExact(version); {
	case ref.Digest != "":
		index, err = r.manifestByDigest(ctx, ref.Digest)
	case isExact:
		tag := tagOf(exact.Original())
		if index, err = r.backend.Manifest(ctx, tag); err == nil {
			r.sawTag(tag)
		}
		if !errors.Is(err, ErrNotFound) {
			break
		}
		fallthrough // its tag may have a v before it, or build metadata after it
	default:
		chosen, chooseErr := r.choose(ctx, version)
		if isExact && errors.Is(chooseErr, ErrNoList) {
			break // the answer for the tag itself stands
		} else if chooseErr != nil {
			return nil, "", chooseErr
		}
		version = chosen.Original()
		index, err = r.backend.Manifest(ctx, chosen.tag)
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", r.releaseName(version, ref.Digest), err)
	}
	return index, version, nil
}

func (r *Repository) manifestByDigest(ctx context.Context, d Digest) ([]byte, error) {
	return readVerified(d, func(d Digest) ([]byte, error) { return r.backend.Manifest(ctx, d.String()) })
}

func (r *Repository) fetchPart(ctx context.Context, part spec.Descriptor) ([]byte, error) {
	if part.MediaType == spec.MediaTypeImageManifest {
		return r.manifestByDigest(ctx, part.Digest)
	}
	return oci.ReadBlob(ctx, r.backend, part.Digest, oci.MaxManifestBytes)
}

// validate also makes sure that the cheap decoding of later reads will see the same manifest.
func validate(config []byte) (*schema.Manifest, error) {
	m, err := schema.Parse(config)
	if err != nil {
		return nil, err
	}
	if canonical := m.Canonical(); !bytes.Equal(canonical, config) {
		if decoded, err := schema.Decode(config); err != nil || !bytes.Equal(decoded.Canonical(), canonical) {
			return nil, errors.New("it is not in canonical form; publish it with 'openclaw publish'")
		}
	}
	return m, nil
}

// Admits reports whether the reference can name a release.
func (r Reference) Admits(release *Release) bool {
	return checkIdentity(release, r, r.Version) == nil && (r.Digest == "" || r.Digest == release.Digest)
}

func checkIdentity(release *Release, ref Reference, version string) error {
	if ref.Kind == Bare && release.Manifest.ID != ref.Name {
		return fmt.Errorf("it holds the plugin %s, not %s; another plugin was put under this name", release.Manifest.ID, ref.Name)
	}
	if version == "" {
		return nil
	}
	ok, err := Satisfies(release.Manifest.Version, version)
	if err == nil && !ok {
		err = fmt.Errorf("it holds version %s of %s, not %s; another release was put under this name", release.Manifest.Version, release.Manifest.ID, version)
	}
	return err
}
