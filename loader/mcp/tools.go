package mcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/sdk"
)

// relayTool is the one tool that the SDK knows. Calls go through it, not around it, since the SDK
// completes a result for the client's protocol version. No plugin's tool has a dot in its name.
const relayTool = "openclaw.relay"

// calledKey finds the name that the client called in the context of relayCall.
type calledKey struct{}

func answerTools(next mcpsdk.MethodHandler) mcpsdk.MethodHandler {
	return func(ctx context.Context, method string, request mcpsdk.Request) (mcpsdk.Result, error) {
		c := clientOf(ctx)
		switch request := request.(type) {
		case *mcpsdk.ListToolsRequest:
			return c.use(ctx, func(ctx context.Context) (mcpsdk.Result, error) { return listTools(ctx, c.session, request.Params) })
		case *mcpsdk.CallToolRequest:
			ctx = context.WithValue(ctx, calledKey{}, request.Params.Name)
			request.Params.Name = relayTool
			return c.use(ctx, func(ctx context.Context) (mcpsdk.Result, error) { return next(ctx, method, request) })
		}
		return next(ctx, method, request)
	}
}

// listTools gives one page: many clients never ask for a second.
func listTools(ctx context.Context, session *loader.Session, params *mcpsdk.ListToolsParams) (mcpsdk.Result, error) {
	if params != nil && params.Cursor != "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "this server gave out no cursor"}
	}
	tools, err := session.Tools(ctx)
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	}
	list := &mcpsdk.ListToolsResult{Tools: make([]*mcpsdk.Tool, len(tools)), Cacheable: mcpsdk.Cacheable{CacheScope: "private"}}
	for i, tool := range tools {
		list.Tools[i] = &mcpsdk.Tool{
			Name: tool.Name, Title: tool.Title, Description: tool.Description, InputSchema: portableSchema(tool.InputSchema),
			Annotations: &mcpsdk.ToolAnnotations{Title: tool.Title, ReadOnlyHint: tool.ReadOnly, DestructiveHint: &tool.Destructive},
		}
		if tool.OutputSchema != nil {
			list.Tools[i].OutputSchema = portableSchema(tool.OutputSchema)
		}
	}
	return list, nil
}

func relayCall(ctx context.Context, request *mcpsdk.CallToolRequest) (*mcpsdk.CallToolResult, error) {
	// The arguments go on as they were sent: decoding them would hide duplicate keys from the host.
	args := request.Params.Arguments
	if string(args) == "null" {
		args = nil
	}
	result, err := clientOf(ctx).session.Call(withProgress(ctx, request), ctx.Value(calledKey{}).(string), args)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, loader.ErrNotFound) && !errors.Is(err, loader.ErrBlocked):
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	case err != nil:
		// As a result, the model gets to read it and can try another way.
		result = sdk.Result{Content: []sdk.Content{sdk.Text(err.Error())}, IsError: true}
	}
	return encodeResult(result, request.ProtocolVersion()), nil
}

// withProgress sends the tool's progress to a client that has asked for it.
func withProgress(ctx context.Context, request *mcpsdk.CallToolRequest) context.Context {
	token := request.Params.GetProgressToken()
	if token == nil {
		return ctx
	}
	return loader.WithProgress(ctx, func(progress loader.Progress) {
		_ = request.Session.NotifyProgress(ctx, &mcpsdk.ProgressNotificationParams{
			ProgressToken: token, Progress: progress.Done, Total: progress.Total, Message: progress.Message,
		})
	})
}

// portableSchema respells a schema as MCP wants it: of type object, with no boolean for a property's schema.
// The TypeScript SDK refuses a whole list over one tool that differs.
func portableSchema(schema json.RawMessage) json.RawMessage {
	root := map[string]json.RawMessage{}
	var properties map[string]json.RawMessage
	_ = json.Unmarshal(schema, &root)
	_ = json.Unmarshal(root["properties"], &properties)
	changed := string(root["type"]) != `"object"`
	for name, property := range properties {
		switch string(property) {
		case "true":
			properties[name], changed = json.RawMessage(`{}`), true
		case "false":
			properties[name], changed = json.RawMessage(`{"not":{}}`), true
		}
	}
	if !changed {
		return schema
	}
	if root["type"] = json.RawMessage(`"object"`); properties != nil {
		root["properties"], _ = json.Marshal(properties)
	}
	schema, _ = json.Marshal(root)
	return schema
}
