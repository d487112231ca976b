package publish

import (
	"context"
	"errors"
	"fmt"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// checkHistory holds a new version to what the repository has: the same plugin, the same signer,
// and a version that admits to what changed.
func (p *Publisher) checkHistory(ctx context.Context, to *registry.Repository, source *schema.Source) error {
	m := source.Manifest
	versions, err := to.Versions(ctx)
	if err != nil && !errors.Is(err, registry.ErrNotFound) {
		return err
	}
	if len(versions) == 0 {
		return p.checkSigner(ctx, to, "", "")
	}
	last, err := to.Fetch(ctx, registry.Reference{Version: versions[0]})
	if err != nil {
		return fmt.Errorf("reading the last release: %w", err)
	}
	if last.Manifest.ID != m.ID {
		return fmt.Errorf("%s holds the plugin %s; publish %s to a repository of its own", to, last.Manifest.ID, m.ID)
	}
	if err := p.checkSigner(ctx, to, last.String(), last.Digest); err != nil {
		return err
	}

	// A fix for an older line is compared with that line, and a prerelease promises nothing.
	stable, _ := registry.Matching(versions, "")
	// Build metadata makes no higher version, so 1.0.0+2 is held to 1.0.0.
	older, err := registry.Matching(stable, "<="+m.Version)
	if len(older) == 0 {
		return err
	}
	previous := last
	if older[0] != versions[0] {
		if previous, err = to.Fetch(ctx, registry.Reference{Version: older[0]}); err != nil {
			return fmt.Errorf("reading the previous release: %w", err)
		}
	}
	if err := diff.CheckVersion(previous.Manifest, m, diff.Compare(previous.Manifest, m)); err != nil {
		return fmt.Errorf("%s: %w", source.Position("version"), err)
	}
	return nil
}

// checkSigner makes sure that there is a key to sign with, and that it signed what was published last, if anything.
func (p *Publisher) checkSigner(ctx context.Context, to *registry.Repository, lastName string, last registry.Digest) error {
	key, err := p.Keys.existing()
	if err != nil {
		return err
	}
	if key == nil && p.DryRun {
		return nil // a pull request's check has no key
	}
	if key == nil {
		if err := p.Keys.mayMake(to); err != nil {
			return err
		}
	}
	if last == "" || p.RotateKey {
		return nil
	}
	signatures, err := to.Signatures(ctx, last)
	if err != nil || len(signatures) == 0 {
		return err
	}
	var ours signature.PublicKey
	if key != nil {
		ours = key.Public()
	}
	signer := "another key"
	if signers := registry.Verified(last, signatures, ours); len(signers) > 0 {
		if signers[0].Key == ours {
			return nil
		}
		signer += ", " + signers[0].Key.Fingerprint()
	}
	return fmt.Errorf("the last release in %s, %s, is signed with %s, which its users have pinned; "+
		"pass that key with --key, or --rotate-key to change it", to, lastName, signer)
}
