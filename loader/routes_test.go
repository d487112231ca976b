package loader_test

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/schema"
)

var authorized = http.Header{"Authorization": {"Bearer right"}}

func (r *rig) listen(plugins ...loader.Plugin) *httptest.Server {
	r.open(plugins...)
	server := httptest.NewServer(r.host.Routes(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if req.Header.Get("Authorization") != authorized.Get("Authorization") {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(w, req)
		})
	}))
	r.Cleanup(server.Close)
	return server
}

func (r *rig) request(server *httptest.Server, method, path string, header http.Header, body io.Reader) *http.Response {
	r.Helper()
	request := must(http.NewRequestWithContext(r.Context(), method, server.URL+path, body))
	request.Header = header
	response, err := server.Client().Do(request)
	r.check(err)
	return response
}

func TestRoutesAreMatchedAndAuthenticated(t *testing.T) {
	bothWays(t, func(r *rig) {
		p := r.plugin("a", "route:item route:open", nil)
		p.Manifest.Routes["item"] = schema.Route{Method: "GET", Path: "/items/{id}", Auth: schema.AuthGateway}
		p.Manifest.Routes["open"] = schema.Route{Method: "POST", Path: "/open/", Auth: schema.AuthPlugin}
		server := r.listen(p)
		own := http.Header{"Authorization": {"mine"}, "Openclaw-Route": {"item"}, "Connection": {"Openclaw-Route"}}
		for _, c := range []struct {
			method, path string
			header       http.Header
			want         string
		}{
			{"GET", "/plugins/a/items/a%20b?q=1", authorized, "200 item /items/a%20b?q=1 id=a b authorization="},
			{"POST", "/plugins/a/open/x", own, "200 open /open/x id= authorization=mine"},
			{"GET", "/plugins/a/items/7", own, "401"},
			{"GET", "/plugins/a/open/x", own, "401"},
			{"GET", "/plugins/nobody/x", own, "401"},
			{"PUT", "/plugins/a/items/7", authorized, "405"},
			{"GET", "/plugins/a/other", authorized, "404"},
			{"POST", "/plugins/a/open/../items/7", own, "400"},
			{"POST", "/plugins/a/open/%2e%2e/%2E%2E/b/x", own, "400"},
			{"POST", "/plugins/a/open/..%2fitems/7", own, "400"},
		} {
			response := r.request(server, c.method, c.path, c.header, nil)
			got := fmt.Sprint(response.StatusCode, " ", string(must(io.ReadAll(response.Body))))
			response.Body.Close()
			if !strings.HasPrefix(got, c.want) || response.StatusCode == http.StatusOK && got != c.want {
				r.Errorf("%s %s: got %q, want %q", c.method, c.path, got, c.want)
			}
		}
	})
}

func TestRoutesStream(t *testing.T) {
	bothWays(t, func(r *rig) {
		server := r.listen(r.plugin("a", "route:mirror route:events route:socket", nil))

		sent, received := sha256.New(), sha256.New()
		body := io.TeeReader(io.LimitReader(rand.NewChaCha8([32]byte{}), 20<<20), sent)
		response := r.request(server, "POST", "/plugins/a/mirror", authorized, body)
		if size := must(io.Copy(received, response.Body)); size != 20<<20 || !bytes.Equal(sent.Sum(nil), received.Sum(nil)) {
			r.Errorf("the mirror sent back %d other bytes", size)
		}
		response.Body.Close()

		response = r.request(server, "GET", "/plugins/a/events", authorized, nil)
		r.equal([]string{must(bufio.NewReader(response.Body).ReadString('\n'))}, "data: first\n")
		response.Body.Close()
		r.awaitNote("events left")

		socket, _, err := websocket.Dial(r.Context(), server.URL+"/plugins/a/socket", &websocket.DialOptions{HTTPHeader: authorized}) //nolint:bodyclose // the socket owns it
		r.check(err)
		defer socket.Close(websocket.StatusNormalClosure, "")
		r.check(socket.Write(r.Context(), websocket.MessageText, []byte("ping")))
		_, answer, err := socket.Read(r.Context())
		r.check(err)
		r.equal([]string{string(answer)}, "ping!")
	})
}

func (r *rig) post(server *httptest.Server, path string, body io.Reader) string {
	response := r.request(server, "POST", path, authorized, body)
	defer response.Body.Close()
	return fmt.Sprint(response.StatusCode, " ", string(must(io.ReadAll(response.Body))))
}

func TestARouteRefusesAnOversizedBody(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Limits.RouteBodyMiB = 1
		server := r.listen(r.plugin("a", "route:count", nil))
		for size, want := range map[int]string{1 << 20: "200 1048576", 1<<20 + 1: "413 the body is over the limit of 1 MiB (limits.routeBodyMiB)\n"} {
			declared, chunked := bytes.NewReader(make([]byte, size)), io.MultiReader(bytes.NewReader(make([]byte, size)))
			r.equal([]string{r.post(server, "/plugins/a/count", declared), r.post(server, "/plugins/a/count", chunked)}, want, want)
		}
	})
}

func TestARoutesErrorShowsNoSecret(t *testing.T) {
	bothWays(t, func(r *rig) {
		server := r.listen(r.plugin("a", "route:failing", settings{"token": "hunter2hunter2"}))
		r.equal([]string{r.post(server, "/plugins/a/failing", nil)}, "502 refused [redacted] upstream\n")
	})
}

func TestARoutesHeadersAndTextShowNoSecret(t *testing.T) {
	bothWays(t, func(r *rig) {
		server := r.listen(r.plugin("a", "route:telling", settings{"token": "hunter2hunter2"}))
		for kind, want := range map[string]string{"text/html": "[redacted]", "application/json": "[redacted]", "image/png": "hunter2hunter2"} {
			response := r.request(server, "GET", "/plugins/a/telling?type="+kind, authorized, nil)
			body := bytes.TrimSpace(must(io.ReadAll(response.Body)))
			r.check(response.Body.Close())
			r.equal([]string{response.Header.Get("Location"), string(body), response.Trailer.Get("Signed-By")}, "/?token=[redacted]", want, "[redacted]")
		}
	})
}
