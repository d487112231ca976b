package sdk

import (
	"encoding/json"
	"strings"
)

// Result is what a tool answers, in the shape that MCP gives it.
type Result struct {
	Content []Content `json:"content"`
	// StructuredContent is a JSON object, if there is one.
	StructuredContent json.RawMessage `json:"structuredContent,omitempty"`
	// IsError marks a failure of the tool itself, which Content describes.
	IsError bool `json:"isError,omitempty"`
}

// Text joins the result's text parts, a line each.
func (r Result) Text() string {
	parts := make([]string, 0, len(r.Content))
	for _, part := range r.Content {
		if part.Type == ContentText {
			parts = append(parts, part.Text)
		}
	}
	return strings.Join(parts, "\n")
}
