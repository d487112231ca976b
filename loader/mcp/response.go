package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// defaultKeepAlive is well within the time after which Node and most proxies drop a silent connection.
	defaultKeepAlive = 15 * time.Second
	// codeSessionEnded is the code that the TypeScript SDK's servers give.
	codeSessionEnded = -32001
	// maxKeptRequest is how much of a request is kept, to find the id for its refusal.
	maxKeptRequest = 64 << 10

	eventStream = "text/event-stream"
)

// response stands between the SDK and one HTTP response. The SDK answers a call with JSON, which is the cheapest.
// If the call reports progress or takes long, the response turns into an event stream, and that JSON becomes
// its last event. It also turns the SDK's plain-text refusals into JSON-RPC errors, and keeps streams alive.
type response struct {
	to        http.ResponseWriter
	keepAlive time.Duration
	// mayStream says that the client takes an event stream.
	mayStream bool
	request   requestStart
	parcel    *parcel
	// header is the SDK's. It is copied when the SDK begins its response.
	header http.Header

	mu    sync.Mutex
	state responseState
	timer *time.Timer
	// status and refusal are a plain-text error, held back until finish.
	status  int
	refusal []byte
}

type responseState int

const (
	undecided responseState = iota
	passing                 // what the SDK writes goes out as it is
	refusing                // the SDK is writing a plain-text error
	streaming               // we have begun an event stream, and what the SDK writes is an event
	finished
)

// newResponse also returns the request to give the SDK, which insists that a POST accept both JSON and event streams.
func newResponse(w http.ResponseWriter, r *http.Request, parcel *parcel, keepAlive time.Duration) (*response, *http.Request) {
	accept := strings.ToLower(strings.Join(r.Header.Values("Accept"), ","))
	res := &response{
		to: w, keepAlive: keepAlive, mayStream: strings.Contains(accept, eventStream), header: http.Header{},
		request: requestStart{ReadCloser: r.Body}, parcel: parcel,
	}
	changed := *r
	changed.Header = r.Header.Clone()
	if r.Method == http.MethodPost {
		changed.Body = &res.request
		if accept == "" || strings.Contains(accept, "application/json") {
			changed.Header.Set("Accept", "application/json, "+eventStream)
		}
	}
	return res, &changed
}

func (r *response) Header() http.Header { return r.header }

// Unwrap lets an [http.ResponseController] reach the connection.
func (r *response) Unwrap() http.ResponseWriter { return r.to }

func (r *response) WriteHeader(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.begin(status)
}

func (r *response) begin(status int) {
	if r.state != undecided {
		return
	}
	contentType := r.header.Get("Content-Type")
	maps.Copy(r.to.Header(), r.header)
	if status >= http.StatusBadRequest && strings.HasPrefix(contentType, "text/plain") {
		r.state, r.status = refusing, status
		return
	}
	r.state = passing
	r.to.WriteHeader(status)
	if contentType == eventStream {
		r.keepAliveSoon()
	}
}

func (r *response) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	message := p
	if r.state == undecided || r.state == streaming {
		if message = withoutCancelled(p); message == nil {
			// A request must still get a response, which here holds no message.
			if !r.stream() {
				r.state = passing
				r.to.WriteHeader(http.StatusAccepted)
			}
			return len(p), nil
		}
	}
	message = r.parcel.fill(message)
	var err error
	switch r.begin(http.StatusOK); r.state {
	case passing:
		_, err = r.to.Write(message)
	case streaming:
		err = r.writeEvent(message)
	case refusing:
		r.refusal = append(r.refusal, p...)
	}
	return len(p), err
}

// Flush is for the event streams that the SDK writes itself.
func (r *response) Flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.begin(http.StatusOK); r.state == passing {
		_ = http.NewResponseController(r.to).Flush()
	}
}

// stream begins our own event stream if it can, and reports whether there is one.
func (r *response) stream() bool {
	if r.state == undecided && r.mayStream {
		r.state = streaming
		r.to.Header().Set("Content-Type", eventStream)
		r.to.Header().Set("Cache-Control", "no-cache, no-transform")
		r.to.WriteHeader(http.StatusOK)
	}
	return r.state == streaming
}

func (r *response) writeEvent(message []byte) error {
	for _, part := range [][]byte{[]byte("event: message\ndata: "), message, []byte("\n\n")} {
		if _, err := r.to.Write(part); err != nil {
			return err
		}
	}
	return http.NewResponseController(r.to).Flush()
}

// notify sends a message ahead of the answer, and reports whether the client takes such messages.
func (r *response) notify(message []byte) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stream() && r.writeEvent(message) == nil
}

// expectDelay is called for a request whose answer may take long.
func (r *response) expectDelay() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mayStream {
		r.keepAliveSoon()
	}
}

func (r *response) keepAliveSoon() {
	if r.timer != nil || r.state == finished {
		return
	}
	r.timer = time.AfterFunc(r.keepAlive, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.stream() || r.state == passing && r.to.Header().Get("Content-Type") == eventStream {
			_, _ = io.WriteString(r.to, ": keep-alive\n\n")
			_ = http.NewResponseController(r.to).Flush()
			r.timer.Reset(r.keepAlive)
		}
	})
}

// finish must be called before the handler returns.
func (r *response) finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.timer.Stop()
	}
	if r.state == refusing {
		r.writeRefusal()
	}
	r.state = finished
}

func (r *response) writeRefusal() {
	why := &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: strings.TrimSpace(string(r.refusal))}
	id, status := r.request.id(), r.status
	switch method, unknown := strings.CutPrefix(why.Message, "JSON RPC not handled: "); {
	case unknown && id == nil && len(r.request.kept) < maxKeptRequest:
		r.to.WriteHeader(http.StatusAccepted) // a notification, which is never answered
		return
	case unknown:
		why.Code, why.Message, status = jsonrpc.CodeMethodNotFound, "method not found: "+method, http.StatusOK
	case status == http.StatusNotFound:
		why.Code = codeSessionEnded
	case strings.HasPrefix(why.Message, "malformed payload") && !json.Valid(r.request.kept):
		why.Code = jsonrpc.CodeParseError
	}
	r.to.Header().Set("Content-Type", "application/json")
	r.to.WriteHeader(status)
	_, _ = r.to.Write(encodeRefusal(id, why))
}

// encodeRefusal writes an error response. A nil id becomes null.
func encodeRefusal(id json.RawMessage, why *jsonrpc.Error) []byte {
	encoded, _ := json.Marshal(struct { // the id was decoded from JSON
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   *jsonrpc.Error  `json:"error"`
	}{"2.0", id, why})
	return encoded
}

// idOf gives the id of a request, and nil if it has none or cannot be read.
func idOf(message []byte) json.RawMessage {
	var request struct {
		ID json.RawMessage `json:"id"`
	}
	_ = json.Unmarshal(message, &request)
	return request.ID
}

// requestStart keeps the start of the body that is read through it.
type requestStart struct {
	io.ReadCloser
	kept []byte
}

func (s *requestStart) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	s.kept = append(s.kept, p[:min(n, maxKeptRequest-len(s.kept))]...)
	return n, err
}

func (s *requestStart) id() json.RawMessage {
	_, _ = io.CopyN(io.Discard, s, int64(maxKeptRequest-len(s.kept)))
	return idOf(s.kept)
}

// cancelledAnswer ends what the SDK answers to a request that the client has cancelled. MCP wants no answer.
var cancelledAnswer = []byte(`"error":{"code":0,"message":"` + context.Canceled.Error() + `"}}`)

// withoutCancelled removes those answers from a message or a batch. It returns nil if nothing is left.
func withoutCancelled(message []byte) []byte {
	isCancelled := func(answer json.RawMessage) bool {
		var parsed struct{ Error *jsonrpc.Error }
		return bytes.HasSuffix(answer, cancelledAnswer) && json.Unmarshal(answer, &parsed) == nil && parsed.Error != nil
	}
	if isCancelled(message) {
		return nil
	}
	var batch []json.RawMessage
	if !bytes.HasPrefix(message, []byte("[")) || !bytes.Contains(message, cancelledAnswer) || json.Unmarshal(message, &batch) != nil {
		return message
	}
	if batch = slices.DeleteFunc(batch, isCancelled); len(batch) == 0 {
		return nil
	}
	shorter, err := json.Marshal(batch)
	if err != nil {
		return message
	}
	return shorter
}

// responseHeader carries, inside the SDK, the key of a request's response. A request in a session
// runs in the session's context, so only its headers tie it to its response.
const responseHeader = "Openclaw-Response"

// openResponses finds the response of a request that the SDK is handling.
type openResponses struct {
	byKey   sync.Map // string -> *response
	lastKey atomic.Uint64
}

func (o *openResponses) add(res *response, r *http.Request) (remove func()) {
	key := strconv.FormatUint(o.lastKey.Add(1), 10)
	r.Header.Set(responseHeader, key)
	o.byKey.Store(key, res)
	return func() { o.byKey.Delete(key) }
}

type responseKey struct{}

// attach is middleware that puts the response into the context of each request that may take long.
func (o *openResponses) attach(next mcpsdk.MethodHandler) mcpsdk.MethodHandler {
	return func(ctx context.Context, method string, request mcpsdk.Request) (mcpsdk.Result, error) {
		if extra := request.GetExtra(); extra != nil && strings.HasPrefix(method, "tools/") {
			if res, open := o.byKey.Load(extra.Header.Get(responseHeader)); open {
				res.(*response).expectDelay()
				ctx = res.(*response).parcel.attach(context.WithValue(ctx, responseKey{}, res))
			}
		}
		return next(ctx, method, request)
	}
}
