package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
)

// The releases here are a few bytes each, so that the race detector has time for many. The command's tests
// install real programs.
func TestMain(m *testing.M) {
	checkBinding = func(context.Context, runner.Spec) error { return nil }
	os.Exit(m.Run())
}

// rig is an installer that says yes, with a home of its own and a registry.
type rig struct {
	*Installer
	t      *testing.T
	server *registrytest.Server
	key    *signature.PrivateKey
}

func newRig(t *testing.T) *rig {
	return (&rig{t: t, server: registrytest.InProcess(t), key: registrytest.Key(t)}).at(t.TempDir(), "")
}

// at gives a rig with the same registry and another home or config.
func (r *rig) at(home, file string) *rig {
	other := *r
	other.Installer = &Installer{Config: config.Options{Home: home, File: file}, Allow: Grants}
	if !sandbox.Support().Available {
		other.Allow |= NoSandbox
	}
	return &other
}

// publish returns the repository.
func (r *rig) publish(id, version string, edits ...func(*schema.Manifest)) string {
	m := registrytest.Manifest(r.t, id, version)
	for _, edit := range edits {
		edit(m)
	}
	repository := r.server.Host + "/acme/" + id
	registrytest.Publish(r.t, repository, m, []byte(id+version), r.key)
	return repository
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// did demands success, and describes the changes as "installed one 1.0.0, removed two".
func (r *rig) did(changes []*Change, err error) string {
	r.t.Helper()
	r.check(err)
	parts := make([]string, len(changes))
	for i, c := range changes {
		parts[i] = fmt.Sprint(c.Action, " ", c.ID)
		if c.New != nil {
			parts[i] += " " + c.New.Version
		}
	}
	return strings.Join(parts, ", ")
}

func (r *rig) equal(got, want string) {
	r.t.Helper()
	if got != want {
		r.t.Fatalf("got %q, want %q", got, want)
	}
}

func (r *rig) paths() config.Paths {
	paths, err := config.Locate(r.Config)
	r.check(err)
	return paths
}

func (r *rig) read(path string) string {
	r.t.Helper()
	data, err := os.ReadFile(path)
	r.check(err)
	return string(data)
}

func (r *rig) write(path, text string) {
	r.t.Helper()
	r.check(os.MkdirAll(filepath.Dir(path), 0o755))
	r.check(os.WriteFile(path, []byte(text), 0o644))
}

func TestOnePluginFromInstallToGC(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.equal(r.did(r.Install(ctx, r.publish("one", "1.0.0"))), "installed one 1.0.0")
	r.publish("one", "1.1.0")
	r.equal(r.did(r.Sync(ctx)), "unchanged one 1.0.0")
	r.equal(r.did(r.Preview(ctx)), "updated one 1.1.0")
	r.equal(r.did(r.Update(ctx)), "updated one 1.1.0")
	back, err := r.Rollback(ctx, "one")
	r.equal(r.did([]*Change{back}, err), "rolled-back one 1.0.0")
	r.equal(r.did(r.at(t.TempDir(), r.paths().File).Frozen(ctx)), "fetched one 1.0.0")

	swept, err := r.GC(ctx, false)
	if err != nil || swept.Files != 0 {
		t.Fatalf("gc of an installed plugin: %+v, %v", swept, err)
	}
	r.equal(r.did(r.Uninstall(ctx, false, "one")), "removed one")
	if swept, err = r.GC(ctx, false); err != nil || swept.Files == 0 {
		t.Fatalf("gc of an uninstalled plugin: %+v, %v", swept, err)
	}
}

func TestCallsSideBySideLoseNothing(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	const calls, each = 4, 5
	var refs [calls][]string
	for i := range calls * each {
		refs[i%calls] = append(refs[i%calls], r.publish(fmt.Sprint("p", i), "1.0.0"))
	}
	var errs [calls + 1]error
	var done sync.WaitGroup
	for i := range calls {
		done.Go(func() { _, errs[i] = r.Install(ctx, refs[i]...) })
	}
	done.Go(func() { _, errs[calls] = r.GC(ctx, false) })
	done.Wait()
	r.check(errors.Join(errs[:]...))

	locked, err := lock.Read(r.paths().LockFile)
	if err != nil || len(locked.Plugins) != calls*each {
		t.Fatalf("the lock has %+v, %v", locked, err)
	}
	if got := r.did(r.Frozen(ctx)); strings.Count(got, "unchanged") != calls*each {
		t.Errorf("the store lacks something: %s", got)
	}
	if got := r.did(r.at(t.TempDir(), r.paths().File).Frozen(ctx)); strings.Count(got, "fetched") != calls*each {
		t.Errorf("another home: %s", got)
	}
}

func TestUpdateSkipsTheReleaseThatWasRolledBack(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	one := r.publish("one", "1.0.0")
	r.did(r.Install(ctx, one+":^1"))
	r.publish("one", "1.1.0")
	rollBack := func() {
		_, err := r.Rollback(ctx, "one")
		r.check(err)
	}
	r.did(r.Update(ctx))
	rollBack()
	changes, err := r.Update(ctx)
	r.equal(r.did(changes, err), "unchanged one 1.0.0")
	if notes := strings.Join(changes[0].Notes, "\n"); !strings.Contains(notes, "1.1.0 is skipped") || !strings.Contains(notes, one+":^1") {
		t.Errorf("the notes are %q", notes)
	}
	r.equal(r.did(r.Install(ctx, one+":^1")), "updated one 1.1.0")
	rollBack()
	r.publish("one", "1.1.1")
	r.equal(r.did(r.Update(ctx)), "updated one 1.1.1")
}
