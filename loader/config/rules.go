package config

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
)

func (c *Config) finish(d *decoder, written yamlnode.Pair) {
	for _, p := range yamlnode.Pairs(yamlnode.Child(written.Value, "agents")) {
		if err := CheckAgentID(p.Key.Value); err != nil {
			d.Add(p.Key, "bad-value", err.Error(), "")
			delete(c.Agents, p.Key.Value)
		}
	}
	if _, listed := c.Agents[MainAgent]; !listed {
		c.Agents[MainAgent] = Agent{}
	}
	c.Policy.writtenIn = c
}

// finish refuses a rule that can match no repository, since a plugin would then be taken from anyone without a word.
func (r *TrustRule) finish(d *decoder, written yamlnode.Pair) {
	if d.required(written.Value, "a trust rule", "repository") != "" && !registry.IsPattern(r.Repository) {
		d.Add(yamlnode.Child(written.Value, "repository"), "bad-value",
			"a trust rule's repository must be HOST/PATH or oci:DIR, without a version", "write it like ghcr.io/acme/*")
	}
	d.required(written.Value, "a trust rule", "key")
}

func (m *Mirror) finish(d *decoder, written yamlnode.Pair) {
	prefix := func(key string) string {
		// PREFIX/* is how a trust rule would say PREFIX.
		prefix := strings.TrimSuffix(d.required(written.Value, "a mirror", key), "/*")
		if prefix != "" && !registry.IsPrefix(prefix) {
			d.Add(yamlnode.Child(written.Value, key), "bad-value",
				"a mirror's "+key+" must be HOST/PATH or oci:DIR, without a scheme, pattern or version", "write it like ghcr.io/acme")
		}
		return prefix
	}
	m.From, m.To = prefix("from"), prefix("to")
}

// refuseBlank refuses a limit with nothing after its colon, as when a list's last item is deleted.
// Read as not set, it would allow everything.
func (d *decoder) refuseBlank(limit yamlnode.Pair, path ...string) {
	if limit.Key != nil && yamlnode.IsNull(limit.Value) {
		d.Add(limit.Key, "bad-value", FormatKey(path)+" has no value",
			"give it one ([] is an empty list), or remove the key to set no limit")
	}
}

func (*Policy) finish(d *decoder, written yamlnode.Pair) {
	for _, p := range yamlnode.Pairs(written.Value) {
		d.refuseBlank(p, "policy", p.Key.Value)
	}
	check := func(key, want string, valid func(string) bool) {
		for _, item := range items(yamlnode.Child(written.Value, key)) {
			if !valid(item.Value) {
				d.Add(item, "bad-value", "policy."+key+" takes "+want, "")
			}
		}
	}
	check("sources", "HOST/PATH or oci:DIR without a version, such as ghcr.io/acme/*", registry.IsPattern)
	check("network", "HOST or HOST:PORT, such as *.acme.example", func(text string) bool {
		grant, err := schema.ParseNetworkGrant(text)
		return err == nil && grant.Config == nil
	})
	for _, key := range []string{"workspace", "files"} {
		check(key, "none, read or write", func(text string) bool {
			return slices.Contains([]schema.Access{schema.AccessNone, schema.AccessRead, schema.AccessWrite}, schema.Access(text))
		})
	}
	check("hooks", "the names of hooks, such as after_tool_call", func(text string) bool {
		return schema.HookName(text).Exists()
	})
}

func (g *Gateway) finish(d *decoder, written yamlnode.Pair) {
	if _, _, err := net.SplitHostPort(g.Listen); err != nil {
		at := yamlnode.Child(written.Value, "listen")
		if textOf(at) != g.Listen { // it came from a flag or a variable
			at = nil
		}
		d.Add(at, "bad-value", "gateway.listen must be HOST:PORT", "write it like 127.0.0.1:18700")
	}
}

func (*Caller) finish(d *decoder, written yamlnode.Pair) {
	if name := written.Key.Value; CheckAgentID(name) != nil {
		d.Add(written.Key, "bad-value", fmt.Sprintf("%q is not a caller's name", name), "use up to 64 letters, digits, - and _")
	}
}

func (a *Agent) finish(d *decoder, written yamlnode.Pair) {
	d.refuseBlank(yamlnode.Member(written.Value, "tools"), "agents", written.Key.Value, "tools")
	// Here a bare ~ is the home folder, and not YAML's null.
	if n := yamlnode.Child(written.Value, "workspace"); n != nil && n.Value == "~" {
		a.Workspace = "~"
	}
	// A model is put together one `config set` at a time, so only its address is required.
	if model := yamlnode.Child(written.Value, "model"); len(yamlnode.Pairs(model)) == 0 || d.required(model, "a model", "url") == "" {
		a.Model = nil
	}
}

func (l *Limits) finish(d *decoder, written yamlnode.Pair) {
	l.ToolTimeoutSet = textOf(yamlnode.Child(written.Value, "toolTimeout")) != ""
	if d.overrides != nil {
		_, overridden := d.overrides.layers.Get("limits.toolTimeout").(string)
		l.ToolTimeoutSet = l.ToolTimeoutSet || overridden
	}
}

func (c *Channel) finish(d *decoder, written yamlnode.Pair) {
	if err := CheckAgentID(c.Agent); err != nil {
		d.Add(yamlnode.Child(written.Value, "agent"), "bad-value", err.Error(), "")
	}
}

// finish checks the entry apart from the rest of the config, so that a mistake in it stops this plugin alone.
func (p *Plugin) finish(d *decoder, written yamlnode.Pair) {
	own, path := yamlnode.Report{File: d.File}, EntryPath(written.Key.Value)
	checkShape(&own, written.Value, format().at(path), path)
	if err := schema.CheckID(written.Key.Value); err != nil {
		own.Add(written.Key, "bad-value", err.Error(), "")
	}
	if err := schema.CheckID(p.Plugin); p.Plugin != "" && err != nil {
		own.Add(yamlnode.Child(written.Value, "plugin"), "bad-value", err.Error(), "")
	}
	if err := CheckPrefix(p.Prefix); err != nil {
		own.Add(yamlnode.Child(written.Value, "prefix"), "bad-value", err.Error(), "")
		p.Prefix = ""
	}
	p.Problems, p.config = own.Findings, yamlnode.Child(written.Value, "config")
}

// CheckPrefix refuses a prefix that cannot be part of a tool's name.
func CheckPrefix(prefix string) error {
	if prefix != "" && !isVariableName(strings.ReplaceAll(prefix, "-", "_")) {
		return fmt.Errorf("%.100q is not a prefix; use letters, digits, - and _", prefix)
	}
	return nil
}

func (d *decoder) required(section *yaml.Node, what, key string) string {
	text := textOf(yamlnode.Child(section, key))
	if text == "" {
		d.Add(section, ruleMissingKey, fmt.Sprintf("%s needs %q", what, key), "")
	}
	return text
}
