package mcp

import (
	"bytes"
	"context"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader/internal/budget"
	"github.com/openclaw-go/openclaw/loader/internal/mcpjson"
	"github.com/openclaw-go/openclaw/sdk"
)

const (
	callMethod = "tools/call"
	// heldMethod is the name under which the SDK admits, versions and cancels a call whose parameters are held here.
	// Unlike callMethod it may come without any, which saves the SDK from decoding them twice.
	heldMethod = callMethod + " (decoded)"
)

// heldRequest is what a stream keeps of an open request. A tool's arguments and result stay here, and only
// the rest passes through the SDK, which would scan and copy them at each of its layers.
type heldRequest struct {
	id       jsonrpc.ID
	exchange *exchange
	// extra is how the request is found again: the SDK passes on nothing else.
	extra  mcpsdk.RequestExtra
	params *mcpsdk.CallToolParamsRaw
	result *sdk.Result
}

// hold takes the parameters out of a tool call. It leaves those that are malformed or unusually large to the SDK.
func hold(request *jsonrpc.Request, e *exchange) *heldRequest {
	held := &heldRequest{id: request.ID, exchange: e}
	request.Extra = &held.extra
	var sent struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Meta      jsontext.Value `json:"_meta"`
	}
	if request.Method != callMethod || mcpjson.Unmarshal(request.Params, &sent) != nil || sent.Name == "" ||
		len(sent.Meta) > budget.SmallBytes {
		return held
	}
	params := &mcpsdk.CallToolParamsRaw{Name: sent.Name, Arguments: []byte(sent.Arguments)}
	if sent.Meta != nil && mcpjson.Unmarshal(sent.Meta, &params.Meta) != nil {
		return held
	}
	held.params, request.Method, request.Params = params, heldMethod, nil
	if _, versioned := params.Meta[mcpsdk.MetaKeyProtocolVersion]; versioned {
		request.Params = append(append([]byte(`{"_meta":`), sent.Meta...), '}')
	}
	return held
}

// heldRequests finds the requests of a stream inside the SDK.
type heldRequests struct{ byExtra sync.Map } // *mcpsdk.RequestExtra -> *heldRequest

type heldKey struct{}

// serveOn has server give each request the lease of its line, and each held call its parameters.
func (h *heldRequests) serveOn(server *mcpsdk.Server) error {
	server.AddReceivingMiddleware(func(next mcpsdk.MethodHandler) mcpsdk.MethodHandler {
		return func(ctx context.Context, method string, request mcpsdk.Request) (mcpsdk.Result, error) {
			found, open := h.byExtra.Load(request.GetExtra())
			if !open {
				return next(ctx, method, request)
			}
			held := found.(*heldRequest)
			if held.params != nil {
				session := request.GetSession().(*mcpsdk.ServerSession)
				method, request = callMethod, &mcpsdk.CallToolRequest{Session: session, Params: held.params}
				held.params = nil
			}
			return next(context.WithValue(budget.With(ctx, held.exchange.lease), heldKey{}, held), method, request)
		}
	})
	// This is reached only by a client that has sent the name itself.
	return mcpsdk.AddReceivingCustomMethod(server, heldMethod,
		func(context.Context, *mcpsdk.ServerSession, *mcpsdk.ParamsBase) (*mcpsdk.ResultBase, error) {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "method not found: " + heldMethod}
		})
}

// encode writes a response. If the tool's result is held, it goes where the SDK has written an empty one.
func (h *heldRequest) encode(response *jsonrpc.Response) ([]byte, error) {
	before, after, found := bytes.Cut(response.Result, []byte(`"content":[]`))
	if h.result == nil || !found {
		return jsonrpc.EncodeMessage(response)
	}
	out := make([]byte, 0, mcpjson.LikelySize(*h.result)+len(response.Result))
	out = append(mcpjson.AppendAnswerStart(out, response.ID), before...)
	out = append(mcpjson.AppendResult(out, *h.result), after...)
	h.result = nil
	return append(out, '}'), nil
}
