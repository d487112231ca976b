package config

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// hidden stands in for a value that is, or may be, a secret.
const hidden = "[redacted]"

// Manifests finds the manifest of an installed plugin, or gives nil.
type Manifests func(id string) *schema.Manifest

// Get gives the value at path as a JSON tree that is safe to print. Nothing in it is expanded. Secrets are
// hidden, and so is whatever cannot be told from one: the value of an unknown key, or of a setting
// whose plugin is not installed. A single setting that is not written gives its default.
func (c *Config) Get(path []string, manifests Manifests) (value any, found bool) {
	v := viewer{manifests: manifests, plugins: map[string]*pluginView{}, secret: map[string]bool{}}
	n := yamlnode.Child(c.root, path...)
	if s := format().at(path); s != nil && (s.env != "" || s.fallback != "" && yamlnode.IsBlank(n)) {
		return c.inForce(path)
	}
	if yamlnode.IsBlank(n) {
		return v.defaultAt(c, path)
	}
	// An anchor, or a paste, can bring a secret to a place that is not secret itself.
	yamlnode.Walk(c.root, nil, func(n *yaml.Node, path []string) {
		if n.Kind == yaml.ScalarNode && !isLiteral(n) && v.isSecret(path) {
			v.secret[n.Value] = true
		}
	})
	return v.tree(n, slices.Clone(path)), true
}

// inForce gives a single setting as it was decoded, wherever it came from.
func (c *Config) inForce(path []string) (value any, found bool) {
	v, s := reflect.ValueOf(c), format()
	for _, key := range path {
		switch v, s = reflect.Indirect(v), s.inner(key); v.Kind() {
		case reflect.Map:
			v = v.MapIndex(reflect.ValueOf(key))
		case reflect.Struct:
			v = s.in(v)
		default:
			return nil, false
		}
	}
	switch value := v.Interface().(type) {
	case Template:
		return hide(string(value)), value != ""
	case string:
		return value, value != ""
	case []string:
		return append([]string{}, value...), true
	case time.Duration:
		return value.String(), true
	default:
		return value, true
	}
}

func hide(text string) string {
	if Template(text).IsReference() {
		return text
	}
	return hidden
}

type viewer struct {
	manifests Manifests
	plugins   map[string]*pluginView
	secret    map[string]bool
}

type pluginView struct {
	secrets []string
	schema  *jsoncheck.Schema
}

// PluginPath splits a path at or under a plugin's config key into the plugin's id and the rest.
func PluginPath(path []string) (id string, inner []string, ok bool) {
	if len(path) < 4 || !slices.Equal(path[:4], EntryPath(path[2], "config")) {
		return "", nil, false
	}
	return path[2], path[4:], true
}

func (v *viewer) plugin(id string) *pluginView {
	view, known := v.plugins[id]
	if !known {
		if m := v.manifests(id); m != nil {
			if checker, err := jsoncheck.Compile(m.ConfigSchema); err == nil {
				view = &pluginView{m.Secrets, checker}
			}
		}
		v.plugins[id] = view
	}
	return view
}

func (v *viewer) isSecret(path []string) bool {
	id, inner, ok := PluginPath(path)
	if !ok {
		s := format().at(path)
		return s != nil && s.kind == Secret
	}
	plugin := v.plugin(id)
	if plugin == nil || len(inner) == 0 || IsSecret(plugin.secrets, inner) || !plugin.schema.Allows(inner) {
		return true
	}
	// A schema that takes any key still takes a secret's misspelt one, or a secret one level too high.
	key := inner[len(inner)-1]
	declared := slices.Contains(plugin.schema.Keys(inner[:len(inner)-1]), key)
	return slices.ContainsFunc(plugin.secrets, func(dotted string) bool {
		secret := strings.Split(dotted, ".")
		_, near := diag.Nearest(key, secret[len(secret)-1:])
		return near && !declared || len(inner) < len(secret) && schema.ConfigPath(secret[:len(inner)]).Covers(inner)
	})
}

func (v *viewer) tree(n *yaml.Node, path []string) any {
	switch {
	case n.Kind == yaml.MappingNode:
		object := map[string]any{}
		for _, p := range yamlnode.Pairs(n) {
			object[p.Key.Value] = v.tree(p.Value, append(path, p.Key.Value))
		}
		return object
	case n.Kind == yaml.SequenceNode:
		list := []any{}
		for i, item := range items(n) {
			list = append(list, v.tree(item, append(path, strconv.Itoa(i))))
		}
		return list
	case yamlnode.IsNull(n) && n.Value != "~":
		return nil
	}
	s := format().at(path)
	if v.secret[n.Value] || v.isSecret(path) || s == nil || s.kind == Section || s.kind == SectionList {
		return hide(n.Value)
	}
	switch on, isSwitch := yamlnode.ParseSwitch(n.Value); {
	case s.kind == PluginSetting:
		id, inner, ofPlugin := PluginPath(path)
		if !ofPlugin {
			return untypedTree(n)
		}
		return typed(v.plugin(id).schema, inner, n.Value, isLiteral(n))
	case s.kind == Switch && isSwitch:
		return on
	case s.kind == Count && parseCount(n.Value) > 0:
		return json.Number(strconv.Itoa(parseCount(n.Value)))
	}
	return n.Value
}

func (v *viewer) defaultAt(c *Config, path []string) (value any, found bool) {
	if id, inner, ok := PluginPath(path); ok && v.plugin(id) != nil && len(inner) > 0 {
		if defaults := v.plugin(id).schema.Defaults(inner); len(defaults) == 1 && !v.isSecret(path) {
			return defaults[0], true
		}
	}
	switch {
	case len(path) == 0:
		return map[string]any{}, true
	case len(path) == 3 && path[0] == "agents" && path[2] == "workspace":
		return c.Workspace(path[1]), CheckAgentID(path[1]) == nil
	}
	return nil, false
}

// Keys lists the keys that the format has under path, and those that are written there.
func (c *Config) Keys(path []string) []string {
	var keys []string
	if s := format().at(path); s != nil {
		keys = slices.Collect(maps.Keys(s.keys))
	}
	for _, p := range yamlnode.Pairs(yamlnode.Child(c.root, path...)) {
		keys = append(keys, p.Key.Value)
	}
	return sortedSet(keys)
}
