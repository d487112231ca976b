package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema/diag"
)

const (
	// Claude Code puts mcp__SERVER__ before a tool's name, and its API takes 64 characters.
	maxPortableName = 64 - len("mcp__openclaw__")
	maxPortableKey  = 64
)

// clientWarnings finds what is valid in a manifest, but makes some client drop a tool or refuse a whole request.
func (s *Source) clientWarnings() (warnings diag.List) {
	for name, tool := range s.Manifest.Tools {
		warn := func(message, fix string, path ...string) {
			warnings = append(warnings, diag.Diagnostic{
				Position: s.Position(slices.Concat([]string{"tools", name}, path)...), Rule: "client-compatibility",
				Severity: diag.Warning, Message: "tool " + name + ": " + message, Fix: fix,
			})
		}
		if len(name) > maxPortableName {
			warn("Claude Code puts mcp__openclaw__ before the name, which is then longer than the 64 characters that it takes",
				fmt.Sprintf("keep it to %d", maxPortableName))
		}
		var input struct {
			Properties          map[string]ignored
			OneOf, AnyOf, AllOf *ignored
		}
		_ = json.Unmarshal(tool.InputSchema, &input) // it is a valid schema
		for _, key := range slices.Sorted(maps.Keys(input.Properties)) {
			if !isPortableKey(key) {
				warn(fmt.Sprintf("Claude Code drops a tool with the key %.100q", key),
					"use up to 64 letters, digits, _, . and -", "inputSchema", "properties", key)
			}
		}
		for keyword, value := range map[string]*ignored{"oneOf": input.OneOf, "anyOf": input.AnyOf, "allOf": input.AllOf} {
			if value != nil {
				warn("Claude Code and OpenAI's API refuse a schema with "+keyword+" at its top",
					"move it into a property, or check it in the handler", "inputSchema", keyword)
			}
		}
		if bytes.Contains(tool.InputSchema, []byte(`"x-mcp-header":`)) {
			warn("x-mcp-header is not shown to MCP clients, since the host does not check such headers", "", "inputSchema")
		}
	}
	return warnings
}

// ignored decodes from any JSON, and keeps none of it.
type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

func isPortableKey(key string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	return key != "" && len(key) <= maxPortableKey && strings.Trim(key, allowed) == ""
}
