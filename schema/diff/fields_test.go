package diff

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// full has every field of the manifest format.
func full(t *testing.T) *schema.Manifest {
	const hook = `"priority": 1, "timeout": "2s"`
	hooks := `"before_tool_call": {"may": "block", "tools": ["a"], ` + hook + `}, "after_tool_call": {"tools": ["a"], ` + hook + `},
		"message_sending": {"may": "block", ` + hook + `}`
	for _, name := range []string{"message_received", "message_sent", "before_prompt_build", "agent_end", "session_start", "session_end", "gateway_start", "gateway_stop"} {
		hooks += `, "` + name + `": {` + hook + `}`
	}
	return manifest(t, `"license": "MIT", "source": "https://example.com/p", "secrets": ["token"],
		"withdrawn": {"0.9.0": "W."}, "deprecated": "D.",
		"configSchema": {"type": "object", "properties": {"url": {"type": "string", "default": "a.example"}}},
		"tools": {"x": {"description": "T.", "optional": true, "outputSchema": {"type": "object"}, "inputSchema": {"type": "object", "properties": {"a": {}}}}},
		"channels": {"x": {"label": "C", "textChunkLimit": 100}}, "hooks": {`+hooks+`},
		"routes": {"x": {"method": "GET", "path": "/a"}}, "services": {"x": {"description": "S."}},
		"permissions": {"network": ["${config.url}"], "files": [{"path": "${config.dir}"}], "workspace": "read"}`)
}

// eachField visits every field of the manifest's definition, naming an entry x and an item 0.
func eachField(definition map[string]any, path []string, visit func([]string, map[string]any)) {
	if len(path) > 0 {
		visit(path, definition)
	}
	if len(path) > 0 && strings.HasSuffix(path[len(path)-1], "Schema") {
		return // a JSON Schema's own fields are the property test's
	}
	for _, keyword := range []string{"properties", "patternProperties"} {
		members, _ := definition[keyword].(map[string]any)
		for name, member := range members {
			if keyword == "patternProperties" {
				if name = "x"; path[0] == "withdrawn" {
					name = "0.9.0"
				}
			}
			eachField(member.(map[string]any), append(slices.Clip(path), name), visit)
		}
	}
	if items, ok := definition["items"].(map[string]any); ok {
		eachField(items, append(slices.Clip(path), "0"), visit)
	}
}

// edited gives the manifest with one value replaced, or removed if that is nil. It gives nil if the result is not valid.
func edited(m *schema.Manifest, path []string, value any) *schema.Manifest {
	tree, _ := jsoncheck.Decode(m.Canonical())
	parent, _ := jsoncheck.Lookup(tree, path[:len(path)-1]...)
	switch holder := parent.(type) {
	case map[string]any:
		if holder[path[len(path)-1]] = value; value == nil {
			delete(holder, path[len(path)-1])
		}
	case []any:
		i, _ := strconv.Atoi(path[len(path)-1])
		holder[i] = value
	}
	result, _ := schema.Parse(jsoncheck.Encode(tree))
	return result
}

func TestNoFieldChangesWithoutAFinding(t *testing.T) {
	withSDK := full(t)
	// A server cannot have hooks and the like, so its keys take a manifest of their own.
	withServer := manifest(t, server(`"args": [["a"]], "env": {"x": "a"}, "omit": ["a"], "instructions": "I."`))
	definition, _ := jsoncheck.Decode(schema.JSONSchema())
	eachField(definition.(map[string]any), nil, func(path []string, field map[string]any) {
		if _, fixed := field["const"]; fixed || path[0] == "$schema" || path[0] == "version" {
			// The first is not part of the result, and the version is for CheckVersion.
			return
		}
		original := withSDK
		if path[0] == "mcp" {
			original = withServer
		}
		values, _ := field["enum"].([]any)
		values = append(values, nil, true, false, json.Number("0"), json.Number("64"), json.Number("1024"), []any{"group"},
			"other", "2.0.0", "/b", "1s", "9s", "${config.other}", "https://example.com/q", map[string]any{"type": "object", "title": "T"},
			map[string]any{"path": "${config.other}"})
		tried := 0
		for _, value := range values {
			changed := edited(original, path, value)
			if changed == nil || bytes.Equal(changed.Canonical(), original.Canonical()) {
				continue
			}
			tried++
			if len(Compare(original, changed)) == 0 || len(Compare(changed, original)) == 0 {
				t.Errorf("%s can change to or from %v without a finding", strings.Join(path, "."), value)
			}
		}
		if tried == 0 {
			t.Errorf("%s was never changed: add it to full, or add a value that fits it", strings.Join(path, "."))
		}
	})
}
