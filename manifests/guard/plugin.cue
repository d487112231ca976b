apiVersion:  "openclaw.plugin/v1"
id:          "guard"
name:        "Guard"
version:     "1.1.0"
description: "Denies tool calls by tool, argument, agent and caller, and keeps an audit file of all calls."

configSchema: {
	type:                 "object"
	additionalProperties: false
	properties: {
		deny: {
			description: "A call that matches any of these rules is blocked."
			type:        "array"
			items: {
				type: "object"
				required: ["tool"]
				additionalProperties: false
				properties: {
					tool: {type: "string", pattern: "^[A-Za-z0-9_*-]+$", description: "A tool's name; * is any run of characters."}
					agent: {type: "string", pattern: "^[A-Za-z0-9_*-]+$", description: "An agent's id; * is any run of characters. Without it, every agent."}
					caller: {type: "string", pattern: "^[A-Za-z0-9_*-]+$", description: "A name under gateway.callers, likewise. Without it, anybody."}
					argument: {type: "string", pattern: "^[^.*]+(\\.[^.*]+)*$", description: "An argument's name, or a dotted path, at any depth. Without it, every argument."}
					pattern: {type: "string", description: "An RE2 expression to find in the argument, in any case. Without it, any value."}
					reason: {type: "string", description: "What the caller is told."}
				}
			}
		}
		auditDir: {type: "string", description: "The folder of audit.jsonl, as an absolute path. Without it, the plugin's state folder."}
		auditArguments: {type: "boolean", default: false, description: "Also record each call's arguments, which may hold secrets."}
		auditMaxKiB: {type: "integer", minimum: 1, maximum: 1073741824, default: 10240, description: "The size at which the audit file is rotated."}
		auditKeep: {type: "integer", minimum: 1, maximum: 1000, default: 10, description: "How many rotated files to keep."}
	}
}

hooks: before_tool_call: may: "block"
hooks: after_tool_call: {}

services: rotate: description: "Rotates the audit file."

permissions: files: [{path: "${config.auditDir}", access: "write"}]
