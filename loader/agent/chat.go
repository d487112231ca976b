package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/openclaw-go/openclaw/loader/internal/redact"
)

const (
	maxAnswerBytes = 8 << 20
	maxAttempts    = 3
	maxRetryWait   = 30 * time.Second
)

// The types of the chat completions API.
type (
	chatRequest struct {
		Model    string        `json:"model"`
		Messages []message     `json:"messages"`
		Tools    []offeredTool `json:"tools,omitempty"`
		// Params are the operator's own fields.
		Params jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this library's options
	}
	offeredTool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	function struct {
		Name        string         `json:"name"`
		Description string         `json:"description,omitempty"`
		Parameters  jsontext.Value `json:"parameters"`
	}
	message struct {
		Role       string     `json:"role"`
		Content    content    `json:"content"`
		Refusal    string     `json:"refusal,omitempty"`
		ToolCalls  []toolCall `json:"tool_calls,omitempty"`
		ToolCallID string     `json:"tool_call_id,omitempty"`
		// Some providers want their own fields back, such as a model's reasoning.
		Rest jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this library's options

		finishReason string
	}
	toolCall struct {
		ID       string `json:"id"`
		Function struct {
			Name      string         `json:"name"`
			Arguments jsontext.Value `json:"arguments,omitzero"`
		} `json:"function"`
		Rest jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this library's options
	}
)

// arguments are JSON inside a string, though some servers send the object itself.
func (c toolCall) arguments() []byte {
	var text string
	if json.Unmarshal(c.Function.Arguments, &text) != nil {
		return c.Function.Arguments
	}
	return []byte(strings.TrimSpace(text))
}

type endpoint struct {
	client   *http.Client
	url, key string
}

// complete returns the model's next message. It tries again when the endpoint says that it is busy.
func (e endpoint) complete(ctx context.Context, request chatRequest) (message, error) {
	body, err := json.Marshal(request, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return message{}, err
	}
	for attempt := 1; ; attempt++ {
		answer, err := e.post(ctx, body)
		if err != nil {
			return message{}, fmt.Errorf("the model: %w", err)
		}
		secrets := redact.New([]string{e.key})
		status := answer.status
		if status == http.StatusOK {
			var next message
			next, err = parseCompletion(answer.body)
			failure, reported := errors.AsType[*providerError](err)
			if !reported {
				return next, err
			}
			status, err = failure.status, fmt.Errorf("%.400s", secrets.String(failure.Error()))
		} else {
			err = fmt.Errorf("the model answered %d %s: %.300s", status, http.StatusText(status), secrets.Bytes(answer.body))
		}
		if busy := status == http.StatusTooManyRequests || status >= 500 && status < 600; !busy || attempt == maxAttempts {
			return message{}, err
		}
		wait := time.Duration(attempt) * time.Second
		if seconds, err := strconv.ParseUint(answer.retryAfter, 10, 16); err == nil {
			wait = min(time.Duration(seconds)*time.Second, maxRetryWait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return message{}, ctx.Err()
		}
	}
}

type answer struct {
	status     int
	retryAfter string
	body       []byte
}

func (e endpoint) post(ctx context.Context, body []byte) (answer, error) {
	address, err := url.Parse(e.url)
	if err != nil {
		return answer{}, err
	}
	if !strings.HasSuffix(address.Path, "/chat/completions") {
		address = address.JoinPath("chat/completions")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	if e.key != "" {
		request.Header.Set("Authorization", "Bearer "+e.key)
	}
	response, err := cmp.Or(e.client, http.DefaultClient).Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	if len(body) > maxAnswerBytes {
		err = fmt.Errorf("its answer is over the limit of %d MiB", maxAnswerBytes>>20)
	}
	return answer{response.StatusCode, response.Header.Get("Retry-After"), body}, err
}
