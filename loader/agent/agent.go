// Package agent is the small [loader.Agent] that `openclaw serve` answers channels with. Start at [Agent].
// A program that wants memory, planning or other providers implements that interface itself.
package agent

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/sdk"
)

// Agent answers each message by itself, remembering none. With agents.<id>.model it lets that
// model call the session's tools; without, it runs messages of the form /TOOL key=value.
// The zero value is ready to use.
type Agent struct {
	// Client reaches the model. The default is [http.DefaultClient].
	Client *http.Client
}

// Reply implements [loader.Agent].
func (a Agent) Reply(ctx context.Context, turn loader.Turn) (string, error) {
	if model := turn.Config.Agents[turn.Session.Identity().AgentID].Model; model != nil {
		return a.converse(ctx, turn, model)
	}
	return obey(ctx, turn)
}

// describe puts the outcome of a call into words, for a person or a model.
func describe(result sdk.Result, err error) string {
	if err != nil {
		return "Error: " + err.Error()
	}
	var lines []string
	for _, part := range result.Content {
		line, _ := part.AsText()
		lines = append(lines, line)
	}
	text := strings.Join(lines, "\n")
	if len(lines) == 0 {
		text = string(result.StructuredContent)
	}
	switch {
	case result.IsError:
		text = "Error: " + text
	case strings.TrimSpace(text) == "":
		text = "Done."
	}
	if len(text) > maxResultBytes {
		text = strings.ToValidUTF8(text[:maxResultBytes], "") + fmt.Sprintf("\n(cut at %d KiB of %d)", maxResultBytes>>10, len(text)>>10)
	}
	return text
}

// maxResultBytes keeps one result from filling a model's context, or a chat with thousands of messages.
const maxResultBytes = 64 << 10
