package registry_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	spec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/internal/oci"
	"github.com/openclaw-go/openclaw/registry/registrytest"
)

const configType = "application/vnd.openclaw.plugin.config.v1+json"

// forgery is a release taken apart, to be put together again as publish never would.
type forgery struct {
	layout   oci.Layout
	index    spec.Index
	children []spec.Manifest
}

func newForgery(t *testing.T) *forgery {
	f := &forgery{layout: oci.Layout(t.TempDir())}
	repository, _ := open(t, registry.Options{}, "oci:"+string(f.layout))
	packed := pack(t, registrytest.Manifest(t, "hello", "1.0.0"), registry.ThisPlatform(), "zos/s390x")
	err := errors.Join(repository.Push(t.Context(), packed, nil), json.Unmarshal(packed.Parts()[0], &f.index))
	f.children = make([]spec.Manifest, len(f.index.Manifests))
	for i, child := range f.index.Manifests {
		err = errors.Join(err, json.Unmarshal(child.Data, &f.children[i]))
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *forgery) setConfig(config string) {
	for i := range f.children {
		f.children[i].Config = oci.NewDocument(configType, []byte(config)).Inline()
	}
}

func (f *forgery) editLayer(t *testing.T, edit func([]byte) []byte) {
	path := filepath.Join(string(f.layout), "blobs", "sha256", f.children[0].Layers[0].Digest.Encoded())
	if err := os.WriteFile(path, edit(must(os.ReadFile(path))), 0o644); err != nil {
		t.Fatal(err)
	}
}

func (f *forgery) publish(t *testing.T, inline bool) string {
	for i, manifest := range f.children {
		child := oci.Encode(spec.MediaTypeImageManifest, manifest)
		if err := f.layout.PutManifest(t.Context(), child, ""); err != nil {
			t.Fatal(err)
		}
		if child.Platform = f.index.Manifests[i].Platform; inline {
			child.Data = child.Body
		}
		f.index.Manifests[i] = child.Descriptor
	}
	if err := f.layout.PutManifest(t.Context(), oci.Encode(spec.MediaTypeImageIndex, f.index), "1.0.0"); err != nil {
		t.Fatal(err)
	}
	return "oci:" + string(f.layout)
}

func TestForgeriesAreRefused(t *testing.T) {
	t.Parallel()
	const size, digest = "dev.openclaw.executable.size", "dev.openclaw.executable.digest"
	annotate := func(key, value string) func(*testing.T, *forgery) {
		return func(_ *testing.T, f *forgery) { f.children[0].Layers[0].Annotations[key] = value }
	}
	for _, c := range []struct {
		name, want string
		forge      func(*testing.T, *forgery)
	}{
		{"an image", "not an openclaw plugin", func(_ *testing.T, f *forgery) { f.index.ArtifactType = "" }},
		{"a newer format", "upgrade openclaw", func(_ *testing.T, f *forgery) { f.index.ArtifactType = "application/vnd.openclaw.plugin.v2" }},
		{"no platform", "malformed", func(_ *testing.T, f *forgery) { f.index.Manifests[0].Platform = nil }},
		{"a platform twice", "listed twice", func(_ *testing.T, f *forgery) { f.index.Manifests[1].Platform = f.index.Manifests[0].Platform }},
		{"not this platform", "only for aix/ppc64, zos/s390x", func(_ *testing.T, f *forgery) {
			f.index.Manifests[0].Platform = &spec.Platform{OS: "aix", Architecture: "ppc64"}
		}},
		{"a manifest for each platform", "differs from that of the other platforms", func(_ *testing.T, f *forgery) {
			f.children[1].Config = oci.NewDocument(configType, []byte("{}")).Inline()
		}},
		{"inline data that lies", "digest mismatch", func(_ *testing.T, f *forgery) { f.children[0].Config.Data[3]++ }},
		{"an invalid manifest", "manifest is not valid", func(_ *testing.T, f *forgery) { f.setConfig(`{"id":"hello"}`) }},
		{"a manifest without its defaults", "canonical", func(_ *testing.T, f *forgery) {
			f.setConfig(`{"apiVersion":"openclaw.plugin/v1","id":"hello","version":"1.0.0","description":"x"}`)
		}},
		{"another version", "holds version 0.9.0 of hello, not 1.0.0", func(t *testing.T, f *forgery) {
			f.setConfig(string(registrytest.Manifest(t, "hello", "0.9.0").Canonical()))
		}},
		{"a tar layer", "one executable", func(_ *testing.T, f *forgery) { f.children[0].Layers[0].MediaType = spec.MediaTypeImageLayerGzip }},
		{"a path for a digest", "is not a digest", annotate(digest, "sha256:../../keys/openclaw.key")},
		{"another executable's digest", "digest mismatch", annotate(digest, "sha256:"+strings.Repeat("0", 64))},
		{"more than it declares", "larger than its declared size", annotate(size, "3")},
		{"less than it declares", "truncated", annotate(size, "300")},
		{"past the limit", "the limit is 512 MiB", annotate(size, strconv.Itoa(513<<20))},
		{"an endless blob", "blob is larger", func(_ *testing.T, f *forgery) { f.children[0].Layers[0].Size = 1 << 40 }},
		{"a truncated blob", "truncated", func(t *testing.T, f *forgery) { f.editLayer(t, func(b []byte) []byte { return b[:len(b)-5] }) }},
		{"a padded blob", "larger than", func(t *testing.T, f *forgery) { f.editLayer(t, func(b []byte) []byte { return append(b, 0) }) }},
		{"a damaged blob", "digest mismatch", func(t *testing.T, f *forgery) { f.editLayer(t, func(b []byte) []byte { return make([]byte, len(b)) }) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newForgery(t)
			c.forge(t, f)
			_, _, err := pull(t, registry.Options{}, f.publish(t, true))
			wantError(t, err, c.want)
		})
	}
}

func TestAReleaseWithNothingInline(t *testing.T) {
	t.Parallel()
	f := newForgery(t)
	f.children[0].Config.Data = nil
	release := wantPull(t, registry.Options{}, f.publish(t, false), []byte(registry.ThisPlatform()))
	parts := map[registry.Digest][]byte{}
	for _, part := range release.Parts() {
		parts[oci.NewDocument("", part).Digest] = part
	}
	again, err := registry.ReadRelease(release.Digest, func(d registry.Digest) ([]byte, error) { return parts[d], nil })
	if err != nil || len(parts) != 4 || !again.SameContent(release) {
		t.Errorf("reading its %d parts again: %v", len(parts), err)
	}
}

func TestAManifestIsCheckedWhateverTheServerCallsIt(t *testing.T) {
	t.Parallel()
	proxy := registrytest.NewProxy(t, registrytest.InProcess(t))
	wanted, other := publish(t, proxy.Host+"/hello", "1.0.0", []byte("a"), nil), publish(t, proxy.Host+"/hello", "1.0.1", []byte("b"), nil)
	answer := func(body []byte) {
		proxy.Use(registrytest.On(-1, "/manifests/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Type", "application/vnd.docker.distribution.manifest.v1+prettyjws")
			w.Header().Set("Docker-Content-Digest", wanted.Digest.String())
			_, _ = w.Write(body)
		}))
	}
	answer(other.Parts()[0])
	_, _, err := pull(t, registry.Options{}, proxy.Host+"/hello@"+wanted.Digest.String())
	wantError(t, err, "digest mismatch")
	answer(make([]byte, 5<<20))
	_, _, err = pull(t, registry.Options{}, proxy.Host+"/hello:1.0.0")
	wantError(t, err, "limit of 4 MiB")
}

func TestBareIDs(t *testing.T) {
	t.Parallel()
	home, server := t.TempDir(), registrytest.InProcess(t)
	publish(t, "oci:"+filepath.Join(home, "registry", "hello"), "1.0.0", []byte("embedded"), nil)
	publish(t, server.Host+"/acme/hello", "1.0.0", []byte("configured"), nil)
	publish(t, server.Host+"/acme/github", "1.0.0", []byte("impostor"), nil)
	configured := registry.Options{Home: home, Registry: server.Host + "/acme/"}

	wantPull(t, registry.Options{Home: home}, "hello", []byte("embedded"))
	wantPull(t, configured, "hello", []byte("configured"))
	_, _, err := pull(t, configured, "github")
	wantError(t, err, "holds the plugin hello, not github")
	if _, _, err = pull(t, registry.Options{Home: home}, "github"); !errors.Is(err, registry.ErrNotFound) {
		t.Errorf("error %v, want not found", err)
	}
	wantError(t, err, "embedded registry")
}

func TestMirrors(t *testing.T) {
	t.Parallel()
	origin, dir := registrytest.NewProxy(t, registrytest.InProcess(t)), t.TempDir()
	for name, content := range map[string]string{
		"oci:" + dir + "/tree/plugins/hello": "tree", "oci:" + dir + "/one": "one", origin.Host + "/acme-labs/hello": "origin",
	} {
		publish(t, name, "1.0.0", []byte(content), nil)
	}
	options := registry.Options{Registry: origin.Host + "/acme/plugins", Mirrors: []registry.Mirror{
		{From: origin.Host + "/acme/special/", To: "oci:" + dir + "/one"},
		{From: origin.Host + "/acme", To: "oci:" + dir + "/tree"},
	}}
	origin.Reset()
	wantPull(t, options, origin.Host+"/acme/plugins/hello", []byte("tree"))
	wantPull(t, options, "hello", []byte("tree"))
	wantPull(t, options, origin.Host+"/acme/special/hello", []byte("one"))
	_, _, err := pull(t, options, origin.Host+"/acme/absent")
	wantError(t, err, "mirrored at oci:"+dir)
	if repository, _ := open(t, options, "hello"); repository.Name() != origin.Host+"/acme/plugins/hello" || len(origin.Requests()) > 0 {
		t.Errorf("the name is %s, and the origin saw %q", repository.Name(), origin.Requests())
	}
	wantPull(t, options, origin.Host+"/acme-labs/hello", []byte("origin"))
}

func TestChoosingAVersion(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for version, tags := range map[string][]string{
		"0.9.0": {"latest", "3", "3.0", "03.0.0"}, "1.2.0": {"v1.2.0"}, "1.9.0": nil, "1.10.0+b.7": nil, "1.11.0-rc.1": nil, "2.0.0": nil, "2.1.0-beta": nil,
	} {
		release := publish(t, "oci:"+dir, version, []byte(version), nil)
		for _, tag := range tags {
			if err := oci.Layout(dir).PutManifest(t.Context(), oci.NewDocument(spec.MediaTypeImageIndex, release.Parts()[0]), tag); err != nil {
				t.Fatal(err)
			}
		}
	}
	repository, _ := open(t, registry.Options{}, "oci:"+dir)
	if got := strings.Join(must(repository.Versions(t.Context())), " "); got != "2.1.0-beta 2.0.0 1.11.0-rc.1 1.10.0+b.7 1.9.0 1.2.0 0.9.0" {
		t.Errorf("the versions are %s", got)
	}
	for wanted, want := range map[string]string{
		"": "2.0.0", "latest": "2.0.0", "*": "2.0.0", "^1.2": "1.10.0+b.7", "1": "1.10.0+b.7", "1.10": "1.10.0+b.7", "1.10.0": "1.10.0+b.7",
		"~1.2": "1.2.0", "v1.2.0": "1.2.0", ">=1.2 <1.10": "1.9.0", "^0.9 || ~1.9": "1.9.0", "^1.11.0-0": "1.11.0-rc.1", "2.1.0-beta": "2.1.0-beta",
	} {
		wantPull(t, registry.Options{}, "oci:"+dir+":"+wanted, []byte(want))
	}
	for _, wanted := range []string{"^3", "1.10.0+b.8", "2.1.0"} {
		_, _, err := pull(t, registry.Options{}, "oci:"+dir+":"+wanted)
		wantError(t, err, "not found; the newest are 2.1.0-beta, 2.0.0")
	}
}

func TestBuildsOfOneVersion(t *testing.T) {
	t.Parallel()
	name := "oci:" + t.TempDir()
	for _, version := range []string{"1.0.0+9", "1.0.0+10"} {
		publish(t, name, version, []byte(version), nil)
	}
	for wanted, want := range map[string]string{
		"": "1.0.0+10", ":1.0.0": "1.0.0+10", ":^1": "1.0.0+10", ":=1.0.0+9": "1.0.0+9", ":2.0.0 || 1.0.0+9": "1.0.0+9",
	} {
		wantPull(t, registry.Options{}, name+wanted, []byte(want))
	}
	for _, wanted := range []string{"1.0.0+77", "=1.0.0+77", "= v1.0.0+77", "^2 || =1.0.0+77"} {
		if _, _, err := pull(t, registry.Options{}, name+":"+wanted); !errors.Is(err, registry.ErrNotFound) {
			t.Errorf("%s gives %v, want not found", wanted, err)
		}
	}
}
