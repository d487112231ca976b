apiVersion:  "openclaw.plugin/v1"
id:          "notes"
name:        "Notes"
version:     "1.0.1"
description: "Keeps notes for each agent, and searches them."

tools: notes_add: {
	description: "Save a note. It outlasts this conversation, and every conversation of this agent can find it."
	inputSchema: {
		type: "object"
		required: ["text"]
		additionalProperties: false
		properties: text: {type: "string", minLength: 1, maxLength: 16384, description: "What to remember."}
	}
}

tools: notes_search: {
	description: "Find saved notes, newest first."
	readOnly:    true
	inputSchema: {
		type:                 "object"
		additionalProperties: false
		properties: {
			query: {type: "string", maxLength: 1024, description: "Words that a note must all contain, in any case. Without it, every note matches."}
			limit: {type: "integer", minimum: 1, maximum: 100, default: 20, description: "The most notes to return."}
		}
	}
}

permissions: memoryMiB: 128
