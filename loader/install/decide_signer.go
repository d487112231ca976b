package install

import (
	"cmp"
	"slices"

	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
)

// chooseSigner records the preferred signature in the new lock entry. Whether another signer than the pinned one
// needs a permit is for assignOwner to decide.
func (s *step) chooseSigner(f *facts) {
	if f.underTrustRule {
		s.Trust, s.New.Trusted = TrustRule, true
	}
	switch old := s.Old; {
	case s.code().IsOwnSource():
		s.Trust = OwnSource
	case f.ref.Kind == registry.Source:
		s.Trust = Folder
	case len(f.signers) > 0:
		s.signature = f.signers[0]
		s.New.Signer, s.New.Signature = s.signature.Key.String(), string(s.signature.Digest)
		for _, other := range f.signers[1:] {
			s.OtherSigners = append(s.OtherSigners, other.Key.Fingerprint())
		}
	case old != nil && old.Signer == "" && old.Source == s.New.Source && old.Digest == s.New.Digest:
		// The lock records the consent to this unsigned release.
	default:
		s.Needs |= Unsigned
	}
	if f.unknownSigner {
		s.notef("it has a signature whose key is not published beside it; a `trust` rule in the config can name that key")
	}
}

// assignOwner decides whose settings and state the new release gets, and whether that takes a permit.
// A release that replaces an installed one takes over from it. After an uninstall, only the same publisher does.
func (s *step) assignOwner(f *facts) {
	if s.Old != nil {
		if s.Old.Owner() != publisher(s.New) {
			s.New.Inherits = s.Old.Owner()
		}
		s.comparePublisher(f, s.Old)
		return
	}
	past := slices.DeleteFunc(slices.Clone(f.uninstalled), func(u uninstalled) bool { return u.Version == "" })
	if i := indexOfReturning(past, s.New); i >= 0 {
		s.New.Inherits = past[i].Inherits
		s.comparePublisher(f, past[i].release())
		return
	}
	// A key that was rotated away must not find the state that its successor took over.
	for slices.ContainsFunc(past, func(u uninstalled) bool { return u.release().Owner() == s.New.Owner() }) {
		s.New.Inherits = s.New.Owner() + "+"
	}
	var pinned *lock.Release
	if i := slices.IndexFunc(past, func(u uninstalled) bool { return !isFolderSource(u.release()) }); i >= 0 {
		pinned = past[i].release()
	}
	s.comparePublisher(f, pinned)
}

// comparePublisher compares the new release's publisher with that of the pinned one, which may be nil.
func (s *step) comparePublisher(f *facts, pinned *lock.Release) {
	if pinned != nil && publisher(pinned) == publisher(s.New) {
		s.Trust = cmp.Or(s.Trust, SameSigner)
		return
	}
	s.Pinned = pinned
	if !f.ownKey.IsZero() && f.ownKey == s.signature.Key {
		s.Trust = cmp.Or(s.Trust, OwnKey)
	}
	switch {
	case pinned == nil, s.Trust == TrustRule, s.Trust == OwnSource:
	case s.Trust == OwnKey && isFolderSource(pinned):
		// An author moves from their folder to the release that they published from it.
	default:
		s.Needs |= SignerChange
	}
}

// publisher is who stands behind a release: its signer or, without one, whoever can write to its source.
func publisher(r *lock.Release) string {
	return lock.Release{Source: r.Source, Signer: r.Signer}.Owner()
}

func isFolderSource(r *lock.Release) bool { return r.Repository().Kind == registry.Source }
