package mcp

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/openclaw-go/openclaw/loader/internal/budget"
)

const (
	// lineCopies is how many times the SDK and the host hold the bytes of a line, or of its answer.
	lineCopies = 6
	// maxEnvelopeTokens bounds what a message has beside a call's arguments. The SDK decodes that, as _meta,
	// into maps of many times its size.
	maxEnvelopeTokens = 10_000
)

// checkEnvelope refuses a message or batch with too many values outside its arguments.
func checkEnvelope(message []byte) *jsonrpc.Error {
	if len(message) <= budget.SmallBytes {
		return nil
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(message), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	depth := 2
	if tokens.PeekKind() == '[' {
		depth++
	}
	for range maxEnvelopeTokens {
		token, err := tokens.ReadToken()
		if _, read := tokens.StackIndex(tokens.StackDepth()); err == nil && tokens.StackDepth() == depth && read%2 == 1 &&
			token.Kind() == '"' && strings.HasSuffix(string(tokens.StackPointer()), "/params/arguments") {
			err = tokens.SkipValue()
		}
		if err != nil {
			return nil // its end, or a mistake that the SDK will report
		}
	}
	return invalidRequest(fmt.Sprintf("the message has more than %d values outside a call's arguments", maxEnvelopeTokens))
}
