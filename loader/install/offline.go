package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/openclaw-go/openclaw/loader/internal/record"
	"github.com/openclaw-go/openclaw/loader/internal/store"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema/diag"
)

const pulledDir = "pulled"

// pulled says that a source once gave a release. The store knows digests only, so this is
// how a reference is resolved offline. The record proves nothing: the release is verified again.
type pulled struct {
	Version   string              `json:"version"`
	Digest    registry.Digest     `json:"digest"`
	Signer    signature.PublicKey `json:"signer,omitzero"`
	Signature registry.Digest     `json:"signature,omitempty"`
}

func pullsDir(home, repository string) string {
	return filepath.Join(home, pulledDir, record.Name(repository))
}

// recordPulls records the releases that came into the store, for a later offline install.
func recordPulls(steps []*step) error {
	for _, s := range steps {
		if s.pullsDir == "" {
			continue
		}
		p := pulled{Version: s.New.Version, Digest: s.release.Digest, Signer: s.signature.Key, Signature: s.signature.Digest}
		if err := record.Write(filepath.Join(s.pullsDir, record.Name(p.Version)+".json"), p); err != nil {
			return err
		}
	}
	return nil
}

// forgetPulls drops the records of releases that the store no longer has.
func forgetPulls(home string, st *store.Store) error {
	return record.Each(filepath.Join(home, pulledDir), func(path string, p pulled) error {
		if _, err := st.Release(p.Digest); !errors.Is(err, registry.ErrNotFound) {
			return nil
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// offline is the store, seen as the origin of one source.
type offline struct {
	store *store.Store
	pulls string
}

func (o offline) Fetch(_ context.Context, ref registry.Reference) (*registry.Release, error) {
	if ref.Digest != "" {
		release, err := o.store.Release(ref.Digest)
		if errors.Is(err, registry.ErrNotFound) {
			err = notStored(ref.String())
		}
		return release, err
	}
	all, err := o.stored()
	if err != nil {
		return nil, err
	}
	for _, p := range all {
		if ok, _ := registry.Satisfies(p.Version, ref.Version); ok {
			return o.store.Release(p.Digest)
		}
	}
	return nil, notStored(ref.String())
}

// stored lists the pulled releases that the store still has, the newest first.
func (o offline) stored() (all []pulled, _ error) {
	err := record.Each(o.pulls, func(_ string, p pulled) error {
		if _, err := o.store.Release(p.Digest); err == nil {
			all = append(all, p)
		}
		return nil
	})
	slices.SortFunc(all, func(a, b pulled) int { return registry.CompareVersions(b.Version, a.Version) })
	return all, err
}

func (o offline) Versions(context.Context) (versions []string, _ error) {
	all, err := o.stored()
	for _, p := range all {
		versions = append(versions, p.Version)
	}
	return versions, err
}

// Notices adds nothing to what the home has learnt.
func (offline) Notices(context.Context, string, ...signature.PublicKey) (registry.Notices, error) {
	return registry.Notices{}, nil
}

func (offline) WhyUnsigned(context.Context, registry.Digest) string { return "" }

func (o offline) Signature(_ context.Context, digest registry.Digest) (registry.Signature, error) {
	return o.store.Signature(digest)
}

func (o offline) Signatures(_ context.Context, release registry.Digest) ([]registry.Signature, error) {
	var signatures []registry.Signature
	known := false
	err := record.Each(o.pulls, func(_ string, p pulled) error {
		if p.Digest != release {
			return nil
		}
		known = true
		if p.Signature == "" {
			return nil
		}
		stored, err := o.store.Signature(p.Signature)
		if err == nil {
			err = stored.Verify(release, p.Signer)
		}
		stored.Key = p.Signer
		signatures = append(signatures, stored)
		return err
	})
	if err == nil && !known {
		err = notStored("a signature of " + string(release))
	}
	return signatures, err
}

func (o offline) pull(_ context.Context, release *registry.Release) error {
	executable, err := release.Executable(registry.ThisPlatform())
	if err != nil {
		return err
	}
	if err := cmp.Or(o.store.Unpack(executable), o.store.VerifyExecutable(executable)); err != nil {
		return fmt.Errorf("%w: %w", notStored("an intact executable for "+registry.ThisPlatform()), err)
	}
	return nil
}

func notStored(what string) error {
	return fmt.Errorf("%s is not in the store; run this without --offline, or first fetch it with `%s`", what, diag.Command("pull", "REF"))
}

// older reports whether version a comes before b.
func older(a, b string) bool { return registry.CompareVersions(a, b) < 0 }
