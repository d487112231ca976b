package mcpjson_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"pgregory.net/rapid"

	"github.com/openclaw-go/openclaw/loader/internal/mcpjson"
	"github.com/openclaw-go/openclaw/sdk"
)

func TestDecodeAgreesWithTheSDK(t *testing.T) {
	values := []string{
		`"2.0"`, `"ping"`, `""`, `"\u00e9\n"`, `7`, `-1.5e3`, `null`, `true`, `[1]`, `{}`, `{"a": 1,"a":2}`,
		`{"code":-1,"message":"no","data":[1]}`,
	}
	rapid.Check(t, func(t *rapid.T) {
		members := []string{`"jsonrpc":` + rapid.SampledFrom([]string{`"2.0"`, `"2.0"`, `"2.0"`, `"1.0"`, `2`}).Draw(t, "version")}
		keys := rapid.SampledFrom([]string{"id", "ID", "method", "params", "result", "error", "other"})
		for _, key := range rapid.SliceOfDistinct(keys, rapid.ID).Draw(t, "keys") {
			members = append(members, `"`+key+`": `+rapid.SampledFrom(values).Draw(t, key))
		}
		line := []byte("{" + strings.Join(members, ",") + "}")
		want, wantErr := jsonrpc.DecodeMessage(line)
		got, err := mcpjson.Decode(line)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gives %+v, %v; the SDK gives %+v, %v", line, got, err, want, wantErr)
		}
	})
}

func TestAnAnswerIsOneLineThatTheSDKReads(t *testing.T) {
	result := sdk.Result{
		Content:           []sdk.Content{sdk.Text("a\n\"b\""), sdk.Image("image/png", []byte{1}), sdk.ResourceLink("x:y", "y")},
		StructuredContent: json.RawMessage("{\r\n  \"n\": 12345678901234567890\n}"), IsError: true,
	}
	for _, raw := range []any{7.0, "a \"name\""} {
		id, _ := jsonrpc.MakeID(raw)
		line := append(mcpjson.AppendResult(append(mcpjson.AppendAnswerStart(nil, id), '{'), result), "}}"...)
		message, err := jsonrpc.DecodeMessage(line)
		if err != nil || strings.ContainsAny(string(line), "\r\n") {
			t.Fatalf("%q: %v", line, err)
		}
		var got sdk.Result
		response := message.(*jsonrpc.Response)
		if err := json.Unmarshal(response.Result, &got); err != nil || response.ID != id || !got.IsError ||
			!reflect.DeepEqual(got.Content, result.Content) || string(got.StructuredContent) != `{"n":12345678901234567890}` {
			t.Errorf("%s: %v", line, err)
		}
	}
}
