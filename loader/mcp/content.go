package mcp

import (
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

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

// encodeResult gives a result as a client of that protocol version takes it.
func encodeResult(result sdk.Result, version string) *mcpsdk.CallToolResult {
	answer := &mcpsdk.CallToolResult{Content: make([]mcpsdk.Content, len(result.Content)), IsError: result.IsError}
	for i, part := range result.Content {
		if version < introducedIn[part.Type] {
			text, _ := part.AsText()
			part = sdk.Text(text)
		}
		answer.Content[i] = ownPart{part: part}
	}
	if result.StructuredContent != nil {
		answer.StructuredContent = result.StructuredContent
		// Clients from before 2025-06-18 read only the content.
		if len(answer.Content) == 0 {
			answer.Content = append(answer.Content, &mcpsdk.TextContent{Text: string(result.StructuredContent)})
		}
	}
	return answer
}
