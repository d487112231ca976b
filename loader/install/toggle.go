package install

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/configfile"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Toggle asks for plugins or tools to be on, or off.
type Toggle struct {
	Names []string
	On    bool
	// ToolsOnly takes a name that is both a plugin's and a tool's for the tool.
	ToolsOnly bool
}

// Toggled is what became of one name.
type Toggled struct {
	// Kind is "plugin" or "tool".
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
	// Changed is false if it was so already.
	Changed bool `json:"changed"`
	// Note is a consequence that the operator may not expect.
	Note string `json:"note,omitempty"`
}

// Apply makes all of the changes or none. The config may have mistakes elsewhere.
func (r Toggle) Apply(ctx context.Context, cfg *config.Config) (outcomes []Toggled, err error) {
	err = configfile.Edit(ctx, cfg.File, cfg.LockFile, func(editor *configfile.Editor) error {
		now, err := config.Load(config.Options{Home: cfg.Home, File: cfg.File})
		if now == nil {
			return err
		}
		set, lockErr := installed.Open(now)
		for _, name := range r.Names {
			var outcome Toggled
			if settings, configured := now.Plugins[name]; lockErr == nil {
				outcome, err = r.apply(editor, set, name)
			} else if err = lockErr; configured && !r.ToolsOnly { // a plugin can be switched without the lock
				p := &installed.Plugin{ID: name, Settings: settings, Configured: true, Enabled: settings.Enabled}
				outcome, err = r.switchPlugin(editor, p)
			}
			if err != nil {
				return err
			}
			outcomes = append(outcomes, outcome)
		}
		return nil
	})
	return outcomes, err
}

func (r Toggle) apply(editor *configfile.Editor, set *installed.Set, name string) (Toggled, error) {
	plugin, owner := set.Plugin(name), set.PluginOfTool(name)
	// Enabling a plugin that is on can only be meant for the tool that shares its name.
	if plugin != nil && !r.ToolsOnly && (owner == nil || !r.On || !plugin.Enabled) {
		return r.switchPlugin(editor, plugin)
	}
	if owner != nil {
		return r.switchTool(editor, set.Config, owner, name)
	}
	var known []string
	for _, p := range set.All() {
		if known = append(known, p.ID); p.Locked != nil {
			for _, tool := range slices.Sorted(maps.Keys(p.Locked.Grants.Tools)) {
				known = append(known, p.Settings.Prefix+tool)
			}
		}
	}
	fix := "see `" + diag.Command("list") + "`"
	if nearest, found := diag.Nearest(name, known); found && nearest != name {
		fix = fmt.Sprintf("did you mean %q?", nearest)
	}
	if r.ToolsOnly {
		return Toggled{}, fmt.Errorf("no installed plugin has a tool %q; %s", name, fix)
	}
	return Toggled{}, fmt.Errorf("no plugin or tool is named %q; %s", name, fix)
}

func (r Toggle) switchPlugin(editor *configfile.Editor, p *installed.Plugin) (Toggled, error) {
	outcome := Toggled{Kind: "plugin", Name: p.ID, Enabled: r.On, Changed: p.Enabled != r.On || !p.Configured}
	if !p.Configured && r.On && p.Guards() {
		return outcome, fmt.Errorf("the entry of %s has left the config, so its hooks would run without the settings "+
			"that they had; put the entry back, or run `%s`",
			p.ID, installed.InstallCommand(p.Locked.Source, p.ID, p.Locked.Plugin))
	}
	if !p.Configured && p.Locked.Plugin != "" {
		if err := editor.Set(config.EntryPath(p.ID, "plugin"), p.Locked.Plugin); err != nil {
			return outcome, err
		}
	}
	if !p.Configured {
		if err := editor.Set(config.EntryPath(p.ID, "source"), p.Locked.Source); err != nil {
			return outcome, err
		}
	}
	if outcome.Changed && !r.On && p.Guards() {
		outcome.Note = "its hooks no longer check tool calls or messages"
	}
	path := config.EntryPath(p.ID, "enabled")
	if r.On && !editor.Has(path...) {
		return outcome, nil
	}
	return outcome, editor.Set(path, r.On)
}

func (r Toggle) switchTool(editor *configfile.Editor, cfg *config.Config, owner *installed.Plugin, name string) (Toggled, error) {
	prefix := owner.Settings.Prefix
	declared := name[len(prefix):]
	tool := owner.Locked.Grants.Tools[declared]
	isOn := func(switches config.Tools) bool {
		return installed.ToolOn(switches, prefix, declared, tool)
	}
	outcome := Toggled{Kind: "tool", Name: name, Enabled: r.On, Changed: isOn(cfg.Tools) != r.On}
	if !r.On {
		if !tool.Optional && outcome.Changed {
			return outcome, fmt.Errorf("%s is a required tool of the plugin %s, and cannot be disabled alone; "+
				"to disable the plugin, run `%s`", name, owner.ID, diag.Command("disable", owner.ID))
		}
		// A tool that is off by default is listed too, so that it stays off if that default changes.
		if err := setListed(editor, "enabled", name, false); err != nil {
			return outcome, err
		}
		return outcome, setListed(editor, "disabled", name, true)
	}
	for i, pattern := range cfg.Tools.Disabled {
		if pattern != name && installed.Disables(pattern, prefix, declared, tool) {
			return outcome, fmt.Errorf("%s: %s is disabled by the pattern %q; narrow or remove that",
				cfg.Position("tools", "disabled", strconv.Itoa(i)), name, pattern)
		}
	}
	if !owner.Enabled {
		outcome.Note = fmt.Sprintf("its plugin is disabled; run `%s`", diag.Command("enable", owner.ID))
	}
	if err := setListed(editor, "disabled", name, false); err != nil || isOn(config.Tools{Enabled: cfg.Tools.Enabled}) {
		return outcome, err
	}
	return outcome, setListed(editor, "enabled", name, true)
}

// setListed puts name into one of the lists under tools, or takes it out, leaving the other items as they are written.
func setListed(editor *configfile.Editor, key, name string, present bool) error {
	path := []string{"tools", key}
	written := editor.Get(path...)
	if written == nil || written.Kind != yaml.SequenceNode {
		var names []string
		if written != nil && written.Tag != "!!null" {
			names = []string{written.Value}
		}
		switch {
		case slices.Contains(names, name) == present:
			return nil
		case present:
			return editor.Set(path, append(names, name))
		}
		return editor.Set(path, []string{})
	}
	for i, item := range slices.Backward(written.Content) {
		if item.Value != name {
			continue
		}
		if present {
			return nil
		}
		if _, err := editor.Unset("tools", key, strconv.Itoa(i)); err != nil {
			return err
		}
	}
	if !present {
		return nil
	}
	return editor.Set(append(path, strconv.Itoa(len(written.Content))), name)
}
