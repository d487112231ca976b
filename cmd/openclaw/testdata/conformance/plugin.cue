apiVersion:  "openclaw.plugin/v1"
id:          "conformance"
version:     "1.0.0"
description: "The tools that the MCP conformance suite calls, and some that try the limits of clients."

for name in [
	"simple_text", "image_content", "audio_content", "embedded_resource", "multiple_content_types",
	"error_handling", "tool_with_progress", "slow",
] {
	tools: "test_\(name)": {description: "A test of \(name).", #input: {}}
}

tools: test_large: {
	description: "Returns a structured result of 6 MB."
	#input: {}
	#output: {text!: string, pair!: [int, string]}
}

tools: json_schema_2020_12_tool: {
	description: "Has a schema of draft 2020-12."
	inputSchema: {
		$schema: "https://json-schema.org/draft/2020-12/schema"
		$defs: address: {type: "object", properties: city: type: "string"}
		properties: address: $ref: "#/$defs/address"
		additionalProperties: false
	}
}
