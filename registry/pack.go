package registry

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"
	spec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/registry/internal/oci"
	"github.com/openclaw-go/openclaw/schema"
)

// Package is a release with its compressed executables, ready for [Repository.Push].
type Package struct {
	*Release
	// dir holds the blobs, each under its digest.
	dir string
	// platforms is sorted, and layers has the blob of each.
	platforms []string
	layers    []spec.Descriptor
}

// Pack makes the artifact of a manifest and its executables, which are files by platform.
// The same input always gives the same digest. Close the package when done.
func (c *Client) Pack(m *schema.Manifest, executables map[string]string) (_ *Package, err error) {
	p := &Package{}
	if p.dir, err = os.MkdirTemp("", "openclaw-pack-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()

	platforms := slices.Sorted(maps.Keys(executables))
	layers := make([]spec.Descriptor, len(platforms))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	// One Node tree serves every platform, and is compressed once.
	packed := map[string]func() (spec.Descriptor, error){}
	for _, file := range executables {
		packed[file] = sync.OnceValues(func() (spec.Descriptor, error) { return c.packExecutable(file, p.dir) })
	}
	for i, platform := range platforms {
		group.Go(func() (err error) {
			if layers[i], err = packed[executables[platform]](); err != nil {
				return fmt.Errorf("%s: %w", platform, err)
			}
			layers[i].Annotations = maps.Clone(layers[i].Annotations)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	p.platforms, p.layers = platforms, layers
	if err := p.encode(m, format{}); err != nil {
		return nil, err
	}
	return p, nil
}

// Follow gives the package the media types of an earlier release, so that a repository keeps to one kind.
func (p *Package) Follow(earlier *Release) error {
	return p.encode(p.Manifest, format{standard: earlier.format.standard})
}

// Close removes the package's temporary files.
func (p *Package) Close() { _ = os.RemoveAll(p.dir) }

func (c *Client) packExecutable(path, dir string) (layer spec.Descriptor, err error) {
	executable, err := os.Open(path)
	if err != nil {
		return layer, err
	}
	defer executable.Close()
	info, err := executable.Stat()
	if err != nil {
		return layer, err
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return layer, fmt.Errorf("%s is empty, or not a file", path)
	}
	if err := c.checkSize(info.Size()); err != nil {
		return layer, err
	}
	blob, err := os.CreateTemp(dir, "")
	if err != nil {
		return layer, err
	}
	packed, unpacked := digest.SHA256.Digester(), digest.SHA256.Digester()
	err = compress(io.MultiWriter(blob, packed.Hash()), io.TeeReader(io.LimitReader(executable, info.Size()), unpacked.Hash()))
	size, seekErr := blob.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, seekErr, blob.Close()); err != nil {
		return layer, err
	}
	return spec.Descriptor{
		Digest: packed.Digest(),
		Size:   size,
		Annotations: map[string]string{
			annotationDigest: unpacked.Digest().String(),
			annotationSize:   strconv.FormatInt(info.Size(), 10),
		},
	}, os.Rename(blob.Name(), filepath.Join(dir, packed.Digest().Encoded()))
}

// encode makes the package's release. By default the platforms' manifests are inline, and the plugin manifest
// is inline in the first of them, so that one request reads a release.
func (p *Package) encode(m *schema.Manifest, f format) error {
	if p.Release != nil && p.format == f {
		return nil
	}
	config := oci.NewDocument(f.mediaType(configType), m.Canonical())
	documents := map[Digest][]byte{config.Digest: config.Body}
	index := oci.NewIndex()
	index.ArtifactType, index.Annotations = f.label(pluginType)
	maps.Copy(index.Annotations, annotations(m))
	for i, platform := range p.platforms {
		system, arch, _ := strings.Cut(platform, "/")
		manifest := oci.NewManifest(index.ArtifactType, config.Descriptor, p.layers[i])
		if i == 0 && f.inline == inlineAll {
			manifest.Config = config.Inline()
		}
		manifest.Layers[0].MediaType = f.mediaType(executableType)
		// With a title, `oras pull` writes the layer to a file.
		manifest.Layers[0].Annotations[spec.AnnotationTitle] = fmt.Sprintf("%s-%s-%s.zst", m.ID, system, arch)
		child := oci.Encode(spec.MediaTypeImageManifest, manifest)
		if documents[child.Digest] = child.Body; f.inline != inlineNothing {
			child.Descriptor = child.Inline()
		}
		child.Platform = &spec.Platform{OS: system, Architecture: arch}
		index.Manifests = append(index.Manifests, child.Descriptor)
	}
	// Reading the index back holds what we publish to the rules for what we pull.
	read := func(d spec.Descriptor) ([]byte, error) { return documents[d.Digest], nil }
	release, err := parseRelease(oci.Encode(index.MediaType, index).Body, read, validate)
	if err == nil {
		release.format, p.Release = f, release
	}
	return err
}

func annotations(m *schema.Manifest) map[string]string {
	all := map[string]string{
		spec.AnnotationTitle:       cmp.Or(m.Name, m.ID),
		spec.AnnotationVersion:     m.Version,
		spec.AnnotationDescription: fmt.Sprintf("%.512s", m.Description),
		spec.AnnotationLicenses:    m.License,
		spec.AnnotationSource:      m.Source,
	}
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}
