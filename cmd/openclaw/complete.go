package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/health"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// completeIDs offers the ids of plugins.
func (a *app) completeIDs(_ *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return a.complete(given, prefix, func(p health.Plugin) []string { return []string{p.ID} })
}

// completeTools offers, as a first argument, the tools that are switched on.
func (a *app) completeTools(_ *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return a.complete(nil, prefix, func(p health.Plugin) []string {
		if len(given) > 0 || !p.Enabled {
			return nil
		}
		return slices.DeleteFunc(p.Tools, func(name string) bool { return slices.Contains(p.DisabledTools, name) })
	})
}

// completeSwitches offers plugins and optional tools.
func (a *app) completeSwitches(_ *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return a.complete(given, prefix, func(p health.Plugin) []string { return append(p.OptionalTools, p.ID) })
}

// completeKeys offers, as a first argument, the next step of a config key.
func (a *app) completeKeys(_ *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	cfg, _ := config.Load(a.configOptions())
	parent := prefix[:strings.LastIndex(prefix, ".")+1]
	path, _ := config.ParseKey(strings.TrimSuffix(parent, "."))
	if cfg == nil || len(given) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	keys := cfg.Keys(path)
	if id, inner, ok := config.PluginPath(path); ok {
		if m := health.Manifests(cfg)(id); m != nil {
			if settings, err := jsoncheck.Compile(m.ConfigSchema); err == nil {
				keys = append(keys, settings.Keys(inner)...)
			}
		}
	}
	for i, key := range keys {
		keys[i] = parent + config.FormatKey([]string{key})
	}
	return matching(keys, nil, prefix), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func (a *app) complete(given []string, prefix string, offer func(health.Plugin) []string) ([]string, cobra.ShellCompDirective) {
	var names []string
	// A config with mistakes still names plugins.
	if cfg, _ := config.Load(a.configOptions()); cfg != nil {
		if inventory, err := health.Open(cfg); err == nil {
			for _, p := range inventory.Outline() {
				names = append(names, offer(p)...)
			}
		}
	}
	return matching(names, given, prefix), cobra.ShellCompDirectiveNoFileComp
}

// matching also drops a stranger's name that a shell might take for more than a word.
func matching(names, given []string, prefix string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return !strings.HasPrefix(name, prefix) || slices.Contains(given, name) ||
			diag.Line(name) != name || strings.ContainsAny(name, " $`\"';&|<>(){}*?!")
	})
}
