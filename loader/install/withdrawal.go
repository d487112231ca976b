package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// errNoneLeft means that every version in a range is withdrawn.
var errNoneLeft = errors.New("is withdrawn")

// pick fetches the release that ref names or, if the publisher has withdrawn that, the highest that remains.
func (r *resolver) pick(ctx context.Context, f *facts, from origin, ref registry.Reference) (*registry.Release, error) {
	found, err := fetch(ctx, from, ref, f.request)
	if err != nil || f.goal == keepLocked || f.ref.Kind == registry.Source {
		return found, err
	}
	version := found.Manifest.Version
	keys, err := r.speakers(ctx, f.request, from, found)
	if err != nil {
		return nil, err
	}
	f.notices = r.knownNotices().For(f.ref, keys)
	versions, err := from.Versions(ctx)
	if err != nil && f.namesOneRelease() && ctx.Err() == nil {
		f.notes = append(f.notes, fmt.Sprintf("it may have been withdrawn, which cannot be checked: %v", err))
		return found, nil
	} else if err != nil {
		return nil, err
	}
	published, err := from.Notices(ctx, found.Manifest.ID, keys...)
	if err != nil {
		return nil, err
	}
	f.notices = published.Later(f.notices)

	reason := f.notices.Withdrawal(version)
	if ref.Digest != "" || reason == "" && f.lockedWithdrawal() == "" {
		return found, nil
	}
	remaining := f.notices.Remaining(versions, ref.Version)
	if len(remaining) == 0 && f.namesOneRelease() {
		return found, nil
	} else if len(remaining) == 0 {
		return nil, fmt.Errorf("every version that %s allows %w, %s because: %s", f.ref, errNoneLeft, version, diag.Line(reason))
	}
	if r.terms.allow.has(SignerChange) {
		remaining = remaining[:1]
	}
	if found, err = bestOf(ctx, f.request, from, ref, remaining, keys); err != nil {
		return nil, err
	}
	for _, skipped := range (registry.Notices{}).Remaining(versions, ref.Version) {
		isLocked := f.locked != nil && f.locked.Version == skipped
		if reason := f.notices.Withdrawal(skipped); reason != "" && !isLocked && older(found.Manifest.Version, skipped) {
			f.notes = append(f.notes, fmt.Sprintf("skips %s, which is withdrawn: %s", skipped, reason))
		}
	}
	return found, nil
}

// bestOf fetches the highest of versions that one of keys signed, so that a stranger's release does not bar
// the way out of a withdrawn one. If they signed none it fetches the highest, whose signer is judged later.
func bestOf(
	ctx context.Context, req request, from origin, ref registry.Reference, versions []string, keys []signature.PublicKey,
) (*registry.Release, error) {
	for _, ref.Version = range versions {
		release, err := fetch(ctx, from, ref, req)
		if err != nil {
			return nil, err
		}
		attached, err := from.Signatures(ctx, release.Digest)
		signers, _ := registry.Trust{Required: true, Keys: keys}.Signers(release.Digest, attached)
		if len(signers) > 0 || err != nil {
			return release, err
		}
	}
	ref.Version = versions[0]
	return fetch(ctx, from, ref, req)
}

// speakers lists the keys whose withdrawals count: those of the trust rules, or else the key that is pinned.
// Where none is, or the operator allows another, they are the keys that installing found could pin.
func (r *resolver) speakers(
	ctx context.Context, req request, from origin, found *registry.Release,
) (_ []signature.PublicKey, err error) {
	if trust := r.cfg.TrustFor(req.ref); trust.Required {
		return trust.Keys, nil
	}
	home := &facts{request: request{id: cmp.Or(req.id, found.Manifest.ID)}}
	if home.lookUp(r.set); home.locked != nil && !r.terms.allow.has(SignerChange) && !isFolderSource(home.old()) {
		return home.expectedSigners()[:1], nil
	}
	home.ownKey, _ = signature.HomePublicKey(r.cfg.Home)
	if home.uninstalled, err = readUninstalled(r.cfg, home.id); err != nil {
		return nil, err
	}
	attached, err := from.Signatures(ctx, found.Digest)
	var keys []signature.PublicKey
	for _, signed := range registry.Verified(found.Digest, attached, home.expectedSigners()...) {
		if keys = append(keys, signed.Key); slices.Contains(home.expectedSigners(), signed.Key) {
			break
		}
	}
	if len(keys) > 0 || home.locked == nil {
		return keys, err
	}
	return home.expectedSigners()[:1], err
}

// NoticesOf gives what the publisher of found says about the releases in its repository, as an install would hear it.
func NoticesOf(
	ctx context.Context, cfg *config.Config, in *registry.Repository, found *registry.Release,
) (registry.Notices, error) {
	set, err := installed.Open(cfg)
	if err != nil {
		return registry.Notices{}, err
	}
	// The lock's pin counts only for the repository that the plugin was installed from.
	r, req := &resolver{cfg: cfg, set: set, terms: terms{allow: SignerChange}}, request{ref: in.Reference()}
	for _, p := range set.All() {
		if p.Locked != nil && cfg.Resolver().Same(p.Locked.Repository(), req.ref) {
			req.id, r.terms.allow = p.ID, 0
		}
	}
	keys, err := r.speakers(ctx, req, online{Repository: in}, found)
	if err != nil {
		return registry.Notices{}, err
	}
	published, err := in.Notices(ctx, found.Manifest.ID, keys...)
	return published.Later(installed.ReadNotices(cfg).For(req.ref, keys)), err
}

// learn records the notices that a look at a registry found, for the commands that work offline.
func (r *resolver) learn(source registry.Reference, notices registry.Notices) {
	if err := r.knownNotices().Learn(source, notices); err != nil {
		r.in.warnf("what the publisher says of %s cannot be kept for list and doctor: %v", source.Repository(), err)
	}
}

func (r request) namesOneRelease() bool { return r.ref.Digest != "" || registry.IsExact(r.ref.Version) }

// lockedWithdrawal gives the reason why the locked release is withdrawn, or "".
func (f *facts) lockedWithdrawal() string {
	if f.locked == nil {
		return ""
	}
	return f.notices.Withdrawal(f.locked.Version)
}

// checkWithdrawal decides what the publisher's notices mean for a step. A locked release may stay, with a note.
func (s *step) checkWithdrawal(f *facts, t terms) {
	if reason := f.notices.Withdrawal(s.New.Version); reason != "" {
		s.notef("%s is withdrawn: %s", s.New.Version, reason)
		if stays := f.goal != newest && s.Old != nil && s.Old.Digest == s.New.Digest; !stays {
			s.Needs |= Withdrawn
		}
	} else if reason := f.lockedWithdrawal(); reason != "" && t.purpose == toInstall {
		s.notef("replaces %s, which is withdrawn: %s", s.Old.Version, reason)
		// The older version may not read the state that the newer one has written.
		if older(s.New.Version, s.Old.Version) && !f.namesOneRelease() {
			s.Needs |= Grants
			s.notef("goes back to the older %s, and keeps its settings and state", s.New.Version)
		}
	}
	if f.notices.Deprecated != "" {
		s.notef("is deprecated: %s", f.notices.Deprecated)
	}
}

// refuseWithdrawn stops a rollback to a release that is known to be withdrawn.
func (r *resolver) refuseWithdrawn(f *facts, to *lock.Release) error {
	reason := r.knownNotices().Of(to).Withdrawal(to.Version)
	if reason == "" {
		return nil
	}
	source, _ := r.cfg.Resolver().Resolve(to.Repository()) // the command would report a bad source
	return fmt.Errorf("%s %s is withdrawn: %s\nTo install it anyway, run `%s`",
		f.id, to.Version, diag.Line(reason), f.installCommand(source.Repository()+":"+to.Version)+" --allow-withdrawn")
}
