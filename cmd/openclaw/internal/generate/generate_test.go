package generate

import (
	"encoding/json"
	"regexp"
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

func TestANewNameNeverTakesOverAnOldOne(t *testing.T) {
	// meanings maps each generated constant and field to the manifest's text that it stands for.
	meanings := func(values, keys string, tools ...string) map[string]string {
		m := &schema.Manifest{Tools: map[string]schema.Tool{}, ConfigSchema: json.RawMessage(
			`{"properties":{"op":{"enum":[` + values + `]},` + keys + `},"additionalProperties":false,"type":"object"}`)}
		for _, name := range tools {
			m.Tools[name] = schema.Tool{InputSchema: json.RawMessage(`{"type":"object"}`)}
		}
		source, err := Source(m)
		if err != nil {
			t.Fatal(err)
		}
		found := map[string]string{}
		for _, match := range regexp.MustCompile(`(?m)^\t(\w+) .*(?:= |json:)"([^",]*)`).FindAllStringSubmatch(string(source), -1) {
			found[match[1]] = match[2]
		}
		return found
	}
	before := meanings(`">", "-date", "c++", "m"`, `"id":{}`, "a_b")
	after := meanings(`"<=", ">", "date", "-date", "c", "c++", "M", "m"`, `"_id":{},"id":{}`, "a-b", "a_b")
	for name, was := range before {
		if now, kept := after[name]; kept && now != was {
			t.Errorf("%s stood for %q, and now for %q", name, was, now)
		}
	}
	for name, want := range map[string]string{
		"ConfigOpLessEqual": "<=", "ConfigOpMinusDate": "-date", "ConfigOpCPlusPlus": "c++", "ID_id": "id", "AB_a_bTool": "a_b",
	} {
		if after[name] != want {
			t.Errorf("%s is not %q: %v", name, want, after)
		}
	}
}
