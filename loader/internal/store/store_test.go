//go:build unix

package store_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/openclaw-go/openclaw/loader/internal/store"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	*store.Store
	home  string
	proxy *registrytest.Proxy
	from  *registry.Repository
}

func newFixture(t *testing.T, options registry.Options) *fixture {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	f := &fixture{home: filepath.Join(t.TempDir(), "home"), proxy: registrytest.NewProxy(t, registrytest.InProcess(t))}
	client := registry.NewClient(options)
	t.Cleanup(client.Close)
	f.Store, f.from = store.Open(f.home), must(client.Open(must(registry.ParseReference(f.proxy.Host+"/hello"))))
	return f
}

func (f *fixture) publish(t *testing.T, version string, content []byte) (*registry.Release, registry.Executable) {
	release := registrytest.Publish(t, f.from.Name(), registrytest.Manifest(t, "hello", version), content, registrytest.Key(t))
	f.proxy.Reset()
	return release, must(release.Executable(registry.ThisPlatform()))
}

// files lists what the store holds, but for its lock.
func (f *fixture) files() (paths []string) {
	_ = filepath.WalkDir(f.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "lock" {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

func TestPulledReleasesAreReadOfflineByAnybody(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	f := newFixture(t, registry.Options{})
	release, executable := f.publish(t, "1.0.0", noise(100_000))
	if _, err := f.Release(release.Digest); !errors.Is(err, registry.ErrNotFound) {
		t.Fatalf("before the pull: %v", err)
	}
	signed := must(f.from.Signatures(t.Context(), release.Digest))[0]
	var pulls sync.WaitGroup
	for range 8 {
		pulls.Go(func() {
			if err := errors.Join(store.Open(f.home).Pull(t.Context(), f.from, release), f.PutSignature(signed)); err != nil {
				t.Error(err)
			}
		})
	}
	pulls.Wait()
	f.proxy.Stop()

	check(t, f.Pull(t.Context(), f.from, release))
	check(t, must(f.Signature(signed.Digest)).Verify(release.Digest, signed.Key))
	if !must(f.Release(release.Digest)).SameContent(release) || !bytes.Equal(must(os.ReadFile(f.ExecutablePath(executable))), noise(100_000)) || len(f.files()) != 3 {
		t.Errorf("the store holds %q", f.files())
	}
	check(t, filepath.WalkDir(f.home, func(path string, entry fs.DirEntry, err error) error {
		if mode := must(entry.Info()).Mode(); entry.Name() != "lock" && (mode&0o026 != 0o004 || entry.IsDir() && mode&0o001 == 0) {
			t.Errorf("%s has mode %s", path, mode)
		}
		return err
	}))
}

func TestAFailedPullChangesNothing(t *testing.T) {
	for want, fault := range map[string]registrytest.Fault{
		"digest mismatch": registrytest.Corrupt(),
		"truncated": registrytest.On(-1, "/blobs/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			whole := httptest.NewRecorder()
			next.ServeHTTP(whole, r)
			_, _ = w.Write(whole.Body.Bytes()[:1<<20])
		}),
		"the limit is 1 MiB": nil,
	} {
		options := registry.Options{}
		if fault == nil {
			options.MaxExecutable = 1 << 20
		}
		f := newFixture(t, options)
		release, _ := f.publish(t, "1.0.0", noise(2<<20))
		if fault != nil {
			f.proxy.Use(fault)
		}
		if err := f.Pull(t.Context(), f.from, release); err == nil || !strings.Contains(err.Error(), want) || len(f.files()) > 0 {
			t.Errorf("error %v, want %q; the store holds %q", err, want, f.files())
		}
	}
}

func TestEditsAreNoticedAndMended(t *testing.T) {
	f := newFixture(t, registry.Options{})
	release, executable := f.publish(t, "1.0.0", []byte("program"))
	check(t, f.Pull(t.Context(), f.from, release))
	for _, path := range f.files() {
		check(t, os.WriteFile(path, []byte("PROGRAM"), 0o644))
	}
	if _, err := f.Release(release.Digest); err == nil || f.Untouched(executable) || f.VerifyExecutable(executable) == nil {
		t.Error("an edit goes unnoticed")
	}
	check(t, f.Pull(t.Context(), f.from, release))
	if _, err := f.Release(release.Digest); err != nil || !f.Untouched(executable) || f.VerifyExecutable(executable) != nil {
		t.Error("an edit is not mended")
	}
}

func TestSweep(t *testing.T) {
	f := newFixture(t, registry.Options{})
	kept, _ := f.publish(t, "1.0.0", []byte("shared"))
	signed := must(f.from.Signatures(t.Context(), kept.Digest))[0]
	check(t, errors.Join(f.Pull(t.Context(), f.from, kept), f.PutSignature(signed)))
	wanted := f.files()
	for version, content := range map[string]string{"1.0.1": "shared", "1.0.2": "its own"} {
		release, _ := f.publish(t, version, []byte(content))
		check(t, f.Pull(t.Context(), f.from, release))
	}
	keep := func() (store.Keep, error) {
		return store.Keep{Releases: []registry.Digest{kept.Digest, digest.FromString("absent")}, Signatures: []registry.Digest{signed.Digest, ""}}, nil
	}

	end := must(f.Begin(t.Context()))
	check(t, os.WriteFile(filepath.Join(f.home, "store", "v1", "drafts", "of-a-killed-pull"), nil, 0o600))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := f.Sweep(ctx, false, keep); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a sweep beside a writer: %v", err)
	}
	end()
	if counted := must(f.Sweep(t.Context(), true, keep)); counted.Files != 4 || len(f.files()) != 7 {
		t.Errorf("a dry run counts %+v and leaves %q", counted, f.files())
	}
	must(f.Begin(t.Context()))()
	if swept := must(f.Sweep(t.Context(), false, keep)); swept.Files != 3 || !slices.Equal(f.files(), wanted) {
		t.Errorf("a sweep after the next writer counts %+v and leaves %q", swept, f.files())
	}
}

func TestADamagedReleaseDoesNotStopASweep(t *testing.T) {
	f := newFixture(t, registry.Options{})
	release, _ := f.publish(t, "1.0.0", []byte("program"))
	check(t, f.Pull(t.Context(), f.from, release))
	check(t, os.Truncate(f.files()[0], 1))
	_, err := f.Sweep(t.Context(), false, func() (store.Keep, error) { return store.Keep{Releases: []registry.Digest{release.Digest}}, nil })
	if err != nil || len(f.files()) > 0 {
		t.Errorf("error %v; the store holds %q", err, f.files())
	}
}

func TestAPullDoesNotHoldTheExecutableInMemory(t *testing.T) {
	layout := "oci:" + t.TempDir()
	release := registrytest.Publish(t, layout, registrytest.Manifest(t, "hello", "1.0.0"), bytes.Repeat(noise(4096), 12<<10), nil)
	from := must(registry.NewClient(registry.Options{}).Open(must(registry.ParseReference(layout))))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	check(t, store.Open(t.TempDir()).Pull(t.Context(), from, release))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 {
		t.Errorf("pulling 48 MiB allocated %d bytes", allocated)
	}
}
