package runner

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// decodeResult checks a tool's reply and masks the plugin's secrets in it: results go to models and to other plugins' hooks.
func (i *Instance) decodeResult(reply wire.Message) (sdk.Result, error) {
	if limit := i.spec.Host.Limits.PayloadMiB; len(reply.Body) > limit<<20 {
		return sdk.Result{}, fmt.Errorf("its result is over the limit of %d MiB (limits.payloadMiB)", limit)
	}
	if len(reply.Head) == 1 {
		switch wire.ResultForm(reply.Head[0]) {
		case wire.FormText:
			return sdk.Result{Content: []sdk.Content{sdk.Text(i.secrets.String(validText(string(reply.Body))))}}, nil
		case wire.FormJSON:
			if isJSON(reply.Body) {
				body := i.secrets.JSON(reply.Body)
				return sdk.Result{Content: []sdk.Content{sdk.Text(string(body))}, StructuredContent: objectOrNil(body)}, nil
			}
		case wire.FormResult:
			return i.decodeWholeResult(reply.Body)
		}
	}
	return sdk.Result{}, errMalformedResult
}

var errMalformedResult = fmt.Errorf("it %w: its result is malformed", wire.ErrProtocol)

func (i *Instance) decodeWholeResult(body []byte) (sdk.Result, error) {
	var result sdk.Result
	if !isJSON(body) || json.Unmarshal(body, &result) != nil {
		return sdk.Result{}, errMalformedResult
	}
	result.StructuredContent = objectOrNil(i.secrets.JSON(result.StructuredContent))
	if result.Content == nil {
		result.Content = []sdk.Content{}
	}
	for n, part := range result.Content {
		switch {
		case part.Type == sdk.ContentText && result.IsError:
			result.Content[n] = sdk.Text(i.explain(part.Text))
		case part.Type == sdk.ContentText:
			result.Content[n] = sdk.Text(i.secrets.String(part.Text))
		case part.Type == sdk.ContentImage:
			result.Content[n] = sdk.Image(i.secrets.String(part.MIMEType), i.secrets.Bytes(part.Data))
		default:
			return sdk.Result{}, fmt.Errorf("its result has content of type %.40q; use sdk.Text or sdk.Image", i.secrets.String(string(part.Type)))
		}
	}
	return result, nil
}

func isJSON(body []byte) bool {
	return jsontext.Value(body).IsValid(jsontext.AllowDuplicateNames(true))
}

// objectOrNil keeps to MCP, whose structured content is an object.
func objectOrNil(value []byte) json.RawMessage {
	if !bytes.HasPrefix(value, []byte("{")) {
		return nil
	}
	return value
}

func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
