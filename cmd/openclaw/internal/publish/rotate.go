package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
)

// Rotation says which of the existing releases a new key is to sign.
type Rotation struct {
	// Previous gives the keys that the publisher is known to have used in a repository, if any.
	Previous func(*registry.Repository) []signature.PublicKey
	// OnlyPrevious is set if no other key may be taken for the previous one.
	OnlyPrevious bool
	// Except lists the releases to leave out, each as VERSION or ID:VERSION.
	Except []string
	// Confirm is shown what would be signed, and fails unless the user agrees.
	Confirm func(list, question string) error
}

// signedRelease is a release with the keys that signed it.
type signedRelease struct {
	*registry.Release
	signers []signature.PublicKey
}

func (r signedRelease) signedByAny(keys ...signature.PublicKey) bool {
	return slices.ContainsFunc(keys, func(key signature.PublicKey) bool { return slices.Contains(r.signers, key) })
}

func (r signedRelease) isNamed(name string) bool {
	return name == r.Manifest.Version || name == r.Manifest.ID+":"+r.Manifest.Version
}

// readReleases reads every release of a repository, the newest first.
func readReleases(ctx context.Context, in *registry.Repository, known ...signature.PublicKey) ([]signedRelease, error) {
	versions, err := in.Versions(ctx)
	if err != nil {
		return nil, err
	}
	releases := make([]signedRelease, len(versions))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, version := range versions {
		group.Go(func() (err error) {
			releases[i].Release, releases[i].signers, err = in.Signed(ctx, version, known...)
			return err
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(releases, func(r signedRelease) bool { return r.Release == nil }), err
}

// rotationTarget is a repository, and the manifest that is about to be published there, if any.
type rotationTarget struct {
	*registry.Repository
	next *schema.Manifest
}

// SignAll has the key sign the releases of a repository that the previous key signed.
func (p *Publisher) SignAll(ctx context.Context, in *registry.Repository) ([]Placed, error) {
	if _, err := in.Versions(ctx); err != nil {
		return nil, err
	}
	return p.rotate(ctx, rotationTarget{Repository: in})
}

// rotate asks once for all the repositories, and signs exactly the digests that it showed.
func (p *Publisher) rotate(ctx context.Context, targets ...rotationTarget) ([]Placed, error) {
	key, err := p.Keys.For(ctx, targets[0].Repository)
	if err != nil {
		return nil, err
	}
	p.inherited = map[string]registry.Notices{}
	unused, chosen := slices.Clone(p.Except), make([][]signedRelease, len(targets))
	var list []string
	for i, target := range targets {
		known := p.Previous(target.Repository)
		releases, err := readReleases(ctx, target.Repository, append(known, key.Public())...)
		if err != nil && !errors.Is(err, registry.ErrNotFound) {
			return nil, err
		}
		for _, r := range releases {
			unused = slices.DeleteFunc(unused, r.isNamed)
		}
		previous := previousKeys(releases, known, key.Public(), p.OnlyPrevious)
		chosen[i] = p.choose(target, releases, previous, key.Public())
		for _, r := range chosen[i] {
			by := r.signers[slices.IndexFunc(r.signers, func(k signature.PublicKey) bool { return slices.Contains(previous, k) })]
			list = append(list, fmt.Sprintf("  %s %s, signed by %s", r, r.Digest, by.Fingerprint()))
		}
	}
	if len(unused) > 0 { // a typing mistake would have a forged release signed
		return nil, fmt.Errorf("--except %s names no release; write VERSION or ID:VERSION", unused[0])
	}
	signed := []Placed{}
	if len(list) == 0 {
		return signed, nil
	}
	const caution = "If the previous key has leaked, some of these may be forged; --except leaves one out.\n"
	err = p.Confirm(caution+strings.Join(list, "\n"),
		fmt.Sprintf("Sign them with key %s?", key.Public().Fingerprint()))
	if err != nil {
		return nil, err
	}
	for i, target := range targets {
		for _, r := range chosen[i] {
			if err := target.Sign(ctx, r.Release, key); err != nil {
				return signed, err
			}
			placed := Place(target.Repository, r.Release)
			placed.Signer = key.Public().Fingerprint()
			signed = append(signed, placed)
		}
	}
	return signed, nil
}

// choose picks the releases that the new key is to sign, and says why it leaves out each of the others.
func (p *Publisher) choose(
	target rotationTarget, releases []signedRelease, previous []signature.PublicKey, key signature.PublicKey,
) (chosen []signedRelease) {
	excepted := func(r signedRelease) bool { return slices.ContainsFunc(p.Except, r.isNamed) }
	// This is [registry.Repository.Notices], except that a release which is left out as forged does not speak.
	var notices, next registry.Notices
	for _, r := range releases {
		stable, _ := registry.Satisfies(r.Manifest.Version, "")
		if stable && !excepted(r) && (r.signedByAny(previous...) || r.signedByAny(key)) {
			notices = notices.Later(registry.NoticesOf(r.Manifest))
		}
	}
	if p.inherited[target.Name()] = notices; target.next != nil {
		next = registry.NoticesOf(target.next)
	}
	for _, r := range releases {
		switch version := r.Manifest.Version; {
		case r.signedByAny(key):
		case excepted(r):
			p.Notef("leaving out %s, as asked", r)
		case notices.Withdrawal(version) != "" || next.Withdrawal(version) != "":
			p.Notef("leaving out %s, which is withdrawn", r)
			if version == next.Later(notices).Version {
				p.Notef("warning: %s lists the withdrawals, but the new key has not signed it; publish a higher version that keeps them", r)
			}
		case len(r.signers) == 0:
			p.Notef("leaving out %s, which no known key has signed", r)
		case !r.signedByAny(previous...):
			p.Notef("leaving out %s, which another key has signed: %s; --previous-key names the one that was yours",
				r, r.signers[0].Fingerprint())
		default:
			chosen = append(chosen, r)
		}
	}
	return chosen
}

// previousKeys gives the known keys that have signed a release. Without any, it takes the key that has signed the
// most releases, or the oldest among equals, unless the new key was in use before it.
func previousKeys(
	releases []signedRelease, known []signature.PublicKey, key signature.PublicKey, onlyKnown bool,
) []signature.PublicKey {
	counts, oldest := map[signature.PublicKey]int{}, map[signature.PublicKey]int{}
	var best signature.PublicKey
	for age, r := range releases {
		for _, signer := range r.signers {
			counts[signer], oldest[signer] = counts[signer]+1, age
			if signer != key && counts[signer] >= counts[best] {
				best = signer
			}
		}
	}
	known = slices.DeleteFunc(slices.Clone(known), func(k signature.PublicKey) bool { return k == key || counts[k] == 0 })
	if len(known) > 0 || onlyKnown || best.IsZero() || oldest[key] > oldest[best] {
		return known
	}
	return []signature.PublicKey{best}
}
