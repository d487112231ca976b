package mcpjson

import (
	"bytes"
	"encoding/base64"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/openclaw-go/openclaw/sdk"
)

// LikelySize is enough room for most results, and for the message around them.
func LikelySize(result sdk.Result) int {
	size := 128 + len(result.StructuredContent)
	for _, part := range result.Content {
		size += 64 + len(part.Text)*5/4 + base64.StdEncoding.EncodedLen(len(part.Data))
	}
	return size
}

// AppendResult appends the members of a result, without the braces around them and without a line break.
// The host has checked the structured content, which an encoder would parse again.
func AppendResult(out []byte, result sdk.Result) []byte {
	out = append(out, `"content":[`...)
	for i, part := range result.Content {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendPart(out, part)
	}
	out = append(out, ']')
	if structured := jsontext.Value(result.StructuredContent); structured != nil {
		if bytes.IndexByte(structured, '\n') >= 0 || bytes.IndexByte(structured, '\r') >= 0 {
			structured = structured.Clone()
			_ = structured.Compact()
		}
		out = append(append(out, `,"structuredContent":`...), structured...)
	}
	if result.IsError {
		out = append(out, `,"isError":true`...)
	}
	return out
}

func appendPart(out []byte, part sdk.Content) []byte {
	switch plain := part.Annotations == nil; {
	case plain && part.Type == sdk.ContentText:
		return append(AppendString(append(out, `{"type":"text","text":`...), part.Text), '}')
	case plain && part.Type == sdk.ContentImage:
		out = AppendString(append(out, `{"type":"image","mimeType":`...), part.MIMEType)
		return append(base64.StdEncoding.AppendEncode(append(out, `,"data":"`...), part.Data), `"}`...)
	}
	encoded, _ := part.MarshalMCP() // it was decoded from JSON
	return append(out, encoded...)
}

// AppendString appends text as a JSON string.
func AppendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // its only error is for invalid UTF-8, which it has replaced
	return out
}
