package schema

import (
	"encoding/json"
	"strings"
)

// APIVersion is the manifest format that this release reads and writes.
const APIVersion = "openclaw.plugin/v1"

// MaxManifestBytes is the most that a manifest may weigh, as written and in canonical form.
const MaxManifestBytes = 1 << 20

// DefaultMemoryMiB is the memory ceiling of a plugin that declares none.
const DefaultMemoryMiB = 256

// Manifest is a valid plugin manifest with every default filled in.
// Treat one as read-only: hosts share it between goroutines.
type Manifest struct {
	APIVersion   string             `json:"apiVersion"`
	ID           string             `json:"id"`
	Name         string             `json:"name"`
	Version      string             `json:"version"`
	Description  string             `json:"description"`
	License      string             `json:"license,omitempty"`
	Source       string             `json:"source,omitempty"`
	Withdrawn    map[string]string  `json:"withdrawn,omitempty"`
	Deprecated   string             `json:"deprecated,omitempty"`
	MCP          *Server            `json:"mcp,omitempty"`
	ConfigSchema json.RawMessage    `json:"configSchema,omitempty"`
	Secrets      []string           `json:"secrets,omitempty"`
	Tools        map[string]Tool    `json:"tools,omitempty"`
	Channels     map[string]Channel `json:"channels,omitempty"`
	Hooks        map[HookName]Hook  `json:"hooks,omitempty"`
	Routes       map[string]Route   `json:"routes,omitempty"`
	Services     map[string]Service `json:"services,omitempty"`
	Permissions  Permissions        `json:"permissions"`
}

// Channel is the dock of a messaging channel: what a host knows of it without starting the plugin.
type Channel struct {
	Label     string   `json:"label"`
	ChatTypes []string `json:"chatTypes"`
	// TextChunkLimit is the longest message that the channel sends, in UTF-16 code units; 0 is no limit.
	TextChunkLimit int `json:"textChunkLimit,omitempty"`
}

// RouteAuth says who authenticates a route's callers.
type RouteAuth string

// The ways to authenticate a route.
const (
	AuthGateway RouteAuth = "gateway"
	AuthPlugin  RouteAuth = "plugin"
)

// Route is an HTTP endpoint under /plugins/<id>/.
type Route struct {
	// Method is empty for every method.
	Method string `json:"method,omitempty"`
	// Path is a net/http.ServeMux path pattern.
	Path string    `json:"path"`
	Auth RouteAuth `json:"auth"`
}

// Pattern gives the route as net/http.ServeMux takes it.
func (r Route) Pattern() string { return strings.TrimSpace(r.Method + " " + r.Path) }

// Service is background work that runs while the gateway does.
type Service struct {
	Description string `json:"description,omitempty"`
}

// Access is a level of file access.
type Access string

// The levels of file access. Write includes read.
const (
	AccessNone  Access = "none"
	AccessRead  Access = "read"
	AccessWrite Access = "write"
)

// Permissions is all that a plugin may reach beyond its own folders.
type Permissions struct {
	Network   []string    `json:"network,omitempty"`
	Workspace Access      `json:"workspace"`
	Files     []FileGrant `json:"files,omitempty"`
	MemoryMiB int         `json:"memoryMiB"`
}

// FileGrant opens the path that the operator sets at one config key.
type FileGrant struct {
	// Path is ${config.KEY}.
	Path   string `json:"path"`
	Access Access `json:"access"`
}
