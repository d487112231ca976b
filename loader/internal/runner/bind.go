package runner

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// BindError lists every way in which a plugin's code and its manifest disagree.
type BindError struct{ Mismatches []string }

func (e *BindError) Error() string {
	return "its code does not match its manifest:\n  " + strings.Join(e.Mismatches, "\n  ")
}

func (i *Instance) bind(ctx context.Context) error {
	m := i.spec.Manifest
	init := wire.Init{
		ID: m.ID, Name: m.Name, Version: m.Version, Config: i.spec.Config.Effective, StateDir: i.folders.state,
		Routes: map[string]string{}, MaxPayload: i.spec.Host.Limits.PayloadMiB << 20,
	}
	for name, route := range m.Routes {
		init.Routes[name] = route.Pattern()
	}
	var err error
	if i.bindings, err = callJSON[wire.Bindings](ctx, i, wire.OpInit, init, startLimit); err != nil {
		if _, answered := errors.AsType[wire.Failure](err); answered {
			return fmt.Errorf("its register function failed: %w", err)
		}
		return fmt.Errorf("it did not get as far as sdk.Main: %w", err)
	}
	mismatches := compareBindings(m, i.bindings)
	if len(mismatches) == 0 {
		return nil
	}
	for n, mismatch := range mismatches {
		mismatches[n] = diag.Line(i.secrets.String(mismatch))
	}
	return &BindError{mismatches}
}

func compareBindings(m *schema.Manifest, bound wire.Bindings) []string {
	var tools, channels, optional []string
	for _, tool := range bound.Tools {
		tools = append(tools, tool.Name)
		if declared, ok := m.Tools[tool.Name]; ok && declared.Optional != tool.Optional {
			optional = append(optional, fmt.Sprintf("tool %s has optional: %t in the manifest but Optional: %t in the code", tool.Name, declared.Optional, tool.Optional))
		}
	}
	for _, channel := range bound.Channels {
		channels = append(channels, channel.ID)
	}
	return slices.Concat(
		compareKind("tool", "RegisterTool", maps.Keys(m.Tools), tools),
		optional,
		compareKind("channel", "RegisterChannel", maps.Keys(m.Channels), channels),
		compareKind("hook", "RegisterHook", maps.Keys(m.Hooks), bound.Hooks),
		compareKind("route", "RegisterHTTP", maps.Keys(m.Routes), bound.Routes),
		compareKind("service", "RegisterService", maps.Keys(m.Services), bound.Services),
		bound.Problems,
	)
}

func compareKind[Name ~string](kind, method string, declared iter.Seq[Name], bound []string) []string {
	times := map[string]int{}
	for _, name := range bound {
		times[name]++
	}
	var mismatches []string
	for _, name := range slices.Sorted(declared) {
		switch n := times[string(name)]; {
		case n == 0:
			mismatches = append(mismatches, fmt.Sprintf("%s %s is declared but not bound; bind it with api.%s, or remove it from the manifest", kind, name, method))
		case n > 1:
			mismatches = append(mismatches, fmt.Sprintf("%s %s is bound twice; keep one api.%s", kind, name, method))
		}
		delete(times, string(name))
	}
	for _, name := range slices.Sorted(maps.Keys(times)) {
		mismatches = append(mismatches, fmt.Sprintf("%s %.100s is bound but not declared; add it under %[1]ss in the manifest", kind, name))
	}
	return mismatches
}

// Passive reports whether a channel has nothing to start and cannot send.
func (i *Instance) Passive(channel string) bool {
	return slices.Contains(i.bindings.Channels, wire.ChannelBinding{ID: channel, Passive: true})
}
