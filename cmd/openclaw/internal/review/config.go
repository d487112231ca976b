package review

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// A configDiff compares two configs as they are written: no ${...} in them is expanded.
type configDiff struct {
	*review
	before, after *installation
}

func (r *review) configs(before, after *installation) {
	changed := !bytes.Equal(before.configText, after.configText)
	if changed {
		r.add(after.config.Problems()...)
	}
	if !r.comparable(changed, before.configProblems, after.configProblems, after.tree.top(after.configName)) {
		return
	}
	d, old, now := configDiff{r, before, after}, before.config, after.config
	d.trust()
	d.policy()
	d.list(trustChanged, mirrors(old), mirrors(now), "mirrors")
	d.list(trustChanged, set(old.InsecureRegistries), set(now.InsecureRegistries), "insecureRegistries")
	d.value(sourceChanged, old.Registry, now.Registry, "registry")
	d.list(settingChanged, set(old.Catalogs), set(now.Catalogs), "catalogs")
	d.value(exposureChanged, old.StateDir, now.StateDir, "stateDir")
	d.value(exposureChanged, old.Gateway.Listen, now.Gateway.Listen, "gateway", "listen")
	d.list(exposureChanged, set(old.Gateway.AllowedOrigins), set(now.Gateway.AllowedOrigins), "gateway", "allowedOrigins")
	d.secret(old.Gateway.Token, now.Gateway.Token, "gateway", "token")
	for _, name := range keysOf(old.Gateway.Callers, now.Gateway.Callers) {
		d.caller(name, old.Gateway.Callers[name], now.Gateway.Callers[name])
	}
	d.limits()
	d.switches(old.Tools.Enabled, now.Tools.Enabled, "enabled")
	d.switches(old.Tools.Disabled, now.Tools.Disabled, "disabled")
	for _, id := range keysOf(old.Agents, now.Agents) {
		d.agent(id, old.Agents[id], now.Agents[id])
	}
	for _, id := range keysOf(old.Channels, now.Channels) {
		a, b := old.Channels[id], now.Channels[id]
		d.value(audienceChanged, cmp.Or(a.Agent, config.MainAgent), cmp.Or(b.Agent, config.MainAgent), "channels", id, "agent")
		d.list(audienceChanged, set(a.AllowFrom), set(b.AllowFrom), "channels", id, "allowFrom")
		d.list(audienceChanged, set(a.Tools), set(b.Tools), "channels", id, "tools")
	}
	for _, id := range keysOf(old.Plugins, now.Plugins) {
		d.entry(id)
	}
}

// say reports a change at a path of the config.
func (d configDiff) say(rule diff.Rule, path []string, format string, args ...any) {
	plugin, at := "", d.after.config.Position(path...)
	if len(path) > 2 && path[0] == "plugins" {
		plugin = path[2]
	}
	at.Line, at.Column = max(at.Line, 1), max(at.Column, 1)
	d.change(rule, plugin, at, format, args...)
}

func (d configDiff) value(rule diff.Rule, before, after string, path ...string) {
	if before != after {
		d.say(rule, path, "%s is now %s, and was %s", config.FormatKey(path), shown(after), shown(before))
	}
}

// shown quotes a value, without the password of a URL.
func shown(value string) diag.Prose {
	if value == "" {
		return "not set"
	}
	for _, prefix := range []string{"", "//"} { // an address may lack its scheme
		if u, err := url.Parse(prefix + value); err == nil && u.Host != "" && (u.User != nil || u.RawQuery != "") {
			value = strings.TrimPrefix((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String(), prefix)
		}
	}
	return diag.Sayf("%s", `"`+value+`"`)
}

func (d configDiff) list(rule diff.Rule, before, after []string, path ...string) {
	var parts []diag.Prose
	if gained := missingFrom(before, after); len(gained) > 0 {
		parts = append(parts, "gains "+diag.Series(gained, "and"))
	}
	if lost := missingFrom(after, before); len(lost) > 0 {
		parts = append(parts, "loses "+diag.Series(lost, "and"))
	}
	if !slices.Equal(before, after) {
		d.say(rule, path, "%s %s", config.FormatKey(path), cmp.Or(diag.Series(parts, "and"), "is in another order"))
	}
}

// secret is value for what must not be printed.
func (d configDiff) secret(before, after config.Template, path ...string) {
	if !d.references(before, after, path) && before != after {
		d.say(exposureChanged, path, "%s has another value", config.FormatKey(path))
	}
}

// references reports each variable or file that a setting newly reads. One that another setting read is new here too.
func (d configDiff) references(before, after config.Template, path []string) (found bool) {
	for _, reference := range missingFrom(before.References(), after.References()) {
		d.say(referenceAdded, path, "%s now reads %s", config.FormatKey(path), reference)
		found = true
	}
	return found
}

func (d configDiff) trust() {
	rules := func(c *config.Config) (texts []string) {
		for _, rule := range c.Trust {
			texts = append(texts, "the key "+rule.Key+" for "+rule.Repository)
		}
		return set(texts)
	}
	d.list(trustChanged, rules(d.before.config), rules(d.after.config), "trust")
	key := func(in *installation, written string) (data []byte) {
		if name, inside := in.beside(written); inside {
			data, _ = in.tree.read(name)
		}
		return unixLines(data)
	}
	for i, rule := range d.after.config.Trust {
		if slices.Contains(d.before.config.Trust, rule) && !bytes.Equal(key(d.before, rule.Key), key(d.after, rule.Key)) {
			d.say(trustChanged, []string{"trust", strconv.Itoa(i), "key"}, "the file %s, whose key is trusted for %s, has changed", rule.Key, rule.Repository)
		}
	}
}

func (d configDiff) limits() {
	before := reflect.ValueOf(d.before.config.Limits)
	for field, after := range reflect.ValueOf(d.after.config.Limits).Fields() {
		if key := field.Tag.Get("key"); key != "" {
			d.value(settingChanged, fmt.Sprint(before.FieldByIndex(field.Index)), fmt.Sprint(after), "limits", key)
		}
	}
}

func mirrors(c *config.Config) (texts []string) {
	for _, mirror := range c.Mirrors {
		texts = append(texts, "a mirror of "+mirror.From+" at "+mirror.To)
	}
	return texts
}

func (d configDiff) switches(before, after []string, key string) {
	turnedOn := missingFrom(before, after)
	if key == "disabled" {
		turnedOn = missingFrom(after, before)
	}
	rule := settingChanged
	if len(turnedOn) > 0 {
		rule = switchedOn
	}
	d.list(rule, set(before), set(after), "tools", key)
}

func (d configDiff) caller(name string, before, after config.Caller) {
	key := func(last string) []string { return []string{"gateway", "callers", name, last} }
	if !d.references(before.Token, after.Token, key("token")) && before.Token != after.Token {
		d.say(callerChanged, key("token"), "%s has another value", config.FormatKey(key("token")))
	}
	d.list(callerChanged, set(before.Agents), set(after.Agents), key("agents")...)
	d.list(callerChanged, set(before.Routes), set(after.Routes), key("routes")...)
	d.value(callerChanged, strconv.FormatBool(before.Metrics), strconv.FormatBool(after.Metrics), key("metrics")...)
}

func (d configDiff) agent(id string, before, after config.Agent) {
	tools := func(agent config.Agent) []string {
		if agent.Tools == nil {
			return []string{"*"}
		}
		return set(agent.Tools)
	}
	d.list(callerChanged, tools(before), tools(after), "agents", id, "tools")
	d.value(workspaceChanged, before.Workspace, after.Workspace, "agents", id, "workspace")
	rule := settingChanged
	if before.Sandboxed {
		rule = sandboxOff
	}
	d.value(rule, strconv.FormatBool(before.Sandboxed), strconv.FormatBool(after.Sandboxed), "agents", id, "sandboxed")
	old, now := cmp.Or(before.Model, new(config.Model)), cmp.Or(after.Model, new(config.Model))
	d.value(exposureChanged, old.URL, now.URL, "agents", id, "model", "url")
	d.value(settingChanged, old.Name, now.Name, "agents", id, "model", "name")
	d.value(settingChanged, string(old.Params), string(now.Params), "agents", id, "model", "params")
	d.secret(old.APIKey, now.APIKey, "agents", id, "model", "apiKey")
}

func (d configDiff) entry(id string) {
	old, had := d.before.config.Plugins[id]
	now, has := d.after.config.Plugins[id]
	key := func(keys ...string) []string { return config.EntryPath(id, keys...) }
	switch off := map[bool]diag.Prose{true: "is disabled", false: "leaves the config"}[has]; {
	case !had && (now.Enabled || !d.before.guards(id)):
		d.say(pluginAdded, key(), "enters the config, from %s", shown(now.Source))
	case had && old.Enabled == now.Enabled && has:
	case now.Enabled:
		d.say(switchedOn, key("enabled"), "is enabled")
	case (old.Enabled || !had) && (d.before.guards(id) || d.after.guards(id)):
		d.say(guardDisabled, key("enabled"), "%s, so its blocking hooks guard nothing", off)
	default:
		d.say(pluginRemoved, key("enabled"), "%s", off)
	}
	if !has {
		return
	}
	if !now.Sandbox && (old.Sandbox || !had) {
		d.say(sandboxOff, key("sandbox"), "has sandbox: false, so it can do all that you can, whatever its manifest says")
	} else if had {
		d.value(settingChanged, strconv.FormatBool(old.Sandbox), strconv.FormatBool(now.Sandbox), key("sandbox")...)
	}
	if had {
		d.value(sourceChanged, old.Source, now.Source, key("source")...)
		d.value(settingChanged, old.Version, now.Version, key("version")...)
		d.value(sourceChanged, old.Plugin, now.Plugin, key("plugin")...)
		d.value(prefixChanged, old.Prefix, now.Prefix, key("prefix")...)
	}
	if old.MemoryMiB != now.MemoryMiB {
		ceiling := func(mib int) string { return strings.TrimPrefix(strconv.Itoa(mib), "0") }
		d.value(memoryChanged, ceiling(old.MemoryMiB), ceiling(now.MemoryMiB), key("memoryMiB")...)
	}
	d.settings(id)
}

func set(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// missingFrom gives the items that some lacks.
func missingFrom(some, items []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(some, item) })
}
