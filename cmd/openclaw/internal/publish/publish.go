// Package publish takes a plugin from its source to a signed release in a repository.
// Start at [Publisher.Publish].
package publish

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/generate"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
)

// Publisher holds what is the same for every plugin that one command publishes.
type Publisher struct {
	Client *registry.Client
	Keys   *Keys
	// Platforms are built from source. With none, and no Binaries, the destination picks them.
	Platforms []string
	// Binaries are ready executables by platform.
	Binaries map[string]string
	// DryRun does every check, and writes nothing.
	DryRun bool
	// RotateKey allows another key than the last release had.
	RotateKey bool
	Notef     func(format string, args ...any)
}

// Status is what became of a plugin.
type Status string

// The outcomes of publishing.
const (
	Published    Status = "published"
	WouldPublish Status = "would-publish"
	// Unchanged is a version that was there with the same content.
	Unchanged Status = "unchanged"
	// Differs is a version that was there with other content, which only a catalog passes over.
	Differs Status = "differs"
)

// Placed is a release in a repository, as commands report it.
type Placed struct {
	ID         string          `json:"id"`
	Version    string          `json:"version"`
	Repository string          `json:"repository"`
	Digest     registry.Digest `json:"digest"`
	Platforms  []string        `json:"platforms"`
	// Signer is the fingerprint of the key that the command signed with, if it did.
	Signer string `json:"signer,omitempty"`
}

// Place describes a release that a repository holds.
func Place(in *registry.Repository, release *registry.Release) Placed {
	return Placed{ID: release.Manifest.ID, Version: release.Manifest.Version, Repository: in.Name(), Digest: release.Digest, Platforms: release.Platforms()}
}

// String is a reference to the release.
func (p Placed) String() string { return fmt.Sprintf("%s:%s@%s", p.Repository, p.Version, p.Digest) }

// Result is what became of one plugin.
type Result struct {
	Status Status `json:"status"`
	Placed
}

// Publish builds, checks, signs and pushes the plugin in dir. An empty repository is the
// plugin's id in the configured registry.
func (p *Publisher) Publish(ctx context.Context, dir, repository string) (*Result, error) {
	source, err := schema.Load(dir)
	if err != nil {
		return nil, err
	}
	ref, err := destinationOf(source.Manifest, repository)
	if err != nil {
		return nil, err
	}
	return p.publish(ctx, source, ref)
}

func destinationOf(m *schema.Manifest, repository string) (registry.Reference, error) {
	if repository == "" {
		return registry.Reference{Kind: registry.Bare, Name: m.ID}, nil
	}
	ref, err := registry.ParseReference(repository)
	switch {
	case err != nil:
	case ref.Digest != "" || ref.Version != "" && ref.Version != m.Version:
		err = fmt.Errorf("the version comes from the manifest, which says %s; publish to %s", m.Version, ref.Repository())
	case ref.Kind == registry.Bare && ref.Name != m.ID:
		err = fmt.Errorf("the plugin's id is %s, not %s; leave the name out, or write HOST/REPO or oci:DIR", m.ID, ref.Name)
	}
	return ref, err
}

func (p *Publisher) open(ref registry.Reference) (*registry.Repository, error) {
	if p.DryRun { // it must work without the right to push
		return p.Client.Origin(ref)
	}
	return p.Client.Destination(ref)
}

func (p *Publisher) publish(ctx context.Context, source *schema.Source, ref registry.Reference) (*Result, error) {
	if err := generate.RefuseStale(filepath.Dir(source.File), source.Manifest); err != nil {
		return nil, err
	}
	to, err := p.open(ref)
	if err != nil {
		return nil, err
	}
	// What needs no build comes first, so that its refusal is quick.
	existing, err := to.Published(ctx, source.Manifest.Version)
	if err == nil && existing == nil {
		err = p.checkHistory(ctx, to, source)
	}
	if err != nil {
		return nil, err
	}

	scratch, err := os.MkdirTemp("", "openclaw-publish-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	executables, err := p.executables(ctx, source, to, scratch)
	if err != nil {
		return nil, err
	}
	packed, err := p.Client.Pack(source.Manifest, executables)
	if err != nil {
		return nil, err
	}
	defer packed.Close()

	switch {
	case existing != nil && existing.SameContent(packed.Release):
		return &Result{Unchanged, Place(to, existing)}, nil
	case existing != nil:
		return nil, &registry.ConflictError{Repository: to.Name(), Published: existing, Offered: packed.Release}
	case p.DryRun:
		return &Result{WouldPublish, Place(to, packed.Release)}, nil
	}
	key, err := p.Keys.For(ctx, to)
	if err != nil {
		return nil, err
	}
	if err := to.Push(ctx, packed, key); err != nil {
		return nil, err
	}
	result := &Result{Published, Place(to, packed.Release)}
	result.Signer = key.Public().Fingerprint()
	return result, nil
}
