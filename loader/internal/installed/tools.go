package installed

import (
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
)

// ToolOn says whether a tool of an enabled plugin is switched on. tools.disabled outranks tools.enabled.
// A pattern there passes over required tools, but a name does not: a tool that the operator switched off
// stays off when an update makes it required.
func ToolOn(switches config.Tools, name string, optional, enabledByDefault bool) bool {
	if !optional {
		return !slices.Contains(switches.Disabled, name)
	}
	matches := func(pattern string) bool { return schema.MatchName(pattern, name) }
	return !slices.ContainsFunc(switches.Disabled, matches) && (enabledByDefault || slices.ContainsFunc(switches.Enabled, matches))
}

// PluginOfTool finds the plugin that declares a tool, or gives nil.
func (s *Set) PluginOfTool(name string) *Plugin {
	for _, p := range s.plugins {
		if p.Locked != nil {
			if _, declared := p.Locked.Grants.Tools[name]; declared {
				return p
			}
		}
	}
	return nil
}
