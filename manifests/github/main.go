// Command github gives agents GitHub's issues and pull requests (search.go and threads.go, over
// client.go), and hands them the events of a webhook (webhook.go).
package main

import (
	"net/http"
	"strings"

	"github.com/openclaw-go/openclaw/sdk"
)

func main() { sdk.Main(Bind(newPlugin)) }

type plugin struct {
	// Rate limits are the token's, so all sessions share the tools and their client.
	tools   *tools
	webhook *webhook
}

func newPlugin(api *sdk.API, config Config) Plugin {
	p := plugin{
		tools:   &tools{client: newClient(config.BaseURL, strings.TrimSpace(sdk.Value(config.GithubToken)))},
		webhook: newWebhook(api, sdk.Value(config.WebhookSecret)),
	}
	if p.webhook.secret != "" {
		p.tools.ledger = p.webhook.ledger
	}
	return p
}

func (p plugin) NewTools(sdk.ToolContext) (Tools, error) {
	if p.tools.token == "" {
		return nil, nil
	}
	return p.tools, nil
}

func (p plugin) ServeWebhook(w http.ResponseWriter, r *http.Request) { p.webhook.ServeHTTP(w, r) }

func (p plugin) GithubChannel() sdk.ChannelPlugin { return p.webhook.journal }

type tools struct {
	*client
	// ledger hears of what the tools write, if there is a webhook that would report it back.
	ledger *ledger
}
