package loader

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// generation is the config and the plugins between two reloads. It never changes. A call holds one
// from start to end, which keeps all of its plugins alive: so a reload fails no call.
type generation struct {
	config  *config.Config
	plugins []*plugin // by id
	tools   map[string]*plugin
	hooks   map[schema.HookName][]hookBinding // in the order in which they run
	// refs is one for being current, and one for each user. At zero it stays.
	refs atomic.Int64
}

// hookBinding is one plugin's hook on one event.
type hookBinding struct {
	schema.Hook
	name   schema.HookName
	plugin *plugin
}

func newGeneration(cfg *config.Config, plugins []*plugin) (*generation, error) {
	g := &generation{config: cfg, plugins: plugins, tools: make(map[string]*plugin, len(plugins)), hooks: map[schema.HookName][]hookBinding{}}
	channels := map[string]*plugin{}
	for _, p := range plugins {
		if err := cmp.Or(claim(g.tools, "tool", p.grants.Tools, p), claim(channels, "channel", p.grants.Channels, p)); err != nil {
			return nil, err
		}
		if p.enabled {
			if p.isUnlocked() && p.isGuard() {
				p.log().Warn("in the config but not in the lock, so what it guards is blocked; run `" + diag.Command("install") + "`")
			} else if p.isUnlocked() {
				// A bad merge may have taken a guard out of the lock, and nothing else says what it covered.
				p.log().Warn("in the config but not in the lock, so no hook of it runs; run `" + diag.Command("install") + "`")
			}
			for name, hook := range p.grants.Hooks {
				g.hooks[name] = append(g.hooks[name], hookBinding{hook, name, p})
			}
		}
	}
	for _, hooks := range g.hooks {
		slices.SortStableFunc(hooks, func(a, b hookBinding) int { return cmp.Compare(b.Priority, a.Priority) })
	}
	for _, p := range plugins {
		p.retain()
	}
	g.refs.Store(1)
	return g, nil
}

// claim gives names to p. Installing refuses a clash, but a merged lock or a compiled-in plugin can bring one.
func claim[Entry any](owners map[string]*plugin, kind string, names map[string]Entry, p *plugin) error {
	// A mistake in an entry may have cost an instance its prefix, and must stop that plugin alone.
	givesWay := func(p *plugin) bool { return !p.enabled || p.entry != nil && p.entry.Problem() != nil }
	for declared := range names {
		name := p.prefix + declared
		switch owner := owners[name]; {
		case owner == nil || givesWay(owner) && (p.enabled || !owner.enabled):
			owners[name] = p
		case !givesWay(p):
			return fmt.Errorf("plugins %s and %s both declare the %s %s; give one a prefix, or keep one, as with: %s",
				owner.id, p.id, kind, name, diag.Command("disable", p.id))
		}
	}
	return nil
}

// acquire returns the current generation, which the caller must release, or nil once the host has closed.
func (h *Host) acquire() *generation {
	for {
		g := h.current.Load()
		refs := g.refs.Load()
		if refs > 0 && g.refs.CompareAndSwap(refs, refs+1) {
			return g
		}
		if refs == 0 && g == h.current.Load() {
			return nil
		}
	}
}

func (g *generation) release() {
	if g.refs.Add(-1) == 0 {
		for _, p := range g.plugins {
			p.release()
		}
	}
}

func (g *generation) plugin(id string) *plugin {
	i, found := slices.BinarySearchFunc(g.plugins, id, func(p *plugin, id string) int { return cmp.Compare(p.id, id) })
	if !found {
		return nil
	}
	return g.plugins[i]
}

// listPlugins makes a plugin, not yet started, for each installed and each given one.
func (h *Host) listPlugins(set *installed.Set, given []*Plugin) ([]*plugin, error) {
	h.recordGuards(set)
	var plugins []*plugin
	isGiven := map[string]bool{}
	for _, g := range given {
		d, err := defineGiven(set.Config, g)
		if err != nil {
			return nil, err
		}
		if entry := set.Plugin(d.id); isGiven[d.id] || entry != nil && entry.Locked != nil {
			return nil, fmt.Errorf("two plugins have the id %s; uninstall it, or leave it out of the program", d.id)
		}
		isGiven[d.id] = true
		plugins = append(plugins, newPlugin(h, d))
	}
	for _, entry := range set.All() {
		if !isGiven[entry.ID] {
			plugins = append(plugins, newPlugin(h, defineInstalled(set.Config, entry)))
		}
	}
	slices.SortFunc(plugins, func(a, b *plugin) int { return cmp.Compare(a.id, b.id) })
	return plugins, nil
}

// recordGuards also gives notice of each guard that has left both the config and the lock.
func (h *Host) recordGuards(set *installed.Set) {
	gone := set.RecordGuards()
	// Another host may have been the first to notice.
	if g := h.current.Load(); g != nil {
		for _, p := range g.plugins {
			if p.entry != nil && p.isGuard() && set.Plugin(p.id) == nil && !slices.Contains(gone, p.id) {
				gone = append(gone, p.id)
			}
		}
	}
	for _, id := range gone {
		h.log.Warn("the plugin is in neither the config nor the lock, so its hooks no longer check anything", "plugin", id)
	}
}
