package mcp_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/openclaw-go/openclaw/loader/internal/hosttest"
	"github.com/openclaw-go/openclaw/loader/mcp"
	"github.com/openclaw-go/openclaw/sdk"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const sessionless = "2026-07-28"

// rig is a host of specimens behind an MCP handler.
type rig struct {
	*hosttest.Rig
	handler *mcp.Handler
	server  *httptest.Server
}

func start(t *testing.T, config string) *rig {
	t.Parallel()
	r := &rig{Rig: hosttest.New(t, config)}
	a := r.Specimen("a", "tool:obey optional:extra")
	extra := a.Manifest.Tools["extra"]
	extra.ReadOnly, extra.InputSchema = true, json.RawMessage(`{"type":"object","properties":{"any":true,"none":false}}`)
	a.Manifest.Tools["extra"] = extra
	r.Open(a, r.Specimen("guard", "hook:before_tool_call hook:session_end"))
	r.handler = mcp.NewHandler(r.Host, mcp.Options{})
	r.server = httptest.NewServer(r.handler)
	t.Cleanup(func() {
		r.handler.Close()
		r.server.Close()
	})
	return r
}

// client is the SDK's client, connected.
type client struct {
	*rig
	*mcpsdk.ClientSession
	changes, progress chan struct{}
}

func (r *rig) overHTTP(query string) mcpsdk.Transport {
	return &mcpsdk.StreamableClientTransport{Endpoint: r.server.URL + query, HTTPClient: r.server.Client()}
}

func (r *rig) overPipes() mcpsdk.Transport {
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	served := make(chan error)
	go func() { served <- mcp.ServeStream(context.Background(), r.Host, in, out, mcp.Options{}) }()
	r.Cleanup(func() { r.Check(<-served) })
	return &mcpsdk.IOTransport{Reader: fromServer, Writer: toServer}
}

func (r *rig) connect(transport mcpsdk.Transport, version string) *client {
	r.Helper()
	c := &client{rig: r, changes: make(chan struct{}, 100), progress: make(chan struct{}, 100)}
	options := &mcpsdk.ClientOptions{ToolListChangedHandler: func(context.Context, *mcpsdk.ToolListChangedRequest) { c.changes <- struct{}{} }}
	options.ProgressNotificationHandler = func(context.Context, *mcpsdk.ProgressNotificationClientRequest) { c.progress <- struct{}{} }
	var err error
	c.ClientSession, err = mcpsdk.NewClient(&mcpsdk.Implementation{Name: "test"}, options).
		Connect(r.Context(), transport, &mcpsdk.ClientSessionOptions{ProtocolVersion: version})
	r.Check(err)
	r.Cleanup(func() { _ = c.Close() })
	return c
}

// everyWay runs a test on each transport, in each version of the protocol.
func everyWay(t *testing.T, test func(*client)) {
	t.Parallel()
	for _, version := range mcpsdk.SupportedProtocolVersions() {
		for name, transport := range map[string]func(*rig) mcpsdk.Transport{
			"stdio": (*rig).overPipes,
			"http":  func(r *rig) mcpsdk.Transport { return r.overHTTP("?session=mine") },
		} {
			t.Run(name+"/"+version, func(t *testing.T) {
				r := start(t, "")
				c := r.connect(transport(r), version)
				if got := c.InitializeResult().ProtocolVersion; got != version {
					t.Fatalf("the server chose %s", got)
				}
				test(c)
			})
		}
	}
}

// call returns the result as JSON, or the error.
func (c *client) call(tool, args string) string {
	return inJSON(c.CallTool(c.Context(), &mcpsdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}))
}

func (c *client) list() string { return inJSON(c.ListTools(c.Context(), nil)) }

func inJSON(result mcpsdk.Result, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	text, _ := json.Marshal(result)
	return string(text)
}

func (c *client) identity() (tc sdk.ToolContext) {
	c.Helper()
	var result sdk.Result
	c.Check(json.Unmarshal([]byte(c.call("obey", `{"do":"context"}`)), &result))
	c.Check(json.Unmarshal(result.StructuredContent, &tc))
	return tc
}

// send is a request by hand, in the MCP session id if that is set. Its body is closed when the test ends.
func (r *rig) send(method, id, body string) *http.Response {
	request, err := http.NewRequestWithContext(r.Context(), method, r.server.URL, strings.NewReader(body))
	r.Check(err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {id}}
	response, err := r.server.Client().Do(request)
	r.Check(err)
	r.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// post returns the answer as "STATUS SESSION BODY".
func (r *rig) post(id, method, params string) string {
	response := r.send(http.MethodPost, id, `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+params+`}`)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.Check(err)
	return response.Status[:4] + response.Header.Get("Mcp-Session-Id") + " " + string(body)
}

const hello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`

// begin opens an MCP session by hand, makes its agent session live, and returns its id.
func (r *rig) begin() string {
	id := strings.Fields(r.post("", "initialize", hello))[1]
	r.Has(r.post(id, "tools/call", `{"name":"obey"}`), `"result"`)
	return id
}

// listen opens a session's event stream.
func (r *rig) listen(id string) io.ReadCloser {
	return r.send(http.MethodGet, id, "").Body
}
