package generate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema"
)

// Binding is a manifest in Go's terms.
type Binding struct {
	Tools                             []Tool
	Hooks, Routes, Services, Channels []Entry
	// Types are declarations, in order.
	Types []string
}

// Entry is one entry of the manifest, and the method that handles it.
type Entry struct {
	Name, Method, Description string
	// Constant holds Name, for a tool or a channel.
	Constant string
	// Signature is that of a hook's method.
	Signature string
}

// Tool is a tool's entry. Input is empty if it takes no arguments.
type Tool struct {
	Entry
	Input, Output string
	Optional      bool
}

// hookSignatures has the event and the results of each hook, as the SDK's On functions take them.
var hookSignatures = map[schema.HookName][2]string{
	schema.BeforeToolCall:    {"ToolCall", "(sdk.ToolCallVerdict, error)"},
	schema.AfterToolCall:     {"ToolCallOutcome", "error"},
	schema.MessageReceived:   {"MessageReceived", "error"},
	schema.MessageSending:    {"MessageSending", "(sdk.MessageVerdict, error)"},
	schema.MessageSent:       {"MessageSent", "error"},
	schema.BeforePromptBuild: {"MessageReceived", "(string, error)"},
	schema.AgentEnd:          {"AgentEnd", "error"},
	schema.SessionStart:      {"Session", "error"},
	schema.SessionEnd:        {"Session", "error"},
	schema.GatewayStart:      {"Gateway", "error"},
	schema.GatewayStop:       {"Gateway", "error"},
}

// Describe names and types every entry of m.
func Describe(m *schema.Manifest) (*Binding, error) {
	// Methods share one scope, so that one type can have them all.
	b, methods := &Binding{}, newScope("NewTools", "Offers", "EndSession")
	d := &declarations{names: newScope("Bind", "Plugin", "Tools", "Config")}
	config := m.ConfigSchema
	if config == nil {
		config = json.RawMessage(`{"type":"object"}`)
	}
	if _, err := d.root("Config", "is the plugin's config", config, false); err != nil {
		return nil, fmt.Errorf("configSchema: %w", err)
	}
	for _, name := range sortedKeys(m.Hooks) {
		signature := hookSignatures[name]
		b.Hooks = append(b.Hooks, Entry{
			Name: string(name), Method: methods.take(camel(string(name))),
			Signature: fmt.Sprintf("(ctx context.Context, event sdk.%s) %s", signature[0], signature[1]),
		})
	}
	routes, services := distinct(sortedKeys(m.Routes), camel), distinct(sortedKeys(m.Services), camel)
	channels, tools := distinct(sortedKeys(m.Channels), exported), distinct(sortedKeys(m.Tools), exported)
	for _, name := range sortedKeys(m.Routes) {
		b.Routes = append(b.Routes, Entry{
			Name: name, Method: methods.take("Serve" + routes[name]), Description: m.Routes[name].Pattern(),
		})
	}
	for _, name := range sortedKeys(m.Services) {
		// The template puts Start and Stop before this.
		method := strings.TrimPrefix(methods.take("Start"+services[name]), "Start")
		methods.take("Stop" + method)
		b.Services = append(b.Services, Entry{Name: name, Method: method, Description: m.Services[name].Description})
	}
	for _, name := range sortedKeys(m.Channels) {
		b.Channels = append(b.Channels, Entry{
			Name: name, Method: methods.take(channels[name] + "Channel"), Constant: d.names.take(channels[name] + "ChannelID"),
		})
	}
	for _, name := range sortedKeys(m.Tools) {
		tool, err := d.tool(name, methods.take(tools[name]), m.Tools[name])
		if err != nil {
			return nil, fmt.Errorf("tool %s: %w", name, err)
		}
		b.Tools = append(b.Tools, tool)
	}
	b.Types = d.texts
	return b, nil
}

func (d *declarations) tool(name, method string, declared schema.Tool) (t Tool, err error) {
	t.Entry = Entry{Name: name, Method: method, Description: declared.Description, Constant: d.names.take(method + "Tool")}
	t.Optional, t.Output = declared.Optional, "any"
	if !takesNothing(declared.InputSchema) {
		t.Input, err = d.root(d.names.take(method+"Input"), "holds the arguments of the tool "+name, declared.InputSchema, false)
	}
	if err == nil && declared.OutputSchema != nil {
		t.Output, err = d.root(d.names.take(method+"Output"), "is the result of the tool "+name, declared.OutputSchema, true)
	}
	return t, err
}

// takesNothing reports whether {} is the only object that a schema allows.
func takesNothing(text json.RawMessage) bool {
	root, err := outline(text)
	return err == nil && root.closed() && len(root.properties()) == 0
}

// UsesJSON reports whether the generated code needs encoding/json.
func (b *Binding) UsesJSON() bool {
	for _, text := range b.Types {
		for line := range strings.Lines(text) {
			// Text from the manifest is in comments, tags and quoted constants.
			if code := line[:strings.IndexAny(line+"/", "/`\"")]; strings.Contains(code, rawJSON) {
				return true
			}
		}
	}
	return false
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
