package main

import (
	"fmt"
	"net/http"
	"time"
)

// refusal is an error that the Bot API, or a proxy before it, answered with.
type refusal struct {
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		// RetryAfter is in seconds.
		RetryAfter int   `json:"retry_after"`
		MigrateTo  int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("Telegram answered %d %.300q", r.Code, r.Description)
	switch r.Code {
	case http.StatusUnauthorized, http.StatusNotFound:
		return text + "; check botToken and baseUrl"
	case http.StatusConflict:
		return text + "; stop the other program that reads this bot, or remove the bot's webhook"
	default:
		return text
	}
}

// RetryAfter is how long Telegram asks us to wait.
func (r *refusal) RetryAfter() time.Duration {
	return time.Duration(r.Parameters.RetryAfter) * time.Second
}

// temporary reports whether the same request may succeed later, if need be with a mended config.
// The rest are about the message or the chat, such as a user who has blocked the bot.
func (r *refusal) temporary() bool {
	return r.Code != http.StatusBadRequest && r.Code != http.StatusForbidden && r.Code != http.StatusRequestEntityTooLarge
}

// inDoubt reports whether the request may have been carried out anyway.
func (r *refusal) inDoubt() bool {
	return r.Code == http.StatusGatewayTimeout || r.Code == http.StatusOK
}
