package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/store"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// facts are all that [decide] knows about one request.
type facts struct {
	request
	artifact
	// source is the reference's repository, in the lock's spelling if the lock has it.
	source string
	// anywhere is the reference as it can be typed in any folder, for the commands that are printed.
	anywhere registry.Reference
	// notes say what was passed over on the way to this release.
	notes []string

	// settings and locked are the plugin's entries in config and lock; nil is none.
	settings *config.Plugin
	locked   *lock.Entry
	// formerPlugin is set if the entry was edited to be another plugin than the locked one, and holds settings.
	formerPlugin string
	// intact is set if this is the locked release, and the store has it whole and trusted.
	intact bool
	// oldManifest is that of the locked release, if that is another and is available.
	oldManifest *schema.Manifest
	// hooks are those of the locked release, or of a guard that the lock has lost.
	hooks map[schema.HookName]schema.Hook
	// unconfinedAccepted is set if this home has the yes to running the release on a machine with no sandbox.
	unconfinedAccepted bool
	// uninstalled lists the plugins that once had this id, the latest first.
	uninstalled []uninstalled
	// entryIsForOtherSource is set if the plugin's config entry names another source than this.
	entryIsForOtherSource bool

	// otherName is the last element of a new source's name, if that is not the plugin's id.
	// nameIsID is set if the name promises a plugin with that id.
	otherName string
	nameIsID  bool

	// notices are what the publisher says about the plugin's releases.
	notices registry.Notices
	// oldExecutable goes with oldManifest.
	oldExecutable registry.Executable

	// signers holds a verified signature by each key that the trust rules accept, the preferred one first.
	signers []registry.Signature
	// unknownSigner is set if the release has signatures, and no key at hand verifies any.
	unknownSigner bool
	// underTrustRule is set if a trust rule covers the source.
	underTrustRule bool
	ownKey         signature.PublicKey

	// policy is nil if the config has none.
	policy *policyFacts
}

// artifact is a release, and the way to get it into the store.
type artifact struct {
	release    *registry.Release
	executable registry.Executable
	// origin is nil when the store has all of the release.
	origin origin
	// pullsDir is where to record the release for a later offline install; it is empty if there is no need.
	pullsDir string
}

// old is the release that the lock has, or nil.
func (f *facts) old() *lock.Release {
	if f.locked == nil {
		return nil
	}
	return &f.locked.Release
}

// resolver finds the facts. It writes nothing to the home.
type resolver struct {
	cfg    *config.Config
	client *registry.Client
	in     *Installer
	terms  terms
	set    *installed.Set
	store  *store.Store
	// merges are the releases that one side of a merge conflict has in place of the lock's.
	merges       map[string]lock.Release
	knownNotices func() installed.KnownNotices

	mu        sync.Mutex
	buildDirs []string
}

func newResolver(in *Installer, set *installed.Set, t terms) *resolver {
	options := RegistryOptions(set.Config)
	options.Progress, options.Warn = in.Progress, in.Warn
	return &resolver{
		cfg: set.Config, client: registry.NewClient(options),
		in: in, terms: t, set: set, store: store.Open(set.Config.Home),
		knownNotices: sync.OnceValue(func() installed.KnownNotices { return installed.ReadNotices(set.Config) }),
	}
}

func (r *resolver) close() {
	r.client.Close()
	for _, dir := range r.buildDirs {
		_ = os.RemoveAll(dir)
	}
}

// resolve fetches everything of the requested release but its executable.
func (r *resolver) resolve(ctx context.Context, req request) (*facts, error) {
	f := &facts{request: req}
	f.lookUp(r.set)
	f.anywhere, _ = r.cfg.Resolver().Resolve(f.ref) // opening it reports the error
	switch f.goal {
	case remove:
		f.oldManifest, _ = r.set.Plugin(f.id).Describe() // a plugin that the store lacks can be removed too
		return f, nil
	case keepLocked:
		f.notices = r.knownNotices().Of(f.old())
		if stored, err := r.stored(f.id, f.old()); err == nil {
			f.artifact, f.intact = stored, true
			f.unconfinedAccepted = r.unconfinedAccepted(f.id, f.old())
			return f, nil
		}
		if f.ref.Kind != registry.Source || r.in.Offline {
			f.ref.Version, f.ref.Digest = f.locked.Version, registry.Digest(f.locked.Digest)
		}
	}
	from, ref, err := r.open(ctx, f.ref)
	if err != nil {
		return nil, err
	}
	lockedSignature := sync.OnceValues(func() (registry.Signature, error) { return r.signature(ctx, from, f.old()) })
	if f.goal == keepLocked && f.locked.Signature != "" {
		// The lock names both the release and its signature, so one round trip can fetch the two.
		var prefetch sync.WaitGroup
		prefetch.Go(func() { _, _ = lockedSignature() })
		defer prefetch.Wait()
	}
	release, err := r.pick(ctx, f, from, ref)
	if f.goal == update && r.set.Plugin(f.id).InStep() {
		if errors.Is(err, errNoneLeft) {
			return r.keep(ctx, f, "there is nothing to move to: "+err.Error())
		} else if err == nil && skipReason(f, release) != "" {
			return r.keep(ctx, f, skipReason(f, release))
		}
	}
	if err != nil {
		return nil, err
	}
	f.artifact = artifact{release: release, origin: from}
	if f.executable, err = release.Executable(registry.ThisPlatform()); err != nil {
		return nil, err
	}
	if err := r.addContext(ctx, f); err != nil {
		return nil, err
	}
	if f.ref.Kind != registry.Source {
		if err := r.addSignatures(ctx, f, lockedSignature); err != nil {
			return nil, err
		}
		if !r.in.Offline {
			f.pullsDir = pullsDir(r.cfg.Home, r.cfg.Resolver().Name(f.ref))
		}
	}
	next := &lock.Release{Plugin: f.instanceOf(), Source: f.source}
	if len(f.signers) > 0 {
		next.Signer = f.signers[0].Key.String()
	}
	f.unconfinedAccepted = r.unconfinedAccepted(f.id, next)
	return f, nil
}

// keep resolves an update that stays at the locked release.
func (r *resolver) keep(ctx context.Context, update *facts, why string) (*facts, error) {
	req := update.request
	req.goal = keepLocked
	f, err := r.resolve(ctx, req)
	if err == nil {
		f.notices, f.notes = update.notices, slices.Concat(update.notes, []string{why})
	}
	return f, err
}

func (r *resolver) unconfinedAccepted(id string, release *lock.Release) bool {
	return !r.terms.machine.Available && installed.UnconfinedAccepted(r.cfg, id, release)
}

// lookUp finds the plugin's entries in config and lock.
func (f *facts) lookUp(set *installed.Set) {
	if settings, ok := set.Config.Plugins[f.id]; ok {
		f.settings = &settings
	}
	if locked, ok := set.Lock.Plugins[f.id]; ok {
		f.locked = &locked
	}
	if p := set.Plugin(f.id); p != nil {
		f.hooks = p.Routing().Hooks
	}
}

// checkPlugin refuses to put a plugin under the entry of another, unless the config asks for just that.
// It is then a first install, which gets none of the locked plugin's state.
func (f *facts) checkPlugin() error {
	has := f.plugin
	if f.locked != nil {
		has = f.locked.PluginID(f.id)
	}
	if f.settings != nil && (f.settings.Plugin != "" || !f.record) {
		if has != f.plugin {
			if f.locked = nil; f.settings.HasSettings() {
				f.formerPlugin = has
			}
		}
		has = cmp.Or(f.settings.Plugin, f.id)
	}
	if has != f.plugin {
		return otherPlugin(f.request, f.plugin, has)
	}
	return nil
}

func otherPlugin(req request, found, wanted string) error {
	return fmt.Errorf("%s holds the plugin %s, not %s; if that is the one you want, run `%s` first",
		req.ref, found, wanted, diag.Command("uninstall", req.id))
}

// addContext adds what this home knows of the plugin that was found.
func (r *resolver) addContext(ctx context.Context, f *facts) error {
	if id := f.release.Manifest.ID; f.plugin == "" {
		f.id, f.plugin = cmp.Or(f.id, id), id
		f.lookUp(r.set)
		if name := filepath.Base(r.cfg.Resolver().Name(f.ref)); name != id && f.ref.Kind != registry.Source {
			f.otherName, f.nameIsID = name, r.set.Plugin(name) != nil || r.namesByID(f.ref, name)
		}
	}
	if err := f.checkPlugin(); err != nil {
		return err
	}
	f.source = f.ref.Repository()
	if f.settings != nil && f.settings.Source != "" {
		wanted, err := r.cfg.Source(f.id)
		f.entryIsForOtherSource = err != nil || !r.cfg.Resolver().Same(wanted, f.ref)
	}
	if f.locked == nil {
		past, err := readUninstalled(r.cfg, f.id)
		f.uninstalled = slices.DeleteFunc(past, func(u uninstalled) bool { return u.Plugin != f.instanceOf() })
		return err
	}
	if r.cfg.Resolver().Same(f.locked.Repository(), f.ref) {
		f.source = f.locked.Source
	}
	if f.locked.Digest != string(f.release.Digest) {
		if old := r.lockedRelease(ctx, f); old != nil {
			f.oldManifest = old.Manifest
			f.oldExecutable, _ = old.Executable(registry.ThisPlatform())
		}
		if _, inConflict := r.merges[f.id]; inConflict {
			unmix(ctx, f)
		}
	} else if f.goal != keepLocked {
		_, err := r.stored(f.id, f.old())
		f.intact = err == nil
	}
	return nil
}

// namesByID reports whether ref must hold the plugin called name: it is PREFIX/name under a catalog or the
// configured registry, or its mirror is one folder that answers for every name.
func (r *resolver) namesByID(ref registry.Reference, name string) bool {
	if repository, err := r.repository(ref); err == nil && repository.SharedMirror() {
		return true
	}
	return slices.ContainsFunc(append([]string{r.cfg.Registry}, r.cfg.Catalogs...), func(prefix string) bool {
		listed, err := registry.Join(prefix, name)
		return prefix != "" && err == nil && r.cfg.Resolver().Same(listed, ref)
	})
}

// lockedRelease gives the release that is being replaced, or nil.
func (r *resolver) lockedRelease(ctx context.Context, f *facts) *registry.Release {
	ref := registry.Reference{Kind: f.ref.Kind, Name: f.ref.Name, Digest: registry.Digest(f.locked.Digest)}
	release, err := r.store.Release(ref.Digest)
	// In a fresh clone the store is empty.
	if errors.Is(err, registry.ErrNotFound) && f.source == f.locked.Source && ref.Kind != registry.Source {
		release, err = f.origin.Fetch(ctx, ref)
	}
	if err != nil {
		return nil
	}
	return release
}

// stored checks a release in the store as a host would before it starts it.
func (r *resolver) stored(id string, locked *lock.Release) (a artifact, err error) {
	if a.release, err = verifyAsLocked(r.cfg, id, locked); err != nil {
		return a, err
	}
	a.executable, err = a.release.Executable(registry.ThisPlatform())
	// A frozen install does not hash a file that nobody has written to. Hosts hash it at each start,
	// so this can delay a repair, but an edited file never runs.
	if err == nil && (!r.terms.frozen || !r.store.Untouched(a.executable)) {
		err = r.store.VerifyExecutable(a.executable)
	}
	return a, err
}

// verifyAsLocked is the check that a host will make of r at each start, once the config names r's source.
func verifyAsLocked(cfg *config.Config, id string, r *lock.Release) (*registry.Release, error) {
	next := *cfg
	next.Plugins = map[string]config.Plugin{id: {Source: r.Source}}
	return installed.Verify(&next, id, *r)
}

// fetch gets the release that req asks for, and checks that it is that plugin at that version.
func fetch(ctx context.Context, from origin, ref registry.Reference, req request) (*registry.Release, error) {
	release, err := from.Fetch(ctx, ref)
	if err != nil {
		return nil, err
	}
	m := release.Manifest
	if req.plugin != "" && m.ID != req.plugin {
		return nil, otherPlugin(req, m.ID, req.plugin)
	}
	if wanted := req.ref.Version; wanted != "" {
		if ok, err := registry.Satisfies(m.Version, wanted); err != nil || !ok {
			return nil, errors.Join(err, fmt.Errorf("%s is version %s, and %s is wanted", req.ref.Repository(), m.Version, wanted))
		}
	}
	return release, nil
}
