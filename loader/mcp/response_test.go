package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader/mcp"
)

// raw posts a body by hand, and returns "STATUS CONTENT-TYPE BODY".
func (r *rig) raw(id, accept, body string) string {
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, r.server.URL, strings.NewReader(body))
	r.Check(err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {accept}, "Mcp-Session-Id": {id}}
	response, err := r.server.Client().Do(request)
	r.Check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	r.Check(err)
	return fmt.Sprint(response.StatusCode, " ", response.Header.Get("Content-Type"), " ", string(text))
}

const (
	both     = "application/json, text/event-stream"
	waitCall = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"obey","arguments":{"do":"wait"}}}`
	cancel7  = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`
	ping8    = `{"jsonrpc":"2.0","id":8,"method":"ping"}`
)

func TestRefusalsAreJSONRPCErrors(t *testing.T) {
	r := start(t, "")
	id := r.begin()
	const refused = ` application/json {"jsonrpc":"2.0","id":`
	r.Has(r.raw(id, both, `{"jsonrpc":"2.0","id":"x","method":"no/such"}`), `200`+refused+`"x","error":{"code":-32601`)
	r.Has(r.raw(id, both, `{"jsonrpc":"2.0","method":"notifications/unheard"}`), "202 ")
	r.Has(r.raw("ended", both, ping8), `404`+refused+`8,"error":{"code":-32001`)
	r.Has(r.raw(id, both, `{"jsonrpc"`), `400`+refused+`null,"error":{"code":-32700`)
	r.Has(r.raw(id, "application/json", ping8), `200`+refused+`8,"result":{}`)
	r.Has(r.raw(id, "text/html", ping8), `400`+refused+`8,"error":{"code":-32600`)
}

func TestProgressComesAheadOfTheAnswer(t *testing.T) {
	r := start(t, "")
	id := r.begin()
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"obey","arguments":{"do":"progress"},"_meta":{"progressToken":"p"}}}`
	const event = "event: message\ndata: "
	const progress = event + `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"p","progress":`
	r.Has(r.raw(id, both, call), "200 text/event-stream "+progress+"1,\"total\":2}}\n\n"+progress+"2,\"total\":2}}\n\n"+
		event+`{"jsonrpc":"2.0","id":1,"result":`)
	r.Has(r.raw(id, "application/json", call), `200 application/json {"jsonrpc":"2.0","id":1,"result":`)
}

func TestProgressReachesEveryClient(t *testing.T) {
	everyWay(t, func(c *client) {
		params := &mcpsdk.CallToolParams{Name: "obey", Arguments: json.RawMessage(`{"do":"progress","times":3}`)}
		params.SetProgressToken("p")
		c.Has(inJSON(c.CallTool(c.Context(), params)), "finished")
		c.Eventually("three reports", func() bool { return len(c.progress) == 3 })
	})
}

func TestACancelledCallIsNotAnswered(t *testing.T) {
	r := start(t, "")
	id, waits := r.begin(), 0
	for _, c := range []struct{ accept, body, want string }{
		{both, waitCall, "200 text/event-stream "},
		{"application/json", waitCall, "202  "},
		{both, "[" + waitCall + "," + ping8 + "]", `200 application/json [{"jsonrpc":"2.0","id":8,"result":{}}]`},
	} {
		answer := make(chan string)
		go func() { answer <- r.raw(id, c.accept, c.body) }()
		waits++
		r.Eventually("the call to begin", func() bool { return strings.Count(r.Journal(), "waiting") == waits })
		r.raw(id, both, cancel7)
		if got := <-answer; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestACancelledCallIsNotAnsweredOnAStream(t *testing.T) {
	r := start(t, "")
	in, toServer := io.Pipe()
	var out strings.Builder
	served := make(chan error)
	go func() { served <- mcp.ServeStream(t.Context(), r.Host, in, nopCloser{&out}, mcp.Options{}) }()
	fmt.Fprintln(toServer, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":`+hello+"}\n"+waitCall)
	r.Await("waiting")
	fmt.Fprintln(toServer, cancel7+"\n"+ping8)
	r.Await("cancelled")
	r.Check(toServer.Close())
	r.Check(<-served)
	r.Has(out.String(), `"id":8`)
	r.Lacks(out.String(), `"id":7`)
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

func TestSilentStreamsAndSlowCallsAreKeptAlive(t *testing.T) {
	r := start(t, "")
	handler := mcp.NewHandler(r.Host, mcp.Options{KeepAlive: 5 * time.Millisecond})
	quick := &rig{Rig: r.Rig, server: httptest.NewServer(handler)}
	t.Cleanup(func() {
		handler.Close()
		quick.server.Close()
	})
	id, release := quick.begin(), r.HoldCalls()
	awaitKeepAlives := func(stream io.Reader) *bufio.Reader {
		lines := bufio.NewReader(stream)
		for seen := 0; seen < 2; {
			line, err := lines.ReadString('\n')
			if r.Check(err); line == ": keep-alive\n" {
				seen++
			}
		}
		return lines
	}
	awaitKeepAlives(quick.listen(id))
	slow := awaitKeepAlives(quick.send(http.MethodPost, id, strings.Replace(waitCall, "wait", "await", 1)).Body) //nolint:bodyclose // send closes it
	release()
	rest, err := io.ReadAll(slow)
	r.Check(err)
	r.Has(string(rest), `data: {"jsonrpc":"2.0","id":7,"result":`)
}

func TestALargeResultFitsOneLineOfAStream(t *testing.T) {
	r := start(t, "")
	c := r.connect(r.overPipes(), "2025-11-25")
	result := c.call("obey", `{"text":"`+strings.Repeat("a", 6<<20)+`"}`)
	if r.Has(result, "too large to send twice", `"structuredContent":{"text":"aaa`); len(result) > 7<<20 {
		t.Errorf("the result is %d bytes", len(result))
	}
	r.Has(c.call("obey", `{"do":"repeat","text":"a","times":11000000}`), `"isError":true`, "over the 10 MiB")
}

func TestAModelsSlipsAreRepaired(t *testing.T) {
	r := start(t, "")
	c := r.connect(r.overPipes(), "")
	r.Has(c.call("obey", `{"do":"repeat","text":"a","times":"3"}`), `"text":"aaa"`)
	r.Has(c.call("obey", `{"do":null,"times":"3"}`), `"structuredContent":{"times":3}`)
}
