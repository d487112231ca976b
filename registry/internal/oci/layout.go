package oci

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/opencontainers/go-digest"
	spec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/openclaw-go/openclaw/registry/atomicfile"
)

// Layout is the folder of an OCI image layout. It is made by the first write.
type Layout string

func (l Layout) path(elem ...string) string { return filepath.Join(string(l), filepath.Join(elem...)) }

// Exists reports whether anything was ever published to the folder.
func (l Layout) Exists() bool {
	_, err := os.Stat(l.path(spec.ImageIndexFile))
	return err == nil
}

func (l Layout) index() (index spec.Index, err error) {
	content, err := os.ReadFile(l.path(spec.ImageIndexFile))
	if errors.Is(err, fs.ErrNotExist) {
		return NewIndex(), fmt.Errorf("%w: there is no OCI layout in %s", ErrNotFound, l)
	} else if err != nil {
		return index, err
	}
	if err := json.Unmarshal(content, &index); err != nil {
		return index, fmt.Errorf("%s is damaged: %w", l.path(spec.ImageIndexFile), err)
	}
	return index, nil
}

// tagOf is the tag of an entry. Some tools write the whole reference there.
func tagOf(entry spec.Descriptor) string {
	name := entry.Annotations[spec.AnnotationRefName]
	return name[strings.LastIndex(name, ":")+1:]
}

// Tags implements [Repository].
func (l Layout) Tags(context.Context) (tags []string, err error) {
	index, err := l.index()
	for _, entry := range index.Manifests {
		if tag := tagOf(entry); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags, err
}

// Manifest implements [Repository].
func (l Layout) Manifest(ctx context.Context, tagOrDigest string) ([]byte, error) {
	if strings.Contains(tagOrDigest, ":") {
		return ReadBlob(ctx, l, digest.Digest(tagOrDigest), MaxManifestBytes)
	}
	index, err := l.index()
	if err != nil {
		return nil, err
	}
	for _, entry := range index.Manifests {
		if tagOf(entry) == tagOrDigest {
			return ReadBlob(ctx, l, entry.Digest, MaxManifestBytes)
		}
	}
	return nil, fmt.Errorf("%w in %s", ErrNotFound, l)
}

func (l Layout) blobPath(d digest.Digest) (string, error) {
	if err := CheckDigest(d); err != nil {
		return "", err
	}
	return l.path(spec.ImageBlobsDir, "sha256", d.Encoded()), nil
}

// Blob implements [Repository].
func (l Layout) Blob(_ context.Context, d digest.Digest) (io.ReadCloser, error) {
	path, err := l.blobPath(d)
	if err != nil {
		return nil, err
	}
	// Opening a named pipe would never return.
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s %w in %s", d, ErrNotFound, l)
	}
	return os.Open(path)
}

// Referrers implements [Repository]. A layout keeps no list of them, so it reads each manifest.
func (l Layout) Referrers(ctx context.Context, d digest.Digest) (referrers []spec.Descriptor, err error) {
	index, err := l.index()
	if err != nil {
		return nil, err
	}
	for _, entry := range index.Manifests {
		if entry.MediaType != spec.MediaTypeImageManifest {
			continue
		}
		manifest, err := ReadBlob(ctx, l, entry.Digest, MaxManifestBytes)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		if subject(manifest) == d {
			referrers = append(referrers, entry)
		}
	}
	return referrers, nil
}

// PutBlob implements [Repository]. It replaces a blob that is damaged.
func (l Layout) PutBlob(_ context.Context, blob spec.Descriptor, open Opener) error {
	path, err := l.blobPath(blob.Digest)
	if err != nil {
		return err
	}
	if copyChecked(io.Discard, blob, func() (io.ReadCloser, error) { return os.Open(path) }) == nil {
		return nil
	}
	return atomicfile.Create(path, string(l), 0o644, func(w io.Writer) error { return copyChecked(w, blob, open) })
}

func copyChecked(to io.Writer, blob spec.Descriptor, open Opener) error {
	content, err := open()
	if err != nil {
		return err
	}
	defer content.Close()
	check := NewChecker(blob)
	if _, err := io.Copy(io.MultiWriter(check, to), content); err != nil {
		return err
	}
	return check.Verdict()
}

// PutManifest implements [Repository].
func (l Layout) PutManifest(ctx context.Context, m Document, tag string) error {
	if err := l.PutBlob(ctx, m.Descriptor, m.Open); err != nil {
		return err
	}
	if tag == "" && subject(m.Body) == "" {
		return nil // it will be reached through its parent
	}
	entry := spec.Descriptor{MediaType: m.MediaType, Digest: m.Digest, Size: m.Size, ArtifactType: m.ArtifactType}
	if tag != "" {
		entry.Annotations = map[string]string{spec.AnnotationRefName: tag}
	}

	return l.editIndex(ctx, func(old spec.Descriptor) bool {
		return tagOf(old) == tag && (tag != "" || old.Digest == m.Digest)
	}, entry)
}

// DeleteReferrer implements [Repository].
func (l Layout) DeleteReferrer(ctx context.Context, _, referrer digest.Digest) error {
	return l.editIndex(ctx, func(old spec.Descriptor) bool { return old.Digest == referrer })
}

func (l Layout) editIndex(ctx context.Context, drop func(spec.Descriptor) bool, add ...spec.Descriptor) error {
	unlock, err := l.lock(ctx, ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	index, err := l.index()
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	index.Manifests = append(slices.DeleteFunc(index.Manifests, drop), add...)
	if !l.Exists() {
		marker := []byte(`{"imageLayoutVersion":"` + spec.ImageLayoutVersion + `"}`)
		if err := atomicfile.Create(l.path(spec.ImageLayoutFile), string(l), 0o644, atomicfile.Bytes(marker)); err != nil {
			return err
		}
	}
	return atomicfile.Create(l.path(spec.ImageIndexFile), string(l), 0o644, atomicfile.Bytes(Encode(index.MediaType, index).Body))
}

// LockTags keeps out its other callers, so that a tag can be looked for and then set. The folder must exist.
func (l Layout) LockTags(ctx context.Context) (unlock func(), err error) {
	return l.lock(ctx, ".tags.lock")
}

func (l Layout) lock(ctx context.Context, name string) (unlock func(), err error) {
	lock := flock.New(l.path(name), flock.SetPermissions(0o644))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}
