package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
	"github.com/openclaw-go/openclaw/sdk"
)

// relayTool is the one tool that the SDK knows. Calls go through it, not around it, since the SDK
// completes a result for the client's protocol version. No plugin's tool has a dot in its name.
const relayTool = "openclaw.relay"

// clientTimeout is how long the TypeScript SDK's client, and most that are built on it, wait for an answer.
const clientTimeout = time.Minute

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
		result, err := next(ctx, method, request)
		if err == nil {
			switch result := result.(type) {
			case *mcpsdk.InitializeResult:
				result.Instructions = c.session.Instructions()
			case *mcpsdk.DiscoverResult:
				result.Instructions = c.session.Instructions()
			}
		}
		return result, err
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
			Name: tool.Name, Title: tool.Title, Description: tool.Description, InputSchema: jsoncheck.Portable(tool.InputSchema),
			Annotations: &mcpsdk.ToolAnnotations{Title: tool.Title, ReadOnlyHint: tool.ReadOnly, DestructiveHint: &tool.Destructive},
		}
		if tool.OutputSchema != nil {
			list.Tools[i].OutputSchema = jsoncheck.Portable(tool.OutputSchema)
		}
	}
	return list, nil
}

func relayCall(ctx context.Context, request *mcpsdk.CallToolRequest) (*mcpsdk.CallToolResult, error) {
	// The arguments go on as they were sent: decoding them would hide duplicate keys from the host.
	parcel, _ := ctx.Value(parcelKey{}).(*parcel)
	args := parcel.arguments(request.Params.Arguments)
	if string(args) == "null" {
		args = nil
	}
	c, version := clientOf(ctx), request.ProtocolVersion()
	options := loader.CallOptions{FromModel: true, ClientTimeout: clientTimeout}
	held, overStream := ctx.Value(heldKey{}).(*heldRequest)
	if overStream && c.session.Host().Config().Limits.PayloadMiB <= defaultPayloadMiB {
		options.Fit = func(result sdk.Result) sdk.Result { return fitLine(result, version) }
	}
	result, err := c.session.CallWith(withProgress(ctx, request), ctx.Value(calledKey{}).(string), args, options)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, loader.ErrNotFound) && !errors.Is(err, loader.ErrBlocked):
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	case err != nil:
		// As a result, the model gets to read it and can try another way.
		result = sdk.Result{Content: []sdk.Content{sdk.Text(err.Error())}, IsError: true}
	}
	if result = forVersion(result, version); overStream {
		held.result = &result
		return &mcpsdk.CallToolResult{Content: []mcpsdk.Content{}}, nil
	}
	return parcel.answer(result), nil
}

// withProgress sends the tool's progress to a client that has asked for it.
func withProgress(ctx context.Context, request *mcpsdk.CallToolRequest) context.Context {
	token := request.Params.GetProgressToken()
	if token == nil {
		return ctx
	}
	return loader.WithProgress(ctx, func(progress loader.Progress) {
		params := &mcpsdk.ProgressNotificationParams{
			ProgressToken: token, Progress: progress.Done, Total: progress.Total, Message: progress.Message,
		}
		// Over HTTP the SDK would use the session's event stream, which may not be open, and keeps no order with the answer.
		if res, overHTTP := ctx.Value(responseKey{}).(*response); overHTTP {
			encoded, _ := json.Marshal(params) // all of it was decoded from JSON
			if message, err := jsonrpc.EncodeMessage(&jsonrpc.Request{Method: "notifications/progress", Params: encoded}); err == nil && res.notify(message) {
				return
			}
		}
		_ = request.Session.NotifyProgress(ctx, params)
	})
}
