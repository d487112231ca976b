// Command github gives agents GitHub's issues and pull requests (search.go and threads.go, over
// client.go), and hands them the events of a webhook (webhook.go).
package main

import (
	"strings"

	"github.com/openclaw-go/openclaw/sdk"
)

const channelID = "github"

func main() { sdk.Main(register) }

type config struct {
	GitHubToken   string `json:"githubToken"`
	WebhookSecret string `json:"webhookSecret"`
	BaseURL       string `json:"baseUrl"`
}

func register(api *sdk.API) {
	var cfg config
	misread := api.Config.Decode(&cfg)
	// Rate limits are the token's, so all sessions share one client.
	gh := &tools{client: newClient(cfg.BaseURL, strings.TrimSpace(cfg.GitHubToken))}
	hook := newWebhook(api, cfg.WebhookSecret)
	if hook.secret != "" {
		gh.ledger = hook.ledger
	}

	api.RegisterTool(sdk.ToolRegistration{
		Names:    []string{"github_search", "github_issue", "github_pr"},
		Optional: true,
		Factory: func(sdk.ToolContext) ([]sdk.Tool, error) {
			if misread != nil || gh.token == "" {
				return nil, misread
			}
			return []sdk.Tool{
				sdk.NewTool("github_search", gh.search),
				sdk.NewTool("github_issue", gh.issue),
				sdk.NewTool("github_pr", gh.pullRequest),
			}, nil
		},
	})
	api.RegisterHTTP(sdk.HTTPRegistration{Route: "webhook", Handler: hook})
	api.RegisterChannel(sdk.ChannelRegistration{Plugin: hook.journal, Dock: sdk.ChannelDock{ID: channelID}})
}

type tools struct {
	*client
	// ledger hears of what the tools write, if there is a webhook that would report it back.
	ledger *ledger
}
