package testhost

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// checkSession is a number that the host's own sessions never reach.
const checkSession = math.MaxUint64

// check compares each tool's Go input type with its inputSchema, and each type that the config
// has been decoded into with the configSchema.
func (t *testHost) check(ctx context.Context, plugin *runner.Instance, _ wire.Nothing) (findings wire.TestFindings, err error) {
	cfg, names := t.options.Config, slices.Sorted(maps.Keys(t.manifest.Tools))
	offered, err := plugin.Offer(ctx, wire.Offer{Session: checkSession, Names: names, Context: wire.ToolContext{
		WorkspaceDir: cfg.Workspace("main"), AgentID: "main", SessionKey: "agent:main:check",
	}}, cfg.Limits.ToolTimeout)
	if err != nil {
		return findings, err
	}
	shapes, err := plugin.InputShapes(ctx, checkSession, cfg.Limits.ToolTimeout)
	if err != nil {
		return findings, err
	}
	for _, name := range names {
		if why, failed := offered.Failed[name]; failed {
			return findings, fmt.Errorf("the factory of %s failed: %s", name, why)
		}
		shape, ok := shapes[name]
		if !ok {
			findings.Unchecked = append(findings.Unchecked, name)
			continue
		}
		input, err := jsoncheck.Compile(t.manifest.Tools[name].InputSchema)
		if err != nil {
			return findings, err
		}
		for _, drift := range (comparison{schema: input, key: "inputSchema", whole: "the input"}).drift(shape, nil) {
			findings.Drift = append(findings.Drift, "tool "+name+": "+drift)
		}
	}
	configDrift, err := t.checkConfig(shapes)
	findings.Drift = append(findings.Drift, configDrift...)
	return findings, err
}

func (t *testHost) checkConfig(shapes map[string]wire.Shape) (found []string, err error) {
	config, err := jsoncheck.Compile(t.manifest.ConfigSchema)
	if err != nil {
		return nil, err
	}
	c := comparison{schema: config, key: "configSchema", whole: "the config", partial: true}
	for name, shape := range shapes {
		if strings.HasPrefix(name, wire.ConfigShapePrefix) {
			for _, drift := range c.drift(shape, nil) {
				found = append(found, "config: "+drift)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

// A comparison holds a Go type against a schema, which the manifest has under key.
type comparison struct {
	schema     *jsoncheck.Schema
	key, whole string
	// partial lets the type leave properties out: a plugin may read its config in parts.
	partial bool
}

// drift lists where the Go type at path would refuse or lose what the schema lets through, or reads what it does not declare.
func (c comparison) drift(shape wire.Shape, path []string) (found []string) {
	if shape.Type == "" {
		return nil
	}
	for _, declared := range c.schema.Types(path) {
		if declared != shape.Type && declared != "null" && (declared != "integer" || shape.Type != "number") {
			return []string{fmt.Sprintf("%s may be of type %s by %s, but the Go type takes only %s", c.describe(path), declared, c.key, shape.Type)}
		}
	}
	within := func(key string) []string { return append(slices.Clip(path), key) }
	if shape.Item != nil {
		return c.drift(*shape.Item, within("*"))
	}
	keys := c.schema.Keys(path)
	// Within the arguments, an object with no properties declared is left to the code on purpose.
	if !shape.Struct || len(keys) == 0 && (len(path) > 0 || c.partial) {
		return nil
	}
	fields := slices.Sorted(maps.Keys(shape.Fields))
	for _, key := range keys {
		if i := slices.IndexFunc(fields, sameKey(key)); i >= 0 {
			found = append(found, c.drift(shape.Fields[fields[i]], within(key))...)
		} else if !c.partial {
			found = append(found, fmt.Sprintf("%s is in %s but not in the Go struct, so its value is lost; add a field tagged `json:%q`", c.describe(within(key)), c.key, key))
		}
	}
	for _, field := range fields {
		if !slices.ContainsFunc(keys, sameKey(field)) {
			found = append(found, fmt.Sprintf("%s is in the Go struct but not in %s, so no caller knows of it; declare it, or tag it `json:\"-\"`", c.describe(within(field)), c.key))
		}
	}
	return found
}

// sameKey matches as encoding/json does.
func sameKey(key string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(key, other) }
}

func (c comparison) describe(path []string) string {
	if len(path) == 0 {
		return c.whole
	}
	return strings.Join(path, ".")
}
