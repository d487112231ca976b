package schema

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"strings"
	"testing"
)

func resolveNetwork(line, operator, effective string) ([]Host, error) {
	m := Manifest{Permissions: Permissions{Network: []string{line}}}
	g, err := m.Resolve(json.RawMessage(operator), json.RawMessage(effective))
	return g.Hosts, err
}

func TestLiteralHosts(t *testing.T) {
	for line, want := range map[string]Host{
		"API.Example.com":   {Name: "api.example.com", Port: 443},
		"*.example.com:993": {Name: "*.example.com", Port: 993},
		"[0::1]:80":         {Name: "::1", Port: 80},
		"*":                 {Name: "*"},
		"*:80":              {Name: "*", Port: 80},
	} {
		if got, err := resolveNetwork(line, "", ""); err != nil || !reflect.DeepEqual(got, []Host{want}) {
			t.Errorf("%s: got %v, %v", line, got, err)
		}
	}
}

func TestHostsFromConfig(t *testing.T) {
	for _, c := range []struct {
		suffix, value, name string
		port                int
	}{
		{"", "https://me:pw@Example.com/v1?q", "example.com", 443},
		{"", "http://example.com", "example.com", 80},
		{"", "http://[::1]:8080/", "::1", 8080},
		{"", "postgres://db/app", "db", 5432},
		{"", " example.com.\n", "example.com", 443},
		{"", "example.com:22", "example.com", 22},
		{"", "bücher.example", "xn--bcher-kva.example", 443},
		{"", "::1", "::1", 443},
		{"", "*.corp.example", "*.corp.example", 443},
		{":993", "imap.example.com", "imap.example.com", 993},
		{":993", "imap.example.com:143", "imap.example.com", 143},
	} {
		config, _ := json.Marshal(map[string]string{"at": c.value})
		got, err := resolveNetwork("${config.at}"+c.suffix, string(config), string(config))
		if want := []Host{{c.name, c.port, true, "at"}}; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", c.value, got, err)
		}
	}
}

func TestADSNGrantsEachOfItsHosts(t *testing.T) {
	for dsn, want := range map[string]string{
		"host=db user=me": "db:5432",
		" port = 6432\thost = 'db' password='a \\' host=evil b://'": "db:6432",
		"host=a,::1,/run/pg port=1,2,3":                             "a:1 [::1]:2",
		"host=old host=a,b port=7":                                  "a:7 b:7",
		"host=db hostaddr=10.0.0.1":                                 "db:5432 10.0.0.1:5432",
		"postgres://me:p,w@a:1,[::1]:2,c/app?options=x,y":           "a:1 [::1]:2 c:5432",
		"postgresql:///app?host=a,b&port=1,2":                       "a:1 b:2",
		"mongodb://a,b/?replicaSet=r":                               "a:27017 b:27017",
		"a:9092,b:9093":                                             "a:9092 b:9093",
		"https://example.com/a,b?host=evil":                         "example.com:443",
		"user=me":                                                   "",
		"host=/run/pg":                                              "",
		"host=db port=x":                                            "",
		"host=db and more":                                          "",
		"postgres://a,,b/":                                          "",
	} {
		config, _ := json.Marshal(map[string]string{"dsn": dsn})
		hosts, err := resolveNetwork("${config.dsn}", string(config), string(config))
		var got []string
		for _, host := range hosts {
			got = append(got, host.Grant().String())
		}
		if strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %v, %v", dsn, got, err)
		}
	}
}

func TestADefaultIsNotTheOperatorsChoice(t *testing.T) {
	got, err := resolveNetwork("${config.accounts.*.host}:993",
		`{"accounts":{"a":{"host":"mail.corp"},"b":{},"c":{"host":""}}}`,
		`{"accounts":{"a":{"host":"mail.corp"},"b":{"host":"localhost"},"c":{"host":""}}}`)
	want := []Host{{"mail.corp", 993, true, "accounts.a.host"}, {"localhost", 993, false, "accounts.b.host"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestABadHostNamesItsKeyAndNotItsValue(t *testing.T) {
	for _, value := range []string{"sk live", "sk:live", "sk:0", "sk:70000", "file:///sk", "sk..live", "sk.0x7f", "sk*"} {
		config := `{"at":"` + value + `"}`
		if _, err := resolveNetwork("${config.at}", config, config); err == nil || !strings.Contains(err.Error(), "key at ") || strings.Contains(err.Error(), "sk") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestOnlyTheOperatorGrantsFiles(t *testing.T) {
	m := &Manifest{Permissions: Permissions{Files: []FileGrant{
		{Path: "${config.in}", Access: AccessRead}, {Path: "${config.out}", Access: AccessWrite},
	}}}
	dir := t.TempDir()
	operator, _ := json.Marshal(map[string][]string{"in": {dir}})
	effective, _ := json.Marshal(map[string][]string{"in": {dir}, "out": {dir}})
	if g, err := m.Resolve(operator, effective); err != nil || !reflect.DeepEqual(g.Files, []GrantedPath{{dir, AccessRead, "in.0"}}) {
		t.Errorf("got %v, %v", g.Files, err)
	}
	if _, err := m.Resolve(json.RawMessage(`{"in":"here"}`), nil); err == nil {
		t.Error("a relative path was granted")
	}
}

func TestAddressRestriction(t *testing.T) {
	for want, addresses := range map[string]string{
		"":                     "1.1.1.1 100.128.0.1 172.32.0.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101",
		"a loopback address":   "127.0.0.1 127.8.9.10 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1",
		"a private address":    "10.0.0.1 172.16.0.1 192.168.1.1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1",
		"a link-local address": "169.254.0.1 fe80::1 fe80::1%eth0",
		"a reserved address": "0.0.0.0 0.1.2.3 :: 100.64.0.1 192.0.0.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 " +
			"::127.0.0.1 fec0::1 fec0::1%eth0 ff02::1 2002:7f00:1:: 2001::1 64:ff9b:1::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := AddressRestriction(netip.MustParseAddr(address)); got != want {
				t.Errorf("%s: got %q, want %q", address, got, want)
			}
		}
	}
}
