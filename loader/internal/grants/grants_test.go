package grants

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
)

func resolveNetwork(line, operator, effective string) ([]Host, error) {
	g, err := Resolve(&schema.Manifest{Permissions: schema.Permissions{Network: []string{line}}}, json.RawMessage(operator), json.RawMessage(effective))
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
	m := &schema.Manifest{Permissions: schema.Permissions{Files: []schema.FileGrant{
		{Path: "${config.in}", Access: schema.AccessRead}, {Path: "${config.out}", Access: schema.AccessWrite},
	}}}
	dir := t.TempDir()
	operator, _ := json.Marshal(map[string][]string{"in": {dir}})
	effective, _ := json.Marshal(map[string][]string{"in": {dir}, "out": {dir}})
	if g, err := Resolve(m, operator, effective); err != nil || !reflect.DeepEqual(g.Files, []File{{dir, schema.AccessRead, "in.0"}}) {
		t.Errorf("got %v, %v", g.Files, err)
	}
	if _, err := Resolve(m, json.RawMessage(`{"in":"here"}`), nil); err == nil {
		t.Error("a relative path was granted")
	}
}
