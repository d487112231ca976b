package agent

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

const (
	maxRounds = 10 // requests to the model, for one message
	maxCalls  = 50 // tool calls, for one message
)

// converse asks the model, runs the tools that it calls and asks again, until it answers in words.
func (a Agent) converse(ctx context.Context, turn loader.Turn, model *config.Model) (string, error) {
	key, err := model.APIKey.ExpandAt(turn.Config, "agents", turn.Session.Identity().AgentID, "model", "apiKey")
	if err != nil {
		return "", err
	}
	request, err := firstRequest(ctx, turn, model)
	if err != nil {
		return "", err
	}
	endpoint := endpoint{a.Client, model.URL, key}
	for round, calls := 1, 0; ; round++ {
		answer, err := endpoint.complete(ctx, request)
		if err != nil {
			return "", err
		}
		if len(answer.ToolCalls) == 0 {
			text, problem := answer.reply()
			if problem != "" {
				cmp.Or(turn.Logger, slog.Default()).Warn("the model gave no complete answer",
					"agent", turn.Session.Identity().AgentID, "channel", turn.Message.Channel, "reason", problem)
			}
			return text, nil
		}
		if calls += len(answer.ToolCalls); round == maxRounds || calls > maxCalls {
			return fmt.Sprintf("I stopped without an answer: one message may take %d rounds and %d tool calls.", maxRounds, maxCalls), nil
		}
		request.Messages = append(request.Messages, answer.forHistory())
		for _, call := range answer.ToolCalls {
			text := describe(turn.Session.CallWith(ctx, call.Function.Name, call.arguments(), loader.CallOptions{FromModel: true}))
			request.Messages = append(request.Messages, message{Role: "tool", ToolCallID: call.ID, Content: content(text)})
		}
	}
}

func firstRequest(ctx context.Context, turn loader.Turn, model *config.Model) (chatRequest, error) {
	tools, err := turn.Session.Tools(ctx)
	system := append([]string{"You are an assistant answering a message on " + turn.Message.Channel + "."}, turn.Context...)
	if instructions := turn.Session.Instructions(); instructions != "" {
		system = append(system, instructions)
	}
	request := chatRequest{Model: model.Name, Params: []byte(model.Params), Messages: []message{
		{Role: "system", Content: content(strings.Join(system, "\n\n"))},
		{Role: "user", Content: content(turn.Message.Text)},
	}}
	for _, tool := range tools {
		parameters := []byte(jsoncheck.Portable(tool.InputSchema))
		request.Tools = append(request.Tools, offeredTool{"function", function{tool.Name, tool.Description, parameters}})
	}
	return request, err
}
