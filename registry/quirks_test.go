package registry_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	spec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/internal/oci"
	"github.com/openclaw-go/openclaw/registry/registrytest"
)

func behind(t *testing.T, server *registrytest.Server, faults ...registrytest.Fault) *registrytest.Proxy {
	proxy := registrytest.NewProxy(t, server)
	for _, fault := range faults {
		proxy.Use(fault)
	}
	return proxy
}

func TestOnlyWhatFitsIsInline(t *testing.T) {
	t.Parallel()
	m := registrytest.Manifest(t, "hello", "1.0.0")
	m.ConfigSchema = json.RawMessage(`{"description":"` + strings.Repeat("x", 200_000) + `","type":"object"}`)
	for name, c := range map[string]struct {
		bad   func([]byte) bool
		parts int
	}{
		"no limit":      {func([]byte) bool { return false }, 1},
		"256,000 bytes": {func(manifest []byte) bool { return len(manifest) > 256_000 }, 2},
		"no data":       {func(manifest []byte) bool { return bytes.Contains(manifest, []byte(`"data"`)) }, 4},
	} {
		proxy := behind(t, registrytest.InProcess(t), registrytest.RejectManifests(c.bad))
		repository, _ := open(t, registry.Options{}, proxy.Host+"/hello")
		packed := pack(t, m, registry.ThisPlatform(), "zos/s390x")
		if err := repository.Push(t.Context(), packed, registrytest.Key(t)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		release := wantPull(t, registry.Options{}, proxy.Host+"/hello", []byte(registry.ThisPlatform()))
		if len(release.Parts()) != c.parts || release.Digest != packed.Digest || len(signers(t, repository, release)) != 1 {
			t.Errorf("%s: it takes %d requests, want %d, or is not the signed release", name, len(release.Parts()), c.parts)
		}
	}
}

func TestAPassingRefusalKeepsTheDigest(t *testing.T) {
	t.Parallel()
	// Distribution answers so while another upload writes the same blob.
	const race = `{"errors":[{"code":"DIGEST_INVALID"},{"code":"MANIFEST_BLOB_UNKNOWN"}]}`
	for name, c := range map[string]struct {
		answer string
		times  int
	}{
		"a race on a blob":       {race, 3},
		"a race that never ends": {race, -1},
		"no reason":              {`{"errors":[{"code":"MANIFEST_INVALID"}]}`, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			refuse := registrytest.On(c.times, "PUT /v2/hello/manifests/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				http.Error(w, c.answer, http.StatusBadRequest)
			})
			repository, _ := open(t, registry.Options{}, behind(t, registrytest.InProcess(t), refuse).Host+"/hello")
			packed := pack(t, registrytest.Manifest(t, "hello", "1.0.0"), "linux/amd64")
			digest := packed.Digest
			if err := repository.Push(t.Context(), packed, nil); c.times < 0 {
				wantError(t, err, "does not find what it was just sent")
			} else if err != nil {
				t.Fatal(err)
			}
			if packed.Digest != digest {
				t.Errorf("the digest went from %s to %s", digest, packed.Digest)
			}
		})
	}
}

func TestARegistryThatRejectsEveryFormatIsQuoted(t *testing.T) {
	t.Parallel()
	proxy := behind(t, registrytest.InProcess(t), registrytest.RejectManifests(func([]byte) bool { return true }))
	repository, _ := open(t, registry.Options{}, proxy.Host+"/hello")
	err := repository.Push(t.Context(), pack(t, registrytest.Manifest(t, "hello", "1.0.0"), "linux/amd64"), nil)
	wantError(t, err, "manifest invalid: it breaks a limit")
}

func TestASecondSignatureUnderImmutableTags(t *testing.T) {
	t.Parallel()
	withAPI, withoutAPI := registrytest.InProcess(t), registrytest.Docker(t)
	for _, status := range []int{400, 409, 412} {
		for _, server := range []*registrytest.Server{withAPI, withoutAPI} {
			name := fmt.Sprint(behind(t, server, registrytest.ImmutableTags(status)).Host, "/hello", status)
			key := registrytest.Key(t)
			publish(t, name, "1.0.0", []byte("x"), key)
			release := publish(t, name, "1.0.0", []byte("x"), key)
			repository, _ := open(t, registry.Options{}, name)
			err := repository.Sign(t.Context(), release, registrytest.Key(t))
			if server == withoutAPI {
				wantError(t, err, "is immutable", "exempt the tags sha256-*")
			} else if err != nil || len(signers(t, repository, release)) != 2 {
				t.Errorf("%d with the referrers API: %v", status, err)
			}
		}
	}
}

func TestASignatureIsFoundThroughACacheThatLacksTheReferrersAPI(t *testing.T) {
	t.Parallel()
	server := registrytest.InProcess(t)
	release := publish(t, server.Host+"/hello", "1.0.0", []byte("x"), registrytest.Key(t))
	cache, _ := open(t, registry.Options{}, behind(t, server, registrytest.Page(404, "/referrers/")).Host+"/hello")
	if got := signers(t, cache, release); len(got) != 1 {
		t.Errorf("signed by %v", got)
	}
}

func TestWhyAReleaseHasNoSignature(t *testing.T) {
	t.Parallel()
	server := registrytest.Docker(t)
	release := publish(t, server.Host+"/hello", "1.0.0", []byte("x"), registrytest.Key(t))
	collected, _ := open(t, registry.Options{}, behind(t, server, registrytest.Status(-1, 404, "/manifests/sha256:")).Host+"/hello")
	wantError(t, errors.New(collected.WhyUnsigned(t.Context(), release.Digest)), "garbage collection")

	dir := t.TempDir()
	release = publish(t, "oci:"+dir, "1.0.0", []byte("x"), nil)
	repository, _ := open(t, registry.Options{}, "oci:"+dir)
	if why := repository.WhyUnsigned(t.Context(), release.Digest); why != "" {
		t.Errorf("a release that was never signed: %s", why)
	}
	old := oci.Encode(spec.MediaTypeImageManifest, spec.Manifest{})
	if err := oci.Layout(dir).PutManifest(t.Context(), old, "sha256-"+release.Digest.Encoded()+".sig"); err != nil {
		t.Fatal(err)
	}
	wantError(t, errors.New(repository.WhyUnsigned(t.Context(), release.Digest)), "cosign 2")
}

func TestRemovingASignature(t *testing.T) {
	everywhere(t, func(t *testing.T, name string) {
		leaked, kept := registrytest.Key(t), registrytest.Key(t)
		publish(t, name, "1.0.0", []byte("x"), leaked)
		release := publish(t, name, "1.0.0", []byte("x"), kept)
		repository, _ := open(t, registry.Options{}, name)
		removed, left, err := repository.RemoveSignatures(t.Context(), release.Digest, leaked.Public())
		if got := signers(t, repository, release); err != nil || removed != 1 || left != 1 || len(got) != 1 || got[0] != kept.Public() {
			t.Errorf("removed %d and left %d, by %v: %v", removed, left, got, err)
		}
	})
}

func TestRequestsWaitTheirTurnAtARateLimit(t *testing.T) {
	t.Parallel()
	server := registrytest.InProcess(t)
	publish(t, server.Host+"/hello", "1.0.0", []byte("x"), nil)
	warnings := make(chan string, 100)
	options := registry.Options{Warn: func(text string) { warnings <- text }}
	repository, ref := open(t, options, behind(t, server, registrytest.RateLimit(300*time.Millisecond)).Host+"/hello:1.0.0")
	var fetching sync.WaitGroup
	for range 12 {
		fetching.Go(func() {
			if _, err := repository.Fetch(t.Context(), ref); err != nil {
				t.Error(err)
			}
		})
	}
	if fetching.Wait(); len(warnings) != 1 || !strings.Contains(<-warnings, "waiting") {
		t.Error("want one warning that it waits")
	}

	options = registry.Options{StallTimeout: time.Second}
	_, _, err := pull(t, options, behind(t, server, registrytest.Status(-1, 429, "/manifests/")).Host+"/hello:1.0.0")
	wantError(t, err, "429", "try again later")
}

func TestLoginDoesNotHidePodmansCredentials(t *testing.T) {
	server := registrytest.InProcess(t)
	publish(t, server.Host+"/hello", "1.0.0", []byte("x"), nil)
	podmans, ours := behind(t, server, registrytest.BasicAuth("ada", "one")), behind(t, server, registrytest.BasicAuth("ada", "two"))
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	file := filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "containers", "auth.json")
	auth := fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, podmans.Host, base64.StdEncoding.EncodeToString([]byte("ada:one")))
	_, _, err := registry.NewClient(registry.Options{}).Login(t.Context(), ours.Host, "ada", "two")
	if err := errors.Join(err, os.Mkdir(filepath.Dir(file), 0o700), os.WriteFile(file, auth, 0o600)); err != nil {
		t.Fatal(err)
	}
	wantPull(t, registry.Options{}, podmans.Host+"/hello", []byte("x"))
	wantPull(t, registry.Options{}, ours.Host+"/hello", []byte("x"))
}

func TestTransfersThroughQuirks(t *testing.T) {
	t.Parallel()
	server, executable := registrytest.InProcess(t), noise(4, 300_000)
	quirks := map[string][]registrytest.Fault{"range": {registrytest.RangeFails(), registrytest.Cut(1, 100_000)}}
	// Between them, these tokens expire at every step of an upload.
	for _, requests := range []int{4, 5, 6, 7, 8} {
		quirks[fmt.Sprint("token", requests)] = []registrytest.Fault{registrytest.ExpiringTokens(requests)}
	}
	for name, faults := range quirks {
		proxy := behind(t, server, faults...)
		executable = slices.Concat(executable, []byte(name))
		publish(t, proxy.Host+"/"+name, "1.0.0", executable, registrytest.Key(t))
		wantPull(t, registry.Options{}, proxy.Host+"/"+name, executable)
	}
}

func TestARefusalIsNotTakenForAMissingTag(t *testing.T) {
	t.Parallel()
	server := registrytest.InProcess(t)
	publish(t, server.Host+"/hello", "1.0.0", []byte("x"), nil)
	proxy := behind(t, server, registrytest.Status(-1, http.StatusForbidden, "/manifests/"))
	repository, ref := open(t, registry.Options{}, proxy.Host+"/hello:1.0.0")
	if _, err := repository.Fetch(t.Context(), ref); !errors.Is(err, registry.ErrDenied) {
		t.Errorf("error %v, want access denied", err)
	}
}
