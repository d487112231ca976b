package registry_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
)

func count(requests []string, part string) int {
	return len(slices.DeleteFunc(requests, func(r string) bool { return !strings.Contains(r, part) }))
}

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func TestThroughFaults(t *testing.T) {
	t.Parallel()
	server, executable := registrytest.Docker(t), noise(2, 400_000)
	release := publish(t, server.Host+"/acme/hello", "1.0.0", executable, registrytest.Key(t))
	// The cases mostly wait, so they all run at once; t.Parallel would allow one for each core.
	var cases sync.WaitGroup
	defer cases.Wait()
	through := func(name string, test func(t *testing.T, proxy *registrytest.Proxy, repository string), faults ...registrytest.Fault) {
		cases.Go(func() {
			t.Run(name, func(t *testing.T) {
				proxy := registrytest.NewProxy(t, server)
				for _, fault := range faults {
					proxy.Use(fault)
				}
				test(t, proxy, proxy.Host+"/acme/hello")
			})
		})
	}
	succeeds := func(t *testing.T, _ *registrytest.Proxy, name string) {
		wantPull(t, registry.Options{}, name, executable)
	}
	fails := func(parts ...string) func(*testing.T, *registrytest.Proxy, string) {
		return func(t *testing.T, proxy *registrytest.Proxy, name string) {
			_, _, err := pull(t, registry.Options{}, name)
			wantError(t, err, append(parts, "registry "+proxy.Host)...)
			if errors.Is(err, registry.ErrNotFound) {
				t.Errorf("a fault counts as not found: %v", err)
			}
		}
	}

	through("cut three times", func(t *testing.T, proxy *registrytest.Proxy, name string) {
		succeeds(t, proxy, name)
		requests := proxy.Requests()
		for _, offset := range []string{"100000", "200000", "300000"} {
			if count(slices.Clone(requests), " bytes="+offset+"-") != 1 || count(slices.Clone(requests), "/blobs/") != 4 {
				t.Fatalf("did not resume at %s: %q", offset, requests)
			}
		}
	}, registrytest.Cut(3, 100_000))
	through("cut more often than it tries, but with progress", succeeds, registrytest.Cut(-1, 50_000))
	through("200 in answer to Range", succeeds, registrytest.IgnoreRange(), registrytest.Cut(2, 100_000))
	through("cut at the same byte for ever", fails("keeps breaking off after 1000 bytes"), registrytest.IgnoreRange(), registrytest.Cut(-1, 1000))
	through("stalled in a blob and before a header", func(t *testing.T, _ *registrytest.Proxy, name string) {
		wantPull(t, registry.Options{StallTimeout: 2 * time.Second}, name, executable)
	}, registrytest.Stall(1, 100_000), registrytest.On(1, "/manifests/", func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }))
	through("manifest cut", succeeds, registrytest.On(1, "/manifests/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Length", "1000")
		_, _ = io.WriteString(w, `{"schemaVersion":`)
	}))
	through("5xx at each step", succeeds, registrytest.TokenAuth("", ""), registrytest.Status(1, 500, "/v2/"), registrytest.Status(1, 502, "/token"),
		registrytest.Status(1, 503, "/tags/"), registrytest.Status(1, 504, "/manifests/"), registrytest.Status(1, 500, "/blobs/"))
	through("hung up on", succeeds, registrytest.On(3, "/manifests/", hangUp))
	through("5xx for ever", fails("503 Service Unavailable", "try later"), registrytest.Status(-1, 503, "/manifests/"))
	through("denied", fails("access denied", "openclaw login"), registrytest.TokenAuth("ada", "lovelace"))

	busy := func(seconds string) registrytest.Fault {
		return registrytest.On(1, "/manifests/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", seconds)
			w.WriteHeader(http.StatusTooManyRequests)
		})
	}
	through("429", func(t *testing.T, _ *registrytest.Proxy, name string) {
		var warning string
		wantPull(t, registry.Options{Warn: func(text string) { warning = text }}, name, executable)
		wantError(t, errors.New(warning), "waiting 1s as it asks")
	}, busy("1"))
	through("429 for an hour", fails("429", "pause of 1h0m0s"), busy("3600"))

	for _, part := range []string{"/referrers/", "/manifests/sha256-", "/manifests/sha256:"} {
		through("no signatures for an error at "+strings.Trim(part, "/"), func(t *testing.T, proxy *registrytest.Proxy, name string) {
			if part == "/referrers/" { // the fallback tag would stand in for it
				proxy.Use(registrytest.Status(-1, 404, "/manifests/sha256-"))
			}
			repository, _ := open(t, registry.Options{}, name)
			_, err := repository.Signatures(t.Context(), release.Digest)
			wantError(t, err, "reading the signatures", "403")
		}, registrytest.Status(-1, 403, part))
	}

	through("an upload starts again", func(t *testing.T, proxy *registrytest.Proxy, _ string) {
		publish(t, proxy.Host+"/acme/again", "1.0.0", executable, registrytest.Key(t))
		succeeds(t, proxy, proxy.Host+"/acme/again")
	}, registrytest.Status(1, 502, "PATCH "), registrytest.On(1, "PATCH ", hangUp), registrytest.Status(1, 503, "POST "), registrytest.Status(2, 429, "PUT "))

	through("cancelled", func(t *testing.T, proxy *registrytest.Proxy, name string) {
		ctx, cancel := context.WithCancel(t.Context())
		proxy.Use(registrytest.On(1, "/blobs/", func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
			cancel()
			<-r.Context().Done()
		}))
		repository, _ := open(t, registry.Options{}, name)
		if err := repository.Download(ctx, release, registry.ThisPlatform(), io.Discard); !errors.Is(err, context.Canceled) {
			t.Errorf("error %v", err)
		}
	})
}

func TestLockedPluginsTakeFiveRequestsAndShareThePing(t *testing.T) {
	t.Parallel()
	server, key := registrytest.Docker(t), registrytest.Key(t)
	// The largest manifests take no more requests than the smallest.
	m := registrytest.Manifest(t, "hello", "1.0.0")
	m.ConfigSchema = json.RawMessage(`{"description":"` + strings.Repeat("x", 900_000) + `","type":"object"}`)
	packed := pack(t, m, "darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64", "windows/amd64")
	var bundle registry.Digest
	for _, name := range []string{"/one", "/two"} {
		repository, _ := open(t, registry.Options{}, server.Host+name)
		if err := repository.Push(t.Context(), packed, key); err != nil {
			t.Fatal(err)
		}
		bundle = must(repository.Signatures(t.Context(), packed.Digest))[0].Digest
	}

	proxy := registrytest.NewProxy(t, server)
	proxy.Use(registrytest.TokenAuth("", ""))
	client := registry.NewClient(registry.Options{})
	defer client.Close()
	for _, step := range []struct {
		name     string
		requests int
	}{{"/one", 5}, {"/two", 9}} {
		ref := must(registry.ParseReference(proxy.Host + step.name + "@" + packed.Digest.String()))
		repository := must(client.Open(ref))
		release := must(repository.Fetch(t.Context(), ref))
		err := errors.Join(must(repository.Signature(t.Context(), bundle)).Verify(release.Digest, key.Public()),
			repository.Download(t.Context(), release, "windows/amd64", io.Discard))
		if requests := proxy.Requests(); err != nil || len(requests) != step.requests {
			t.Fatalf("error %v after %q, want %d requests", err, requests, step.requests)
		}
	}
}

func TestRedirectsCarryNoCredentials(t *testing.T) {
	for name, auth := range map[string]registrytest.Fault{
		"basic": registrytest.BasicAuth("ada", "lovelace"),
		"token": registrytest.TokenAuth("ada", "lovelace"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("DOCKER_CONFIG", t.TempDir())
			server, executable := registrytest.InProcess(t), noise(3, 50_000)
			publish(t, server.Host+"/hello", "1.0.0", executable, nil)
			storage, front := registrytest.NewProxy(t, server), registrytest.NewProxy(t, server)
			storage.Use(registrytest.IgnoreRange())
			storage.Use(registrytest.Cut(1, 10_000))
			storage.Use(registrytest.On(-1, "", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Header.Get("Authorization") != "" {
					t.Error("the blob storage was sent credentials")
				}
				next.ServeHTTP(w, r)
			}))
			front.Use(registrytest.On(-1, "/blobs/", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
				http.Redirect(w, r, "http://"+storage.Host+r.URL.Path+"?signature=secret", http.StatusTemporaryRedirect)
			}))
			front.Use(auth)
			if _, _, err := registry.NewClient(registry.Options{}).Login(t.Context(), front.Host, "ada", "lovelace"); err != nil {
				t.Fatal(err)
			}
			wantPull(t, registry.Options{}, front.Host+"/hello", executable)
			if count(storage.Requests(), "bytes=10000-") != 1 {
				t.Errorf("the storage saw %q", storage.Requests())
			}

			storage.Use(registrytest.Status(-1, 410, ""))
			if _, _, err := pull(t, registry.Options{}, front.Host+"/hello"); err == nil || strings.Contains(err.Error(), "secret") {
				t.Errorf("error %v, want one without the signed URL", err)
			}
		})
	}
}

func TestPrivateCA(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(registrytest.NewProxy(t, registrytest.InProcess(t)))
	server.Config.ErrorLog, server.EnableHTTP2 = log.New(io.Discard, "", 0), true
	server.StartTLS()
	defer server.Close()
	host, options := server.Listener.Addr().String(), registry.Options{Home: t.TempDir()}
	ca := filepath.Join(options.Home, "certs.d", host, "ca.crt")
	_, _, err := pull(t, options, host+"/hello")
	wantError(t, err, "unknown authority", ca)

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := errors.Join(os.MkdirAll(filepath.Dir(ca), 0o755), os.WriteFile(ca, certificate, 0o644)); err != nil {
		t.Fatal(err)
	}
	repository, _ := open(t, options, host+"/hello")
	if err := repository.Push(t.Context(), pack(t, registrytest.Manifest(t, "hello", "1.0.0"), registry.ThisPlatform()), registrytest.Key(t)); err != nil {
		t.Fatal(err)
	}
	wantPull(t, options, host+"/hello", []byte(registry.ThisPlatform()))
}

// pagedTags lists tags a page at a time, with links that name a host which is not the registry.
func pagedTags(tags []string, size int, endless bool) registrytest.Fault {
	return registrytest.On(-1, "/tags/list", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		start, _ := strconv.Atoi(r.URL.Query().Get("last"))
		end := min(start+size, len(tags))
		if end < len(tags) || endless {
			w.Header().Set("Link", fmt.Sprintf(`<http://backend.invalid%s?last=%d>; rel="next"`, r.URL.Path, end))
		}
		_ = json.NewEncoder(w).Encode(map[string][]string{"tags": tags[start:end]})
	})
}

func manyTags() []string {
	tags := []string{"latest", "sha256-" + strings.Repeat("0", 64)}
	for i := range 10_000 {
		tags = append(tags, fmt.Sprintf("%d.%d.%d", i/1000, i/10%100, i%10))
	}
	slices.Sort(tags)
	return tags
}

func TestTenThousandTags(t *testing.T) {
	t.Parallel()
	proxy := registrytest.NewProxy(t, registrytest.InProcess(t))
	publish(t, proxy.Host+"/hello", "7.99.9", []byte("wanted"), nil)
	proxy.Use(pagedTags(manyTags(), 100, false))
	wantPull(t, registry.Options{}, proxy.Host+"/hello:^7.2", []byte("wanted"))
	repository, _ := open(t, registry.Options{}, proxy.Host+"/hello")
	if versions := must(repository.Versions(t.Context())); len(versions) != 10_000 || versions[0] != "9.99.9" {
		t.Errorf("%d versions, from %s", len(versions), versions[0])
	}

	// Pages need no Link. One registry starts over past the end, the other ignores which page is asked for.
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(manyTags())), func(tag string) bool { return !registry.IsExact(tag) })
	for count, followsLast := range map[int]bool{10_000: true, 1000: false} {
		proxy.Use(registrytest.On(-1, "/tags/list", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			from := 0
			if followsLast {
				from = (slices.Index(sorted, r.FormValue("last")) + 1) % len(sorted)
			}
			_ = json.NewEncoder(w).Encode(map[string][]string{"tags": sorted[from:min(from+1000, len(sorted))]})
		}))
		if versions := must(repository.Versions(t.Context())); len(versions) != count {
			t.Errorf("%d versions, want %d", len(versions), count)
		}
	}

	proxy.Use(pagedTags(manyTags(), 5000, true))
	_, err := repository.Versions(t.Context())
	wantError(t, err, "does not end")
}

func TestRegistryThatIsDown(t *testing.T) {
	t.Parallel()
	server := registrytest.Docker(t)
	server.Stop()
	_, _, err := pull(t, registry.Options{}, server.Host+"/hello")
	wantError(t, err, "registry "+server.Host+": cannot connect", "check the address")
}
