package gateway_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/gateway"
	"github.com/openclaw-go/openclaw/loader/internal/hosttest"
	"github.com/openclaw-go/openclaw/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	token     = "open-sesame"
	withToken = "Authorization: Bearer " + token
	// settings is a config that ends inside the gateway's section.
	settings = "agents: {ops: {}}\ngateway:\n  token: " + token + "\n"
)

// rig is a gateway on loopback, with a specimen of tools and routes, and a guard.
type rig struct {
	*hosttest.Rig
	server  *gateway.Server
	address string
	client  *http.Client
	// stop asks the gateway to drain, and wait waits until it has.
	stop func()
	wait func() error
}

func start(t *testing.T, config string, stallTimeout time.Duration, more ...func(*hosttest.Rig) loader.Plugin) *rig {
	t.Parallel()
	r := &rig{Rig: hosttest.New(t, config), client: &http.Client{Transport: &http.Transport{}}}
	monitor := gateway.NewMonitor(r.Options.Logger)
	r.Options.OnCall = monitor.Record
	web := r.Specimen("web", "route:private route:mirror route:events route:socket")
	public := r.Specimen("public", "route:open route:mirror")
	for name, route := range public.Manifest.Routes {
		route.Auth = schema.AuthPlugin
		public.Manifest.Routes[name] = route
	}
	plugins := []loader.Plugin{r.Specimen("a", "tool:obey optional:extra"), r.Specimen("guard", "hook:before_tool_call"), web, public}
	for _, another := range more {
		plugins = append(plugins, another(r.Rig))
	}
	r.Open(plugins...)

	var err error
	r.server, err = gateway.New(r.Host, gateway.Options{Logger: r.Options.Logger, Monitor: monitor, StallTimeout: stallTimeout})
	r.Check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.Check(err)
	r.address = listener.Addr().String()
	ctx, stop := context.WithCancel(t.Context())
	r.stop, r.wait = stop, sync.OnceValue(func() error { return r.server.Serve(ctx, listener) })
	go r.wait() //nolint:errcheck // the cleanup gets the error
	t.Cleanup(func() {
		r.client.CloseIdleConnections()
		r.Check(r.wait())
	})
	return r
}

// send makes a request such as "GET /tools". The caller closes the body.
func (r *rig) send(line string, body io.Reader, headers ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(r.Context(), method, "http://"+r.address+path, body)
	if err != nil {
		return nil, err
	}
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			request.Host = value
		} else {
			request.Header.Add(name, value)
		}
	}
	return r.client.Do(request)
}

// ask returns the answer as "STATUS BODY", or the error.
func (r *rig) ask(line, body string, headers ...string) string {
	return summary(r.send(line, strings.NewReader(body), headers...))
}

func summary(response *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(response.StatusCode, " ", string(text))
}

func (r *rig) invoke(body string, headers ...string) string {
	return r.ask("POST /tools/invoke", body, append(headers, withToken)...)
}

func (r *rig) begins(got, want string) {
	r.Helper()
	if !strings.HasPrefix(got, want) {
		r.Errorf("got  %.500s\nwant %s", got, want)
	}
}

// dial writes the head of a request by hand, and leaves its body to the caller.
func (r *rig) dial(line string, headers ...string) (conn net.Conn, answer func() string) {
	conn, err := net.Dial("tcp", r.address)
	r.Check(err)
	r.Cleanup(func() { _ = conn.Close() })
	r.Check(conn.SetDeadline(time.Now().Add(30 * time.Second)))
	_, err = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: %s\r\n%s\r\n", line, r.address, strings.Join(append(headers, ""), "\r\n"))
	r.Check(err)
	answers := bufio.NewReader(conn)
	return conn, func() string { return summary(http.ReadResponse(answers, nil)) }
}
