// Package install changes what is installed. Start at [Installer].
//
// Every plugin, whichever method asked for it, goes through three stages:
//
//  1. Resolve reads. It finds the release that a reference names, its signatures, and what this home knows of the plugin.
//  2. Decide does no I/O. From those facts it works out the new lock entry, the edits to the config and the consent
//     that they need, or it refuses the release.
//  3. Apply writes, once consent is given. It downloads the executable, starts it once to check that it binds what it
//     declares, and commits config and lock together.
//
// Only the commit keeps other processes out, so it checks again whatever they may have changed.
// The plugins of one call go in together or not at all.
package install

import (
	"context"
	"fmt"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry"
)

// Installer works on one home and one config. The zero value uses the default home,
// and refuses whatever needs consent.
type Installer struct {
	Config config.Options
	// Allow is the consent that is given beforehand.
	Allow Permit
	// Ask puts one question, [Grants], [GuardLess] or [NoSandbox], about one plugin. Calls do not overlap.
	// The other permits are never asked for: they must be in Allow.
	Ask func(context.Context, *Change, Permit) (bool, error)
	// Build compiles the plugin source in dir and publishes it to an OCI layout folder.
	// Without it, references to source folders are refused.
	Build func(ctx context.Context, dir, layout string) (registry.Reference, error)
	// Offline takes everything from the store: what is locked, and what was pulled.
	Offline bool
	// Progress and Warn are optional, and are called from several goroutines.
	Progress registry.Progress
	Warn     func(string)
}

// Install installs the plugins at refs, and records them in config and lock.
func (in *Installer) Install(ctx context.Context, refs ...string) ([]*Change, error) {
	return in.run(ctx, terms{}, references(refs), (*job).install)
}

// InstallInstance installs the plugin at ref as the entry called name, with prefix before the names of its tools and
// channels. An empty name is the plugin's id, and an empty prefix leaves the entry's as it is.
func (in *Installer) InstallInstance(ctx context.Context, ref, name, prefix string) (*Change, error) {
	changes, err := in.run(ctx, terms{}, instance(ref, name, prefix), (*job).install)
	if err != nil {
		return nil, err
	}
	return changes[0], nil
}

// Pull verifies the plugins at refs and puts them in the store. It asks nothing and runs nothing.
func (in *Installer) Pull(ctx context.Context, refs ...string) ([]*Change, error) {
	return in.run(ctx, terms{purpose: toStore}, references(refs), (*job).pull)
}

// Sync makes lock and store match the config. A locked plugin stays at its version while the config allows it.
// It also resolves a merge conflict in the lock.
func (in *Installer) Sync(ctx context.Context) ([]*Change, error) {
	return in.run(ctx, terms{merge: true}, everything, (*job).install)
}

// Frozen is Sync that fails if the lock would change. It takes the lock as the consent,
// reads no secret and runs no plugin code.
func (in *Installer) Frozen(ctx context.Context) ([]*Change, error) {
	return in.run(ctx, terms{frozen: true}, everything, (*job).install)
}

// Update moves the plugins named, or else all, to the newest versions that the config allows.
func (in *Installer) Update(ctx context.Context, ids ...string) ([]*Change, error) {
	return in.run(ctx, terms{}, updates(ids), (*job).install)
}

// Preview reports what Update would do, and the consent that it would need. It changes nothing.
func (in *Installer) Preview(ctx context.Context, ids ...string) ([]*Change, error) {
	return in.run(ctx, terms{preview: true}, updates(ids), func(*job, context.Context, []*step) error { return nil })
}

// run plans the steps for the requests that list makes, and has apply carry them out.
func (in *Installer) run(
	ctx context.Context, t terms, list lister, apply func(*job, context.Context, []*step) error,
) ([]*Change, error) {
	j, err := in.begin(t)
	if err != nil {
		return nil, err
	}
	defer j.close()
	steps, err := j.plan(ctx, list)
	if err == nil {
		err = apply(j, ctx, steps)
	}
	switch {
	case err == nil:
		return changesOf(steps), nil
	case ctx.Err() != nil:
		// Every plugin in flight would report the same error.
		return nil, fmt.Errorf("stopped before config or lock was changed: %w", context.Cause(ctx))
	}
	return nil, err
}

// Trial is a verified plugin that is in the store without being installed.
type Trial struct {
	// Change describes the plugin, and says whether it is to run unconfined.
	*Change
	Executable, SHA256 string

	job *job
}

// Close ends the trial, after which [Installer.GC] may free the plugin.
func (t *Trial) Close() { t.job.close() }

// Try prepares the plugin at ref to be run without installing it. It needs the consent that
// Install would, except that a plugin which wants no permission needs no [Grants].
func (in *Installer) Try(ctx context.Context, ref string) (*Trial, error) {
	j, err := in.begin(terms{purpose: toRun})
	if err != nil {
		return nil, err
	}
	steps, err := j.plan(ctx, references([]string{ref}))
	if err == nil {
		err = j.acquire(ctx, steps)
	}
	if err != nil {
		j.close()
		return nil, err
	}
	spec := j.applier.spec(steps[0])
	return &Trial{Change: steps[0].Change, Executable: spec.Executable, SHA256: spec.SHA256, job: j}, nil
}

func (in *Installer) warnf(format string, args ...any) {
	if in.Warn != nil {
		in.Warn(fmt.Sprintf(format, args...))
	}
}

// RegistryOptions gives a config's settings for reaching registries.
func RegistryOptions(cfg *config.Config) registry.Options {
	options := registry.Options{
		Home:          cfg.Home,
		Registry:      cfg.Registry,
		Insecure:      cfg.InsecureRegistries,
		MaxExecutable: int64(cfg.Limits.ExecutableMiB) << 20,
	}
	for _, mirror := range cfg.Mirrors {
		options.Mirrors = append(options.Mirrors, registry.Mirror(mirror))
	}
	return options
}
