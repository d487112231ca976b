package diff

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff/internal/compat"
)

// Compare lists every change from prev to next, by class, beginning with those of [Widens].
// Neither the version nor the order of lists and keys is a change. With no prev, all of next is new.
func Compare(prev, next *schema.Manifest) []Change {
	found := changes(Widens(prev, next))
	for i, change := range found {
		found[i].Path = locate(next, change.Path)
	}
	found.serverDetails(prev, next)
	if prev == nil {
		found.toolChanges(nil, next.Tools, nil)
		return found
	}
	budget := new(compat.Budget)
	found.withdrawals(prev, next)
	found.details(prev, next)
	found.schemas("config", at("configSchema"), prev.ConfigSchema, next.ConfigSchema, budget)
	found.toolChanges(prev.Tools, next.Tools, budget)
	found.entryChanges(prev, next)
	found.narrowings(GrantsOf(prev), GrantsOf(next))
	slices.SortStableFunc(found, func(a, b Change) int { return a.Class.Rank() - b.Class.Rank() })
	return found
}

// locate turns a path into [Grants], where lists are sets, into one into the manifest.
func locate(m *schema.Manifest, path []string) []string {
	last, index := len(path)-1, -1
	switch list := path[:last]; {
	case slices.Equal(list, at("secrets")):
		index = slices.Index(m.Secrets, path[last])
	case slices.Equal(list, at("permissions", "network")):
		index = slices.IndexFunc(m.Permissions.Network, func(grant string) bool { return normalGrant(grant) == path[last] })
	case slices.Equal(list, at("permissions", "files")):
		index = slices.IndexFunc(m.Permissions.Files, func(grant schema.FileGrant) bool { return grant.Path == path[last] })
	}
	if index < 0 {
		return path
	}
	return append(path[:last:last], strconv.Itoa(index))
}

func (cs *changes) details(prev, next *schema.Manifest) {
	if prev.ID != next.ID {
		cs.add(idChanged, at("id"), "had the id %s, and now has %s", prev.ID, next.ID)
	}
	cs.text(detailChanged, at("name"), "its name", prev.Name, next.Name)
	cs.text(detailChanged, at("description"), "its description", prev.Description, next.Description)
	cs.text(detailChanged, at("license"), "its licence", prev.License, next.License)
	cs.text(detailChanged, at("source"), "the address of its source", prev.Source, next.Source)
}

// text reports a text that differs, in full.
func (cs *changes) text(r Rule, path []string, what diag.Prose, before, after string) {
	if before != after {
		change := r.Change(path, "changes %s", what)
		change.Before, change.After = before, after
		*cs = append(*cs, change)
	}
}

func (cs *changes) toolChanges(prev, next map[string]schema.Tool, budget *compat.Budget) {
	for _, name := range without(sortedKeys(prev), sortedKeys(next)) {
		cs.add(toolRemoved, at("tools"), "removes the tool %s", name)
	}
	for _, name := range sortedKeys(next) {
		tool := next[name]
		field := func(key string) []string { return at("tools", name, key) }
		had, known := prev[name]
		if !known {
			change := toolAdded.Change(at("tools", name), "adds the tool %s", name)
			change.Tool, change.After, change.Arguments = name, tool.Description, compat.Properties(tool.InputSchema)
			*cs = append(*cs, change)
			continue
		}
		if had.EnabledByDefault && !tool.EnabledByDefault {
			cs.add(toolSwitchedOff, field("enabledByDefault"), "keeps the tool %s off until it is enabled", name)
		}
		if had.ReadOnly && !tool.ReadOnly {
			cs.add(toolWrites, field("readOnly"), "no longer promises that the tool %s only reads", name)
		}
		if tool.Optional && !had.Optional {
			cs.add(toolOptional, field("optional"), "lets the operator switch off the tool %s", name)
		}
		cs.text(toolDescribed, field("description"), diag.Sayf("the description of the tool %s", name), had.Description, tool.Description)
		cs.schemas(diag.Sayf("tool %s", name), field("inputSchema"), had.InputSchema, tool.InputSchema, budget)
		cs.toolKeyChanges(name, had, tool)
		cs.resultChanges(name, had, tool, budget)
	}
}

func (cs *changes) schemas(subject diag.Prose, path []string, prev, next json.RawMessage, budget *compat.Budget) {
	byKind := [...]Rule{
		compat.RequiredAdded: requiredAdded, compat.PropertyRemoved: propertyRemoved, compat.TypeNarrowed: typeNarrowed,
		compat.EnumNarrowed: enumNarrowed, compat.BoundNarrowed: boundNarrowed, compat.PatternNarrowed: patternNarrowed,
		compat.ObjectClosed: objectClosed, compat.AlternativesNarrowed: choiceNarrowed, compat.OtherwiseNarrowed: schemaNarrowed,
		compat.Undecided: schemaUndecided, compat.PropertyAdded: propertyAdded, compat.Widened: schemaWidened,
		compat.TextChanged: schemaDescribed, compat.DefaultChanged: defaultChanged, compat.Rewritten: schemaRewritten,
	}
	for _, f := range compat.Compare(prev, next, budget) {
		*cs = append(*cs, schemaChange(byKind[f.Kind], subject, path, f))
	}
}

func schemaChange(r Rule, subject diag.Prose, path []string, f compat.Finding) Change {
	if f.Kind == compat.Undecided {
		f.Message += ", which is possibly breaking"
	}
	change := r.Change(slices.Concat(path, f.Path), "%s: %s", subject, f.Message)
	change.Before, change.After, change.Witness = f.Before, f.After, f.Witness
	return change
}

// entryChanges finds what callers lose among hooks, routes, channels and services.
func (cs *changes) entryChanges(prev, next *schema.Manifest) {
	for _, name := range sortedKeys(prev.Hooks) {
		had, path := prev.Hooks[name], at("hooks", string(name))
		switch hook, kept := next.Hooks[name]; {
		case !kept:
			cs.add(hookRemoved, path[:1], "removes its %s hook", name)
		case name.Blocking() && GuardsLess(had, hook):
			cs.add(guardNarrowed, path, "guards less: it now %s", describeHook(name, hook))
		}
	}
	for _, name := range sortedKeys(prev.Routes) {
		had, path := prev.Routes[name], at("routes", name)
		switch route, kept := next.Routes[name]; {
		case !kept:
			cs.add(routeRemoved, path[:1], "removes the route %s (%s)", name, had.Pattern())
		case !coversRoute(route, had):
			cs.add(routeNarrowed, path, "moves the route %s from %s to %s", name, had.Pattern(), route.Pattern())
		case had.Auth != route.Auth && route.Auth == schema.AuthGateway:
			cs.add(routeNarrowed, append(path, "auth"), "now needs the gateway's token on the route %s", name)
		}
	}
	for _, name := range sortedKeys(prev.Channels) {
		had := prev.Channels[name]
		channel, kept := next.Channels[name]
		if !kept {
			cs.add(channelRemoved, at("channels"), "removes the channel %s", name)
			continue
		}
		if lost := without(had.ChatTypes, channel.ChatTypes); len(lost) > 0 {
			cs.add(channelNarrowed, at("channels", name, "chatTypes"), "drops %s chats from the channel %s", diag.Series(lost, "and"), name)
		}
		cs.text(detailChanged, at("channels", name, "label"), diag.Sayf("the label of the channel %s", name), had.Label, channel.Label)
		cs.text(detailChanged, at("channels", name, "textChunkLimit"), diag.Sayf("the longest message of the channel %s", name),
			strconv.Itoa(had.TextChunkLimit), strconv.Itoa(channel.TextChunkLimit))
	}
	for _, name := range sortedKeys(prev.Services) {
		if service, kept := next.Services[name]; kept {
			cs.text(detailChanged, at("services", name, "description"), diag.Sayf("the description of the service %s", name), prev.Services[name].Description, service.Description)
		} else {
			cs.add(serviceRemoved, at("services"), "removes the service %s", name)
		}
	}
}

// GuardsLess reports whether a blocking hook covers fewer tools than it did, or no longer rewrites.
func GuardsLess(prev, next schema.Hook) bool {
	return !coversTools(next.Tools, prev.Tools) || prev.May == schema.MayRewrite && next.May != prev.May
}

// narrowings reports the grants that differ without being wider, unless something was said of them already.
func (cs *changes) narrowings(prev, next Grants) {
	cs.narrowedPermissions(prev, next)
	for _, key := range without(prev.Secrets, next.Secrets) {
		if coversSecret(next.Secrets, key) {
			cs.add(permissionShrunk, at("secrets"), "no longer lists the secret %s, which another entry covers", key)
		}
	}
	for _, name := range sortedKeys(next.Hooks) {
		path := at("hooks", string(name))
		before, _ := json.Marshal(prev.Hooks[name])
		after, _ := json.Marshal(next.Hooks[name])
		if !slices.ContainsFunc(*cs, func(c Change) bool { return len(c.Path) > 1 && slices.Equal(c.Path[:2], path) }) {
			cs.text(permissionShrunk, path, diag.Sayf("its %s hook, which can do no more than it could", name), string(before), string(after))
		}
	}
}
