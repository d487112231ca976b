package registry

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	spec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/openclaw-go/openclaw/registry/internal/oci"
	"github.com/openclaw-go/openclaw/schema"
)

const (
	annotationDigest = "dev.openclaw.executable.digest"
	annotationSize   = "dev.openclaw.executable.size"
	maxPlatforms     = 64
)

// ThisPlatform is the running system, as OS/ARCH.
func ThisPlatform() string { return runtime.GOOS + "/" + runtime.GOARCH }

// Release is one version of a plugin, for all its platforms, without the executables.
// Everything in it has been checked against Digest. Treat it as read-only.
type Release struct {
	// Digest is that of the OCI index. It is what is signed and locked.
	Digest   Digest
	Manifest *schema.Manifest
	// Config is the manifest as published: canonical JSON.
	Config []byte

	format format
	index  oci.Document
	builds map[string]build
	// parts are the documents that were read one by one, because no parent held them inline.
	parts [][]byte
}

// build is a release's share for one platform.
type build struct {
	manifest   oci.Document
	layer      spec.Descriptor
	executable Executable
}

// Executable identifies a plugin's program as it lies on disk, uncompressed.
type Executable struct {
	Digest Digest `json:"digest"`
	Size   int64  `json:"size"`
	// Tree is set for a Node plugin, whose program is an archive of files; see [ReadTree].
	Tree bool `json:"-"`
}

// Verify reads content to its end, and checks that it is this executable.
func (e Executable) Verify(content io.Reader) error {
	check := oci.NewChecker(spec.Descriptor{Digest: e.Digest, Size: e.Size})
	if _, err := io.Copy(check, content); err != nil {
		return err
	}
	return check.Verdict()
}

// Platforms lists the systems that the release has an executable for, sorted.
func (r *Release) Platforms() []string { return slices.Sorted(maps.Keys(r.builds)) }

// Executable describes the program for one platform.
func (r *Release) Executable(platform string) (Executable, error) {
	b, ok := r.builds[platform]
	if !ok {
		return Executable{}, fmt.Errorf("%s has no executable for %s, only for %s; its author can add one with 'publish --platform'",
			r, platform, strings.Join(r.Platforms(), ", "))
	}
	b.executable.Tree = r.Manifest.RunsOnNode()
	return b.executable, nil
}

// String is the plugin's id and version.
func (r *Release) String() string { return r.Manifest.ID + " " + r.Manifest.Version }

// Parts is all that [ReadRelease] needs to read the release again, children before the index.
func (r *Release) Parts() [][]byte { return append(slices.Clone(r.parts), r.index.Body) }

// ReadRelease reads a release that was validated before, from a source of content by digest.
func ReadRelease(index Digest, read func(Digest) ([]byte, error)) (*Release, error) {
	body, err := readVerified(index, read)
	if err != nil {
		return nil, err
	}
	return parseRelease(body, func(d spec.Descriptor) ([]byte, error) { return read(d.Digest) }, schema.Decode)
}

func readVerified(d Digest, read func(Digest) ([]byte, error)) ([]byte, error) {
	if err := oci.CheckDigest(d); err != nil {
		return nil, err
	}
	content, err := read(d)
	if err != nil {
		return nil, err
	}
	return content, oci.Verify(d, content)
}

// partReader reads what a descriptor names. Its caller checks the content.
type partReader func(spec.Descriptor) ([]byte, error)

// parseRelease refuses duplicate keys and matches case, so that no other tool can read the same bytes as another release.
func parseRelease(body []byte, read partReader, decode func([]byte) (*schema.Manifest, error)) (*Release, error) {
	var index spec.Index
	if err := json.Unmarshal(body, &index); err != nil {
		return nil, errors.New("not an openclaw plugin: its OCI index is not valid JSON")
	}
	artifactType, f := readLabel(index.ArtifactType, index.Annotations)
	if err := checkIndex(index, artifactType); err != nil {
		return nil, err
	}
	r := &Release{format: f, index: oci.NewDocument(spec.MediaTypeImageIndex, body), builds: map[string]build{}}
	r.Digest = r.index.Digest

	var config spec.Descriptor
	for _, child := range index.Manifests {
		platform := child.Platform.OS + "/" + child.Platform.Architecture
		content, err := r.readPart(child, read)
		if err != nil {
			return nil, err
		}
		b, itsConfig, err := parseBuild(content, f)
		if _, twice := r.builds[platform]; twice {
			err = errors.New("the platform is listed twice")
		} else if err == nil && config.Digest != "" && itsConfig.Digest != config.Digest {
			// Otherwise what was reviewed on one platform would not be what runs on another.
			err = errors.New("its plugin manifest differs from that of the other platforms")
		}
		if err != nil {
			return nil, fmt.Errorf("malformed release: %s: %w", platform, err)
		}
		if config.Data == nil {
			config = itsConfig
		}
		r.builds[platform] = b
	}

	var err error
	if r.Config, err = r.readPart(config, read); err != nil {
		return nil, err
	}
	if r.Manifest, err = decode(r.Config); err != nil {
		return nil, fmt.Errorf("its plugin manifest is not valid: %w", err)
	}
	return r, nil
}

func checkIndex(index spec.Index, artifactType string) error {
	switch {
	case artifactType != pluginType && strings.HasPrefix(artifactType, strings.TrimSuffix(pluginType, "1")):
		return fmt.Errorf("the plugin has the newer format %q; upgrade openclaw", artifactType)
	case artifactType != pluginType || index.MediaType != spec.MediaTypeImageIndex:
		return fmt.Errorf("not an openclaw plugin: it has media type %q and artifact type %q", index.MediaType, artifactType)
	case len(index.Manifests) == 0 || len(index.Manifests) > maxPlatforms:
		return fmt.Errorf("malformed release: it has %d platforms, and may have 1 to %d", len(index.Manifests), maxPlatforms)
	}
	for _, child := range index.Manifests {
		if child.MediaType != spec.MediaTypeImageManifest || child.Platform == nil || CheckPlatform(child.Platform.OS+"/"+child.Platform.Architecture) != nil {
			return errors.New("malformed release: its index holds something other than a manifest for one platform")
		}
	}
	return nil
}

// CheckPlatform refuses what is not of the form OS/ARCH.
func CheckPlatform(platform string) error {
	isWord := func(s string) bool { return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789") == "" }
	if system, arch, _ := strings.Cut(platform, "/"); !isWord(system) || !isWord(arch) {
		return fmt.Errorf("%q is not a platform such as linux/amd64", platform)
	}
	return nil
}

func (r *Release) readPart(part spec.Descriptor, read partReader) (content []byte, err error) {
	if err := oci.CheckDigest(part.Digest); err != nil {
		return nil, err
	}
	if content = part.Data; content == nil {
		if content, err = read(part); err != nil {
			return nil, err
		}
		r.parts = append(r.parts, content)
	}
	return content, oci.Verify(part.Digest, content)
}

func parseBuild(content []byte, f format) (b build, config spec.Descriptor, err error) {
	var m spec.Manifest
	if json.Unmarshal(content, &m) != nil || m.Config.MediaType != f.mediaType(configType) ||
		len(m.Layers) != 1 || m.Layers[0].MediaType != f.mediaType(executableType) {
		return b, config, errors.New("expected a plugin manifest and one executable")
	}
	b = build{manifest: oci.NewDocument(spec.MediaTypeImageManifest, content), layer: m.Layers[0]}
	b.executable.Digest = Digest(b.layer.Annotations[annotationDigest])
	if b.executable.Size, err = strconv.ParseInt(b.layer.Annotations[annotationSize], 10, 64); err != nil || b.executable.Size <= 0 || b.layer.Size <= 0 {
		return b, config, errors.New("the executable's size is missing")
	}
	return b, m.Config, errors.Join(oci.CheckDigest(m.Config.Digest), oci.CheckDigest(b.layer.Digest), oci.CheckDigest(b.executable.Digest))
}
