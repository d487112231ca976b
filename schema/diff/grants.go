package diff

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/openclaw-go/openclaw/schema"
)

// Grants is all that a manifest lets a plugin do, without its prose and its schemas.
// The lock stores one per plugin as the record of consent, so its JSON form must last.
type Grants struct {
	// Network is sorted, and every fixed host in it has its port.
	Network []string `json:"network,omitempty"`
	// Workspace is empty for no access.
	Workspace schema.Access `json:"workspace,omitempty"`
	// Files is keyed by ${config.KEY}.
	Files     map[string]schema.Access `json:"files,omitempty"`
	MemoryMiB int                      `json:"memoryMiB,omitempty"`
	// Defaults holds, for each config path behind a grant or in a server's command, what the manifest puts there unasked.
	Defaults map[string][]string `json:"defaults,omitempty"`
	Secrets  []string            `json:"secrets,omitempty"`

	// Server is set for a plugin that is an MCP server.
	Server *ServerGrant `json:"mcp,omitempty"`

	Tools    map[string]ToolGrant            `json:"tools,omitempty"`
	Hooks    map[schema.HookName]schema.Hook `json:"hooks,omitempty"`
	Routes   map[string]schema.Route         `json:"routes,omitempty"`
	Channels map[string]ChannelGrant         `json:"channels,omitempty"`
	Services []string                        `json:"services,omitempty"`
}

// ChannelGrant holds the kinds of chat that a [schema.Channel] brings messages from.
type ChannelGrant struct {
	ChatTypes []string `json:"chatTypes,omitempty"`
}

// Equal reports whether the two would be stored alike.
func (g Grants) Equal(other Grants) bool {
	a, _ := json.Marshal(g)
	b, _ := json.Marshal(other)
	return bytes.Equal(a, b)
}

// NeedsLockVersion2 reports whether the grants hold a key that the first format of the lock lacks.
func (g Grants) NeedsLockVersion2() bool {
	for _, tool := range g.Tools {
		if tool.NonDestructive || tool.Timeout != "" {
			return true
		}
	}
	return g.Server != nil
}

// GrantsOf gives what a manifest asks for. A nil one is granted nothing.
func GrantsOf(m *schema.Manifest) Grants {
	if m == nil {
		return Grants{}
	}
	g := Grants{Secrets: sortedSet(m.Secrets), Services: sortedKeys(m.Services)}
	g.notePermissions(m)
	g.noteServer(m)
	for name, tool := range m.Tools {
		put(&g.Tools, name, toolGrantOf(tool))
	}
	for name, hook := range m.Hooks {
		hook.Tools = sortedSet(hook.Tools)
		put(&g.Hooks, name, hook)
	}
	for name, route := range m.Routes {
		put(&g.Routes, name, route)
	}
	for name, channel := range m.Channels {
		put(&g.Channels, name, ChannelGrant{sortedSet(channel.ChatTypes)})
	}
	return g
}

// put leaves a map nil until it has an entry, so that Grants come back from JSON as they went in.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
