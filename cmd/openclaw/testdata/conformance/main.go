// Command conformance has the tools that the MCP conformance suite calls.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
)

func main() { sdk.Main(Bind(func(*sdk.API, Config) Plugin { return tools{} })) }

type tools struct{}

func (t tools) NewTools(sdk.ToolContext) (Tools, error) { return t, nil }

var (
	image    = sdk.Image("image/png", []byte("\x89PNG\r\n\x1a\n"))
	resource = sdk.TextResource("test://resource", "text/plain", "A resource.")
)

func parts(content ...sdk.Content) (any, error) { return sdk.Result{Content: content}, nil }

func (tools) TestSimpleText(context.Context) (any, error)   { return "Some text.", nil }
func (tools) TestImageContent(context.Context) (any, error) { return parts(image) }
func (tools) TestAudioContent(context.Context) (any, error) {
	return parts(sdk.Audio("audio/wav", []byte("RIFF")))
}
func (tools) TestEmbeddedResource(context.Context) (any, error) { return parts(resource) }
func (tools) TestErrorHandling(context.Context) (any, error)    { return nil, errors.New("on purpose") }

func (tools) TestMultipleContentTypes(context.Context) (any, error) {
	return parts(sdk.Text("Some text."), image, resource, sdk.ResourceLink("test://link", "A link"))
}

func (tools) TestToolWithProgress(ctx context.Context) (any, error) {
	for _, done := range []int{0, 50, 100} {
		sdk.Progress(ctx, done, 100, "working")
		time.Sleep(50 * time.Millisecond)
	}
	return "Done.", nil
}

func (tools) TestSlow(ctx context.Context) (any, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func (tools) TestLarge(context.Context) (TestLargeOutput, error) {
	return TestLargeOutput{Text: strings.Repeat("a", 6_000_000), Pair: []json.RawMessage{[]byte(`1`), []byte(`"a"`)}}, nil
}

func (tools) JSONSchema202012Tool(context.Context, JSONSchema202012ToolInput) (any, error) {
	return "Done.", nil
}
