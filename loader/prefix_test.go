package loader_test

import (
	"encoding/json"
	"testing"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
)

func (r *rig) prefixed(id, prefix, entries string) loader.Plugin {
	r.config.Plugins[id] = config.Plugin{Enabled: true, Sandbox: true, Prefix: prefix}
	return r.plugin(id, entries, nil)
}

func TestHooksCoverAToolByEitherName(t *testing.T) {
	for _, filter := range [][]string{nil, {"obey"}, {"prod_*"}} {
		r := newRig(t)
		r.compiledIn = true
		s := r.open(r.prefixed("a", "prod_", "tool:obey"),
			r.hook("rewriter", schema.BeforeToolCall, 0, settings{"mark": "!"}, filter...),
			r.hook("guard", schema.BeforeToolCall, 0, settings{"mark": "no!"}, filter...),
			r.hook("watcher", schema.AfterToolCall, 0, nil, filter...))
		r.refuses(s, "obey", `{}`, loader.ErrNotFound)
		r.refuses(s, "prod_obey", `{"text":"no"}`, loader.ErrBlocked, "blocked prod_obey")
		r.contains(r.result(s, "prod_obey", `{"text":"yes"}`).Text(), `"yes!"`)
		r.check(r.host.Settle(r.Context()))
		if seen := r.noted("watcher after_tool_call prod_obey"); len(seen) != 1 {
			t.Errorf("with the filter %q, the observer saw %q", filter, seen)
		}
	}
}

func TestWhatAllowsMatchesOnlyThePrefixedName(t *testing.T) {
	for _, c := range []struct {
		tools config.Tools
		agent []string
		has   bool
	}{
		{tools: config.Tools{Enabled: []string{"prod_obey"}}, has: true},
		{tools: config.Tools{Enabled: []string{"obey"}}},
		{tools: config.Tools{Enabled: []string{"*"}, Disabled: []string{"obey"}}},
		{tools: config.Tools{Enabled: []string{"*"}, Disabled: []string{"prod_*"}}},
		{tools: config.Tools{Enabled: []string{"*"}}, agent: []string{"prod_obey"}, has: true},
		{tools: config.Tools{Enabled: []string{"*"}}, agent: []string{"obey"}},
	} {
		r := newRig(t)
		r.compiledIn = true
		p := r.prefixed("a", "prod_", "optional:obey")
		tool := p.Manifest.Tools["obey"]
		tool.EnabledByDefault = false
		p.Manifest.Tools["obey"] = tool
		main := r.config.Agents["main"]
		main.Tools = c.agent
		r.config.Tools, r.config.Agents["main"] = c.tools, main
		listed := must(r.open(p).Tools(r.Context()))
		if (len(listed) == 1) != c.has || c.has && (listed[0].Name != "prod_obey" || listed[0].Description == "") {
			t.Errorf("%+v: listed %+v", c, listed)
		}
	}
}

func TestAChannelIsConfiguredByItsPrefixedName(t *testing.T) {
	r := newRig(t)
	r.compiledIn = true
	r.config.Channels["chat"] = config.Channel{AllowFrom: []string{"eve"}}
	r.config.Channels["eu_chat"] = config.Channel{AllowFrom: []string{"ada"}}
	r.serve(parrot, r.prefixed("a", "eu_", "tool:obey channel:chat"), r.plugin("watcher", "hook:message_received", nil),
		r.hook("rewriter", schema.MessageSending, 0, settings{"mark": "!"}))
	order := `{"do":"deliver","messages":` + string(must(json.Marshal([]sdk.InboundMessage{from("ada", "hi"), from("eve", "psst")}))) + `}`
	r.contains(r.result(r.session("bulk"), "eu_obey", order).Text(), sdk.ErrNotAllowed.Error())
	r.check(r.host.Settle(r.Context()))
	r.equal(r.noted("send "), "a send ada hi!")
	r.equal(r.noted("watcher message"), "watcher message_received agent:main:eu_chat:direct:ada hi")
}
