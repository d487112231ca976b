package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/store"
)

// mode is the method that a transaction serves.
type mode int

const (
	installing mode = iota
	syncing
	frozen
	updating
	previewing
	pulling
	trying
	removing
)

// maxFetches bounds the plugins that are in flight at once. The client bounds downloads more tightly.
const maxFetches = 64

// transaction is one call of an Installer, planned against one reading of config and lock.
type transaction struct {
	*Installer
	mode   mode
	set    *installed.Set
	cfg    *config.Config
	store  *store.Store
	client *registry.Client

	mu        sync.Mutex
	cleanups  []func()
	holdsLock bool
}

func (in *Installer) begin(mode mode) (*transaction, error) {
	set, err := in.load(mode)
	if err != nil {
		return nil, err
	}
	options := RegistryOptions(set.Config)
	options.Progress, options.Warn = in.Progress, in.Warn
	t := &transaction{
		Installer: in, mode: mode, set: set, cfg: set.Config,
		store: store.Open(set.Config.Home), client: registry.NewClient(options),
	}
	t.onClose(t.client.Close)
	return t, nil
}

// load reads config and lock. Mistakes in the config do not stop a removal, which may be their cure.
func (in *Installer) load(mode mode) (*installed.Set, error) {
	if mode != removing {
		return installed.Load(in.Config)
	}
	cfg, err := config.Load(in.Config)
	if cfg == nil {
		return nil, err
	}
	return installed.Open(cfg)
}

func (t *transaction) onClose(cleanup func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cleanups = append(t.cleanups, cleanup)
}

func (t *transaction) close() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
	t.cleanups = nil
}

func (t *transaction) warnf(format string, args ...any) {
	if t.Warn != nil {
		t.Warn(fmt.Sprintf(format, args...))
	}
}

// holdStore keeps gc out until the transaction closes. It is taken only when there is something
// to write, so a call with nothing to do works in a read-only home.
func (t *transaction) holdStore(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holdsLock {
		return nil
	}
	end, err := t.store.Begin(ctx)
	if err != nil {
		return err
	}
	t.holdsLock = true
	t.cleanups = append(t.cleanups, end)
	return nil
}

// scratchDir makes a folder that lasts as long as the transaction.
func (t *transaction) scratchDir() (string, error) {
	dir, err := os.MkdirTemp("", "openclaw-build-")
	if err == nil {
		t.onClose(func() { _ = os.RemoveAll(dir) })
	}
	return dir, err
}

// run takes the steps that the package comment lists.
func (t *transaction) run(ctx context.Context, requests []request) ([]*Change, error) {
	changes := make([]*Change, len(requests))
	err := inParallel(requests, maxFetches, func(i int, r request) error {
		c, err := t.resolve(ctx, r)
		// What the lock already records waits for nobody's answer.
		if err == nil && r.keep && c.Action == Fetched && t.mode != previewing {
			err = t.download(ctx, c)
		}
		changes[i] = c
		return r.blame(err)
	})
	if err != nil {
		return nil, err
	}
	installs := t.mode != pulling && t.mode != trying
	if installs {
		if changes, err = distinct(changes); err != nil {
			return nil, err
		}
		if err := checkNames(t.set.Lock, changes); err != nil {
			return nil, err
		}
	}
	if t.mode == previewing {
		return changes, nil
	}
	if err := t.consent(ctx, changes); err != nil {
		return nil, err
	}
	if err := inParallel(changes, maxFetches, func(_ int, c *Change) error { return about(c.ID, t.download(ctx, c)) }); err != nil {
		return nil, err
	}
	if !installs {
		return changes, t.notePulls(changes)
	}
	if err := inParallel(changes, 2*runtime.GOMAXPROCS(0), func(_ int, c *Change) error { return t.checkBinding(ctx, c) }); err != nil {
		return nil, err
	}
	if err := t.commit(ctx, changes); err != nil {
		return nil, err
	}
	if err := t.notePulls(changes); err != nil {
		t.warnf("a later --offline install may not find what was fetched: %v", err)
	}
	t.checkSettings(changes)
	return changes, nil
}

func (t *transaction) download(ctx context.Context, c *Change) error {
	if c.origin == nil {
		return nil
	}
	if err := t.holdStore(ctx); err != nil {
		return err
	}
	if err := c.origin.pull(ctx, c.release); err != nil {
		return err
	}
	c.origin = nil
	if c.signature.Digest == "" {
		return nil
	}
	return t.store.PutSignature(c.signature)
}

func (t *transaction) checkBinding(ctx context.Context, c *Change) error {
	if c.New == nil || c.Old != nil && c.Old.Digest == c.New.Digest {
		return nil
	}
	return about(c.ID+" "+c.New.Version+" was not installed", runner.Check(ctx, runner.Spec{
		Manifest:   c.Manifest,
		Executable: t.store.ExecutablePath(c.executable),
		SHA256:     c.executable.Digest.Encoded(),
		Unconfined: c.Unconfined,
	}))
}

// checkSettings finds the plugins that are now installed but cannot start with the config that they have.
func (t *transaction) checkSettings(changes []*Change) {
	if t.mode == frozen || !slices.ContainsFunc(changes, (*Change).movesLock) {
		return
	}
	cfg, err := t.cfg.Reload()
	if err != nil {
		t.warnf("%v", err)
		return
	}
	for _, c := range changes {
		if c.New != nil && c.movesLock() {
			_, c.Settings = cfg.PluginConfig(c.ID, c.Manifest)
		}
	}
}

// distinct drops a release that was named twice, and refuses two releases or two sources of one plugin.
func distinct(changes []*Change) ([]*Change, error) {
	seen := make(map[string]*Change, len(changes))
	var kept []*Change
	for _, c := range changes {
		switch first := seen[c.ID]; {
		case first == nil:
			seen[c.ID] = c
			kept = append(kept, c)
		case first.New.Digest != c.New.Digest || first.New.Source != c.New.Source:
			return nil, fmt.Errorf("%s %s and %s %s are both the plugin %s; name one of them",
				first.New.Source, first.New.Version, c.New.Source, c.New.Version, c.ID)
		}
	}
	return kept, nil
}

// inParallel does all the work, whatever fails, and returns every error in the order of items.
func inParallel[T any](items []T, limit int, work func(int, T) error) error {
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error {
			errs[i] = work(i, item)
			return nil
		})
	}
	_ = group.Wait()
	return errors.Join(errs...)
}

func about(subject string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", subject, err)
}
