package registry_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/registry"
)

func TestParseReference(t *testing.T) {
	digest := registry.Digest("sha256:" + strings.Repeat("ab", 32))
	for text, want := range map[string]registry.Reference{
		"hello":                               {Kind: registry.Bare, Name: "hello"},
		" 1password:^1.2\r\n":                 {Kind: registry.Bare, Name: "1password", Version: "^1.2"},
		"GHCR.io/acme/hello/":                 {Kind: registry.Remote, Name: "ghcr.io/acme/hello"},
		"localhost/hello:1.0.0_b":             {Kind: registry.Remote, Name: "localhost/hello", Version: "1.0.0+b"},
		"[::1]:5000/a/b:>=1 <2":               {Kind: registry.Remote, Name: "[::1]:5000/a/b", Version: ">=1 <2"},
		"r:5000/a:1.0.0@" + digest.String():   {Kind: registry.Remote, Name: "r:5000/a", Version: "1.0.0", Digest: digest},
		"oci:dist":                            {Kind: registry.Layout, Name: "dist"},
		"oci:/home/me@work/My Plugins/x:1.10": {Kind: registry.Layout, Name: "/home/me@work/My Plugins/x", Version: "1.10"},
		`oci:C:\plugins\x:1.0.0`:              {Kind: registry.Layout, Name: `C:\plugins\x`, Version: "1.0.0"},
		".":                                   {Kind: registry.Source, Name: "."},
		"../a:b@c":                            {Kind: registry.Source, Name: "../a:b@c"},
	} {
		if got, err := registry.ParseReference(text); err != nil || got != want {
			t.Errorf("%q is %#v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"":                         "names nothing",
		"oci:":                     "names nothing",
		"Hello":                    "lower-case",
		"acme/hello":               "./acme/hello for a source folder",
		"https://ghcr.io/acme/x":   "without https://",
		"oci://ghcr.io/acme/x":     "without oci://",
		"ghcr.io/Acme/x":           "lower-case",
		"ghcr.io/acme/../x":        "lower-case",
		"ghcr.io/acme/x:main":      "neither a version",
		"ghcr.io/acme/x@1.2.0":     "write ghcr.io/acme/x:1.2.0",
		"ghcr.io/acme/x@sha256:ab": "64 lower-case hex",
		"ada:hunter2@ghcr.io/x":    `"...@ghcr.io/x": credentials do not belong`,
	} {
		_, err := registry.ParseReference(text)
		wantError(t, err, want)
	}
}

func survivesPrinting(t *testing.T, text string) {
	if ref, err := registry.ParseReference(text); err == nil {
		if again, err := registry.ParseReference(ref.String()); err != nil || again != ref {
			t.Fatalf("%q is %#v, and came back as %#v, %v", text, ref, again, err)
		}
	}
}

func TestAReferenceSurvivesPrinting(t *testing.T) {
	pieces := []string{"oci:", "a", "B", "r.io", ":", ":1.2.3", ":^1", "/", ".", "_", "@", "@sha256:" + strings.Repeat("0", 64), ":5000"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text string
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		survivesPrinting(t, text)
	}
}

func FuzzParseReference(f *testing.F) {
	for _, seed := range []string{
		"hello", "hello:^1.2 || =2.0.0+b", "GHCR.io/acme/hello/", "[::1]:5000/a/b:>=1 <2", `oci:C:\plugins\x:1.0.0`,
		"oci:~/x", "../a:b@c", "oci://ghcr.io/acme/*", "r:5000/a:1.0.0_b@sha256:" + strings.Repeat("ab", 32),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		survivesPrinting(t, text)
		// A trust rule can name any repository in a registry, and then covers it.
		if ref, err := registry.ParseReference(text); err == nil && ref.Kind == registry.Remote {
			if !(registry.Resolver{}).Covers(ref.Name, ref) {
				t.Fatalf("%q does not cover itself", ref.Name)
			}
		}
	})
}
