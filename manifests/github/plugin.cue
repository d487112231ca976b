apiVersion:  "openclaw.plugin/v1"
id:          "github"
name:        "GitHub"
version:     "1.1.0"
description: "Search GitHub, read, open and comment on issues and pull requests, and hear of a repository's events."

configSchema: {
	type:                 "object"
	additionalProperties: false
	properties: {
		githubToken: {type: "string", description: "An access token. Without it there are no tools."}
		webhookSecret: {type: "string", description: "The webhook's secret. Without it every delivery is refused."}
		baseUrl: {type: "string", format: "uri", pattern: "^https?://", default: "https://api.github.com", description: "The REST API; https://HOST/api/v3 for GitHub Enterprise Server."}
	}
}
secrets: ["githubToken", "webhookSecret"]

tools: github_search: {
	description: "Search GitHub's issues and pull requests."
	optional:    true
	readOnly:    true
	inputSchema: {
		type: "object"
		required: ["query"]
		additionalProperties: false
		properties: {
			query: {type: "string", minLength: 1, maxLength: 4096, description: "Words and qualifiers, such as: crash repo:owner/name is:issue is:open label:bug"}
			sort: {type: "string", enum: ["created", "updated", "comments", "reactions"], description: "Highest or newest first. Without it, best match first."}
			limit: {type: "integer", minimum: 1, maximum: 1000, default: 20, description: "The most results to return."}
		}
	}
}

_thread: {
	action: {type: "string", enum: ["get", "create", "comment"], default: "get"}
	repo: {type: "string", pattern: "^[A-Za-z0-9_-]+/[A-Za-z0-9._-]+$", maxLength: 200, description: "owner/name"}
	number: {type: "integer", minimum: 1, maximum: 2147483647, description: "For get and comment."}
	title: {type: "string", maxLength: 256, description: "For create."}
	body: {type: "string", maxLength: 65536, description: "Markdown, for create and comment."}
	limit: {type: "integer", minimum: 0, maximum: 1000, default: 100, description: "For get: the most entries of each list to return, oldest first."}
}

tools: github_issue: {
	description: "Read an issue with its comments (get), open one (create), or comment on one (comment)."
	optional:    true
	inputSchema: {
		type: "object"
		required: ["repo"]
		additionalProperties: false
		properties: {
			_thread
			labels: {type: "array", items: type: "string", maxItems: 100, description: "For create."}
		}
	}
}

tools: github_pr: {
	description: "Read a pull request with its comments, reviews and changed files (get), open one (create), or comment on one (comment)."
	optional:    true
	inputSchema: {
		type: "object"
		required: ["repo"]
		additionalProperties: false
		properties: {
			_thread
			head: {type: "string", description: "For create: the branch with the changes, or owner:branch in a fork."}
			base: {type: "string", description: "For create: the branch to merge into."}
			draft: {type: "boolean", description: "For create."}
			patches: {type: "boolean", description: "For get: include each file's diff."}
		}
	}
}

// GitHub cannot send the gateway's token; the plugin checks its signature instead.
routes: webhook: {method: "POST", path: "/webhook", auth: "plugin"}
channels: github: {label: "GitHub events", chatTypes: ["group"]}

permissions: network: ["${config.baseUrl}"]
