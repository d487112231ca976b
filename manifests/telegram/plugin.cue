apiVersion:  "openclaw.plugin/v1"
id:          "telegram"
name:        "Telegram"
version:     "1.0.1"
description: "Lets people talk to an agent through a Telegram bot."

_token: {type: "string", pattern: "^[A-Za-z0-9:_-]*$", description: "The token that @BotFather gave the bot."}

configSchema: {
	type:                 "object"
	additionalProperties: false
	properties: {
		botToken: _token
		accounts: {
			description: "More bots, by a name of your choice."
			type:        "object"
			additionalProperties: {
				type: "object"
				required: ["botToken"]
				additionalProperties: false
				properties: botToken: _token
			}
		}
		baseUrl: {type: "string", format: "uri", pattern: "^https?://", default: "https://api.telegram.org", description: "The Bot API server."}
	}
}
secrets: ["botToken", "accounts.*.botToken"]

channels: telegram: {label: "Telegram", chatTypes: ["direct", "group"], textChunkLimit: 4096}

permissions: {
	network: ["${config.baseUrl}"]
	memoryMiB: 128
}
