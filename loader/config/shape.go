package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Kind is the type of a setting's value.
type Kind int

// The kinds of setting.
const (
	Text Kind = iota
	// Secret is text that is never printed.
	Secret
	Switch
	Count
	Duration
	// TextList is a list of texts; a single text stands for a list of one.
	TextList
	// Section is a mapping of further settings.
	Section
	// SectionList is a list of sections.
	SectionList
	// PluginSetting is anything at or under a plugin's config key, which its own schema describes.
	PluginSetting
)

// shape describes one place in the config.
type shape struct {
	kind Kind
	// keys are a section's settings; each describes the values of one whose keys the user names, or a list's items.
	keys map[string]*shape
	each *shape
	// field is the index of the value in its section's struct, or noField.
	field int
	// The tags of that field.
	fallback, env, is string
}

// noField marks a section that has no struct of its own: its keys are fields of the struct around it.
const noField = -1

// format is the shape of the whole config.
var format = sync.OnceValue(func() *shape { return shapeOf(reflect.TypeFor[Config]()) })

func shapeOf(t reflect.Type) *shape {
	switch t {
	case reflect.TypeFor[Template]():
		return &shape{kind: Secret}
	case reflect.TypeFor[time.Duration]():
		return &shape{kind: Duration}
	case reflect.TypeFor[*yaml.Node]():
		return &shape{kind: PluginSetting}
	}
	switch t.Kind() {
	case reflect.Bool:
		return &shape{kind: Switch}
	case reflect.Int:
		return &shape{kind: Count}
	case reflect.Pointer:
		return shapeOf(t.Elem())
	case reflect.Map:
		return &shape{kind: Section, each: shapeOf(t.Elem())}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.String {
			return &shape{kind: TextList, each: shapeOf(t.Elem())}
		}
		return &shape{kind: SectionList, each: shapeOf(t.Elem())}
	case reflect.Struct:
		return shapeOfStruct(t)
	}
	return &shape{kind: Text}
}

func shapeOfStruct(t reflect.Type) *shape {
	section := &shape{kind: Section, keys: map[string]*shape{}}
	for field := range t.Fields() {
		key := field.Tag.Get("key")
		if key == "" {
			continue
		}
		s := shapeOf(field.Type)
		s.field, s.fallback, s.env, s.is = field.Index[0], field.Tag.Get("default"), field.Tag.Get("env"), field.Tag.Get("is")
		if outer, inner, nested := strings.Cut(key, "."); nested {
			key, s = outer, &shape{kind: Section, keys: map[string]*shape{inner: s}, field: noField}
		}
		section.keys[key] = s
	}
	return section
}

// in is the field of a section's struct that holds this key.
func (s *shape) in(section reflect.Value) reflect.Value {
	if s.field == noField {
		return section
	}
	return section.Field(s.field)
}

// inner is the shape under one key, or nil if there is no such key.
func (s *shape) inner(key string) *shape {
	switch {
	case s.kind == PluginSetting:
		return s
	case s.each != nil:
		return s.each
	}
	return s.keys[key]
}

// at is the shape under a path, or nil.
func (s *shape) at(path []string) *shape {
	for _, key := range path {
		if s = s.inner(key); s == nil {
			break
		}
	}
	return s
}

func (s *shape) suggest(key string) string {
	known := slices.Sorted(maps.Keys(s.keys))
	if _, near := diag.Nearest(key, known); !near && s.keys["config"] != nil {
		return "the plugin's own settings go under config"
	}
	return diag.Suggest(key, known)
}

// KindOf says what the config holds at path, and refuses a path that it does not have.
func KindOf(path []string) (Kind, error) {
	s := format()
	for i, key := range path {
		inner := s.inner(key)
		if inner == nil {
			return 0, errors.New(strings.TrimSuffix("unknown key "+FormatKey(path[:i+1])+"; "+s.suggest(key), "; "))
		}
		s = inner
	}
	return s.kind, nil
}

// checkShape reports every way in which n, found at path, differs from the shape. No message quotes a value.
func checkShape(r *yamlnode.Report, n *yaml.Node, s *shape, path []string) {
	if yamlnode.IsNull(n) {
		return
	}
	wrong := func(want string) { r.Add(n, "wrong-type", FormatKey(path)+" must be "+want, "") }
	switch s.kind {
	case Section, PluginSetting:
		if !yamlnode.IsMapping(n) {
			wrong("a mapping of `key: value` lines")
		} else if s.kind == Section {
			checkSection(r, n, s, path)
		}
	case SectionList, TextList:
		if s.kind == TextList && n.Kind == yaml.ScalarNode && strings.Contains(n.Value, ",") {
			wrong("a list: put [ ] around its items")
		}
		for i, item := range items(n) {
			checkShape(r, item, s.each, append(path, fmt.Sprint(i)))
		}
	default:
		if want := s.kind.refuses(n.Value); want != "" {
			wrong(want)
		} else if n.Kind != yaml.ScalarNode {
			wrong("a single value")
		}
	}
}

func checkSection(r *yamlnode.Report, n *yaml.Node, s *shape, path []string) {
	for _, p := range yamlnode.Pairs(n) {
		key := p.Key.Value
		switch inner := s.inner(key); {
		case inner != nil:
			if !isEntries(path) { // each entry is checked on its own, so that it fails alone
				checkShape(r, p.Value, inner, append(path, key))
			}
		case len(path) == 0 && holdsAnchors(p, s):
		default:
			r.Add(p.Key, "unknown-key", "unknown key "+FormatKey(append(path, key)), s.suggest(key))
		}
	}
}

func isEntries(path []string) bool { return len(path) == 2 && path[0] == "plugins" }

// holdsAnchors reports a top-level key that is there for other keys to refer to.
func holdsAnchors(p yamlnode.Pair, top *shape) bool {
	key := p.Key.Value
	_, misspelt := diag.Nearest(key, slices.Sorted(maps.Keys(top.keys)))
	return strings.HasPrefix(key, "x-") || strings.HasPrefix(key, ".") || p.Value.Anchor != "" && !misspelt
}
