package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/configfile"
	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// Candidate is as much as is known of a plugin that a [Policy] is to judge.
type Candidate struct {
	// ID is its entry in the config.
	ID     string
	Grants diff.Grants
	// Settings is its config as JSON, which holds the hosts behind ${config.KEY} grants.
	Settings json.RawMessage
	// LacksDefaults is set if the manifest's defaults have not been put into Settings.
	LacksDefaults bool
	Unconfined    bool
	// Source is where it comes from. If it is nil, neither that nor Signed is judged.
	Source *registry.Reference
	Signed bool
	// Locate, if set, finds a path of the manifest in its file.
	Locate func(path ...string) diag.Position
}

// LoadPolicy reads the policy of a YAML file that was named for it, and so must have one.
func LoadPolicy(file string) (Policy, error) {
	data, err := configfile.Read(os.Open(file))
	if err != nil {
		return Policy{}, err
	}
	c, err := Parse(file, data)
	if err != nil {
		return Policy{}, err
	}
	if !c.Policy.IsWritten() {
		return Policy{}, fmt.Errorf("%s has no policy key", file)
	}
	return c.Policy, nil
}

func (p Policy) config() *Config { return cmp.Or(p.writtenIn, new(Config)) }

// IsWritten reports whether the policy's file has the key at all.
func (p Policy) IsWritten() bool { return yamlnode.Child(p.config().root, "policy") != nil }

func (p Policy) allowsUnconfined() bool {
	if p.Unconfined != nil {
		return *p.Unconfined
	}
	// Without a sandbox, nothing would enforce a limit on permissions.
	return p.Network == nil && p.Workspace == "" && p.Files == "" && p.Hooks == nil
}

func (p Policy) allowsUnsigned() bool { return p.Unsigned == nil || *p.Unsigned }

// CheckPolicy lists all that the config's policy refuses of a plugin, as a [diag.List].
func (c *Config) CheckPolicy(plugin Candidate) error { return c.Policy.Refusals(plugin, c).Err() }

// CheckManifest lists what the policy refuses of a manifest by itself. locate finds a path of it in its file.
func (p Policy) CheckManifest(m *schema.Manifest, locate func(path ...string) diag.Position) diag.List {
	plugin := Candidate{ID: m.ID, Grants: diff.GrantsOf(m), LacksDefaults: true}
	plugin.LocateIn(m, locate)
	return p.Refusals(plugin, new(Config))
}

// LocateIn sets Locate from a function that takes a list's items by number, as a manifest's file has them.
func (c *Candidate) LocateIn(m *schema.Manifest, locate func(path ...string) diag.Position) {
	c.Locate = func(path ...string) diag.Position {
		if len(path) != 3 || path[0] != "permissions" {
			return locate(path...)
		}
		i := slices.IndexFunc(m.Permissions.Files, func(grant schema.FileGrant) bool { return grant.Path == path[2] })
		if path[1] == "network" {
			i = slices.IndexFunc(m.Permissions.Network, func(text string) bool {
				grant, _ := schema.ParseNetworkGrant(text)
				return text == path[2] || grant.Normal().String() == path[2]
			})
		}
		return locate(path[0], path[1], strconv.Itoa(i))
	}
}

// Refusals lists all that the policy refuses of a plugin whose entry is in the config in.
// Each finding stands at the plugin's line, and names the policy's.
func (p Policy) Refusals(plugin Candidate, in *Config) (found diag.List) {
	refuse := func(at diag.Position, key, what string) {
		message := fmt.Sprintf("%s, which policy.%s at %s does not allow", what, key, p.config().Position("policy", key))
		found = append(found, diag.Diagnostic{Position: at, Rule: "policy", Plugin: plugin.ID, Message: message})
	}
	inEntry := func(keys ...string) diag.Position {
		if _, has := in.Plugins[plugin.ID]; !has {
			return diag.Position{}
		}
		return in.Position(EntryPath(plugin.ID, keys...)...)
	}
	refuseInManifest := func(path []string, key, what string) {
		at := inEntry()
		if plugin.Locate != nil {
			at = plugin.Locate(path...)
		}
		refuse(at, key, fmt.Sprintf("%s (%s)", what, manifestLine(path)))
	}
	if source := plugin.Source; source != nil && !p.allowsSource(*source, in.Resolver()) {
		refuse(inEntry("source"), "sources", "comes from "+source.Repository())
	}
	if plugin.Source != nil && !plugin.Signed && !p.allowsUnsigned() {
		refuse(inEntry("source"), "unsigned", "has no signature")
	}
	if plugin.Unconfined && !p.allowsUnconfined() {
		refuse(inEntry("sandbox"), "unconfined", "would run without a sandbox")
	}
	for _, excess := range diff.Exceeds(p.ceilingFor(plugin.Grants), plugin.Grants) {
		key := excess.Path[0]
		if key == "permissions" {
			key = excess.Path[1]
		}
		refuseInManifest(excess.Path, key, excess.Message)
	}
	for _, host := range p.hostsInSettings(plugin) {
		switch {
		case coversHost(p.Network, host.Host):
		case host.defaultOf != "":
			path := []string{"permissions", "network", host.defaultOf}
			refuseInManifest(path, "network", "can by default connect to "+host.Grant().String())
		default: // the value may be a secret
			at := inEntry(append([]string{"config"}, strings.Split(host.Key, ".")...)...)
			refuse(at, "network", "can connect to the address in its setting "+host.Key)
		}
	}
	return found
}

// manifestLine spells a path of a manifest, whose last step may be an item of a list.
func manifestLine(path []string) string {
	if len(path) == 3 && path[0] == "permissions" {
		return fmt.Sprintf("%s.%s: %q", path[0], path[1], path[2])
	}
	return strings.Join(path, ".")
}

// allowsSource reads the source as from does, and the patterns as the policy's own config does.
func (p Policy) allowsSource(source registry.Reference, from registry.Resolver) bool {
	if p.Sources == nil {
		return true
	}
	source, err := from.Resolve(source)
	return err == nil && slices.ContainsFunc(p.Sources, func(pattern string) bool {
		return p.config().Resolver().Covers(pattern, source)
	})
}

// ceilingFor lowers what a plugin wants to what the policy allows, so that [diff.Exceeds] finds the difference.
func (p Policy) ceilingFor(wanted diff.Grants) diff.Grants {
	ceiling := wanted
	if p.Network != nil {
		ceiling.Network = slices.Concat(p.Network, settingGrants(wanted)) // those are judged by their values
	}
	ceiling.Workspace = cmp.Or(p.Workspace, wanted.Workspace)
	if p.Files != "" {
		ceiling.Files = map[string]schema.Access{}
		for path := range wanted.Files {
			ceiling.Files[path] = p.Files
		}
	}
	if p.Hooks != nil {
		ceiling.Hooks = maps.Clone(wanted.Hooks)
		maps.DeleteFunc(ceiling.Hooks, func(name schema.HookName, _ schema.Hook) bool {
			return !slices.Contains(p.Hooks, string(name))
		})
	}
	return ceiling
}

// Loosens lists the keys under which p allows something that before did not.
func (p Policy) Loosens(before Policy) (keys []string) {
	gains := func(now, was []string) bool {
		return was != nil && (now == nil || slices.ContainsFunc(now, func(item string) bool { return !slices.Contains(was, item) }))
	}
	rises := func(now, was schema.Access) bool { return was != "" && !was.Covers(cmp.Or(now, schema.AccessWrite)) }
	newHosts := slices.DeleteFunc(slices.Clone(p.Network), func(text string) bool { return slices.Contains(before.Network, text) })
	for key, looser := range map[string]bool{
		"sources": gains(p.Sources, before.Sources),
		// To name a host that * covered lets it lead to a private address.
		"network":    before.Network != nil && (p.Network == nil || !coversAll(before.namedHosts(), newHosts)),
		"workspace":  rises(p.Workspace, before.Workspace),
		"files":      rises(p.Files, before.Files),
		"hooks":      gains(p.Hooks, before.Hooks),
		"unconfined": p.allowsUnconfined() && !before.allowsUnconfined(),
		"unsigned":   p.allowsUnsigned() && !before.allowsUnsigned(),
	} {
		if looser {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Describe gives the value of one of the policy's keys, for a message.
func (p Policy) Describe(key string) string {
	switch n := yamlnode.Child(p.config().root, "policy", key); {
	case key == "unconfined":
		return strconv.FormatBool(p.allowsUnconfined())
	case yamlnode.IsNull(n):
		return "not set"
	case n.Kind == yaml.SequenceNode:
		return "[" + strings.Join(textsOf(n), ", ") + "]"
	default:
		return n.Value
	}
}
