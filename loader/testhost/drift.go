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

// check compares each tool's Go input type with its inputSchema.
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
		for _, drift := range drift(input, shape, nil) {
			findings.Drift = append(findings.Drift, "tool "+name+": "+drift)
		}
	}
	return findings, nil
}

// drift lists where the Go type at path would refuse or lose what the schema lets through, or reads what it does not declare.
func drift(input *jsoncheck.Schema, shape wire.Shape, path []string) (found []string) {
	if shape.Type == "" {
		return nil
	}
	for _, declared := range input.Types(path) {
		if declared != shape.Type && declared != "null" && (declared != "integer" || shape.Type != "number") {
			return []string{fmt.Sprintf("%s may be of type %s by inputSchema, but the Go type takes only %s", describe(path), declared, shape.Type)}
		}
	}
	within := func(key string) []string { return append(slices.Clip(path), key) }
	if shape.Item != nil {
		return drift(input, *shape.Item, within("*"))
	}
	keys := input.Keys(path)
	// Within the arguments, an object with no properties declared is left to the code on purpose.
	if !shape.Struct || len(keys) == 0 && len(path) > 0 {
		return nil
	}
	fields := slices.Sorted(maps.Keys(shape.Fields))
	for _, key := range keys {
		if i := slices.IndexFunc(fields, sameKey(key)); i >= 0 {
			found = append(found, drift(input, shape.Fields[fields[i]], within(key))...)
		} else {
			found = append(found, fmt.Sprintf("%s is in inputSchema but not in the Go struct, so its value is lost; add a field tagged `json:%q`", describe(within(key)), key))
		}
	}
	for _, field := range fields {
		if !slices.ContainsFunc(keys, sameKey(field)) {
			found = append(found, fmt.Sprintf("%s is in the Go struct but not in inputSchema, so no caller knows of it; declare it, or tag it `json:\"-\"`", describe(within(field))))
		}
	}
	return found
}

// sameKey matches as encoding/json does.
func sameKey(key string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(key, other) }
}

func describe(path []string) string {
	if len(path) == 0 {
		return "the input"
	}
	return strings.Join(path, ".")
}
