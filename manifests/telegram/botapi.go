package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	maxResponse    = 16 << 20
)

// bot is a client of the Bot API.
type bot struct{ baseURL, token string }

// key names the bot in a file name. It is made of the token's first part, the bot's id, so that it outlasts the token.
func (b bot) key() string {
	id, _, _ := strings.Cut(b.token, ":")
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:8])
}

type update struct {
	ID      int64   `json:"update_id"`
	Message message `json:"message"`
}

type message struct {
	ID         int64  `json:"message_id"`
	ThreadID   int64  `json:"message_thread_id"`
	InTopic    bool   `json:"is_topic_message"`
	From       peer   `json:"from"`
	SenderChat peer   `json:"sender_chat"`
	Chat       peer   `json:"chat"`
	Text       string `json:"text"`
	Caption    string `json:"caption"`
	// DirectTopic is set in the direct messages of a channel, where each user has a topic.
	DirectTopic struct {
		ID int64 `json:"topic_id"`
	} `json:"direct_messages_topic"`
}

// peer is a user or a chat.
type peer struct {
	ID        int64  `json:"id"`
	Type      string `json:"type"`
	Title     string `json:"title"`
	FirstName string `json:"first_name"`
	LastName  string `json:"last_name"`
	Username  string `json:"username"`
}

// destination is a chat, one topic of a forum, or one user's topic in the direct messages of a channel.
type destination struct {
	ChatID        int64 `json:"chat_id"`
	ThreadID      int64 `json:"message_thread_id,omitempty"`
	DirectTopicID int64 `json:"direct_messages_topic_id,omitempty"`
}

func (d destination) String() string {
	switch {
	case d.DirectTopicID != 0:
		return fmt.Sprintf("%d:direct:%d", d.ChatID, d.DirectTopicID)
	case d.ThreadID != 0:
		return fmt.Sprintf("%d:topic:%d", d.ChatID, d.ThreadID)
	}
	return strconv.FormatInt(d.ChatID, 10)
}

func parseDestination(text string) (d destination, err error) {
	chat, topic, inTopic := strings.Cut(text, ":topic:")
	topicID := &d.ThreadID
	if !inTopic {
		chat, topic, inTopic = strings.Cut(text, ":direct:")
		topicID = &d.DirectTopicID
	}
	if d.ChatID, err = strconv.ParseInt(chat, 10, 64); err == nil && inTopic {
		*topicID, err = strconv.ParseInt(topic, 10, 64)
	}
	if err != nil {
		return d, fmt.Errorf("%q is not the id of a Telegram chat", text)
	}
	return d, nil
}

// piece is a message to send.
type piece struct {
	Text string
	// Quote is the id of the message to show it under, if any.
	Quote string
}

func (b bot) getUpdates(ctx context.Context, offset int64, wait time.Duration) ([]update, error) {
	params := struct {
		Offset         int64    `json:"offset,omitempty"`
		Timeout        int      `json:"timeout"`
		AllowedUpdates []string `json:"allowed_updates"`
	}{offset, int(wait.Seconds()), []string{"message"}}
	return call[[]update](ctx, b, "getUpdates", newRequestBody(params, nil), wait+requestTimeout)
}

func (b bot) getUsername(ctx context.Context) (string, error) {
	me, err := call[peer](ctx, b, "getMe", newRequestBody(struct{}{}, nil), requestTimeout)
	return me.Username, err
}

// sendMessage sends p as plain text. It calls leaving once it has a connection, and gives up if that fails.
// Unless left is true, nothing of p went out.
func (b bot) sendMessage(ctx context.Context, to destination, p piece, leaving func() error) (left bool, err error) {
	type quote struct {
		MessageID int64 `json:"message_id"`
		MayBeGone bool  `json:"allow_sending_without_reply"`
	}
	params := struct {
		destination
		Text  string `json:"text"`
		Quote *quote `json:"reply_parameters,omitempty"`
		// For a preview Telegram would fetch any address that the agent was talked into writing.
		Preview struct {
			Disabled bool `json:"is_disabled"`
		} `json:"link_preview_options"`
	}{destination: to, Text: p.Text}
	params.Preview.Disabled = true
	if id, err := strconv.ParseInt(p.Quote, 10, 64); err == nil {
		params.Quote = &quote{id, true}
	}
	body := newRequestBody(params, leaving)
	_, err = call[json.RawMessage](ctx, b, "sendMessage", body, requestTimeout)
	left = body.close()
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Parameters.MigrateTo != 0 {
		// The group has become a supergroup, in which messages have other ids.
		params.ChatID, params.Quote = refused.Parameters.MigrateTo, nil
		body = newRequestBody(params, nil)
		_, err = call[json.RawMessage](ctx, b, "sendMessage", body, requestTimeout)
	}
	return left, err
}

// requestBody tells when a request is about to leave: net/http reads it only once it has a connection.
type requestBody struct {
	content *bytes.Reader
	leaving func() error

	decide sync.Once
	// withheld is why the content must not be read.
	withheld error
}

func newRequestBody[Params any](params Params, leaving func() error) *requestBody {
	content, _ := json.Marshal(params) // plain structs cannot fail
	return &requestBody{content: bytes.NewReader(content), leaving: leaving}
}

func (r *requestBody) Read(p []byte) (int, error) {
	r.decide.Do(func() {
		if r.leaving != nil {
			r.withheld = r.leaving()
		}
	})
	if r.withheld != nil {
		return 0, r.withheld
	}
	return r.content.Read(p)
}

// close reports whether the request left. If it has not, it never will.
func (r *requestBody) close() (left bool) {
	r.decide.Do(func() { r.withheld = http.ErrBodyReadAfterClose })
	return r.withheld == nil
}

// freshConnections carries the requests that cannot be repeated. A connection that was kept
// may have died unnoticed in an outage, and would swallow one without a word.
var freshConnections = sync.OnceValue(func() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableKeepAlives = true
	return transport
})

// call's errors never hold the request's URL, which has the token in it.
func call[Result any](ctx context.Context, b bot, method string, body *requestBody, timeout time.Duration) (result Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(b.baseURL, "/")+"/bot"+b.token+"/"+method, body)
	if err != nil {
		return result, errors.New("baseUrl and botToken do not make a URL; check both")
	}
	request.ContentLength = body.content.Size()
	request.Header.Set("Content-Type", "application/json")
	transport := http.DefaultTransport
	if body.leaving != nil {
		transport = freshConnections()
	}
	// Not a Client: the API has no redirects, and following one would hand the token on.
	response, err := transport.RoundTrip(request)
	if err != nil {
		return result, fmt.Errorf("%s: %w", method, err)
	}
	defer response.Body.Close()
	answer := struct {
		OK     bool   `json:"ok"`
		Result Result `json:"result"`
		refusal
	}{refusal: refusal{Code: response.StatusCode, Description: http.StatusText(response.StatusCode)}}
	err = json.NewDecoder(io.LimitReader(response.Body, maxResponse)).Decode(&answer)
	switch {
	case err != nil && response.StatusCode == http.StatusOK:
		return result, fmt.Errorf("%s: the answer is not the Bot API's; check baseUrl: %w", method, err)
	case !answer.OK:
		return result, fmt.Errorf("%s: %w", method, &answer.refusal)
	}
	return answer.Result, nil
}
