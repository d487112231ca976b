package runner

import (
	"encoding/json"
	"slices"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// standInText is a URL, since servers parse many settings as one, and its host cannot exist.
const standInText = "https://unset.invalid/"

// withStandIns gives a value to each unset setting that a server is started with, so that it gets as far as
// listing its tools. Only the server's command is made from the result, so a stand-in grants nothing.
// A nested list stays out unless its setting is a secret: a made-up option could change which tools there are.
func withStandIns(m *schema.Manifest, config json.RawMessage, emptyFolder string) (json.RawMessage, error) {
	tree, err := jsoncheck.Decode(config)
	if err != nil {
		return nil, err
	}
	configSchema, err := jsoncheck.Compile(m.ConfigSchema)
	if err != nil {
		return nil, err
	}
	always := schema.Server{
		Env: m.MCP.Env, Args: slices.DeleteFunc(slices.Clone(m.MCP.Args), func(a schema.Argument) bool { return a.Optional }),
	}.Settings()
	for _, setting := range m.MCP.Settings() {
		value, _ := jsoncheck.Lookup(tree, setting...)
		if value != nil || !slices.ContainsFunc(always, setting.Equal) && !m.HoldsSecret(setting) {
			continue
		}
		isGrantedPath := slices.ContainsFunc(m.Permissions.Files, func(grant schema.FileGrant) bool {
			granted, err := schema.ParseFileGrant(grant.Path)
			return err == nil && granted.Covers(setting)
		})
		switch types := configSchema.Types(setting); {
		case isGrantedPath:
			value = emptyFolder
		case len(types) == 0 || slices.Contains(types, "string") || slices.Contains(types, "array"):
			value = standInText
		case slices.Contains(types, "boolean"):
			value = false
		case slices.Contains(types, "object"):
			value = map[string]any{}
		default:
			value = json.Number("1")
		}
		tree = withValue(tree, setting, value)
	}
	return jsoncheck.Encode(tree), nil
}

func withValue(tree any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	object, ok := tree.(map[string]any)
	if !ok {
		object = map[string]any{}
	}
	object[path[0]] = withValue(object[path[0]], path[1:], value)
	return object
}
