package inspect

import (
	"encoding/json"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// Setting is one top-level key of a plugin's config, or of a tool's arguments.
type Setting struct {
	Key, Description string
	// Traits are its types, then "required", "secret" and its default, where they apply.
	Traits []string
}

// Settings lists the keys that the plugin's configSchema declares.
func (r *Report) Settings() []Setting { return keysOf(r.ConfigSchema, r.Secrets) }

// Arguments lists the keys that a tool's inputSchema declares.
func (r *Report) Arguments(tool string) []Setting { return keysOf(r.Tools[tool].InputSchema, nil) }

func keysOf(schema json.RawMessage, secrets []string) []Setting {
	checker, err := jsoncheck.Compile(schema)
	if err != nil {
		return nil
	}
	tree, _ := jsoncheck.Decode(schema)
	lacking := checker.CheckTree(map[string]any{})
	var settings []Setting
	for _, key := range checker.Keys(nil) {
		path := []string{key}
		description, _ := jsoncheck.Lookup(tree, "properties", key, "description")
		s := Setting{Key: key, Traits: checker.Types(path)}
		s.Description, _ = description.(string)
		if slices.ContainsFunc(lacking, func(p jsoncheck.Problem) bool { return p.Keyword == "required" && slices.Equal(p.Path, path) }) {
			s.Traits = append(s.Traits, "required")
		}
		if config.IsSecret(secrets, path) {
			s.Traits = append(s.Traits, "secret")
		} else if defaults := checker.Defaults(path); len(defaults) == 1 {
			s.Traits = append(s.Traits, "default "+string(jsoncheck.Encode(defaults[0])))
		}
		settings = append(settings, s)
	}
	return settings
}
