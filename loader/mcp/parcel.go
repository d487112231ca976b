package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader/internal/budget"
	"github.com/openclaw-go/openclaw/loader/internal/mcpjson"
	"github.com/openclaw-go/openclaw/sdk"
)

// maxEnvelope bounds what a message has beside its calls' arguments, all of which the SDK decodes.
const maxEnvelope = 256 << 10

// parcel carries the large arguments and results of one HTTP request around the SDK, which would copy
// them some thirty times and keep the last of each session. The SDK gets a short stand-in for each.
type parcel struct {
	// lease is the message's room in the host, if it has been reserved.
	lease *budget.Lease

	mu   sync.Mutex
	args [][]byte
	// results has each result by the random name that stands for it.
	results map[string]sdk.Result
}

type parcelKey struct{}

// takeArguments returns a large message with a number in place of each call's arguments.
// No tool takes a number, so a call that has lost its parcel is refused.
func (p *parcel) takeArguments(message []byte) ([]byte, *jsonrpc.Error) {
	if len(message) <= budget.SmallBytes {
		return message, nil
	}
	// The host refuses what is ambiguous in arguments, and says why.
	tokens := jsontext.NewDecoder(bytes.NewBuffer(message), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	depth := 2
	if tokens.PeekKind() == '[' {
		depth++
	}
	var envelope []byte
	for copied := 0; len(envelope)+int(tokens.InputOffset())-copied <= maxEnvelope; {
		_, err := tokens.ReadToken()
		if err == nil && tokens.StackDepth() == depth && isAtArguments(tokens) {
			var args []byte
			if args, err = tokens.ReadValue(); err == nil {
				end := int(tokens.InputOffset())
				envelope = strconv.AppendInt(append(envelope, message[copied:end-len(args)]...), int64(len(p.args)), 10)
				p.args, copied = append(p.args, message[end-len(args):end]), end
			}
		}
		if errors.Is(err, io.EOF) {
			return append(envelope, bytes.TrimRight(message[copied:], " \t\r\n")...), nil
		} else if err != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "the message is not JSON"}
		}
	}
	return nil, invalidRequest(fmt.Sprintf("the message has more than %d KiB outside a call's arguments", maxEnvelope>>10))
}

// isAtArguments reports whether the token just read is the key of a call's arguments.
func isAtArguments(tokens *jsontext.Decoder) bool {
	kind, read := tokens.StackIndex(tokens.StackDepth())
	return kind == '{' && read%2 == 1 && strings.HasSuffix(string(tokens.StackPointer()), "/params/arguments")
}

// arguments gives what the client sent for what the SDK has.
func (p *parcel) arguments(given []byte) []byte {
	if p == nil {
		return given
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.args) == 0 {
		return given
	}
	if i, err := strconv.Atoi(string(given)); err == nil && i >= 0 && i < len(p.args) && p.args[i] != nil {
		given, p.args[i] = p.args[i], nil
	}
	return given
}

// standIn is written as a JSON string, which [parcel.fill] replaces.
type standIn struct {
	// The embedded type only supplies the interface's unexported method.
	*mcpsdk.TextContent
	name string
}

func (s standIn) MarshalJSON() ([]byte, error) { return json.Marshal(s.name) }

// answer gives the SDK a result: as it is if it is small, and else a stand-in.
func (p *parcel) answer(result sdk.Result) *mcpsdk.CallToolResult {
	if p == nil || mcpjson.LikelySize(result) <= budget.SmallBytes {
		return sdkResult(result)
	}
	name := rand.Text()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.results == nil {
		p.results = map[string]sdk.Result{}
	}
	p.results[name] = result
	return &mcpsdk.CallToolResult{Content: []mcpsdk.Content{standIn{name: name}}}
}

// fill puts the results into what the SDK has written, in place of their stand-ins.
func (p *parcel) fill(message []byte) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	for name, result := range p.results {
		if before, after, found := bytes.Cut(message, []byte(`"content":["`+name+`"]`)); found {
			out := append(make([]byte, 0, len(message)+mcpjson.LikelySize(result)), before...)
			message = append(mcpjson.AppendResult(out, result), after...)
			if delete(p.results, name); len(p.results) == 0 {
				p.lease.Shrink(cap(message))
			}
		}
	}
	return message
}

// checkEnvelope refuses a message that has too much beside its calls' arguments.
func checkEnvelope(message []byte) *jsonrpc.Error {
	_, refusal := new(parcel).takeArguments(message)
	return refusal
}

// attach puts the parcel, and its lease, into the context of one of its requests.
func (p *parcel) attach(ctx context.Context) context.Context {
	return budget.With(context.WithValue(ctx, parcelKey{}, p), p.lease)
}
