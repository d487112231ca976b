package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/registry/internal/oci"
	"github.com/openclaw-go/openclaw/registry/signature"
)

// ConflictError refuses other content under a version that is published.
type ConflictError struct {
	Repository string
	// Published is what the version holds, and Offered what it was to be given.
	Published, Offered *Release
}

func (e *ConflictError) Error() string {
	if offered := e.Offered.Manifest.ID; e.Published.Manifest.ID != offered {
		return fmt.Sprintf("%s holds the plugin %s; give %s a repository of its own", e.Repository, e.Published, offered)
	}
	difference := "a different executable"
	switch {
	case !bytes.Equal(e.Published.Config, e.Offered.Config):
		difference = "a different manifest"
	case fmt.Sprint(e.Published.Platforms()) != fmt.Sprint(e.Offered.Platforms()):
		difference = fmt.Sprintf("the platforms %v", e.Published.Platforms())
	case e.Published.SameContent(e.Offered):
		difference = "a different digest"
	}
	return fmt.Sprintf("%s:%s already exists, with %s; a published version never changes, so raise the version",
		e.Repository, e.Published.Manifest.Version, difference)
}

// SameContent reports whether two releases have the same manifest and executables.
// Their digests can differ even so, if they were packed by different versions of the compressor.
func (r *Release) SameContent(other *Release) bool {
	return bytes.Equal(r.Config, other.Config) && maps.EqualFunc(r.builds, other.builds, func(a, b build) bool { return a.executable == b.executable })
}

// Published gives the release that the repository holds under a version, or nil if it has none.
func (r *Repository) Published(ctx context.Context, version string) (*Release, error) {
	release, err := r.Fetch(ctx, Reference{Version: version})
	// Another build of the version is another release.
	if errors.Is(err, ErrNotFound) || err == nil && !strings.EqualFold(release.Manifest.Version, version) {
		return nil, nil
	}
	return release, err
}

// Push publishes a package under its version, signed with key unless that is nil.
// Other content under that version is a [ConflictError].
// If the registry rejects the package as it is written, it gets another format, and with that another digest.
func (r *Repository) Push(ctx context.Context, p *Package, key *signature.PrivateKey) error {
	open := func(_ context.Context, layer Digest) (io.ReadCloser, error) {
		return os.Open(filepath.Join(p.dir, layer.Encoded()))
	}
	first := p.format
	err := firstAccepted(first, func(f format) error {
		if err := p.encode(p.Manifest, f); err != nil {
			return err
		}
		return r.push(ctx, p.Release, open, func() error {
			if key == nil {
				return nil
			}
			return r.sign(ctx, p.index, key)
		})
	})
	switch {
	case err != nil:
	case p.format.standard != first.standard:
		r.client.warnf("%s refuses openclaw's own media types, so %s has standard ones, as its later releases will", r, p)
	case p.format != first:
		r.client.warnf("%s refuses %s with all its parts inline, so it has another digest there than elsewhere", r, p)
	}
	return err
}

// Copy gives the repository a release of another, with all its platforms and signatures and the
// same digest. It returns the number of signatures. Copying again adds what is missing.
func (r *Repository) Copy(ctx context.Context, from *Repository, release *Release) (int, error) {
	signatures, err := from.Signatures(ctx, release.Digest)
	if err != nil {
		return 0, err
	}
	err = r.push(ctx, release, from.backend.Blob, func() error { return r.putSignatures(ctx, signatures) })
	return len(signatures), explainCopy(err, "publish")
}

// explainCopy gives the way out when a registry rejects what is copied. A copy is never written
// in another format, since that would change the digest that is signed and locked.
func explainCopy(err error, command string) error {
	if !errors.Is(err, oci.ErrRejected) {
		return err
	}
	return fmt.Errorf("%w\na copy keeps its digest, so it cannot be rewritten for this registry; run 'openclaw %s' there, "+
		"which picks a format that it takes, or copy to an oci: folder or another registry", err, command)
}

// push sets the tag last, so that nobody sees a release that is partly there or not yet signed.
func (r *Repository) push(ctx context.Context, release *Release, open func(context.Context, Digest) (io.ReadCloser, error), sign func() error) error {
	if _, err := r.holds(ctx, release); err != nil {
		return err
	}
	err := r.pushContent(ctx, release, open)
	if err == nil {
		err = sign()
	}
	if err != nil {
		return fmt.Errorf("pushing %s: %w", r.releaseName(release.Manifest.Version, ""), err)
	}
	return r.tag(ctx, release)
}

// minSettle is the least time that a rival publisher is given to show itself.
const minSettle = 50 * time.Millisecond

// tag gives a release its version, unless another has it. Of several publishers at once, one succeeds.
//
// A folder has a lock for that. A registry cannot set a tag only if it is free, but a rival that also found
// it free is about as far from its write as we were from ours: so wait for that, and see whose tag stayed.
func (r *Repository) tag(ctx context.Context, release *Release) error {
	if layout, ok := r.backend.(oci.Layout); ok {
		unlock, err := layout.LockTags(ctx)
		if err != nil {
			return err
		}
		defer unlock()
	}
	start := time.Now()
	if tagged, err := r.holds(ctx, release); tagged || err != nil {
		return err
	}
	if err := r.backend.PutManifest(ctx, release.index, tagOf(release.Manifest.Version)); err != nil {
		return fmt.Errorf("tagging %s: %w", r.releaseName(release.Manifest.Version, ""), err)
	}
	if r.sawTag(tagOf(release.Manifest.Version)); r.local {
		return nil
	}
	select {
	case <-time.After(max(time.Since(start), minSettle)):
	case <-ctx.Done():
	}
	_, err := r.holds(ctx, release)
	return err
}

// holds reports whether the release's version is published, which is an error unless as this release.
func (r *Repository) holds(ctx context.Context, release *Release) (bool, error) {
	published, err := r.Published(ctx, release.Manifest.Version)
	if published != nil && published.Digest != release.Digest {
		return true, &ConflictError{r.name, published, release}
	}
	return published != nil, err
}

func (r *Repository) pushContent(ctx context.Context, release *Release, open func(context.Context, Digest) (io.ReadCloser, error)) error {
	for _, b := range release.builds {
		if err := r.client.checkBuild(b); err != nil {
			return err
		}
	}
	config := oci.NewDocument(configType, release.Config)
	if err := r.backend.PutBlob(ctx, config.Descriptor, config.Open); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxTransfers)
	// One Node tree serves every platform, and is sent once.
	putOnce := map[Digest]func() error{}
	for platform, b := range release.builds {
		title := fmt.Sprintf("pushing %s for %s", release, platform)
		if release.Manifest.RunsOnNode() {
			title = "pushing " + release.String()
		}
		put := putOnce[b.layer.Digest]
		if put == nil {
			put = sync.OnceValue(func() error {
				return r.backend.PutBlob(groupCtx, b.layer, func() (io.ReadCloser, error) {
					blob, err := open(groupCtx, b.layer.Digest)
					if err != nil {
						return nil, err
					}
					return r.client.track(title, blob, b.layer.Size), nil
				})
			})
			putOnce[b.layer.Digest] = put
		}
		group.Go(func() error {
			if err := put(); err != nil {
				return err
			}
			return r.backend.PutManifest(groupCtx, b.manifest, "")
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return r.backend.PutManifest(ctx, release.index, "")
}
