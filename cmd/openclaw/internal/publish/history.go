package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// checkHistory holds a new version to what the repository has: the same plugin, the same signer, the same
// withdrawals, and a version bump that is large enough. It returns the last release, if there is one.
func (p *Publisher) checkHistory(ctx context.Context, to *registry.Repository, source *schema.Source) (*registry.Release, error) {
	m := source.Manifest
	key, err := p.publicKey(to)
	if err != nil {
		return nil, err
	}
	versions, err := to.Versions(ctx)
	if err != nil && !errors.Is(err, registry.ErrNotFound) {
		return nil, err
	}
	if len(versions) == 0 {
		return nil, p.checkNotices(source, registry.Notices{}, p.inherited[to.Name()])
	}
	last, err := to.Fetch(ctx, registry.Reference{Version: versions[0]})
	if err != nil {
		return nil, fmt.Errorf("reading the last release: %w", err)
	}
	if last.Manifest.ID != m.ID {
		return nil, fmt.Errorf("%s holds the plugin %s; publish %s to a repository of its own", to, last.Manifest.ID, m.ID)
	}
	if err := p.checkContinuity(ctx, to, source, last, key); err != nil {
		return nil, err
	}

	// A fix for an older line is compared with that line, and a prerelease promises nothing.
	stable, _ := registry.Matching(versions, "")
	// Build metadata makes no higher version, so 1.0.0+2 is held to 1.0.0.
	older, err := registry.Matching(stable, "<="+m.Version)
	if len(older) == 0 {
		return last, err
	}
	previous := last
	if older[0] != versions[0] {
		if previous, err = to.Fetch(ctx, registry.Reference{Version: older[0]}); err != nil {
			return nil, fmt.Errorf("reading the previous release: %w", err)
		}
	}
	if err := diff.CheckVersion(previous.Manifest, m, diff.Compare(previous.Manifest, m)); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Position("version"), err)
	}
	return last, nil
}

// checkContinuity makes sure that those who use the repository keep their signer, and all that it has told them.
func (p *Publisher) checkContinuity(
	ctx context.Context, to *registry.Repository, source *schema.Source, last *registry.Release, key signature.PublicKey,
) error {
	signer, signerErr := p.checkSigner(ctx, to, last.String(), last.Digest, key)
	if !key.IsZero() {
		signer = key
	}
	current, err := to.Notices(ctx, source.Manifest.ID, signer)
	// A forged release can stay the highest for ever. Once it is withdrawn, its signer no longer counts.
	if signerErr != nil && current.Withdrawal(last.Manifest.Version) == "" {
		return signerErr
	} else if err != nil {
		return err
	}
	return p.checkNotices(source, current, p.inherited[to.Name()])
}

// checkNotices refuses a release that would silently revive another, or whose own withdrawals nobody would hear.
// current is what the signing key has said so far, and inherited what the key before it has.
func (p *Publisher) checkNotices(source *schema.Source, current, inherited registry.Notices) error {
	m, next := source.Manifest, registry.NoticesOf(source.Manifest)
	var errs []error
	if stable, _ := registry.Satisfies(m.Version, ""); stable && current.Later(next).Version == m.Version {
		before := current.Later(inherited)
		for _, version := range slices.Sorted(maps.Keys(before.Withdrawn)) {
			if next.Withdrawal(version) == "" && !slices.Contains(p.DropWithdrawals, version) {
				errs = append(errs, fmt.Errorf("%s: %s withdraws %s, and %s would revive it; "+
					"keep it under withdrawn, or pass --drop-withdrawal %[3]s",
					source.Position("withdrawn"), before.Version, version, m.Version))
			}
		}
		return errors.Join(errs...)
	}
	unheard := func(what string, path ...string) {
		errs = append(errs, fmt.Errorf("%s: nobody would learn that %s, because that is read only from the highest stable release, "+
			"and %s is not the highest; put it in a higher release", source.Position(path...), what, m.Version))
	}
	for _, version := range slices.Sorted(maps.Keys(m.Withdrawn)) {
		if current.Withdrawal(version) == "" {
			unheard(version+" is withdrawn", "withdrawn", version)
		}
	}
	if m.Deprecated != "" && current.Deprecated == "" {
		unheard("the plugin is deprecated", "deprecated")
	}
	return errors.Join(errs...)
}

// publicKey makes sure that there is a key to sign with. It is zero if the key has yet to be made.
func (p *Publisher) publicKey(to *registry.Repository) (none signature.PublicKey, _ error) {
	switch key, err := p.Keys.existing(); {
	case err != nil:
		return none, err
	case key != nil:
		return key.Public(), nil
	case p.DryRun: // a pull request's check has no key
		return none, nil
	}
	return none, p.Keys.mayMake(to)
}

// checkSigner makes sure that key signed what was published last, if that is signed at all. It returns its signer.
func (p *Publisher) checkSigner(
	ctx context.Context, to *registry.Repository, lastName string, last registry.Digest, key signature.PublicKey,
) (signer signature.PublicKey, _ error) {
	signatures, err := to.Signatures(ctx, last)
	if err != nil || len(signatures) == 0 {
		return signer, err
	}
	name := "another key"
	if signers := registry.Verified(last, signatures, key); len(signers) > 0 {
		signer = signers[0].Key
		name += ", " + signer.Fingerprint()
	}
	if p.RotateKey || key.IsZero() && p.DryRun || !key.IsZero() && signer == key {
		return signer, nil
	}
	return signer, fmt.Errorf("the last release in %s, %s, is signed with %s, which its users have pinned; "+
		"pass that key with --key, or --rotate-key to change it", to, lastName, name)
}
