package publish

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// judgeConflict decides whether a catalog may pass over a version that is published with other content.
// It may only if the Go toolchain has changed, and the manifest, the dependencies and the source have not.
func (p *Publisher) judgeConflict(
	ctx context.Context, in *registry.Repository, c *registry.ConflictError, built map[string]string,
	source *schema.Source, recorded registry.SourceRecord,
) error {
	old, offered := c.Published, c.Offered
	if old.Manifest.ID != offered.Manifest.ID {
		return c
	}
	var toolchain string
	var moved []string
	onlyToolchain := bytes.Equal(old.Config, offered.Config) && slices.Equal(old.Platforms(), offered.Platforms())
	for _, platform := range old.Platforms() {
		if !onlyToolchain {
			break
		}
		before, after, err := contentsOf(ctx, in, c, platform, built[platform])
		if err != nil {
			return fmt.Errorf("%w, and the two cannot be compared: %w", c, err)
		}
		if onlyToolchain = before != nil && after != nil; onlyToolchain {
			moved, toolchain = before.Moved(after), before.Go+" -> "+after.Go
			onlyToolchain = len(moved) == 0 && before.Go != after.Go
		}
	}
	caveat := ", and the catalog has no record of its source to compare with"
	if onlyToolchain && recorded.Release == old.Digest {
		now, err := build.SourceDigest(ctx, source, old.Platforms())
		if err != nil {
			return err
		}
		if caveat = ""; now != recorded.Source {
			onlyToolchain, moved = false, []string{"the changes to its source"}
		}
	}
	if onlyToolchain {
		p.Notef("notice: %s is published with another Go toolchain (%s)%s; to ship this build, raise its version",
			old, diag.Line(toolchain), caveat)
		return nil
	}
	use, err := nextFreeVersion(ctx, in, c)
	if len(moved) > 0 {
		use += diag.Line(", which ships " + strings.Join(moved, "; "))
	}
	return cmp.Or(err, fmt.Errorf("%w; use version %s", c, use))
}

// contentsOf reads both executables for one platform. One that does not say what it holds gives nil.
func contentsOf(
	ctx context.Context, in *registry.Repository, c *registry.ConflictError, platform, built string,
) (before, after *registry.Contents, _ error) {
	published, err := os.CreateTemp(filepath.Dir(built), "published")
	if err != nil {
		return nil, nil, err
	}
	if err := errors.Join(in.Download(ctx, c.Published, platform, published), published.Close()); err != nil {
		return nil, nil, err
	}
	read := func(release *registry.Release, path string) *registry.Contents {
		executable, _ := release.Executable(platform)
		contents, _ := executable.Contents(path)
		return contents
	}
	return read(c.Published, published.Name()), read(c.Offered, built), nil
}

// nextFreeVersion gives the lowest version that is not taken, and is a large enough bump for the offered release.
func nextFreeVersion(ctx context.Context, in *registry.Repository, c *registry.ConflictError) (string, error) {
	taken, err := in.Versions(ctx)
	if err != nil {
		return "", err
	}
	old, next := *c.Published.Manifest, *c.Offered.Manifest
	changes := append(diff.Compare(&old, &next), diff.CodeChanged("its executable"))
	for next.Version = old.Version; ; old.Version, changes = next.Version, changes[len(changes)-1:] {
		tooSmall, ok := errors.AsType[*diff.VersionError](diff.CheckVersion(&old, &next, changes))
		if !ok {
			return "", c
		}
		if next.Version = tooSmall.Use; !slices.Contains(taken, next.Version) {
			return next.Version, nil
		}
	}
}
