package egress

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
)

// These tests connect only to loopback servers of their own. Other addresses are put to the deciding functions.

func TestAdmit(t *testing.T) {
	named := New([]schema.Host{
		{Name: "api.example", Port: 443}, {Name: "*.cdn.example", Port: 443},
		{Name: "10.0.0.1", Port: 80}, {Name: "db.corp", Port: 5432, Operator: true},
	})
	everywhere := New([]schema.Host{{Name: schema.AnyHost, Operator: true}})
	for _, c := range []struct {
		dialer          *Dialer
		want, addresses string
	}{
		{named, "public only", "api.example:443 API.example.:443 a.cdn.example:443 a.b.cdn.example:443"},
		{named, "anywhere", "db.corp:5432"},
		{named, "public only", "10.0.0.1:80 [::ffff:10.0.0.1]:80"}, // and the granted address itself
		{named, "denied", "api.example:80 x.api.example:443 api.example.evil:443 cdn.example:443 evilcdn.example:443 10.0.0.1:81 10.0.0.2:80"},
		{everywhere, "public only", "a.example:22 1.1.1.1:443 localhost:80"},
		{everywhere, "denied", "127.0.0.1:80 10.0.0.1:80 [fe80::1%eth0]:80 0.0.0.0:80"},
		{everywhere, "malformed", "a.example :80 a.example:0 a.example:http a.example:65536 127.1:80 2130706433:80 0x7f000001:80 a@b:80 a/b:80 .:80 *:80 a\r\nb:80"},
		{Unconfined(), "anywhere", "a.example:22 10.0.0.1:80"},
	} {
		for address := range strings.SplitSeq(c.addresses, " ") {
			target, err := c.dialer.admit(address)
			got := "public only"
			if _, denied := errors.AsType[*Denied](err); denied {
				got = "denied"
			} else if err != nil {
				got = "malformed"
			} else if target.check(netip.MustParseAddr("192.168.0.1")) == nil {
				got = "anywhere"
			}
			if got != c.want {
				t.Errorf("%q is %s, want %s", address, got, c.want)
			}
		}
	}
}

// serve runs handle on each connection to a new loopback port.
func serve(t *testing.T, handle func(net.Conn)) netip.AddrPort {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			handle(conn)
			conn.Close()
		}
	}()
	return netip.MustParseAddrPort(listener.Addr().String())
}

func echo(conn net.Conn) { _, _ = io.Copy(conn, conn) }

// exchange sends "ping", and returns all that comes back, or the error.
func exchange(t *testing.T, d *Dialer, address string) string {
	conn, err := d.Dial(t.Context(), address)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "ping")
	_ = conn.(halfCloser).CloseWrite()
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func TestDial(t *testing.T) {
	server := serve(t, echo)
	port := int(server.Port())
	byName := strings.Replace(server.String(), "127.0.0.1", "localhost", 1)
	for _, c := range []struct {
		grant         schema.Host
		address, want string
	}{
		{schema.Host{Name: "127.0.0.1", Port: port}, server.String(), "ping"},
		{schema.Host{Name: "localhost", Port: port, Operator: true}, byName, "ping"},
		{schema.Host{Name: "localhost", Port: port}, byName, "is a loopback address"},
		{schema.Host{Name: "api.example", Port: port}, byName, `the manifest needs permissions: network: ["` + byName + `"]`},
	} {
		if got := exchange(t, New([]schema.Host{c.grant}), c.address); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %q, want %q", c.grant, got, c.want)
		}
	}
}

func TestTheLineThatADenialAsksForAllowsIt(t *testing.T) {
	server := serve(t, echo)
	port := int(server.Port())
	byName := strings.Replace(server.String(), "127.0.0.1", "localhost", 1)
	for literalPort, want := range map[int]string{port: "ping", port - 1: "is a loopback address"} {
		d := New([]schema.Host{{Name: "localhost", Port: port}, {Name: "127.0.0.1", Port: literalPort}})
		if got := exchange(t, d, byName); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
