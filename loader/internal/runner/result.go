package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/openclaw-go/openclaw/loader/internal/redact"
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
	if !isJSON(body) {
		// JavaScript writes half a character where it has cut a text short. Formatting puts U+FFFD in its place.
		lenient := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
		body, _ = jsontext.AppendFormat(nil, body, lenient...) // what is not JSON at all fails below
	}
	if json.Unmarshal(body, &result) != nil {
		return sdk.Result{}, errMalformedResult
	}
	result.StructuredContent = objectOrNil(i.secrets.JSON(result.StructuredContent))
	if result.Content == nil {
		result.Content = []sdk.Content{}
	}
	for n, part := range result.Content {
		masked, err := maskPart(part, i.secrets)
		if err != nil {
			return sdk.Result{}, err
		}
		if result.IsError && part.Type == sdk.ContentText {
			masked.Text = i.explain(part.Text)
		}
		result.Content[n] = masked
	}
	return result, nil
}

// maskPart keeps the fields that belong to a part's kind, with the secrets in them masked.
func maskPart(part sdk.Content, secrets *redact.Redactor) (sdk.Content, error) {
	mask := secrets.String
	masked := sdk.Content{Type: part.Type, Annotations: maskAnnotations(part.Annotations, secrets)}
	switch resource := part.Resource; {
	case part.Type == sdk.ContentText:
		masked.Text = mask(part.Text)
	case part.Type == sdk.ContentImage || part.Type == sdk.ContentAudio:
		masked.MIMEType, masked.Data = mask(part.MIMEType), secrets.Bytes(part.Data)
	case part.Type == sdk.ContentResource && resource != nil && resource.URI != "":
		masked.Resource = &sdk.Resource{
			URI: mask(resource.URI), MIMEType: mask(resource.MIMEType),
			Text: mask(resource.Text), Blob: secrets.Bytes(resource.Blob),
		}
	case part.Type == sdk.ContentResourceLink && part.URI != "":
		masked.URI, masked.Name, masked.Size = mask(part.URI), mask(cmp.Or(part.Name, part.URI)), part.Size
		masked.Title, masked.Description, masked.MIMEType = mask(part.Title), mask(part.Description), mask(part.MIMEType)
	case part.Type == sdk.ContentResource || part.Type == sdk.ContentResourceLink:
		return masked, fmt.Errorf("its result has a %s without a URI", part.Type)
	default:
		return masked, fmt.Errorf("its result has content of type %.40q; use sdk.Text, sdk.Image or their like",
			mask(string(part.Type)))
	}
	return masked, nil
}

// maskAnnotations also drops the values that MCP does not allow, over which a client would refuse the whole result.
func maskAnnotations(given *sdk.Annotations, secrets *redact.Redactor) *sdk.Annotations {
	if given == nil {
		return nil
	}
	kept := &sdk.Annotations{
		Audience:     slices.DeleteFunc(given.Audience, func(role string) bool { return role != "user" && role != "assistant" }),
		LastModified: secrets.String(given.LastModified),
	}
	if priority := given.Priority; priority != nil && *priority >= 0 && *priority <= 1 {
		kept.Priority = priority
	}
	return kept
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
