package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestLargeArgumentsAndResultsArriveWhole(t *testing.T) {
	everyWay(t, func(c *client) {
		text := strings.Repeat("a \"quoted\" <line> é\n", 10_000)
		result, err := c.CallTool(c.Context(), &mcpsdk.CallToolParams{Name: "obey", Arguments: map[string]any{"text": text}})
		c.Check(err)
		var inContent struct{ Text string }
		c.Check(json.Unmarshal([]byte(result.Content[0].(*mcpsdk.TextContent).Text), &inContent))
		if structured, _ := result.StructuredContent.(map[string]any); inContent.Text != text || structured["text"] != text {
			c.Errorf("got %.200v", result)
		}
		c.Has(c.call("obey", `{"do":"version","text":"`+strings.Repeat("x", 100_000)+`","do":"image"}`), "duplicate key")
	})
}
