package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	spec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/registry/internal/oci"
	"github.com/openclaw-go/openclaw/registry/signature"
)

const (
	// annotationSigner holds the public key, of which a bundle has only a hint.
	annotationSigner    = "dev.openclaw.signer"
	annotationPredicate = "dev.sigstore.bundle.predicateType"
	maxSignatures       = 256
	maxBundleBytes      = 1 << 20
)

// Signature is a Sigstore bundle that is attached to a release. It proves nothing until it is
// verified with a key that the caller has reason to trust.
type Signature struct {
	// Digest is that of the bundle, by which [Repository.Signature] finds it in one request.
	Digest Digest
	Bundle []byte
	// Key is the public key that was published beside the bundle, if that key did sign the release.
	// It is zero for signatures made by cosign, and for those read by digest.
	Key signature.PublicKey

	manifest oci.Document
}

// Verify checks that this is key's signature of the release.
func (s Signature) Verify(release Digest, key signature.PublicKey) error {
	return key.Verify(s.Bundle, release)
}

// ReadSignature reads a bundle from a source of content by digest.
func ReadSignature(bundle Digest, read func(Digest) ([]byte, error)) (Signature, error) {
	content, err := readVerified(bundle, read)
	if err != nil {
		return Signature{}, err
	}
	return Signature{Digest: bundle, Bundle: content}, nil
}

// Signature reads one bundle.
func (r *Repository) Signature(ctx context.Context, bundle Digest) (Signature, error) {
	content, err := oci.ReadBlob(ctx, r.backend, bundle, maxBundleBytes)
	if err != nil {
		return Signature{}, fmt.Errorf("reading a signature of %s: %w", r, err)
	}
	return Signature{Digest: bundle, Bundle: content}, nil
}

// Signatures reads all that are attached to a release, in a stable order.
// None, with no error, means that the release is unsigned.
func (r *Repository) Signatures(ctx context.Context, release Digest) ([]Signature, error) {
	signatures, err := r.signatures(ctx, release)
	if err != nil {
		return nil, fmt.Errorf("reading the signatures of %s: %w", r, err)
	}
	return signatures, nil
}

func (r *Repository) signatures(ctx context.Context, release Digest) ([]Signature, error) {
	if err := oci.CheckDigest(release); err != nil {
		return nil, err
	}
	referrers, err := r.signatureReferrers(ctx, release)
	if err != nil {
		return nil, err
	}
	if len(referrers) > maxSignatures {
		return nil, fmt.Errorf("there are %d, and the limit is %d", len(referrers), maxSignatures)
	}
	found := make([]Signature, len(referrers))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxTransfers)
	for i, referrer := range referrers {
		group.Go(func() (err error) {
			// A list can outlive an entry that was deleted.
			if found[i], err = r.readSignature(ctx, referrer.Digest, release); errors.Is(err, ErrNotFound) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(s Signature) bool { return s.Digest == "" })
	slices.SortFunc(found, func(a, b Signature) int { return cmp.Compare(a.Digest, b.Digest) })
	return found, nil
}

// signatureReferrers lists the referrers that may be signatures.
func (r *Repository) signatureReferrers(ctx context.Context, release Digest) ([]spec.Descriptor, error) {
	referrers, err := r.backend.Referrers(ctx, release)
	// cosign lists its signatures under the type of their empty config.
	candidates := []string{signature.BundleType, spec.MediaTypeEmptyJSON, ""}
	return slices.DeleteFunc(referrers, func(d spec.Descriptor) bool { return !slices.Contains(candidates, d.ArtifactType) }), err
}

// WhyUnsigned explains a release that has no [Repository.Signatures] although it was signed. It is empty for any other.
func (r *Repository) WhyUnsigned(ctx context.Context, release Digest) string {
	referrers, _ := r.signatureReferrers(ctx, release)
	for _, referrer := range referrers {
		if _, err := r.readSignature(ctx, referrer.Digest, release); errors.Is(err, ErrNotFound) {
			return "its signature is listed but was deleted, as a garbage collection of untagged manifests does; " +
				"ask its publisher to run 'openclaw sign' on it again"
		}
	}
	if _, err := r.backend.Manifest(ctx, "sha256-"+release.Encoded()+".sig"); err == nil {
		return "its only signature is in the .sig format of cosign 2, which openclaw does not read; " +
			"ask its publisher to sign it with 'openclaw sign' or cosign 3"
	}
	return ""
}

// readSignature gives the zero Signature for a referrer of another kind.
func (r *Repository) readSignature(ctx context.Context, referrer, release Digest) (s Signature, err error) {
	body, err := r.manifestByDigest(ctx, referrer)
	if err != nil {
		return s, err
	}
	var m spec.Manifest
	if json.Unmarshal(body, &m) != nil || len(m.Layers) != 1 || m.Layers[0].MediaType != signature.BundleType ||
		cmp.Or(m.Annotations[annotationPredicate], signature.PredicateType) != signature.PredicateType {
		return s, nil
	}
	layer := m.Layers[0]
	if layer.Size > maxBundleBytes || oci.CheckDigest(layer.Digest) != nil {
		return s, nil // one bad signature must not hide a good one
	}
	if layer.Data == nil || oci.Verify(layer.Digest, layer.Data) != nil {
		if layer.Data, err = oci.ReadBlob(ctx, r.backend, layer.Digest, maxBundleBytes); err != nil {
			return s, err
		}
	}
	s = Signature{Digest: layer.Digest, Bundle: layer.Data, manifest: oci.NewDocument(spec.MediaTypeImageManifest, body)}
	if key, err := signature.ParsePublicKey([]byte(m.Annotations[annotationSigner])); err == nil && s.Verify(release, key) == nil {
		s.Key = key
	}
	return s, nil
}

// Sign attaches key's signature to a release that the repository holds. Signing twice changes nothing.
func (r *Repository) Sign(ctx context.Context, release *Release, key *signature.PrivateKey) error {
	if err := r.sign(ctx, release.index, key); err != nil {
		return fmt.Errorf("signing %s: %w", r.releaseName(release.Manifest.Version, ""), err)
	}
	return nil
}

func (r *Repository) sign(ctx context.Context, subject oci.Document, key *signature.PrivateKey) error {
	content, err := key.Sign(subject.Digest)
	if err != nil {
		return err
	}
	m := oci.NewManifest(signature.BundleType, spec.DescriptorEmptyJSON, oci.NewDocument(signature.BundleType, content).Inline())
	m.Subject = &subject.Descriptor
	m.Annotations = map[string]string{
		"dev.sigstore.bundle.content": "dsse-envelope",
		annotationPredicate:           signature.PredicateType,
		annotationSigner:              key.Public().String(),
	}
	return r.putSignature(ctx, Signature{Bundle: content, manifest: oci.Encode(m.MediaType, m)})
}

func (r *Repository) putSignature(ctx context.Context, s Signature) error {
	put := func(manifest oci.Document) error {
		manifest.ArtifactType = signature.BundleType
		return r.putWithBlobs(ctx, manifest, "", emptyConfig(), oci.NewDocument(signature.BundleType, s.Bundle))
	}
	err := put(s.manifest)
	// The registry may refuse data fields. A signature is known by its bundle, so its manifest can change.
	var m spec.Manifest
	if errors.Is(err, oci.ErrRejected) && json.Unmarshal(s.manifest.Body, &m) == nil {
		m.Config.Data, m.Layers[0].Data = nil, nil
		return put(oci.Encode(spec.MediaTypeImageManifest, m))
	}
	return err
}

// RemoveSignatures deletes key's signatures of a release or catalog. It returns how many there were,
// and how many by other keys are left.
func (r *Repository) RemoveSignatures(
	ctx context.Context, signed Digest, key signature.PublicKey,
) (removed, left int, err error) {
	signatures, err := r.Signatures(ctx, signed)
	for _, s := range signatures {
		if s.Verify(signed, key) != nil {
			left++
			continue
		}
		removed++
		err = errors.Join(err, r.backend.DeleteReferrer(ctx, signed, s.manifest.Digest))
	}
	return removed, left, err
}

func (r *Repository) putSignatures(ctx context.Context, signatures []Signature) error {
	for _, s := range signatures {
		if err := r.putSignature(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func emptyConfig() oci.Document { return oci.NewDocument(spec.MediaTypeEmptyJSON, []byte("{}")) }

func (r *Repository) putWithBlobs(ctx context.Context, manifest oci.Document, tag string, blobs ...oci.Document) error {
	for _, blob := range blobs {
		if err := r.backend.PutBlob(ctx, blob.Descriptor, blob.Open); err != nil {
			return err
		}
	}
	return r.backend.PutManifest(ctx, manifest, tag)
}
