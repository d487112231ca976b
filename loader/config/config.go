// Package config reads and edits openclaw.yaml, which says what the operator wants to run.
// Start at [Load]; [Config.PluginConfig] gives one plugin its settings, and [Config.Set] changes the file.
package config

import (
	"encoding/json"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// MainAgent is the agent that exists without an entry in the config.
const MainAgent = "main"

// The tagged fields in this file are the one list of the config's keys. Reading, checking, overriding, `config get`,
// `config set` and completion all follow from a field's type and its tags:
//
//	key      its name in the file
//	default  its value when it is not set
//	env      the variable, after OPENCLAW_PLUGINS_, that outranks the file
//	is       "path" for a file or folder, "place" for a registry or an oci: folder; both are made absolute
//
// A list or a pointer is nil when its key is not set. A rule that a type cannot state goes in a [finisher].

// Config is one reading of openclaw.yaml, with defaults filled in and paths made absolute.
type Config struct {
	Paths
	// Missing is set when File does not exist, so that every setting has its default.
	Missing bool
	// Version is the format of the file.
	Version int `key:"version" default:"1"`
	// StateDir takes every write at run time.
	StateDir string `key:"stateDir" env:"STATE_DIR" is:"path"`

	// Registry is where a bare plugin id is looked up; empty is the embedded registry.
	Registry           string      `key:"registry" env:"REGISTRY" is:"place"`
	InsecureRegistries []string    `key:"insecureRegistries" env:"INSECURE_REGISTRIES"`
	Trust              []TrustRule `key:"trust"`
	Mirrors            []Mirror    `key:"mirrors"`
	Catalogs           []string    `key:"catalogs" env:"CATALOGS" is:"place"`

	Policy  Policy  `key:"policy"`
	Gateway Gateway `key:"gateway"`
	// Agents always holds "main".
	Agents   map[string]Agent   `key:"agents"`
	Channels map[string]Channel `key:"channels"`
	Tools    Tools              `key:"tools"`
	Plugins  map[string]Plugin  `key:"plugins.entries"`
	Limits   Limits             `key:"limits"`

	root *yaml.Node
	// lender, if set, is the config whose folder and home the references in this one start from.
	lender *Config
	// unsaved holds secrets, by name, that are being checked before they are saved.
	unsaved map[string]string
	// sealed makes every reference fail.
	sealed bool
}

// TrustRule requires plugins from matching repositories to be signed with one key.
type TrustRule struct {
	Repository string `key:"repository"`
	// Key is the path of a PEM public key.
	Key string `key:"key" is:"path"`
}

// Mirror redirects the sources under one prefix to another.
type Mirror struct {
	From string `key:"from" is:"place"`
	To   string `key:"to" is:"place"`
}

// Policy is a ceiling on every plugin. A key that is not set limits nothing, except that any limit on
// permissions forbids running without a sandbox.
type Policy struct {
	// Sources are patterns, as in trust rules. None covers a source folder.
	Sources []string `key:"sources"`
	// Network is written as a manifest's grants are.
	Network    []string      `key:"network"`
	Workspace  schema.Access `key:"workspace"`
	Files      schema.Access `key:"files"`
	Hooks      []string      `key:"hooks"`
	Unconfined *bool         `key:"unconfined"`
	Unsigned   *bool         `key:"unsigned"`

	writtenIn *Config
}

// Gateway configures the HTTP server of `openclaw serve`.
type Gateway struct {
	Listen string `key:"listen" env:"GATEWAY_LISTEN" default:"127.0.0.1:18700"`
	// Token is empty when the gateway should make its own.
	Token Template `key:"token" env:"GATEWAY_TOKEN"`
	// AllowedOrigins are the browser origins that may call, beside the gateway's own.
	AllowedOrigins []string `key:"allowedOrigins" env:"GATEWAY_ALLOWED_ORIGINS"`
	// Callers have tokens of their own, beside the operator's Token.
	Callers map[string]Caller `key:"callers"`
}

// Caller is a client of the gateway that has only the rights listed here.
type Caller struct {
	Token Template `key:"token"`
	// Agents are those that it may act as.
	Agents []string `key:"agents"`
	// Routes lists paths beneath /plugins/, with * for any run of characters.
	Routes  []string `key:"routes"`
	Metrics bool     `key:"metrics"`
}

// Agent is one identity that sessions run under.
type Agent struct {
	// Workspace defaults to a folder of the agent's own under StateDir.
	Workspace string `key:"workspace" is:"path"`
	Sandboxed bool   `key:"sandboxed"`
	// Tools lists all that the agent may call, with * for any run of characters. Nil sets no limit.
	Tools []string `key:"tools"`
	// Model is nil for an agent that answers only /tool messages.
	Model *Model `key:"model"`
}

// Model is an OpenAI-compatible chat endpoint.
type Model struct {
	URL    string   `key:"url"`
	Name   string   `key:"name"`
	APIKey Template `key:"apiKey"`
	// Params is a JSON object of more fields for each request, or nil.
	Params json.RawMessage

	_ *yaml.Node `key:"params"`
}

// Channel says who may write to an agent through a channel, and what that agent can then call.
type Channel struct {
	Agent string `key:"agent" default:"main"`
	// AllowFrom lists sender ids; "*" is anybody.
	AllowFrom []string `key:"allowFrom"`
	// Tools lists tool names, with * for any run of characters.
	Tools []string `key:"tools"`
}

// Tools switches optional tools off and on.
type Tools struct {
	Disabled []string `key:"disabled"`
	Enabled  []string `key:"enabled"`
}

// Plugin is one entry under plugins.entries.
type Plugin struct {
	// Plugin is the id of the plugin that the entry is an instance of; see [Config.PluginID].
	Plugin string `key:"plugin"`
	// Prefix goes before the names of its tools and channels.
	Prefix string `key:"prefix"`
	// MemoryMiB, unless it is 0, is its memory ceiling in place of the manifest's.
	MemoryMiB int    `key:"memoryMiB"`
	Source    string `key:"source"`
	Version   string `key:"version"`
	// A switch that cannot be read keeps its default: a guard then blocks, and a plugin stays confined.
	Enabled bool `key:"enabled" default:"true"`
	Sandbox bool `key:"sandbox" default:"true"`
	// Problems are the mistakes in this entry. They stop this plugin and no other.
	Problems diag.List

	config *yaml.Node `key:"config"`
}

// Limits are the bounds that a deployment can raise.
type Limits struct {
	ExecutableMiB int `key:"executableMiB" env:"LIMITS_EXECUTABLE_MIB" default:"512"`
	// PayloadMiB bounds a tool's arguments, and its result.
	PayloadMiB int `key:"payloadMiB" env:"LIMITS_PAYLOAD_MIB" default:"16"`
	// InFlightMiB bounds the memory of all the arguments and results that a host holds at once.
	InFlightMiB int `key:"inFlightMiB" env:"LIMITS_IN_FLIGHT_MIB" default:"256"`
	// RouteBodyMiB bounds a request to a plugin's route.
	RouteBodyMiB int           `key:"routeBodyMiB" env:"LIMITS_ROUTE_BODY_MIB" default:"1024"`
	ToolTimeout  time.Duration `key:"toolTimeout" env:"LIMITS_TOOL_TIMEOUT" default:"60s"`
	HookTimeout  time.Duration `key:"hookTimeout" env:"LIMITS_HOOK_TIMEOUT" default:"15s"`
	SessionIdle  time.Duration `key:"sessionIdle" env:"LIMITS_SESSION_IDLE" default:"30m"`
	Sessions     int           `key:"sessions" env:"LIMITS_SESSIONS" default:"10000"`
	// ToolTimeoutSet says that the operator has written ToolTimeout, which then caps the timeouts of tools.
	ToolTimeoutSet bool
}
