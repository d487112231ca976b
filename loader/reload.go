package loader

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
)

// Reload reads the config and the lock again. Only plugins that changed restart, and calls in flight
// finish on the old version. If the files have a mistake, only the tokens and rights that the config
// takes away change. If a changed plugin cannot start, its old version goes on serving, with no access that
// the new config takes away, and the rest takes effect. The error tells of either.
func (h *Host) Reload(ctx context.Context) error {
	h.changing.Lock()
	defer h.changing.Unlock()
	before := h.current.Load()
	err := h.reload(ctx, h.given)
	if h.current.Load() == before && !h.closed && ctx.Err() == nil {
		h.applyRevocations()
	}
	return err
}

// Replace is [Host.Reload] with next in place of the plugin of its id in [Options.Plugins], or added to them.
func (h *Host) Replace(ctx context.Context, next Plugin) error {
	h.changing.Lock()
	defer h.changing.Unlock()
	given := slices.DeleteFunc(slices.Clone(h.given), func(p *Plugin) bool {
		return next.Manifest != nil && p.Manifest.ID == next.Manifest.ID
	})
	return h.reload(ctx, append(given, &next))
}

// OnReload has notify called after each reload, and told whether tools may have come, gone or changed.
// notify must not wait for the host.
func (h *Host) OnReload(notify func(toolsChanged bool)) (cancel func()) {
	h.subscribers.Store(&notify, nil)
	return func() { h.subscribers.Delete(&notify) }
}

func (h *Host) reload(ctx context.Context, given []*Plugin) error {
	if h.closed {
		return errClosed
	}
	set, err := h.read()
	if err != nil {
		return err
	}
	fresh, err := h.listPlugins(set, given)
	if err != nil {
		return err
	}
	old := h.current.Load()
	chosen, refusals := make([]*plugin, len(fresh)), make([]error, len(fresh))
	var trials errgroup.Group
	trials.SetLimit(8)
	for i, p := range fresh {
		trials.Go(func() error {
			chosen[i], refusals[i] = choose(ctx, old.plugin(p.id), p)
			return nil
		})
	}
	_ = trials.Wait()
	for _, p := range chosen {
		defer p.release()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	next, err := newGeneration(set.Config, chosen)
	if err != nil {
		return err
	}
	h.given = nil
	for _, p := range chosen {
		if p.given != nil {
			h.given = append(h.given, p.given)
		}
	}
	h.swap(old, next)
	return errors.Join(refusals...)
}

// sameTools reports whether every session is sure to have under next the tools that it had under g.
func (g *generation) sameTools(next *generation) bool {
	was, is := g.config, next.config
	return slices.Equal(was.Tools.Disabled, is.Tools.Disabled) && slices.Equal(was.Tools.Enabled, is.Tools.Enabled) &&
		maps.EqualFunc(was.Agents, is.Agents, func(a, b config.Agent) bool {
			return a.Workspace == b.Workspace && a.Sandboxed == b.Sandboxed && reflect.DeepEqual(a.Tools, b.Tools)
		}) &&
		slices.EqualFunc(g.plugins, next.plugins, func(a, b *plugin) bool {
			// What kept a plugin from starting may have been fixed.
			return !a.enabled && !b.enabled || a == b && a.record.status().State != runner.StateFailed
		})
}

// swap makes next current, and moves services and channels over: all of the old stop before any new starts.
func (h *Host) swap(old, next *generation) {
	h.current.Store(next)
	h.sessions.endWhere(func(s *liveSession) bool {
		_, known := next.config.Agents[s.id.AgentID]
		return !known || s.id.checkCaller(next.config) != nil || s.agent != modeOf(next.config, s.id.AgentID)
	})
	toolsChanged := !old.sameTools(next)
	for notify := range h.subscribers.Range {
		(*notify.(*func(bool)))(toolsChanged)
	}
	for _, p := range slices.Backward(old.plugins) {
		if successor := next.plugin(p.id); successor != p {
			if p.wasStarted() && successor != nil && successor.enabled {
				successor.log().Info("plugin reloaded", "version", successor.version)
				successor.record.changed()
			}
			p.background.stop()
			p.routes.cutStreamsAfter(next.config.Limits.ToolTimeout)
		}
	}
	old.release()
	if serving := h.serving.Load(); serving != nil {
		for _, p := range next.plugins {
			p.background.start(*serving)
		}
	}
}
