package registry_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/openclaw-go/openclaw/registry"
)

func TestATypedReferenceLeadsToTheSamePlaceFromTheConfig(t *testing.T) {
	project, home := t.TempDir(), must(os.UserHomeDir())
	t.Chdir(project)
	config := registry.Resolver{Dir: filepath.Join(project, "ops"), Registry: "ghcr.io/acme"}
	for typed, want := range map[string]string{
		"oci:~/hello":         "oci:" + filepath.Join(home, "hello"),
		"~/hello":             filepath.Join(home, "hello"),
		"oci:ops/shelf/hello": "oci:./shelf/hello",
		"oci:dist:^1":         "oci:" + filepath.Join(project, "dist") + ":^1",
		"./ops/hello":         "./hello",
		"hello:1.0.0":         "ghcr.io/acme/hello:1.0.0",
	} {
		ref := must(registry.ParseReference(typed))
		written := must(config.FromCommandLine(ref))
		if written.String() != want {
			t.Errorf("%s is written as %s, want %s", typed, written, want)
		}
		if ref.Kind == registry.Source {
			continue
		}
		opened, _ := open(t, registry.Options{Registry: config.Registry}, typed)
		if got := config.Name(written); got != opened.Name() {
			t.Errorf("%s is read from %s, and from %s once it is in the config", typed, opened.Name(), got)
		}
	}
}

func TestEverySpellingOfAPatternAppliesOrIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "shelf")); err != nil {
		t.Skip(err)
	}
	linked := "oci:" + must(os.Readlink(filepath.Join(dir, "shelf")))
	resolver := registry.Resolver{Dir: dir, Registry: "ghcr.io/acme"}
	for source, patterns := range map[string][]string{
		"ghcr.io/acme/hello": {
			"*", "ghcr.io", "ghcr.io/", "GHCR.io/Acme", "ghcr.io:443/acme/*", "ghcr.io./acme/**", "*.io/acme/h*", "*/acme/*",
			"oci://ghcr.io/acme/*", "https://ghcr.io/acme", "docker://ghcr.io/acme/hello", " ghcr.io/acme/* ", "hello", "h*",
		},
		"hello":                   {"ghcr.io/acme/*", "hello"},
		"localhost:5000/hello":    {"localhost:*/hello", "oci://localhost:5000"},
		"docker.io/hello":         {"index.docker.io/library/*", "registry-1.docker.io/hello"},
		"docker.io/library/hello": {"docker.io/hello"},
		"oci:shelf/hello":         {"oci:*", "oci:./shelf/", "oci:" + dir + "/shelf/*", "oci:*/shelf/hello", linked + "/*"},
		linked + "/hello":         {"oci:shelf/*"},
	} {
		for _, pattern := range patterns {
			if !registry.IsPattern(pattern) || !resolver.Covers(pattern, must(registry.ParseReference(source))) {
				t.Errorf("%q does not cover %s", pattern, source)
			}
		}
	}
	for _, pattern := range []string{"ghcr.io/acme-labs", "ghcr.io/acm", "quay.io/*", "oci:*", "other"} {
		if resolver.Covers(pattern, must(registry.ParseReference("ghcr.io/acme/hello"))) {
			t.Errorf("%q covers ghcr.io/acme/hello", pattern)
		}
	}
	for _, pattern := range []string{
		"", "oci:", "acme/*", "./shelf/*", "~/shelf", "/srv/shelf", "oci:///srv/shelf", "file:///srv/shelf", "oci://shelf",
		"ghcr.io/acme/x:*", "ghcr.io/acme/x@sha256:*", "hello:1.0.0", "oci:shelf/hello:1.0.0", "oci:shelf/hello:*",
		"ghcr.io/acme/.*", "ghcr.io/acme/{a,b}", "ghcr.io/acme/hell?", "ghcr.io//acme", "ghcr.io/a, ghcr.io/b", "{ghcr,quay}.io/acme",
	} {
		if registry.IsPattern(pattern) {
			t.Errorf("%q is accepted, and covers nothing", pattern)
		}
	}
}
