package mcp

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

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

// lineLeases ties each request of a stream to the lease of its line. The SDK passes on nothing but its Extra.
type lineLeases struct{ byExtra sync.Map } // *mcpsdk.RequestExtra -> *budget.Lease

// add returns the function that releases the lease. It may be called more than once.
func (l *lineLeases) add(lease *budget.Lease, messages []jsonrpc.Message) (release func()) {
	extra := new(mcpsdk.RequestExtra)
	for _, message := range messages {
		if request, ok := message.(*jsonrpc.Request); ok {
			request.Extra = extra
		}
	}
	l.byExtra.Store(extra, lease)
	return func() {
		if _, held := l.byExtra.LoadAndDelete(extra); held {
			lease.Release()
		}
	}
}

func (l *lineLeases) releaseAll() {
	for extra := range l.byExtra.Range {
		if lease, held := l.byExtra.LoadAndDelete(extra); held {
			lease.(*budget.Lease).Release()
		}
	}
}

// attach is middleware that puts a request's lease into its context.
func (l *lineLeases) attach(next mcpsdk.MethodHandler) mcpsdk.MethodHandler {
	return func(ctx context.Context, method string, request mcpsdk.Request) (mcpsdk.Result, error) {
		if lease, held := l.byExtra.Load(request.GetExtra()); held {
			ctx = budget.With(ctx, lease.(*budget.Lease))
		}
		return next(ctx, method, request)
	}
}
