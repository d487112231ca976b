package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// request asks for one plugin.
type request struct {
	goal goal
	// ref is spelt as the config has it, or will: a relative folder starts at the config's folder.
	ref registry.Reference
	// id is the name of the entry, and plugin the id that the release must have. For a source that config and lock
	// do not know, they are empty until its release has been fetched, unless the operator named the entry.
	id, plugin string
	// prefix, if set, is to become the entry's.
	prefix string
	// named is set if the operator picked this plugin, by reference or id, and typed if they gave its source.
	named, typed bool
	// record is set if the config is to record the reference.
	record bool
}

// goal is which release a request wants.
type goal int

const (
	// newest is the newest release that the reference allows.
	newest goal = iota
	// update is newest, unless [skipReason] gives a reason to keep the locked release.
	update
	keepLocked
	remove
)

// instanceOf is the plugin's id if the entry has another name, or else empty, as config and lock hold it.
func (r request) instanceOf() string {
	if r.plugin == r.id {
		return ""
	}
	return r.plugin
}

// installCommand is the command that installs ref as this request's entry.
func (r request) installCommand(ref string) string {
	return installed.InstallCommand(ref, r.id, r.instanceOf())
}

// explain makes err say which request it is about.
func (r request) explain(err error) error {
	if err != nil && r.id == "" && strings.Contains(err.Error(), r.ref.Name) {
		return err
	}
	return about(cmp.Or(r.id, r.ref.String()), err)
}

// A lister makes the requests of one call.
type lister func(*resolver) ([]request, error)

// references asks for the references on a command line.
func references(refs []string) lister {
	return func(r *resolver) (requests []request, err error) {
		known := r.knownSources()
		requests = make([]request, len(refs))
		for i, ref := range refs {
			if requests[i], err = r.requestFor(ref, "", known); err != nil {
				return nil, err
			}
		}
		return requests, nil
	}
}

// instance asks for one reference, under the name and with the prefix that the operator gave, if any.
func instance(ref, name, prefix string) lister {
	return func(r *resolver) ([]request, error) {
		if err := config.CheckPrefix(prefix); err != nil {
			return nil, err
		}
		if err := schema.CheckID(name); name != "" && err != nil {
			return nil, about("the name of the instance", err)
		}
		req, err := r.requestFor(ref, name, r.knownSources())
		req.prefix = prefix
		return []request{req}, err
	}
}

// knownSources gives the plugin and spelling of each source in config or lock, keyed by where it leads.
func (r *resolver) knownSources() map[string]request {
	known := map[string]request{}
	add := func(plugin string, ref registry.Reference) {
		known[r.cfg.Resolver().Name(ref)] = request{plugin: plugin, ref: ref}
	}
	for _, p := range r.set.All() {
		if p.Locked != nil {
			add(p.Locked.PluginID(p.ID), p.Locked.Repository())
		}
		if ref, err := r.cfg.Source(p.ID); p.Configured && err == nil {
			add(r.cfg.PluginID(p.ID), ref)
		}
	}
	return known
}

func (r *resolver) requestFor(text, name string, known map[string]request) (req request, err error) {
	ref, err := registry.ParseReference(text)
	if err != nil {
		return req, err
	}
	req = request{named: true, typed: true, record: true}
	if req.ref, err = r.cfg.Resolver().FromCommandLine(ref); err != nil {
		return req, err
	}
	bare := ref.Kind == registry.Bare
	switch {
	case bare && r.cfg.PluginID(ref.Name) != ref.Name:
		// The name of an instance stands for its source.
		source, err := r.cfg.Source(ref.Name)
		if err != nil {
			return req, err
		}
		name, req.plugin = cmp.Or(name, ref.Name), r.cfg.PluginID(ref.Name)
		req.ref.Kind, req.ref.Name, req.typed = source.Kind, source.Name, false
	case bare:
		req.plugin, req.ref = ref.Name, r.orInstalledSource(req.ref)
	}
	// An entry that was written without its plugin key has the wrong id, which naming the instance puts right.
	if source, ok := known[r.cfg.Resolver().Name(req.ref)]; ok && (!bare || source.plugin == req.plugin) {
		if req.ref.Kind, req.ref.Name = source.ref.Kind, source.ref.Name; source.plugin != name {
			req.plugin = source.plugin
		}
	}
	req.id = cmp.Or(name, req.plugin)
	// A name without a version follows an entry that was written by hand and is not yet installed.
	p := r.set.Plugin(req.id)
	if r.terms.purpose != toInstall || p == nil || !p.Configured || p.InStep() || ref.Version != "" || ref.Digest != "" {
		return req, nil
	}
	wanted, err := r.wanted(p)
	if r.cfg.PluginID(req.id) != req.plugin {
		return req, err
	}
	if bare || r.cfg.Resolver().Same(wanted, req.ref) {
		req.ref, req.typed, req.record = wanted, !bare, false
	}
	return req, err
}

// orInstalledSource lets the id of an installed plugin stand for its repository, where the id leads nowhere else.
func (r *resolver) orInstalledSource(ref registry.Reference) registry.Reference {
	p := r.set.Plugin(ref.Name)
	if ref.Kind != registry.Bare || p == nil || !p.InStep() {
		return ref
	}
	embedded, err := r.client.Open(ref)
	if err == nil {
		_, err = embedded.Versions(context.Background()) // a folder, so there is nothing to cancel
	}
	source := p.Locked.Repository()
	if errors.Is(err, registry.ErrNotFound) && source.Kind != registry.Source {
		ref.Kind, ref.Name = source.Kind, source.Name
	}
	return ref
}

// wanted is the reference that the config has for a plugin or, without an entry, the lock.
func (r *resolver) wanted(p *installed.Plugin) (registry.Reference, error) {
	if !p.Configured {
		return p.Locked.Repository(), nil
	}
	if err := p.Settings.Problems.Err(); err != nil {
		return registry.Reference{}, err
	}
	return r.cfg.Source(p.ID)
}

// everything asks for what brings lock and store in line with the config.
func everything(r *resolver) ([]request, error) {
	// Otherwise a mistyped --config would be taken for a config that wants nothing.
	if r.cfg.Missing && (r.in.Config.File != "" || len(r.set.Lock.Plugins) > 0) {
		return nil, fmt.Errorf("there is no config at %s; `%s` starts one", r.cfg.File, diag.Command("install", "REF"))
	}
	var requests []request
	var errs []error
	for _, p := range r.set.All() {
		ref, err := r.wanted(p)
		req := request{ref: ref, id: p.ID, plugin: r.cfg.PluginID(p.ID)}
		switch theirs, inConflict := r.merges[p.ID]; {
		case inConflict:
			if ref.Kind != registry.Source {
				req.ref.Digest = registry.Digest(theirs.Digest)
			}
		case p.InStep():
			req.goal = keepLocked
		case r.terms.frozen && err == nil:
			err = about(p.ID, r.terms.lockWouldChange(mismatch(p, ref)))
		case !p.Configured:
			req.goal = remove
		}
		requests, errs = append(requests, req), append(errs, err)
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

// updates asks for the newest allowed release of the plugins with these ids, or of all if there are none.
func updates(ids []string) lister {
	return func(r *resolver) ([]request, error) {
		named := len(ids) > 0
		if !named {
			ids = slices.Sorted(maps.Keys(r.cfg.Plugins))
		}
		requests := make([]request, len(ids))
		errs := make([]error, len(ids))
		for i, id := range ids {
			p := r.set.Plugin(id)
			if p == nil || !p.Configured {
				errs[i] = notInstalled(id)
				continue
			}
			requests[i] = request{goal: update, id: id, plugin: r.cfg.PluginID(id), named: named}
			requests[i].ref, errs[i] = r.wanted(p)
		}
		return requests, errors.Join(errs...)
	}
}

func notInstalled(id string) error {
	return fmt.Errorf("%q is not installed; `%s` shows what is", id, diag.Command("list"))
}
