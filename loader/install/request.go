package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/registry"
)

// request is one plugin that a transaction is to settle.
type request struct {
	// ref is spelt as the config has it, or will: a relative folder starts at the config's.
	ref registry.Reference
	// id is empty until the release shows it, for a source that config and lock do not know.
	id string
	// typed is a reference that the operator gave. The config is to record it, unless it stays asWritten.
	typed, asWritten bool
	// named is a plugin that the operator picked, by reference or id, rather than one of all.
	named bool
	// keep asks for the locked release, and remove for none.
	keep, remove bool
}

// blame makes err say which request it is about.
func (r request) blame(err error) error {
	if err != nil && r.id == "" && strings.Contains(err.Error(), r.ref.Name) {
		return err
	}
	return about(cmp.Or(r.id, r.ref.String()), err)
}

// typed makes the requests for references on a command line.
func (t *transaction) typed(refs []string) ([]request, error) {
	known := t.knownSources()
	requests := make([]request, len(refs))
	for i, text := range refs {
		ref, err := registry.ParseReference(text)
		if err != nil {
			return nil, err
		}
		if requests[i], err = t.typedRequest(ref, known); err != nil {
			return nil, err
		}
	}
	return requests, nil
}

// knownSources gives the id and spelling of each source in config or lock, by its place.
func (t *transaction) knownSources() map[string]request {
	known := map[string]request{}
	for _, p := range t.set.All() {
		var sources []string
		if p.Locked != nil {
			sources = append(sources, p.Locked.Source)
		}
		if p.Configured {
			sources = append(sources, cmp.Or(p.Settings.Source, p.ID))
		}
		for _, source := range slices.Compact(sources) {
			if ref, err := registry.ParseReference(source); err == nil {
				known[t.place(ref)] = request{id: p.ID, ref: ref}
			}
		}
	}
	return known
}

func (t *transaction) typedRequest(ref registry.Reference, known map[string]request) (r request, err error) {
	r.typed, r.named = true, true
	if r.ref, err = t.spell(ref); err != nil {
		return r, err
	}
	bare := ref.Kind == registry.Bare
	if bare {
		r.id = ref.Name
		r.ref = t.orInstalledSource(r.ref)
	}
	if source, ok := known[t.place(r.ref)]; ok && (!bare || source.id == r.id) {
		r.id, r.ref.Kind, r.ref.Name = source.id, source.ref.Kind, source.ref.Name
	}
	// An entry that was written by hand and waits to be installed says more than a name alone does.
	if p := t.set.Plugin(r.id); t.mode == installing && p != nil && p.Configured && !p.InStep() && ref.Version == "" && ref.Digest == "" {
		wanted, err := t.wanted(p)
		if err != nil || bare || t.place(wanted) == t.place(r.ref) {
			r.ref, r.typed, r.asWritten = wanted, !bare, true
			return r, err
		}
	}
	return r, nil
}

// orInstalledSource lets the id of an installed plugin stand for its repository, where the id leads nowhere else.
func (t *transaction) orInstalledSource(ref registry.Reference) registry.Reference {
	p := t.set.Plugin(ref.Name)
	if ref.Kind != registry.Bare || p == nil || !p.InStep() {
		return ref
	}
	embedded, err := t.client.Open(ref)
	if err == nil {
		_, err = embedded.Versions(context.Background()) // a folder, so there is nothing to cancel
	}
	if source, _ := registry.ParseReference(p.Locked.Source); errors.Is(err, registry.ErrNotFound) && source.Kind != registry.Source {
		ref.Kind, ref.Name = source.Kind, source.Name
	}
	return ref
}

// spell turns a reference from a command line into one that means the same in the config,
// from any working directory and whatever `registry` is later set to.
func (t *transaction) spell(ref registry.Reference) (registry.Reference, error) {
	if ref.Kind == registry.Bare {
		repository, err := t.client.Open(ref)
		if err != nil || repository.Embedded() {
			return ref, err
		}
		full, err := registry.ParseReference(repository.Name())
		if err != nil {
			return ref, err
		}
		ref.Kind, ref.Name = full.Kind, full.Name
	}
	if !isFolder(ref) {
		return ref, nil
	}
	dir, err := filepath.Abs(ref.Name)
	ref.Name = dir
	// A folder beside a config that is kept in git has the same relative path in every clone.
	if inside, err := filepath.Rel(filepath.Dir(t.cfg.File), dir); err == nil && filepath.IsLocal(inside) {
		ref.Name = "./" + filepath.ToSlash(inside)
	}
	return ref, err
}

func isFolder(ref registry.Reference) bool {
	return ref.Kind == registry.Source || ref.Kind == registry.Layout
}

// absolute makes a reference from the config independent of the working directory.
func (t *transaction) absolute(ref registry.Reference) registry.Reference {
	if isFolder(ref) {
		ref.Name = t.cfg.Path(ref.Name)
	}
	return ref
}

// place is equal for all spellings of one source.
func (t *transaction) place(ref registry.Reference) string {
	ref = t.absolute(ref)
	if ref.Kind != registry.Source {
		if repository, err := t.client.Open(ref); err == nil {
			return repository.Name()
		}
	}
	return ref.Repository()
}

func (t *transaction) samePlace(source string, ref registry.Reference) bool {
	other, err := registry.ParseReference(source)
	return err == nil && t.place(other) == t.place(ref)
}

// wanted is the reference that the config has for a plugin or, without an entry, the lock.
func (t *transaction) wanted(p *installed.Plugin) (registry.Reference, error) {
	if !p.Configured {
		return registry.ParseReference(p.Locked.Source)
	}
	if err := p.Settings.Problems.Err(); err != nil {
		return registry.Reference{}, err
	}
	ref, err := registry.ParseReference(cmp.Or(p.Settings.Source, p.ID))
	ref.Version = cmp.Or(p.Settings.Version, ref.Version)
	return ref, about(t.cfg.Position("plugins", "entries", p.ID, "source").String(), err)
}

// everything makes the requests that bring lock and store in line with the config.
func (t *transaction) everything() ([]request, error) {
	// A mistyped --config would pass for a config that wants nothing.
	if !exists(t.cfg.File) && (t.Config.File != "" || len(t.set.Lock.Plugins) > 0) {
		return nil, fmt.Errorf("there is no config at %s; `openclaw install REF` starts one", t.cfg.File)
	}
	var requests []request
	var errs []error
	for _, p := range t.set.All() {
		ref, err := t.wanted(p)
		if err == nil && t.mode == frozen && !p.InStep() {
			err = about(p.ID, t.lockWouldChange(mismatch(p, ref)))
		}
		errs = append(errs, err)
		requests = append(requests, request{ref: ref, id: p.ID, keep: p.InStep(), remove: !p.Configured})
	}
	return requests, errors.Join(errs...)
}

func mismatch(p *installed.Plugin, wanted registry.Reference) string {
	switch {
	case p.Locked == nil:
		return "it is in the config but not in the lock"
	case !p.Configured:
		return "it is in the lock but not in the config"
	}
	return fmt.Sprintf("the config wants %s, and the lock has %s %s", wanted, p.Locked.Source, p.Locked.Version)
}

func (t *transaction) lockWouldChange(why string) error {
	return fmt.Errorf("%s, so %s would change; run `openclaw install` without --frozen, and keep the lock that it writes",
		why, t.cfg.LockFile)
}

// newest makes the requests of an update.
func (t *transaction) newest(ids []string) ([]request, error) {
	named := len(ids) > 0
	if !named {
		for _, p := range t.set.All() {
			if p.Configured {
				ids = append(ids, p.ID)
			}
		}
	}
	requests := make([]request, len(ids))
	errs := make([]error, len(ids))
	for i, id := range ids {
		p := t.set.Plugin(id)
		if p == nil || !p.Configured {
			errs[i] = notInstalled(id)
			continue
		}
		requests[i] = request{id: id, named: named}
		requests[i].ref, errs[i] = t.wanted(p)
	}
	return requests, errors.Join(errs...)
}
