package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	spec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/openclaw-go/openclaw/registry/internal/oci"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
)

// CatalogName is the repository, below a prefix, that holds the signed index of the plugins there.
// It cannot be a plugin's id, since ids have no dots.
const CatalogName = "openclaw.catalog"

const (
	// catalogType is the artifact type of an index. Its one layer has this type and "+json".
	catalogType = "application/vnd.openclaw.catalog.v1"
	// catalogTag is the format's version: a later format is published beside this one.
	catalogTag      = "v1"
	maxCatalogBytes = 32 << 20
)

// IsCatalog reports whether the reference names the index of a catalog.
func (r Reference) IsCatalog() bool { return filepath.Base(r.Name) == CatalogName }

// CatalogEntry describes the plugin at PREFIX/ID. It holds no address, so a catalog cannot point
// elsewhere, and it reads the same through a mirror.
type CatalogEntry struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	Tools       []string `json:"tools,omitempty"`
	Channels    []string `json:"channels,omitempty"`
	// Withdrawn gives the reason why each higher version is not the one listed.
	Withdrawn  map[string]string `json:"withdrawn,omitempty"`
	Deprecated string            `json:"deprecated,omitempty"`
	// Built is for the next publisher, and is zero where it is not known.
	Built SourceRecord `json:"built,omitzero"`
}

// SourceRecord gives the digest of the source files that a release was built from. With it, a publisher can tell
// whether a build by another toolchain has other code too. It is kept outside the release, whose digest it leaves alone.
type SourceRecord struct {
	Release Digest `json:"release"`
	Source  Digest `json:"source"`
}

// NewCatalogEntry describes a plugin.
func NewCatalogEntry(m *schema.Manifest) CatalogEntry {
	return CatalogEntry{
		ID: m.ID, Name: m.Name, Version: m.Version, Description: m.Description,
		Tools: slices.Sorted(maps.Keys(m.Tools)), Channels: slices.Sorted(maps.Keys(m.Channels)),
	}
}

type catalogIndex struct {
	Plugins []CatalogEntry `json:"plugins"`
}

// Catalog is an index of plugins.
type Catalog struct {
	// Digest is what is signed.
	Digest  Digest
	Plugins []CatalogEntry

	format          format
	manifest, layer oci.Document
}

// PushCatalog signs an index and puts it in place of any before. The same entries always give the same digest.
func (r *Repository) PushCatalog(ctx context.Context, entries []CatalogEntry, key *signature.PrivateKey) (Digest, error) {
	byID := func(a, b CatalogEntry) int { return cmp.Compare(a.ID, b.ID) }
	content, err := json.Marshal(catalogIndex{slices.SortedFunc(slices.Values(entries), byID)})
	if err != nil {
		return "", err
	}
	if len(content) > maxCatalogBytes {
		return "", fmt.Errorf("the catalog is larger than the limit of %d MiB; split it", maxCatalogBytes>>20)
	}
	var first format
	if last, err := r.FetchCatalog(ctx); err == nil {
		first = last.format
	}
	c := &Catalog{}
	err = firstAccepted(first, func(f format) error {
		c.layer = oci.NewDocument(f.mediaType(catalogType+"+json"), content)
		config := spec.DescriptorEmptyJSON
		if config.MediaType = f.mediaType(config.MediaType); f.inline != inlineAll {
			config.Data = nil
		}
		m := oci.NewManifest("", config, c.layer.Descriptor)
		m.ArtifactType, m.Annotations = f.label(catalogType)
		c.manifest = oci.Encode(spec.MediaTypeImageManifest, m)
		return r.putCatalog(ctx, c, func() error { return r.sign(ctx, c.manifest, key) })
	})
	if err != nil {
		return "", err
	}
	return c.manifest.Digest, nil
}

// CopyCatalog makes another repository's catalog this one's, with the same digest and its signatures, which it counts.
func (r *Repository) CopyCatalog(ctx context.Context, from *Repository) (Digest, int, error) {
	c, err := from.FetchCatalog(ctx)
	if err != nil {
		return "", 0, err
	}
	signatures, err := from.Signatures(ctx, c.Digest)
	if err != nil {
		return "", 0, err
	}
	err = r.putCatalog(ctx, c, func() error { return r.putSignatures(ctx, signatures) })
	return c.Digest, len(signatures), explainCopy(err, "catalog publish")
}

func (r *Repository) putCatalog(ctx context.Context, c *Catalog, sign func() error) error {
	err := r.putWithBlobs(ctx, c.manifest, "", emptyConfig(), c.layer)
	if err == nil {
		err = sign()
	}
	// An immutable tag may refuse even the content that it has.
	if tagged, _ := r.backend.Manifest(ctx, catalogTag); err == nil && !bytes.Equal(tagged, c.manifest.Body) {
		err = r.backend.PutManifest(ctx, c.manifest, catalogTag)
	}
	if err != nil {
		return fmt.Errorf("pushing the catalog to %s: %w", r, err)
	}
	return nil
}

// FetchCatalog reads the repository's catalog. It does not look at signatures: see [Repository.CatalogSigner].
func (r *Repository) FetchCatalog(ctx context.Context) (*Catalog, error) {
	body, err := r.backend.Manifest(ctx, catalogTag)
	if err != nil {
		return nil, fmt.Errorf("reading the catalog %s: %w", r, err)
	}
	var m spec.Manifest
	err = json.Unmarshal(body, &m)
	artifactType, f := readLabel(m.ArtifactType, m.Annotations)
	if err != nil || artifactType != catalogType || len(m.Layers) != 1 {
		return nil, fmt.Errorf("%s is not a catalog of plugins", r)
	}
	content, err := oci.ReadBlob(ctx, r.backend, m.Layers[0].Digest, maxCatalogBytes)
	if err != nil {
		return nil, fmt.Errorf("reading the catalog %s: %w", r, err)
	}
	var index catalogIndex
	if err := json.Unmarshal(content, &index); err != nil {
		return nil, fmt.Errorf("the catalog %s is malformed: %w", r, err)
	}
	for _, entry := range index.Plugins {
		if _, isVersion := parseVersion(entry.Version); !isVersion || schema.CheckID(entry.ID) != nil {
			return nil, fmt.Errorf("the catalog %s is malformed: it lists %.80q at version %.80q", r, entry.ID, entry.Version)
		}
	}
	manifest := oci.NewDocument(spec.MediaTypeImageManifest, body)
	return &Catalog{manifest.Digest, index.Plugins, f, manifest, oci.NewDocument(m.Layers[0].MediaType, content)}, nil
}

// CatalogSigner finds the key that signed a catalog. A catalog that no accepted key signed is an error.
func (r *Repository) CatalogSigner(ctx context.Context, c *Catalog, trust Trust) (key signature.PublicKey, err error) {
	signatures, err := r.Signatures(ctx, c.Digest)
	if err != nil {
		return key, err
	}
	signers, err := trust.Signers(c.Digest, signatures)
	if err != nil {
		return key, fmt.Errorf("the catalog %s is not signed by a key that the config's trust rules name for it: it %w", r, err)
	}
	if len(signers) == 0 {
		return key, fmt.Errorf("the catalog %s is not signed; its owner can sign it with 'openclaw catalog publish'", r)
	}
	return signers[0].Key, nil
}
