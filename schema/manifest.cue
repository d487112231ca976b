// The manifest format. manifest.schema.json is generated from it: run go generate after a change.
// It keeps to the subset of CUE that #input takes, and its comments become the schema's descriptions.
package manifest

import (
	"list"
	"strings"
	"struct"
)

// The manifest of an openclaw plugin: all that it offers, and all that it may touch.
#Manifest: {
	// Where an editor finds this schema. It is not published.
	$schema?: string

	// The version of the manifest format.
	apiVersion!: "openclaw.plugin/v1"

	// An id has up to 64 lower-case letters, digits and hyphens, and no hyphen first or last.
	id!: =~"^[a-z0-9]([a-z0-9-]{0,62}[a-z0-9])?$"

	// The name that people see; the id if absent.
	name?: #Text

	// A version is MAJOR.MINOR.PATCH, such as "1.2.0" or "2.0.0-rc.1", with no v before it.
	version!: strings.MaxRunes(128) & =~_version

	// What the plugin does.
	description!: #Text

	// An SPDX licence expression.
	license?: string

	// The URL of the source code.
	source?: string

	// A withdrawn version is written in full, such as "1.1.1", and has the reason why nobody should use it.
	withdrawn?: {[=~_version]: #Reason} & #Entries

	// Says that the plugin is no longer maintained, and what to use instead.
	deprecated?: #Reason

	// Runs an MCP server as the plugin's code, in place of a program that uses the SDK.
	mcp?: #Server

	// The JSON Schema of the plugin's config, which is always an object. Its defaults are applied.
	configSchema?: #ObjectSchema

	// Dotted config paths whose values are never shown or logged; * is any key or item.
	secrets?: [...string] & list.MaxItems(1000)

	// A tool's name has up to 64 letters, digits, _ and -.
	tools?: {[#Name]: #Tool} & #Entries

	// A channel's name has up to 64 letters, digits, _ and -.
	channels?: {[#Name]: #Channel} & #Entries

	// The events that the plugin hears.
	hooks?: {
		before_tool_call?: {#Hook, #Blocking, #OnTools}
		after_tool_call?: {#Hook, #OnTools}
		message_sending?: {#Hook, #Blocking}
		message_received?:    #Hook
		message_sent?:        #Hook
		before_prompt_build?: #Hook
		agent_end?:           #Hook
		session_start?:       #Hook
		session_end?:         #Hook
		gateway_start?:       #Hook
		gateway_stop?:        #Hook
	}

	// A route's name has up to 64 letters, digits, _ and -.
	routes?: {[#Name]: #Route} & #Entries

	// A service's name has up to 64 letters, digits, _ and -.
	services?: {[#Name]: #Service} & #Entries

	// All that the plugin may reach beyond its own folders.
	permissions: {
		// HOST[:PORT], *.DOMAIN[:PORT], * for any public address, or ${config.KEY}[:PORT].
		network?: [...string] & list.MaxItems(1000)

		// Access to the agent's workspace.
		workspace: *"none" | "read" | "write"

		// Paths that the operator sets in the config.
		files?: [...#FileGrant] & list.MaxItems(1000)

		// The memory ceiling.
		memoryMiB: int & >=16 & <=1048576 | *256
	}
}

#Server: {
	// What runs the server: the machine's Node, or nothing, for a static executable.
	runtime!: "node" | "native"

	// The script of a Node server, or the Go package of a native one, which is "." if absent.
	entry?: #Text

	// May hold ${config.KEY}, ${workspace} and ${stateDir}. A nested list is left out whole if a setting in it is unset.
	args?: [...(string | [...string] & list.MinItems(1))] & list.MaxItems(1000)

	// A variable's name has letters, digits and _, and no digit first.
	env?: {[=~"^[A-Za-z_][A-Za-z0-9_]{0,127}$"]: string} & #Entries

	// The tools that capture leaves out.
	omit?: [...#ToolPattern] & list.MaxItems(1000)

	// The server's text for the model, which capture writes.
	instructions?: string
}

#Tool: {
	// The name that people see.
	title?: #Text

	// What the tool does, for the model that chooses it.
	description: string | *""

	// Whether the operator may switch the tool off.
	optional: bool | *false

	// False keeps an optional tool off until the operator enables it.
	enabledByDefault: bool | *true

	// Whether the tool changes nothing; the MCP annotation of that name.
	readOnly: bool | *false

	// Whether the tool may delete or overwrite things; true if absent, unless it is read-only.
	destructive?: bool

	// A timeout is a duration such as "500ms" or "5s".
	timeout?: #Duration

	// The JSON Schema of the arguments, which are always an object. Its defaults are applied.
	inputSchema: #ObjectSchema

	// The JSON Schema of a result's structured content, which is always an object.
	outputSchema?: #ObjectSchema
}

#Channel: {
	// The name that people see; the channel's own if absent.
	label?: #Text

	// The kinds of chat that the channel has.
	chatTypes: [...("direct" | "group")] & list.MinItems(1) & list.UniqueItems() | *["direct"]

	// The longest message that the channel sends, in UTF-16 code units; 0 is no limit.
	textChunkLimit: int & >=0 & <=2147483647 | *0
}

#Hook: {
	// Hooks of one event run highest first.
	priority: int32 | *0

	// A timeout is a duration such as "500ms" or "5s".
	timeout?: #Duration
}

#Blocking: {
	// Whether the hook may block its event, or rewrite it.
	may: *"block" | "rewrite"
}

#OnTools: {
	// The tools that the hook sees; all if absent.
	tools?: [...#ToolPattern] & list.MinItems(1)
}

// A tool pattern has letters, digits, _ and -, with * for any run of characters.
#ToolPattern: =~"^[A-Za-z0-9_*-]{1,128}$"

#Route: {
	// The HTTP method; every method if absent.
	method?: "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE" | "OPTIONS"

	// A path starts with / and has no spaces, query or fragment. {name} matches a segment, {name...} the rest.
	path!: =~"^/[^\\x00-\\x20\\x7f?#]*$" & strings.MaxRunes(1024)

	// Who authenticates callers: the gateway by its token, or the plugin itself.
	auth: *"gateway" | "plugin"
}

#Service: {
	// What the service does.
	description?: string
}

#FileGrant: {
	// ${config.KEY}.
	path!: string

	// Write includes read.
	access: *"read" | "write"
}

#ObjectSchema: {type: "object", ...}
#Entries: struct.MaxFields(1000)
#Name:    =~"^[A-Za-z0-9_-]{1,64}$"
#Text:    strings.MinRunes(1)
#Reason:  strings.MinRunes(1) & strings.MaxRunes(1000)

#Duration: =~"^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$"

_version:    "^\(_number)\\.\(_number)\\.\(_number)(-\(_prerelease)(\\.\(_prerelease))*)?(\\+\(_build)(\\.\(_build))*)?$"
_number:     "(0|[1-9][0-9]{0,17})"
_prerelease: "(\(_number)|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_build:      "[0-9A-Za-z-]+"
