package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// ConfigPath leads into a plugin's config. The step * is any key or item.
type ConfigPath []string

// parseConfigPath reads a dotted path such as accounts.*.host.
func parseConfigPath(dotted string) (ConfigPath, error) {
	path := strings.Split(dotted, ".")
	if len(path) > maxDepth {
		return nil, fmt.Errorf("a config path may have %d steps at most", maxDepth)
	}
	for _, step := range path {
		if step == "" || step != "*" && strings.ContainsAny(step, "*{}[] \t\r\n") {
			return nil, fmt.Errorf("%q is not a config path: write keys with dots between them, and * alone for any key or item", dotted)
		}
	}
	return path, nil
}

func (p ConfigPath) String() string { return strings.Join(p, ".") }

// Selected is a value that a [ConfigPath] found, with the path to it, free of wildcards.
type Selected struct {
	Path  ConfigPath
	Value any
}

// Select finds the values at p in a tree of decoded JSON, in order of their keys.
func (p ConfigPath) Select(tree any) (found []Selected) {
	jsoncheck.Select(tree, p, func(path []string, value any) { found = append(found, Selected{path, value}) })
	return found
}

// Covers reports whether concrete is at or below p.
func (p ConfigPath) Covers(concrete []string) bool {
	return len(concrete) >= len(p) &&
		slices.EqualFunc(p, concrete[:len(p)], func(step, key string) bool { return step == "*" || step == key })
}

// overlaps reports whether concrete is at p, below it or above it.
func (p ConfigPath) overlaps(concrete []string) bool {
	return p != nil && p[:min(len(p), len(concrete))].Covers(concrete)
}

// Equal reports whether both have the same steps.
func (p ConfigPath) Equal(other ConfigPath) bool { return slices.Equal(p, other) }

// HoldsSecret reports whether a setting is a secret, is part of one or contains one.
func (m *Manifest) HoldsSecret(setting []string) bool {
	return slices.ContainsFunc(m.Secrets, func(dotted string) bool {
		return ConfigPath(strings.Split(dotted, ".")).overlaps(setting)
	})
}

// ConfigDefaults returns every value that the defaults in configSchema could put at path,
// as trees of decoded JSON. They are the plugin's request, not the operator's choice.
func (m *Manifest) ConfigDefaults(path ConfigPath) []any {
	config, err := jsoncheck.Compile(m.ConfigSchema)
	if err != nil {
		return nil // no config passes such a schema, so the plugin never starts
	}
	return config.Defaults(path)
}

// MatchName reports whether a name fits a pattern in which * is any run of characters.
func MatchName(pattern, name string) bool {
	prefix, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, prefix)
	if !ok || !wild {
		return ok && name == ""
	}
	for {
		var part string
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, part)
		}
		if _, name, ok = strings.Cut(name, part); !ok {
			return false
		}
	}
}
