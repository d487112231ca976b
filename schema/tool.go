package schema

import (
	"encoding/json"
	"slices"
	"time"
)

// DefaultToolTimeout is the time limit of a tool when neither its manifest nor the operator sets one.
const DefaultToolTimeout = time.Minute

// Tool is a function that an agent can call.
type Tool struct {
	// Title is the name that people see, if the tool has one.
	Title       string `json:"title,omitempty"`
	Description string `json:"description"`
	// Optional tools may be switched off by the operator.
	Optional         bool `json:"optional"`
	EnabledByDefault bool `json:"enabledByDefault"`
	ReadOnly         bool `json:"readOnly"`
	// Destructive is nil at its default; ask [Tool.MayDestroy].
	Destructive *bool `json:"destructive,omitempty"`
	// Timeout is a Go duration; empty is the host's limit.
	Timeout     string          `json:"timeout,omitempty"`
	InputSchema json.RawMessage `json:"inputSchema"`
	// OutputSchema is the shape of a result's structured content, and nil if the tool promises none.
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
}

// MayDestroy reports whether the tool may delete or overwrite things, as opposed to only reading or adding.
func (t Tool) MayDestroy() bool { return !t.ReadOnly && (t.Destructive == nil || *t.Destructive) }

// Deadline is Timeout as a duration, and 0 when the tool declares none.
func (t Tool) Deadline() time.Duration {
	timeout, _ := time.ParseDuration(t.Timeout)
	return timeout
}

// withoutDefaults clears the keys that the canonical form leaves out at their default.
func (t Tool) withoutDefaults() Tool {
	if t.ReadOnly || t.MayDestroy() {
		t.Destructive = nil
	}
	return t
}

func (r *rules) checkTool(path []string, tool map[string]any) {
	at := func(key string) []string { return append(slices.Clip(path), key) }
	for _, key := range []string{"inputSchema", "outputSchema"} {
		if schema, ok := tool[key].(map[string]any); ok {
			r.checkSchema(at(key), schema)
		}
	}
	if timeout, ok := tool["timeout"].(string); ok {
		r.checkTimeout(at("timeout"), timeout)
	}
	if tool["enabledByDefault"] == false && tool["optional"] == false {
		r.add(at("enabledByDefault"), "required-tool", "a required tool is always on", "add optional: true, or remove this")
	}
	if tool["destructive"] == true && tool["readOnly"] == true {
		r.add(at("destructive"), "invalid-value", "a read-only tool destroys nothing", "remove this, or readOnly")
	}
}
