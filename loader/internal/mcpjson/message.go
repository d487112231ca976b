// Package mcpjson reads and writes the JSON that every tool call passes through: JSON-RPC messages, and results
// in MCP's form. The MCP SDK's own functions allocate 32 KiB for each value that they decode, and scan it several times.
package mcpjson

import (
	"errors"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// lenient leaves duplicate keys and invalid UTF-8 to those who check arguments and results.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Unmarshal decodes a part of a message by the same rules as [Decode].
func Unmarshal(data []byte, value any) error { return json.Unmarshal(data, value, lenient) }

var errNotAMessage = errors.New("it is not a JSON-RPC message")

// Decode does what [jsonrpc.DecodeMessage] does. It keeps no reference to data, and builds no tree of it.
func Decode(data []byte) (jsonrpc.Message, error) {
	var m struct {
		Version string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Method  jsontext.Value `json:"method"`
		Params  jsontext.Value `json:"params"`
		Result  jsontext.Value `json:"result"`
		Error   *jsonrpc.Error `json:"error"`
	}
	if err := Unmarshal(data, &m); err != nil {
		return nil, err
	}
	id, err := decodeID(m.ID)
	switch {
	case err != nil || m.Version != "2.0" || m.Method == nil && !id.IsValid():
		return nil, errNotAMessage
	case m.Method != nil:
		request := &jsonrpc.Request{ID: id, Params: []byte(m.Params)}
		return request, Unmarshal(m.Method, &request.Method)
	case m.Error != nil:
		return &jsonrpc.Response{ID: id, Result: []byte(m.Result), Error: m.Error}, nil
	}
	return &jsonrpc.Response{ID: id, Result: []byte(m.Result)}, nil
}

func decodeID(raw jsontext.Value) (jsonrpc.ID, error) {
	switch raw.Kind() {
	case 0, 'n':
		return jsonrpc.ID{}, nil
	case '"':
		text, _ := jsontext.AppendUnquote(nil, raw) // its only error is for invalid UTF-8, which it has replaced
		return jsonrpc.MakeID(string(text))
	case '0':
		number, err := strconv.ParseFloat(string(raw), 64)
		if err != nil {
			return jsonrpc.ID{}, err
		}
		return jsonrpc.MakeID(number)
	}
	return jsonrpc.ID{}, errNotAMessage
}

// AppendAnswerStart appends a successful response up to its result. The result and a closing brace must follow.
func AppendAnswerStart(out []byte, id jsonrpc.ID) []byte {
	out = append(out, `{"jsonrpc":"2.0","id":`...)
	switch id := id.Raw().(type) {
	case int64:
		out = strconv.AppendInt(out, id, 10)
	case string:
		out = AppendString(out, id)
	}
	return append(out, `,"result":`...)
}
