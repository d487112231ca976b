package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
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
	request, err := firstRequest(ctx, turn, model.Name)
	if err != nil {
		return "", err
	}
	endpoint := endpoint{a.Client, model.URL, key}
	for round, calls := 1, 0; ; round++ {
		answer, err := endpoint.complete(ctx, request)
		if err != nil || len(answer.ToolCalls) == 0 {
			return answer.Content, err
		}
		if calls += len(answer.ToolCalls); round == maxRounds || calls > maxCalls {
			return fmt.Sprintf("I stopped without an answer: one message may take %d rounds and %d tool calls.", maxRounds, maxCalls), nil
		}
		request.Messages = append(request.Messages, answer)
		for _, call := range answer.ToolCalls {
			text := describe(turn.Session.Call(ctx, call.Function.Name, call.arguments()))
			request.Messages = append(request.Messages, message{Role: "tool", ToolCallID: call.ID, Content: text})
		}
	}
}

func firstRequest(ctx context.Context, turn loader.Turn, model string) (chatRequest, error) {
	tools, err := turn.Session.Tools(ctx)
	system := append([]string{"You are an assistant answering a message on " + turn.Message.Channel + "."}, turn.Context...)
	request := chatRequest{Model: model, Messages: []message{
		{Role: "system", Content: strings.Join(system, "\n\n")},
		{Role: "user", Content: turn.Message.Text},
	}}
	for _, tool := range tools {
		if len(tool.InputSchema) == 0 {
			tool.InputSchema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		request.Tools = append(request.Tools, offeredTool{"function", function{tool.Name, tool.Description, []byte(tool.InputSchema)}})
	}
	return request, err
}
