package review

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/loader/install"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// A claim is what a changed lock entry says of a release.
type claim struct {
	id string
	// earlier is what the lock had before, if anything.
	release, earlier lock.Release
	at               diag.Position
}

const verifiedAtOnce = 16

// verify checks claims against the signed manifests that they name. It reaches registries as the reviewer's
// config and the old one say: the new one may not redirect the check of its own lock, or send it over plain HTTP.
func (r *review) verify(ctx context.Context, before, after *installation, claims []claim) error {
	if len(claims) == 0 {
		return nil
	}
	if r.Offline {
		for _, c := range claims {
			r.problem(diag.Warning, notVerified, c.id, c.at,
				diag.Sayf("version %s is not verified, because of --offline", c.release.Version), "")
		}
		return nil
	}
	own, err := r.Config()
	if err != nil {
		return err
	}
	options := install.RegistryOptions(own)
	options.Insecure = slices.Concat(options.Insecure, before.config.InsecureRegistries)
	for _, mirror := range before.config.Mirrors {
		if to, err := registry.Join(mirror.To, "x"); err == nil && to.Kind == registry.Remote {
			options.Mirrors = append(options.Mirrors, registry.Mirror(mirror))
		}
	}
	client := registry.NewClient(options)
	defer client.Close()
	var group errgroup.Group
	group.SetLimit(verifiedAtOnce)
	for _, c := range claims {
		group.Go(func() error {
			r.check(ctx, client, after, c)
			return nil
		})
	}
	return group.Wait()
}

func (r *review) check(ctx context.Context, client *registry.Client, in *installation, c claim) {
	unread := func(severity diag.Severity, err error, fix string) {
		r.problem(severity, notVerified, c.id, c.at, diag.Sayf("version %s is not verified: %v", c.release.Version, err), fix)
	}
	mismatch := func(format string, args ...any) {
		r.problem(diag.Error, lockMismatch, c.id, c.at, diag.Sayf(format, args...), "restore the lock, and let openclaw install or update write it")
	}
	if ref := c.release.Repository(); ref.Kind == registry.Source {
		unread(diag.Warning, fmt.Errorf("it is built from the folder %s", ref.Name), "")
		return
	}
	repository, release, err := in.fetch(ctx, client, c.release)
	var signed registry.Signature
	if err == nil && c.release.Signer != "" {
		signed, err = repository.Signature(ctx, registry.Digest(c.release.Signature))
	}
	if err != nil {
		unread(diag.Error, err, "make the registry readable from here, or pass --offline")
		return
	}
	m, granted := release.Manifest, c.release.Grants
	if err := c.release.CheckManifest(c.id, m); err != nil {
		mismatch("%v", err)
		return
	}
	if c.release.Signer != "" {
		if err := c.release.CheckSignature(signed); err != nil {
			mismatch("%v", err)
		}
	}
	hidden := diff.Exceeds(granted, diff.GrantsOf(m))
	for _, change := range hidden {
		mismatch("the lock does not show that version %s %s", m.Version, change.Diagnostic(c.id, c.at).Prose)
	}
	if len(hidden) == 0 && !granted.Equal(diff.GrantsOf(m)) {
		mismatch("the lock's grants are not those that version %s asks for", m.Version)
	}
	if c.earlier.Digest != c.release.Digest {
		r.checkWithdrawal(ctx, repository, c)
	}
	if c.earlier.Digest != "" && c.earlier.Digest != c.release.Digest {
		r.callersView(ctx, client, in, c, release)
	}
}

// checkWithdrawal asks the old signer as well as the new, so that a change of signer hides nothing.
func (r *review) checkWithdrawal(ctx context.Context, from *registry.Repository, c claim) {
	for _, locked := range []lock.Release{c.earlier, c.release} {
		key, _ := locked.Key() // a key that cannot be read is reported elsewhere
		notices, err := from.Notices(ctx, c.release.PluginID(c.id), key)
		if err != nil {
			severity := diag.Error
			if errors.Is(err, registry.ErrNoList) {
				severity = diag.Warning
			}
			r.problem(severity, notVerified, c.id, c.at, diag.Sayf("version %s may be withdrawn: %v", c.release.Version, err), "")
			return
		}
		if reason := notices.Withdrawal(c.release.Version); reason != "" {
			r.problem(diag.Error, lockWithdrawn, c.id, c.at, diag.Sayf("version %s is withdrawn: %s", c.release.Version, reason),
				"lock another version")
			return
		}
	}
}

// callersView adds what the lock does not hold: the changes to descriptions and schemas between two releases.
func (r *review) callersView(ctx context.Context, client *registry.Client, in *installation, c claim, release *registry.Release) {
	p := &plugin{manifest: release.Manifest, position: func(...string) diag.Position { return c.at }}
	_, earlier, err := in.fetch(ctx, client, c.earlier)
	if err != nil {
		r.problem(diag.Warning, notVerified, c.id, c.at, diag.Sayf("the changes for callers since version %s are not known: %v", c.earlier.Version, err), "")
		return
	}
	for _, change := range diff.Compare(earlier.Manifest, release.Manifest) {
		if change.Class != diag.Permission {
			r.add(change.Diagnostic(c.id, c.at))
		}
	}
	r.invisibles(p)
}

// fetch gets the manifest of a locked release.
func (in *installation) fetch(ctx context.Context, client *registry.Client, locked lock.Release) (*registry.Repository, *registry.Release, error) {
	resolver := registry.Resolver{Dir: filepath.Dir(in.tree.path(in.configName)), Registry: in.config.Registry}
	ref, err := resolver.Resolve(locked.Repository())
	if err == nil && ref.Kind == registry.Layout {
		ref.Name, err = in.layout(ref.Name)
	}
	if err != nil {
		return nil, nil, err
	}
	repository, err := client.Snapshot(ref)
	if err != nil {
		return nil, nil, err
	}
	ref.Version, ref.Digest = "", registry.Digest(locked.Digest)
	release, err := repository.Fetch(ctx, ref)
	return repository, release, err
}

// layout checks the folder of an oci: source. One within the tree may hold no link, since it is not read through the tree.
func (in *installation) layout(dir string) (string, error) {
	name, inside := in.tree.name(dir)
	if !inside {
		return dir, nil
	}
	resolved, err := in.tree.resolve(name)
	if err == nil {
		dir = in.tree.path(resolved)
		err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&fs.ModeSymlink != 0 {
				return fmt.Errorf("it holds the link %s", entry.Name())
			}
			return err
		})
	}
	if err != nil {
		return "", fmt.Errorf("the layout %s: %w", name, err)
	}
	return dir, nil
}
