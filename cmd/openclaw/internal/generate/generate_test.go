package generate

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

func TestEveryHookAndAwkwardNamesCompile(t *testing.T) {
	t.Parallel()
	format, err := jsoncheck.Compile(schema.JSONSchema())
	if err != nil {
		t.Fatal(err)
	}
	m := &schema.Manifest{
		Tools: map[string]schema.Tool{}, Hooks: map[schema.HookName]schema.Hook{}, Routes: map[string]schema.Route{},
		Services: map[string]schema.Service{}, Channels: map[string]schema.Channel{},
	}
	for _, hook := range format.Keys([]string{"hooks"}) {
		m.Hooks[schema.HookName(hook)] = schema.Hook{}
	}
	const hostile = "*/\n}\n+build never\ngo:embed x\u202e"
	for _, name := range strings.Fields("a_b a-b aB _ - 1 agent_end new_tools offers stop_a_b serve_a_b a_b_channel config type") {
		m.Tools[name] = schema.Tool{Description: hostile, InputSchema: json.RawMessage(`{"type":"object"}`), Optional: len(name) > 3}
		m.Routes[name], m.Services[name], m.Channels[name] = schema.Route{Path: "/"}, schema.Service{Description: hostile}, schema.Channel{}
	}
	// One type may be both, so no method of the one may clash with one of the other.
	const program = "package main\n\ntype _ interface {\n\tPlugin\n\tTools\n}\n\nfunc main() { Bind(nil) }\n"
	for _, m := range []*schema.Manifest{m, {}} {
		text := program
		if len(m.Tools) == 0 {
			text = strings.Replace(text, "\tTools\n", "", 1)
		}
		if out, err := goCommand(t, m, text, "build", "-o", t.TempDir(), ".").CombinedOutput(); err != nil {
			t.Errorf("%v\n%.3000s", err, out)
		}
	}
}
