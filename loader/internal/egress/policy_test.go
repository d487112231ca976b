package egress

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// The judge here reads the policy by itself, and asks the dialer's deciding functions. Nothing is connected to.
func TestThePluginsThatAPolicyAcceptsReachNothingBeyondIt(t *testing.T) {
	names := []string{
		"acme.example", "db.acme.example", "a.b.acme.example", "evilacme.example", "other.example", "localhost", "10.0.0.1", "8.8.8.8",
	}
	patterns := append([]string{"*", "*.acme.example", "*.b.acme.example", "*.example"}, names...)
	levels := []schema.Access{schema.AccessNone, schema.AccessRead, schema.AccessWrite}
	private := netip.MustParseAddr("192.168.0.1")
	reached := 0
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		grant := func() string {
			return patterns[random.IntN(len(patterns))] + []string{"", "", ":443", ":5432"}[random.IntN(4)]
		}
		var ceiling []string
		for range random.IntN(8) {
			ceiling = append(ceiling, grant())
		}
		workspace, files := 1+random.IntN(2), random.IntN(3)
		m := &schema.Manifest{
			ID: "p", ConfigSchema: fmt.Appendf(nil, `{"properties": {"url": {"default": %q}}}`, grant()),
			Permissions: schema.Permissions{
				Network:   [][]string{{grant()}, {"${config.url}"}, {"${config.url}:5432"}, {grant(), "${config.url}"}}[random.IntN(4)],
				Workspace: levels[random.IntN(3)],
				Files:     []schema.FileGrant{{Path: "${config.dir}", Access: levels[1+random.IntN(2)]}}[:random.IntN(2)],
			},
		}
		url := []any{nil, grant(), "postgres://u:p@" + grant() + "/db", []string{grant(), grant()}}[random.IntN(4)]
		settings := map[string]any{"dir": "/data"}
		if url != nil {
			settings["url"] = url
		}
		text, _ := json.Marshal(map[string]any{
			"policy":  map[string]any{"network": append([]string{}, ceiling...), "workspace": levels[workspace], "files": levels[files]},
			"plugins": map[string]any{"entries": map[string]any{"p": map[string]any{"config": settings}}},
		})
		cfg, err := config.Parse("openclaw.yaml", text)
		if err != nil {
			t.Fatal(err)
		}
		resolved, err := cfg.PluginConfig("p", m)
		if err != nil {
			t.Fatal(err)
		}
		reach, err := m.Resolve(resolved.Operator, resolved.Effective)
		if err != nil || cfg.CheckPolicy(config.Candidate{ID: "p", Grants: diff.GrantsOf(m), Settings: resolved.Effective}) != nil {
			continue
		}
		fail := func(what ...any) {
			t.Fatalf("seed %d: %v\nconfig %s\npermissions %+v", seed, what, text, m.Permissions)
		}
		if slices.Index(levels, reach.Workspace) > workspace || len(reach.Files) > 0 && slices.Index(levels, reach.Files[0].Access) > files {
			fail("files", reach)
		}
		dialer := New(cfg.Policy.Narrow(reach.Hosts))
		for _, name := range names {
			for _, port := range []string{"443", "5432", "80"} {
				target, err := dialer.admit(name + ":" + port)
				if err != nil {
					continue
				}
				reached++
				allowed, named := policyAllows(ceiling, name, port)
				if !allowed || !named && (name == "10.0.0.1" || target.check(private) == nil) {
					fail("reaches", name, port)
				}
			}
		}
	}
	if reached < 500 {
		t.Errorf("only %d addresses were reached, so too few cases were accepted", reached)
	}
}

// policyAllows says whether any entry allows an address, and whether one other than * does.
func policyAllows(entries []string, name, port string) (allowed, named bool) {
	for _, entry := range entries {
		pattern, onPort, hasPort := strings.Cut(entry, ":")
		matches, _ := path.Match(pattern, name)
		if matches && (onPort == port || !hasPort && (port == "443" || pattern == "*")) {
			allowed, named = true, named || pattern != "*"
		}
	}
	return allowed, named
}
