package mcp

import (
	"fmt"
	"slices"

	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader/internal/mcpjson"
	"github.com/openclaw-go/openclaw/sdk"
)

// introducedIn gives the protocol version that added a kind of content. Older clients refuse a result that has it.
var introducedIn = map[sdk.ContentType]string{sdk.ContentAudio: "2025-03-26", sdk.ContentResourceLink: "2025-06-18"}

// ownPart writes a part as our SDK does. The MCP SDK's types drop a priority of 0 and the text of an empty resource.
type ownPart struct {
	// The embedded type only supplies the interface's unexported method.
	*mcpsdk.TextContent
	part sdk.Content
}

func (p ownPart) MarshalJSON() ([]byte, error) { return p.part.MarshalMCP() }

// forVersion gives a result as a client of that protocol version takes it.
func forVersion(result sdk.Result, version string) sdk.Result {
	result.Content = slices.Clone(result.Content)
	for i, part := range result.Content {
		if version < introducedIn[part.Type] {
			text, _ := part.AsText()
			result.Content[i] = sdk.Text(text)
		}
	}
	// Clients from before 2025-06-18 read only the content.
	if result.StructuredContent != nil && len(result.Content) == 0 {
		result.Content = []sdk.Content{sdk.Text(string(result.StructuredContent))}
	}
	return result
}

// sdkResult is for HTTP, where the SDK writes the answers.
func sdkResult(result sdk.Result) *mcpsdk.CallToolResult {
	answer := &mcpsdk.CallToolResult{Content: make([]mcpsdk.Content, len(result.Content)), IsError: result.IsError}
	for i, part := range result.Content {
		answer.Content[i] = ownPart{part: part}
	}
	if result.StructuredContent != nil {
		answer.StructuredContent = result.StructuredContent
	}
	return answer
}

const (
	// maxLineResult leaves room for the envelope in the 10 MiB at which the TypeScript client ends a session on stdio.
	maxLineResult = 10<<20 - 128<<10
	// An operator who has raised limits.payloadMiB above this has a client that takes more.
	defaultPayloadMiB = 16
	// structuredSince is the protocol version that added structured content.
	structuredSince = "2025-06-18"
)

// fitLine keeps a result within one line of a stream. If that helps, it leaves out one of the two
// copies of structured content. A result that is still too large becomes an error.
func fitLine(result sdk.Result, version string) sdk.Result {
	size := encodedSize(result, version)
	if size > maxLineResult && result.StructuredContent != nil {
		copyAt := slices.IndexFunc(result.Content, func(part sdk.Content) bool { return part.Text == string(result.StructuredContent) })
		note := sdk.Text("The result is in structuredContent only, since it is too large to send twice.")
		switch {
		case version < structuredSince && len(result.Content) == 0:
			result = sdk.Result{IsError: result.IsError, Content: []sdk.Content{sdk.Text(string(result.StructuredContent))}}
		case version < structuredSince:
			result.StructuredContent = nil
		case copyAt >= 0:
			result.Content = slices.Concat(result.Content[:copyAt], []sdk.Content{note}, result.Content[copyAt+1:])
		case len(result.Content) == 0:
			result.Content = []sdk.Content{note}
		}
		size = encodedSize(result, version)
	}
	if size <= maxLineResult {
		return result
	}
	return sdk.Result{IsError: true, Content: []sdk.Content{sdk.Text(fmt.Sprintf(
		"the tool ran, but its result of %.1f MiB is over the 10 MiB that clients take on stdio; ask it for less", float64(size)/(1<<20)))}}
}

// encodedSize is exact only where it may be over maxLineResult, and otherwise too high.
func encodedSize(result sdk.Result, version string) int {
	const worstEscape = len(`\u001f`)
	result = forVersion(result, version)
	size := 64 + len(result.StructuredContent)
	for _, part := range result.Content {
		if part.Type != sdk.ContentText || part.Annotations != nil {
			size = maxLineResult
		}
		size += len(part.Text)*worstEscape + 32
	}
	if size <= maxLineResult {
		return size
	}
	return len(mcpjson.AppendResult(make([]byte, 0, mcpjson.LikelySize(result)), result))
}
