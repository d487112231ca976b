// Package oci reads and writes OCI repositories, in a registry or in a layout folder, and knows
// nothing of plugins. Start at [Repository].
package oci

import (
	"bytes"
	"context"
	_ "crypto/sha256" // go-digest leaves linking the hash to its user
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	spec "github.com/opencontainers/image-spec/specs-go/v1"
)

// MaxManifestBytes is the largest OCI manifest that registries must accept, and that is read here.
const MaxManifestBytes = 4 << 20

// ErrNotFound means that the repository answered, and has no such thing.
var ErrNotFound = errors.New("not found")

// ErrMismatch means that content is not what its digest says.
var ErrMismatch = errors.New("digest mismatch")

// ErrDenied means that a registry refuses this caller.
var ErrDenied = errors.New("access denied")

// ErrNoList means that a registry does not let this caller list tags. It is also an [ErrDenied].
var ErrNoList = fmt.Errorf("%w to the list of tags", ErrDenied)

// ErrRejected means that a registry does not take a manifest as it is written.
var ErrRejected = errors.New("manifest rejected")

// Repository is a set of blobs, manifests and tags. What it lacks is reported as [ErrNotFound],
// and nothing else is. What it returns is unchecked: see [Verify].
type Repository interface {
	Tags(ctx context.Context) ([]string, error)
	Manifest(ctx context.Context, tagOrDigest string) ([]byte, error)
	Blob(ctx context.Context, d digest.Digest) (io.ReadCloser, error)
	// Referrers lists the manifests whose subject is d.
	Referrers(ctx context.Context, d digest.Digest) ([]spec.Descriptor, error)
	// PutBlob stores a blob unless it is there, and refuses content that does not match its descriptor.
	PutBlob(ctx context.Context, blob spec.Descriptor, open Opener) error
	// PutManifest stores a manifest, under tag if that is not empty.
	PutManifest(ctx context.Context, m Document, tag string) error
	// DeleteReferrer removes a manifest whose subject is d.
	DeleteReferrer(ctx context.Context, d, referrer digest.Digest) error
}

// Opener gives a blob's content from its start, as often as it is called.
type Opener func() (io.ReadCloser, error)

// Document is a manifest or small blob in memory.
type Document struct {
	spec.Descriptor
	Body []byte
}

// NewDocument describes body.
func NewDocument(mediaType string, body []byte) Document {
	return Document{spec.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(body), Size: int64(len(body))}, body}
}

// Encode makes the document of an OCI manifest or index.
func Encode[T spec.Manifest | spec.Index](mediaType string, value T) Document {
	body, _ := json.Marshal(value) // neither type can fail to encode
	return NewDocument(mediaType, body)
}

// NewIndex is an image index that lists manifests.
func NewIndex(manifests ...spec.Descriptor) spec.Index {
	return spec.Index{
		Versioned: specs.Versioned{SchemaVersion: 2},
		MediaType: spec.MediaTypeImageIndex,
		Manifests: append([]spec.Descriptor{}, manifests...),
	}
}

// NewManifest is an image manifest with one layer.
func NewManifest(artifactType string, config, layer spec.Descriptor) spec.Manifest {
	return spec.Manifest{
		Versioned:    specs.Versioned{SchemaVersion: 2},
		MediaType:    spec.MediaTypeImageManifest,
		ArtifactType: artifactType,
		Config:       config,
		Layers:       []spec.Descriptor{layer},
	}
}

// Open is the document's [Opener].
func (d Document) Open() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(d.Body)), nil }

// Inline is the document's descriptor with the content in it, which saves a reader a request.
func (d Document) Inline() spec.Descriptor {
	inline := d.Descriptor
	inline.Data = d.Body
	return inline
}

// subject is the digest that a manifest refers to, or empty.
func subject(manifest []byte) digest.Digest {
	var m spec.Manifest
	if json.Unmarshal(manifest, &m) != nil || m.Subject == nil {
		return ""
	}
	return m.Subject.Digest
}

// CheckDigest refuses all but a well-formed SHA-256 digest, which is safe in a path or URL.
func CheckDigest(d digest.Digest) error {
	if hex, ok := strings.CutPrefix(string(d), "sha256:"); !ok || len(hex) != 64 || strings.TrimLeft(hex, "0123456789abcdef") != "" {
		return fmt.Errorf("%q is not a digest: write sha256: and 64 lower-case hex digits", d)
	}
	return nil
}

// Verify checks content against its digest.
func Verify(want digest.Digest, content []byte) error {
	return matchDigest(want, digest.FromBytes(content))
}

func matchDigest(want, got digest.Digest) error {
	if got != want {
		return fmt.Errorf("%w: expected %s, but the content is %s; it is damaged or was tampered with", ErrMismatch, want, got)
	}
	return nil
}

// Checker is a writer that accepts only the content of one descriptor.
type Checker struct {
	want    spec.Descriptor
	hash    digest.Digester
	written int64
}

// NewChecker expects the size and digest of want.
func NewChecker(want spec.Descriptor) *Checker {
	return &Checker{want: want, hash: digest.SHA256.Digester()}
}

// Write fails as soon as the content is too long.
func (c *Checker) Write(p []byte) (int, error) {
	if c.written += int64(len(p)); c.written > c.want.Size {
		return 0, fmt.Errorf("%s is larger than its declared size of %d bytes", c.want.Digest, c.want.Size)
	}
	return c.hash.Hash().Write(p)
}

// Verdict says whether what was written is the whole of the content.
func (c *Checker) Verdict() error {
	if c.written < c.want.Size {
		return fmt.Errorf("%s is truncated: %d of %d bytes", c.want.Digest, c.written, c.want.Size)
	}
	return matchDigest(c.want.Digest, c.hash.Digest())
}

// ReadBlob reads a small blob and checks it.
func ReadBlob(ctx context.Context, from Repository, d digest.Digest, limit int64) ([]byte, error) {
	blob, err := from.Blob(ctx, d)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	content, err := readAtMost(blob, limit, d.String())
	if err != nil {
		return nil, err
	}
	return content, Verify(d, content)
}

var errTooLarge = errors.New("is larger than the limit")

func readAtMost(r io.Reader, limit int64, what string) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s %w of %d MiB", what, errTooLarge, limit>>20)
	}
	return content, err
}
