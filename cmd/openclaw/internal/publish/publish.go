// Package publish takes a plugin from its source to a signed release in a repository.
// Start at [Publisher.Publish].
package publish

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/generate"
	"github.com/openclaw-go/openclaw/loader"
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
	// RotateKey allows another key than the last release had, and has it sign the existing releases.
	RotateKey bool
	Rotation
	// DropWithdrawals lists the versions that a new release may leave out of withdrawn.
	DropWithdrawals []string
	// Confine decides whether the plugin runs in the sandbox while it is checked.
	Confine func(context.Context, *loader.Plugin) error
	Notef   func(format string, args ...any)

	// inherited is what the previous key has said, by repository. A rotation sets it.
	inherited map[string]registry.Notices
}

// Status is what became of a plugin.
type Status string

// The outcomes of publishing.
const (
	Published    Status = "published"
	WouldPublish Status = "would-publish"
	// Unchanged is a version that was there with the same content.
	Unchanged Status = "unchanged"
	// Differs is a version that was there built by another Go toolchain, which only a catalog passes over.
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
	to, err := p.open(ref)
	if err != nil {
		return nil, err
	}
	if err := p.rotateIfAsked(ctx, rotationTarget{to, source.Manifest}); err != nil {
		return nil, err
	}
	return p.publish(ctx, source, to, nil)
}

func (p *Publisher) rotateIfAsked(ctx context.Context, targets ...rotationTarget) error {
	if !p.RotateKey || p.DryRun {
		return nil
	}
	signed, err := p.rotate(ctx, targets...)
	for _, placed := range signed {
		p.Notef("signed %s with key %s", placed, placed.Signer)
	}
	return err
}

// excuseDenial lets a dry run go on where it may not read. GHCR denies even a look at a package that is yet to be made.
func (p *Publisher) excuseDenial(err error, unchecked string) error {
	if !p.DryRun || !errors.Is(err, registry.ErrDenied) {
		return err
	}
	p.Notef("warning: could not check %s: %v", unchecked, err)
	return nil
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

// publish takes the plugin's entry in the last index if it is part of a catalog, and nil otherwise.
func (p *Publisher) publish(
	ctx context.Context, source *schema.Source, to *registry.Repository, listed *registry.CatalogEntry,
) (*Result, error) {
	if err := generate.RefuseStale(filepath.Dir(source.File), source.Manifest); err != nil {
		return nil, err
	}
	// What needs no build comes first, so that its refusal is quick.
	existing, err := to.Published(ctx, source.Manifest.Version)
	last := existing
	if err == nil && existing == nil {
		last, err = p.checkHistory(ctx, to, source)
	}
	if err := p.excuseDenial(err, "the version, signer and withdrawals against what "+to.Name()+" holds"); err != nil {
		return nil, err
	}

	scratch, err := os.MkdirTemp("", "openclaw-publish-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = loader.RemoveScratch(scratch) }()
	executables, err := p.executables(ctx, source, to, scratch)
	if err != nil {
		return nil, err
	}
	packed, err := p.Client.Pack(source.Manifest, executables)
	if err != nil {
		return nil, err
	}
	defer packed.Close()
	if last != nil {
		if err := packed.Follow(last); err != nil {
			return nil, err
		}
	}

	switch {
	case existing != nil && existing.SameContent(packed.Release):
		return &Result{Unchanged, Place(to, existing)}, nil
	case existing != nil:
		conflict := &registry.ConflictError{Repository: to.Name(), Published: existing, Offered: packed.Release}
		if listed == nil {
			return nil, conflict
		}
		return &Result{Differs, Place(to, existing)}, p.judgeConflict(ctx, to, conflict, executables, source, listed.Built)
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
