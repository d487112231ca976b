// Command plugin is the benchmark's plugin. One executable serves every manifest: the name lists what to bind.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/openclaw-go/openclaw/cmd/bench/internal/echo"
	"github.com/openclaw-go/openclaw/sdk"
)

func main() { sdk.Main(register) }

func register(api *sdk.API) {
	for _, entry := range strings.Fields(api.Name) {
		switch kind, detail, _ := strings.Cut(entry, ":"); kind {
		case "echo":
			offer(api, echo.Tool, detail)
		case "echoes":
			count, _ := strconv.Atoi(detail)
			offer(api, echo.Tool, echo.Names(api.ID, count)...)
		case "repeat":
			offer(api, func(_ context.Context, in struct{ Times int }) (string, error) {
				return strings.Repeat("x", in.Times) + "done", nil
			}, kind)
		case "fetch":
			offer(api, fetch, kind)
		case "steps":
			offer(api, func(ctx context.Context, in struct{ Count int }) (string, error) {
				for step := range in.Count {
					sdk.Progress(ctx, step+1, in.Count, "")
				}
				return "done", nil
			}, kind)
		case "chatter":
			api.RegisterChannel(sdk.ChannelRegistration{Dock: sdk.ChannelDock{ID: "chat"}, Plugin: channel{}})
			offer(api, func(ctx context.Context, in struct{ Sender, Text string }) (string, error) {
				delivery, err := api.Deliver(ctx, sdk.InboundMessage{Channel: "chat", SenderID: in.Sender, Text: in.Text})
				if err != nil {
					return "", err
				}
				return "answered", delivery.Wait(ctx)
			}, kind)
		case "route":
			api.RegisterHTTP(sdk.HTTPRegistration{Route: "count", Handler: http.HandlerFunc(echo.Count)})
		case "service":
			api.RegisterService(sdk.ServiceRegistration{ID: "idle", Start: channel{}.Start})
		case "guard":
			api.RegisterHook(sdk.OnBeforeToolCall(func(_ context.Context, call sdk.ToolCall) (sdk.ToolCallVerdict, error) {
				return sdk.ToolCallVerdict{Block: len(call.Args) == 0}, nil
			}))
		case "observer":
			api.RegisterHook(sdk.OnAfterToolCall(func(context.Context, sdk.ToolCallOutcome) error { return nil }))
		}
	}
}

func offer[In, Out any](api *sdk.API, run func(context.Context, In) (Out, error), names ...string) {
	api.RegisterTool(sdk.ToolRegistration{Names: names, Factory: func(sdk.ToolContext) (tools []sdk.Tool, _ error) {
		for _, name := range names {
			tools = append(tools, sdk.NewTool(name, run))
		}
		return tools, nil
	}})
}

var clients = map[string]*http.Client{
	"by default":      http.DefaultClient,
	"on a socket":     {Transport: &http.Transport{}},
	"on a new socket": {Transport: &http.Transport{DisableKeepAlives: true}},
}

// fetch answers with the length of what a URL holds.
func fetch(_ context.Context, in struct{ URL, How string }) (string, error) {
	response, err := clients[in.How].Get(in.URL)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	length, err := io.Copy(io.Discard, response.Body)
	return fmt.Sprint(length), err
}

type channel struct{}

func (channel) Start(context.Context) error                     { return nil }
func (channel) Stop(context.Context) error                      { return nil }
func (channel) Send(context.Context, sdk.OutboundMessage) error { return nil }
func (channel) Status(context.Context) []sdk.AccountStatus      { return nil }
