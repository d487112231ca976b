package egress

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/openclaw-go/openclaw/schema"
)

// resolve asks d as a plugin's resolver would, and returns the first IPv4 address or the error code.
func resolve(t *testing.T, d *Dialer, name string) string {
	m := dnsmessage.Message{Questions: []dnsmessage.Question{
		{Name: dnsmessage.MustNewName(name + "."), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET},
	}}
	query, _ := m.Pack()
	if err := m.Unpack(d.Answer(t.Context(), query)); err != nil {
		t.Fatal(err)
	}
	if len(m.Answers) == 0 {
		return m.RCode.String()
	}
	return netip.AddrFrom4(m.Answers[0].Body.(*dnsmessage.AResource).A).String()
}

// direct returns a dialer with no proxy, for which only these names resolve.
func direct(t *testing.T, addresses map[string]string, hosts ...schema.Host) *Dialer {
	t.Setenv("HTTPS_PROXY", "")
	t.Setenv("https_proxy", "")
	d := New(hosts)
	d.lookup = func(_ context.Context, _, name string) ([]netip.Addr, error) {
		if address, ok := addresses[name]; ok {
			return []netip.Addr{netip.MustParseAddr(address)}, nil
		}
		return nil, &net.DNSError{IsNotFound: true}
	}
	return d
}

func verdict(d *Dialer, address string) string {
	target, endpoint, err := d.route(address)
	if err != nil {
		return err.Error()
	}
	return target.name + " at " + endpoint
}

func TestAnAnsweredAddressIsJudgedAsItsName(t *testing.T) {
	d := direct(t, map[string]string{"a.example": "1.1.1.1", "b.example": "1.1.1.1", "in.example": "10.0.0.1", "other.test": "1.1.1.2"},
		schema.Host{Name: "*.example", Port: 443}, schema.Host{Name: "a.example", Port: 22})
	if got := verdict(d, "1.1.1.1:443"); !strings.Contains(got, `network: ["1.1.1.1:443"]`) {
		t.Errorf("before any lookup: %s", got)
	}
	for _, c := range [][2]string{
		{"A.example", "1.1.1.1"}, {"b.example", "1.1.1.1"}, {"in.example", "10.0.0.1"},
		{"gone.example", "RCodeNameError"}, {"other.test", "RCodeNameError"},
	} {
		if got := resolve(t, d, c[0]); got != c[1] {
			t.Errorf("%s gave %s, want %s", c[0], got, c[1])
		}
	}
	for address, want := range map[string]string{
		"1.1.1.1:443":  "b.example at 1.1.1.1:443",
		"1.1.1.1:22":   "a.example at 1.1.1.1:22",
		"1.1.1.1:80":   `network: ["b.example:80"]`,
		"1.1.1.2:443":  `network: ["1.1.1.2:443"]`,
		"10.0.0.1:443": "in.example:443: 10.0.0.1 is a private address",
	} {
		if got := verdict(d, address); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestBehindAProxyAStandInCarriesTheName(t *testing.T) {
	proxy := serve(t, func(conn net.Conn) {
		if request, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n\r\n%s ", request.RequestURI)
			echo(conn)
		}
	})
	d := proxied(t, "http://"+proxy.String())
	for name, want := range map[string]string{"a.example": "a.example:443 ping", "b.example": "b.example:443 ping", "inside.example": "private address"} {
		standIn := resolve(t, d, name)
		if again := resolve(t, d, name); again != standIn || schema.AddressRestriction(netip.MustParseAddr(standIn)) != "" {
			t.Errorf("%s gave %s and %s, want one address that looks public", name, standIn, again)
		}
		if got := exchange(t, d, standIn+":443"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestAnswersAreBounded(t *testing.T) {
	var a answers
	first := a.standIn("first")
	a.given = append(a.given, make([]answer, maxAnswers-1)...)
	a.remember("one too many", netip.IPv6Loopback())
	if len(a.given) != maxAnswers || a.names(first) != nil {
		t.Errorf("it holds %d answers, with %v", len(a.given), a.names(first))
	}
}

func TestFakeIPDNSTakesTheOperatorsWord(t *testing.T) {
	addresses := map[string]string{"api.example": "198.18.0.7", "nas.lan": "198.19.0.1", "in.example": "10.0.0.1"}
	for setting, want := range map[string]string{"": "set " + fakeIPVariable + "=true", "true": "api.example at 198.18.0.7:443"} {
		t.Setenv(fakeIPVariable, setting)
		d := direct(t, addresses, schema.Host{Name: schema.AnyHost})
		for name := range addresses {
			resolve(t, d, name)
		}
		for address, want := range map[string]string{
			"198.18.0.7:443": want, "198.18.0.8:443": "is a reserved address",
			"198.19.0.1:443": "is a reserved address", "10.0.0.1:443": "is a private address",
		} {
			if got := verdict(d, address); !strings.Contains(got, want) {
				t.Errorf("with %q, %s: got %q, want %q", setting, address, got, want)
			}
		}
	}
}

func TestAHintNamesOnlyTheDenialThatCausedTheError(t *testing.T) {
	d := direct(t, nil, schema.Host{Name: "api.example", Port: 443})
	reported := 0
	d.OnDenial = func(*Denied) { reported++ }
	resolve(t, d, "db.test")
	exchange(t, d, "127.0.0.1:1")
	for text, want := range map[string]string{
		"dial tcp: lookup db.test on [::1]:53: no such host": `["db.test"]`,
		"getaddrinfo ENOTFOUND db.test":                      `["db.test"]`,
		"getaddrinfo ENOTFOUND api.example":                  "",
		"dial tcp 127.0.0.1:1: connect: permission denied":   `["127.0.0.1:1"]`,
		"connect EACCES 127.0.0.1:1 - Local":                 `["127.0.0.1:1"]`,
		"connect EACCES 127.0.0.1:2":                         "",
		"db.test is well":                                    "",
	} {
		if got := d.Hint(text); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	if reported != 2 {
		t.Errorf("%d denials were reported", reported)
	}
}
