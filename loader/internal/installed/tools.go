package installed

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// maxName is the longest tool name that models and MCP clients take, and that a manifest may declare.
const maxName = 64

// ToolOn says whether a declared tool of an enabled plugin is switched on. tools.disabled outranks tools.enabled,
// and matches the name with or without its prefix. A pattern there passes over required tools, but a name does not:
// a tool that the operator switched off stays off when an update makes it required.
func ToolOn(switches config.Tools, prefix, declared string, tool diff.ToolGrant) bool {
	name := prefix + declared
	if slices.ContainsFunc(switches.Disabled, func(pattern string) bool { return Disables(pattern, prefix, declared, tool) }) {
		return false
	}
	return !tool.Optional || tool.EnabledByDefault ||
		slices.ContainsFunc(switches.Enabled, func(pattern string) bool { return schema.MatchName(pattern, name) })
}

// Disables reports whether one item of tools.disabled switches a declared tool off.
func Disables(pattern, prefix, declared string, tool diff.ToolGrant) bool {
	if !tool.Optional && strings.Contains(pattern, "*") {
		return false
	}
	return schema.MatchName(pattern, declared) || prefix != "" && schema.MatchName(pattern, prefix+declared)
}

// PluginOfTool finds the plugin that has a tool of this name, its prefix included, or gives nil.
func (s *Set) PluginOfTool(name string) *Plugin {
	for _, p := range s.plugins {
		if declared, prefixed := strings.CutPrefix(name, p.Settings.Prefix); prefixed && p.Locked != nil {
			if _, has := p.Locked.Grants.Tools[declared]; has {
				return p
			}
		}
	}
	return nil
}

// Name is a tool's or channel's name as callers use it. It is unique among all plugins.
type Name struct{ Kind, Text string }

// Names lists a plugin's tools and channels under a prefix, in order.
func Names(prefix string, g *diff.Grants) iter.Seq[Name] {
	return func(yield func(Name) bool) {
		for _, tool := range slices.Sorted(maps.Keys(g.Tools)) {
			if !yield(Name{"tool", prefix + tool}) {
				return
			}
		}
		for _, channel := range slices.Sorted(maps.Keys(g.Channels)) {
			if !yield(Name{"channel", prefix + channel}) {
				return
			}
		}
	}
}

// CheckPrefix refuses a prefix that makes one of a plugin's names too long.
func CheckPrefix(prefix string, g *diff.Grants) error {
	if prefix == "" {
		return nil
	}
	for name := range Names(prefix, g) {
		if len(name.Text) > maxName {
			return fmt.Errorf("the prefix makes the %s name %s longer than %d characters; choose a shorter one",
				name.Kind, name.Text, maxName)
		}
	}
	return nil
}
