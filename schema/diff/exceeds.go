package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Widens lists what next can do that prev could not. With no prev, that is all that next can do.
func Widens(prev, next *schema.Manifest) []Change { return Exceeds(GrantsOf(prev), GrantsOf(next)) }

// Exceeds lists what is wanted and not granted, in words for the person who must agree to it,
// the gravest first. Any difference that is not known to be harmless counts. Consent, review and
// the check of a locked release all decide by it.
func Exceeds(granted, wanted Grants) []Change {
	var found changes
	found.permissions(granted, wanted)
	found.hooks(granted.Hooks, wanted.Hooks)
	found.routes(granted.Routes, wanted.Routes)
	found.channels(granted.Channels, wanted.Channels)
	for _, name := range without(wanted.Services, granted.Services) {
		found.add(serviceAdded, at("services", name), "can run the service %s in the background", name)
	}
	found.secrets(granted.Secrets, wanted.Secrets)
	found.server(granted, wanted)
	found.limits(granted, wanted)
	found.tools(granted.Tools, wanted.Tools)
	return found
}

// WantsPermission reports whether the plugin asks for anything beyond offering tools.
func (g Grants) WantsPermission() bool {
	return slices.ContainsFunc(Exceeds(Grants{}, g), func(c Change) bool {
		return c.Rule != toolOffered.ID && c.Rule != serverAdded.ID
	})
}

func (cs *changes) secrets(granted, wanted []string) {
	for _, key := range without(wanted, granted) {
		cs.add(secretAdded, at("secrets", key), "can read the secret that you set as %s", key)
	}
	for _, key := range without(granted, wanted) {
		if !coversSecret(wanted, key) {
			cs.add(secretExposed, at("secrets"), "no longer keeps its setting %s secret, so the value can appear in output and logs", key)
		}
	}
}

func coversSecret(secrets []string, key string) bool {
	return slices.ContainsFunc(secrets, func(secret string) bool {
		return schema.ConfigPath(strings.Split(secret, ".")).Covers(strings.Split(key, "."))
	})
}

func (cs *changes) tools(granted, wanted map[string]ToolGrant) {
	for _, name := range sortedKeys(wanted) {
		tool := wanted[name]
		had, known := granted[name]
		if !known {
			cs.add(toolOffered, at("tools", name), "can offer the tool %s%s", name, describeSwitches(tool))
			(*cs)[len(*cs)-1].Tool = name
		}
		if tool.timeLimit() > had.timeLimit() {
			cs.add(toolTakesLonger, at("tools", name, "timeout"), "can take %s over a call to the tool %s, not %s",
				tool.timeLimit(), name, had.timeLimit())
		}
		if !known {
			continue
		}
		if tool.NonDestructive && !had.NonDestructive && !had.ReadOnly {
			cs.add(toolHarmless, at("tools", name, "destructive"),
				"says that the tool %s destroys nothing, so clients may run it without asking you", name)
		}
		if had.Optional && !tool.Optional {
			cs.add(toolForced, at("tools", name, "optional"), "no longer lets you switch off the tool %s", name)
		}
		if tool.EnabledByDefault && !had.EnabledByDefault {
			cs.add(toolSwitchedOn, at("tools", name, "enabledByDefault"), "turns on the tool %s, which was off until enabled", name)
		}
		if tool.ReadOnly && !had.ReadOnly {
			cs.add(toolReadOnly, at("tools", name, "readOnly"), "calls the tool %s read-only, so clients may run it without asking you", name)
		}
	}
}

func (cs *changes) hooks(granted, wanted map[schema.HookName]schema.Hook) {
	for _, name := range sortedKeys(wanted) {
		hook := wanted[name]
		field := func(key string) []string { return at("hooks", string(name), key) }
		had, known := granted[name]
		switch {
		case !known:
			cs.add(hookAdded, at("hooks", string(name)), "%s", describeHook(name, hook))
			continue
		case hook.May != had.May && had.May != schema.MayRewrite:
			cs.add(hookWidened, field("may"), "%s", describeHook(name, hook))
		case !coversTools(had.Tools, hook.Tools):
			cs.add(hookWidened, field("tools"), "%s", describeHook(name, hook))
		}
		// Either direction counts: the first hook sees what others would remove, and the last has the final word.
		if hook.Priority != had.Priority && (name.Blocking() || name == schema.BeforePromptBuild) {
			cs.add(hookWidened, field("priority"), "takes another turn among the %s hooks: priority %d, not %d", name, hook.Priority, had.Priority)
		}
		if deadline(hook) > deadline(had) {
			cs.add(hookWidened, field("timeout"), "can take %s over each %s, not %s", deadline(hook), name, deadline(had))
		}
	}
}

// deadline takes the host's default limit for a hook that declares none.
func deadline(h schema.Hook) time.Duration { return cmp.Or(h.Deadline(), 15*time.Second) }

// coversTools reports whether every name that matches wanted matches granted. A pattern that
// matches another pattern's text, stars and all, matches all that the other does.
func coversTools(granted, wanted []string) bool {
	if len(wanted) == 0 {
		wanted = []string{"*"}
	}
	return len(granted) == 0 || !slices.ContainsFunc(wanted, func(pattern string) bool {
		return !slices.ContainsFunc(granted, func(had string) bool { return schema.MatchName(had, pattern) })
	})
}

func (cs *changes) routes(granted, wanted map[string]schema.Route) {
	for _, name := range sortedKeys(wanted) {
		route := wanted[name]
		had, known := granted[name]
		switch {
		case !known:
			cs.add(routeAdded, at("routes", name), "%s", describeRoute(route))
		case route.Auth != had.Auth && route.Auth != schema.AuthGateway:
			cs.add(routeOpened, at("routes", name, "auth"), "%s", describeRoute(route))
		case !coversRoute(had, route):
			cs.add(routeWidened, at("routes", name), "%s", describeRoute(route))
		}
	}
}

func coversRoute(granted, wanted schema.Route) bool {
	return granted.Path == wanted.Path && (granted.Method == "" || granted.Method == wanted.Method)
}

func (cs *changes) channels(granted, wanted map[string]ChannelGrant) {
	for _, name := range sortedKeys(wanted) {
		had, known := granted[name]
		if !known {
			cs.add(channelAdded, at("channels", name), "can bring messages to your agents through the channel %s, say who sent them, and read the replies", name)
		} else if kinds := without(wanted[name].ChatTypes, had.ChatTypes); len(kinds) > 0 {
			cs.add(channelWidened, at("channels", name, "chatTypes"), "can bring messages from %s chats through the channel %s", diag.Series(kinds, "and"), name)
		}
	}
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// without gives the items of all that are not in some.
func without[T comparable](all, some []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return slices.Contains(some, item) })
}
