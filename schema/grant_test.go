package schema

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

func TestParseNetworkGrant(t *testing.T) {
	for text, want := range map[string]string{
		"API.Example.com.": "api.example.com", "*.example.com:8443": "*.example.com:8443", "*": "*", "*:993": "*:993", "10.0.0.1:80": "10.0.0.1:80",
		"[2001:DB8::0001]:443": "[2001:db8::1]:443", "[::ffff:10.0.0.1]": "10.0.0.1", "${config.accounts.*.host}:993": "${config.accounts.*.host}:993",
	} {
		if grant, err := ParseNetworkGrant(text); err != nil || grant.String() != want {
			t.Errorf("%s: got %v, %v", text, grant, err)
		}
	}
	for text, want := range map[string]string{
		"": "host name", "a b": "host name", "a!b.com": "host name", "u@example.com": "host name", "a..b": "host name", "https://example.com": "no scheme", "10.0.0.0/8": "range",
		"example.com:0": "port", "example.com:*": "port", "example.com:65536": "port", "2001:db8::1": "brackets", "[fe80::1%eth0]": "zone",
		"api.*.com": "* must stand", "*example.com": "* must stand", "bücher.example": "xn--", "127.1": "four decimal", "0x7f000001": "four decimal", "*.0.0.1": "four decimal",
		"${config.a}.example.com": "nothing around it", "${env.HOST}": "${config.KEY}", "${config.}": "not a config path", "${config.a[0]}": "not a config path",
	} {
		if grant, err := ParseNetworkGrant(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v; want %q", text, grant, err, want)
		}
	}
}

func TestSelect(t *testing.T) {
	tree, _ := jsoncheck.Decode([]byte(`{"accounts":{"b":{"hosts":["x","y"]},"a":{"hosts":["z"]},"c":1}}`))
	key, _ := parseConfigPath("accounts.*.hosts.*")
	if got, want := fmt.Sprint(key.Select(tree)), "[{accounts.a.hosts.0 z} {accounts.b.hosts.0 x} {accounts.b.hosts.1 y}]"; got != want {
		t.Errorf("got %s", got)
	}
	if !key[:3].Covers([]string{"accounts", "a", "hosts", "0"}) || key.Covers([]string{"accounts", "a"}) || key[:3].Covers([]string{"accounts", "a", "port"}) {
		t.Error("Covers is wrong")
	}
}

func TestMatchNameAgreesWithPathMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`[ab*]{0,5}`).Draw(t, "pattern"), rapid.StringMatching(`[ab]{0,5}`).Draw(t, "name")
		if want, _ := path.Match(pattern, name); MatchName(pattern, name) != want {
			t.Fatalf("want %v", want)
		}
	})
}
