package agent

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// completionBody is the body of a model's answer. Some providers put an error into it under status 200.
type completionBody struct {
	Error   *providerError `json:"error"`
	Choices []struct {
		Message      message        `json:"message"`
		FinishReason string         `json:"finish_reason"`
		Error        *providerError `json:"error"`
	} `json:"choices"`
}

// providerError is an object with a message and perhaps an HTTP status as its code, or a bare text.
type providerError struct {
	text   string
	status int
}

func (e *providerError) UnmarshalJSON(data []byte) error {
	var object struct {
		Message string         `json:"message"`
		Code    jsontext.Value `json:"code"`
	}
	_ = json.Unmarshal(data, &object)
	_ = json.Unmarshal(object.Code, &e.status)
	e.text = cmp.Or(object.Message, string(data))
	return nil
}

func (e *providerError) Error() string { return "the model answered with an error: " + e.text }

// content is a message's text. Some providers send a list of parts, of which only the text is for the reader.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() != '[' {
		return json.Unmarshal(data, (*string)(c), jsontext.AllowInvalidUTF8(true))
	}
	var parts []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	err := json.Unmarshal(data, &parts, jsontext.AllowInvalidUTF8(true))
	for _, part := range parts {
		if part.Type == "text" {
			*c += content(part.Text)
		}
	}
	return err
}

// withoutThinking removes the reasoning that some servers leave at the start of the text.
func (c content) withoutThinking() string {
	thinking, found := strings.CutPrefix(strings.TrimSpace(string(c)), "<think>")
	if !found {
		return string(c)
	}
	_, answer, _ := strings.Cut(thinking, "</think>")
	return strings.TrimSpace(answer)
}

// parseCompletion gives the model's message. A failure that the body reports is a [*providerError].
func parseCompletion(body []byte) (message, error) {
	var c completionBody
	switch err := json.Unmarshal(body, &c, jsontext.AllowInvalidUTF8(true)); {
	case err != nil:
		return message{}, fmt.Errorf("the model's answer is no chat completion: %w", err)
	case c.Error != nil:
		return message{}, c.Error
	case len(c.Choices) == 0:
		return message{}, errors.New("the model's answer has no choices; check that its url is an OpenAI-compatible API, such as http://HOST/v1")
	}
	choice := c.Choices[0]
	if choice.Error != nil || choice.FinishReason == "error" {
		return message{}, cmp.Or(choice.Error, &providerError{text: `its finish_reason is "error"`})
	}
	choice.Message.Role, choice.Message.finishReason = "assistant", choice.FinishReason
	return choice.Message, nil
}

// reply is what the sender hears of a final message. If that is not a whole answer, problem says why.
func (m message) reply() (text, problem string) {
	text = m.Content.withoutThinking()
	note := ""
	switch {
	case m.Refusal != "":
		return m.Refusal, "it refused"
	case m.finishReason == "length":
		note, problem = "(The answer was cut off at the model's length limit.)", "it reached its length limit (finish_reason: length)"
	case m.finishReason == "content_filter":
		note, problem = "(The model's content filter stopped the answer.)", "a filter stopped it (finish_reason: content_filter)"
	default:
		return text, ""
	}
	return strings.TrimSpace(text + "\n\n" + note), problem
}

// forHistory gives the message as it goes back to the model. Servers parse the arguments of earlier
// calls, and fail the whole request unless each is an object inside a string.
func (m message) forHistory() message {
	calls := make([]toolCall, len(m.ToolCalls))
	for i, call := range m.ToolCalls {
		args := jsontext.Value(call.arguments())
		if args.Kind() != '{' || !args.IsValid() {
			args = jsontext.Value("{}")
		}
		call.Function.Arguments, _ = jsontext.AppendQuote(nil, args) // it is valid UTF-8
		calls[i] = call
	}
	m.ToolCalls = calls
	return m
}
