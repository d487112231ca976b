package gateway_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
)

// brief is a stall timeout that a test can outlast.
const brief = time.Second

func TestOversizedBodiesAreRefused(t *testing.T) {
	r := start(t, settings+"limits: {payloadMiB: 1}", 0)
	const want = "the body is over the limit of 1 MiB (limits.payloadMiB)"
	for _, line := range []string{"POST /tools/invoke", "POST /mcp"} {
		// Nothing of the body is sent: the answer must not wait for it.
		_, answer := r.dial(line, withToken, "Content-Length: 99999999999")
		r.begins(answer(), failure(413, "invalid_request")+want)

		conn, answer := r.dial(line, withToken, "Transfer-Encoding: chunked")
		go fmt.Fprintf(conn, "%x\r\n%s\r\n", 2<<20, make([]byte, 2<<20))
		r.begins(answer(), failure(413, "invalid_request")+want)
	}
	call := func(size int) string {
		return r.invoke(`{"tool":"obey","args":{"do":"version","text":"` + strings.Repeat("x", size) + `"}}`)
	}
	r.begins(call(1<<20-100), "200")
	r.Has(call(1<<20), "400", "limits.payloadMiB")
}

// drip writes a piece at intervals that are far inside the gateway's stall timeout.
func drip(to io.Writer, piece string, times int) {
	for range times {
		time.Sleep(brief / 10)
		if _, err := io.WriteString(to, piece); err != nil {
			return
		}
	}
}

func TestSlowRequestsAreRefused(t *testing.T) {
	r := start(t, settings, brief)
	_, stalled := r.dial("POST /mcp", withToken, "Content-Length: 1000")
	_, stranger := r.dial("POST /tools/invoke", "Content-Length: 1000")
	conn, dripping := r.dial("POST /tools/invoke", withToken, "Content-Length: 100000")
	go drip(conn, " ", 100000)
	public, _ := r.dial("POST /plugins/public/mirror", "Content-Length: 100000")
	go drip(public, " ", 100000)
	unread, _ := r.dial("POST /plugins/public/open", "Content-Length: 1000")
	headless, err := net.Dial("tcp", r.address)
	r.Check(err)
	defer headless.Close()
	r.Check(headless.SetDeadline(time.Now().Add(30 * time.Second)))

	r.begins(stranger(), unauthorized)
	r.begins(stalled(), failure(408, "invalid_request"))
	r.begins(dripping(), failure(408, "invalid_request"))
	for name, conn := range map[string]net.Conn{"a dripping body": public, "an unread body": unread, "no headers": headless} {
		if _, err := io.Copy(io.Discard, conn); os.IsTimeout(err) {
			t.Errorf("the connection with %s was left open", name)
		}
	}
}

func TestHonestStreamsOutlastTheStallTimeout(t *testing.T) {
	r := start(t, settings+"limits: {payloadMiB: 1}", brief)
	release := r.HoldCalls()
	long := make(chan string)
	go func() { long <- r.invoke(`{"tool":"obey","args":{"do":"await"}}`) }()
	events := r.openEvents()
	socket := r.openSocket()

	upload := func(line, piece string, headers ...string) {
		body, sender := io.Pipe()
		go func() {
			drip(sender, piece, 15)
			_ = sender.Close()
		}()
		if got := summary(r.send(line, body, headers...)); got != "200 "+strings.Repeat(piece, 15) {
			t.Errorf("%s answered %d bytes: %.100s", line, len(got), got)
		}
	}
	upload("POST /plugins/public/mirror", strings.Repeat("x", 200<<10))
	upload("POST /plugins/web/mirror", "x", withToken)

	release()
	r.begins(<-long, "200")
	r.Lacks(r.Journal(), "events left")
	r.Check(events.Close())
	r.Await("events left")
	r.Check(socket.Write(t.Context(), websocket.MessageText, []byte("still here")))
	_, echo, err := socket.Read(t.Context())
	r.Check(err)
	r.begins(string(echo), "still here!")
}

func (r *rig) openEvents() io.ReadCloser {
	response, err := r.send("POST /plugins/web/events", strings.NewReader(""), withToken)
	r.Check(err)
	_, err = io.ReadFull(response.Body, make([]byte, len("data: first\n\n")))
	r.Check(err)
	return response.Body
}

func (r *rig) openSocket() *websocket.Conn {
	socket, _, err := websocket.Dial(r.Context(), "ws://"+r.address+"/plugins/web/socket", &websocket.DialOptions{ //nolint:bodyclose // Dial does
		HTTPClient: r.client, HTTPHeader: map[string][]string{"Authorization": {"Bearer " + token}},
	})
	r.Check(err)
	r.Cleanup(func() { _ = socket.CloseNow() })
	return socket
}
