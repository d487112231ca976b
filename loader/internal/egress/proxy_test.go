package egress

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
)

// proxied returns a dialer for *.example behind a proxy, where only inside.example resolves.
func proxied(t *testing.T, proxyURL string) *Dialer {
	for name, value := range map[string]string{"HTTPS_PROXY": proxyURL, "NO_PROXY": "direct.example"} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	d := New([]schema.Host{{Name: "*.example", Port: 443}})
	d.lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if host == "inside.example" {
			return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
		}
		return nil, errors.New("no such host")
	}
	return d
}

func TestHTTPProxy(t *testing.T) {
	proxy := serve(t, func(conn net.Conn) {
		request, err := http.ReadRequest(bufio.NewReader(conn))
		if err != nil {
			return
		}
		if request.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" {
			fmt.Fprint(conn, "HTTP/1.1 407 Who\r\n\r\n")
			return
		}
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n\r\n%s %s ", request.Method, request.RequestURI)
		echo(conn)
	})
	d := proxied(t, "http://me:pw@"+proxy.String())
	for address, want := range map[string]string{
		"api.example:443":    "CONNECT api.example:443 ping",
		"inside.example:443": "10.0.0.1 is a private address",
		"api.example:80":     "the sandbox denied",
	} {
		if got := exchange(t, d, address); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
	if through, err := d.proxyFor(&url.URL{Scheme: "https", Host: "direct.example:443"}); through != nil || err != nil {
		t.Errorf("NO_PROXY was ignored: %v, %v", through, err)
	}
	got := exchange(t, proxied(t, "http://me:hunter2@"+proxy.String()), "api.example:443")
	if !strings.Contains(got, "407 Proxy Authentication Required") || strings.Contains(got, "hunter2") {
		t.Errorf("with a wrong password: %s", got)
	}
}

func TestSOCKSProxy(t *testing.T) {
	proxy := serve(t, func(conn net.Conn) {
		read := func(n int) []byte {
			data := make([]byte, n)
			_, _ = io.ReadFull(conn, data)
			return data
		}
		read(int(read(2)[1]))
		fmt.Fprint(conn, "\x05\x00")
		name := read(int(read(5)[4]))
		read(2)
		fmt.Fprintf(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00%s ", name)
		echo(conn)
	})
	if got := exchange(t, proxied(t, "socks5://"+proxy.String()), "api.example:443"); got != "api.example ping" {
		t.Error(got)
	}
}

func TestSilentProxyIsAbandoned(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	proxy := serve(t, func(conn net.Conn) {
		cancel()
		_, _ = io.Copy(io.Discard, conn)
	})
	if _, err := proxied(t, proxy.String()).Dial(ctx, "api.example:443"); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// The proxy may resolve what the host cannot.
func TestNamesGivenToAProxy(t *testing.T) {
	d := proxied(t, "")
	d.hosts = []schema.Host{{Name: schema.AnyHost}, {Name: "db.corp", Port: 443, Operator: true}, {Name: "fd00::1", Port: 443}}
	for wantDenied, names := range map[bool]string{
		true:  "inside.example intranet app.localhost wiki.team.internal printer.local router.home.arpa api.default.svc wiki.corp",
		false: "api.example internal.example db.corp fd00::1 2606:4700::1",
	} {
		for name := range strings.FieldsSeq(names) {
			target, err := d.admit(net.JoinHostPort(name, "443"))
			if err != nil {
				t.Fatal(err)
			}
			if _, denied := errors.AsType[*Denied](d.checkName(t.Context(), target)); denied != wantDenied {
				t.Errorf("%s: denied is %t", name, denied)
			}
		}
	}
}
