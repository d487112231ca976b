package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/install"
	"github.com/openclaw-go/openclaw/registry/registrytest"
)

func TestInstallRangesUpdateAndRollback(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	m.write("openclaw.yaml", "# ours\ntools: {disabled: []}  # none yet\n")
	says(t, m.ok("install", "--yes", v.repo("one")+":^1"), "installed one 1.0.0", v.key.Public().Fingerprint())
	says(t, m.read("openclaw.yaml"), "# ours", "# none yet", v.repo("one"), "^1")
	says(t, m.refused("rollback", "one"), "has replaced no other version")

	v.publish("one", "1.10.0", `"description":"Testifies better."`)
	v.publish("one", "1.11.0-rc.1")
	v.publish("one", "2.0.0")
	m.untouched(func() { says(t, m.ok("update", "--dry-run"), "would update one 1.0.0 -> 1.10.0", "description") })
	says(t, m.ok("install"), "one 1.0.0 is up to date")
	says(t, m.ok("update"), "updated one 1.0.0 -> 1.10.0")
	m.runs("one", "1.10.0")
	says(t, m.ok("update", "one"), "up to date")
	says(t, m.refused("update", "two"), `"two" is not installed`)

	m.ok("install", v.repo("one")+":2.0.0")
	says(t, m.ok("update"), "the config pins it at this version")
	v.Stop()
	says(t, m.ok("rollback", "one"), "2.0.0 -> 1.10.0", "so it now pins it")
	m.runs("one", "1.10.0")
	m.ok("install", "--frozen")
	m.ok("rollback", "one")
	if got := m.call("one"); got.Version != "2.0.0" || got.Calls != 3 {
		t.Fatalf("after a second rollback: %+v, want 2.0.0 with the state of all three calls", got)
	}
}

func TestInstallFollowsTheConfig(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	v.publish("one", "2.0.0")
	v.publish("two", "1.0.0", `"secrets":["token"]`, `"configSchema":{"type":"object","required":["token"],"properties":{"token":{"type":"string"}}}`)
	entries := "registry: " + v.Host + "/acme\nplugins:\n  entries:\n"
	m.write("openclaw.yaml", entries+"    one: {version: ^1}\n    two:\n")
	says(t, m.refused("install", "--frozen"), "one: it is in the config but not in the lock")
	says(t, m.ok("install", "--yes", "one"), "installed one 1.0.0")
	says(t, m.ok("install", "--yes"), "installed two", "openclaw config set plugins.entries.two.config.token -")

	m.write("openclaw.yaml", entries+"    one: {version: ^2}\n")
	says(t, m.refused("install", "--frozen"), "the config wants one:^2", "two: it is in the lock but not in the config")
	says(t, m.ok("install"), "updated one 1.0.0 -> 2.0.0", "uninstalled two")
	m.runs("one", "2.0.0")
	says(t, m.read("openclaw.lock"), `!"two"`)
	says(t, m.refused("install", "--frozen", "--config", "mistyped.yaml"), "there is no config at")
}

func TestInstallRequests(t *testing.T) {
	v, author := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0", `"secrets":["token"]`)
	author.ok("install", "--yes", v.repo("one"))
	author.ok("config", "set", "plugins.entries.one.config.token", "${NOT_SET_HERE}")

	m := author.clone()
	v.Reset()
	v.Use(registrytest.TokenAuth("", ""))
	says(t, m.ok("install", "--frozen"), "pulled one 1.0.0", "!NOT_SET_HERE")
	if requests := v.Requests(); len(requests) > 5 || len(slices.Compact(slices.Sorted(slices.Values(requests)))) != len(requests) {
		t.Errorf("a cold install made more than five requests, or one twice:\n%s", strings.Join(requests, "\n"))
	}
	v.Reset()
	m.untouched(func() {
		m.ok("install")
		m.ok("install", "--frozen")
	})
	if requests := v.Requests(); len(requests) > 0 {
		t.Errorf("with nothing to do: %v", requests)
	}

	for _, repair := range [][]string{{"install"}, {"install", "--frozen"}} {
		file, err := os.OpenFile(m.executables()[0], os.O_WRONLY, 0)
		noError(t, err)
		_, err = file.WriteAt([]byte("edited"), 5000)
		noError(t, err)
		noError(t, file.Close())
		m.refused("install", "--offline")
		says(t, m.ok(repair...), "pulled one")
		m.ok("verify")
	}
}

func TestInstallOffline(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	v.publish("one", "1.1.0")
	says(t, m.ok("pull", v.repo("one")+":1.0.0", v.repo("one")), "pulled one 1.0.0", "pulled one 1.1.0")
	if m.read("openclaw.yaml")+m.read("openclaw.lock") != "" {
		t.Fatal("a pull wrote config or lock")
	}
	v.Reset()
	says(t, m.refused("install", "--offline", v.repo("one")), v.key.Public().Fingerprint(), "--yes")
	says(t, m.refused("install", "--offline", "--yes", v.repo("one")+":^2"), "not in the store")
	m.ok("install", "--offline", "--yes", v.repo("one"))
	m.runs("one", "1.1.0")
	m.ok("uninstall", "one")
	m.ok("install", "--offline", "--yes", v.repo("one")+":1.0.0")
	says(t, m.clone().refused("install", "--offline", "--frozen"), "not in the store")
	if requests := v.Requests(); len(requests) > 0 {
		t.Errorf("offline: %v", requests)
	}
}

func TestInstallOfBadBytesChangesNothing(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	m.ok("install", "--yes", v.repo("one"))
	v.publish("one", "1.1.0")

	// The server's headers agree with the half that it sends, as when its storage has lost the rest.
	truncate := registrytest.On(-1, "/blobs/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Set("Range", "bytes=0-99999")
		next.ServeHTTP(asWhole{w}, r)
	})
	for name, fault := range map[string]registrytest.Fault{"wrong digest": registrytest.Corrupt(), "truncated": truncate} {
		v.Reset()
		v.Use(fault)
		m.untouched(func() { t.Logf("%s: %s", name, m.refused("update")) })
	}
	v.Reset()
	m.ok("config", "set", "limits.executableMiB", "1")
	m.untouched(func() { says(t, m.refused("update"), "limit") })
	m.runs("one", "1.0.0")
}

// asWhole passes a partial answer off as a complete one.
type asWhole struct{ http.ResponseWriter }

func (w asWhole) WriteHeader(code int) {
	if code == http.StatusPartialContent {
		w.Header().Del("Content-Range")
		code = http.StatusOK
	}
	w.ResponseWriter.WriteHeader(code)
}

func TestInstallIsAllOrNothing(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	v.publish("one-twin", "1.0.0")
	v.publish("unbound", "1.0.0", `"services":{"poller":{}}`)
	v.publish("irc-chat", "1.0.0", `"channels":{"chat":{"label":"IRC","chatTypes":["direct"]}}`)
	v.publish("sms-chat", "1.0.0", `"channels":{"chat":{"label":"SMS","chatTypes":["direct"]}}`)

	says(t, m.refused("install", "--yes", v.repo("one"), v.repo("missing")), "missing")
	says(t, m.refused("install", "--yes", v.repo("one"), v.repo("unbound")), "unbound 1.0.0 was not installed", "poller")
	says(t, m.refused("install", "--yes", v.repo("one"), v.repo("one-twin")), `one-twin and one both declare the tool "one"`)
	m.ok("install", "--yes", v.repo("one"), v.repo("irc-chat"), v.repo("one"))
	says(t, m.refused("install", "--yes", v.repo("one-twin")), `one-twin and one both declare the tool "one"`)
	says(t, m.refused("install", "--yes", v.repo("sms-chat")), `sms-chat and irc-chat both declare the channel "chat"`)
	m.runs("one", "1.0.0")
}

// A frozen install runs no plugin code, so it takes a lock whose plugin could never bind.
func TestInstallFrozenRunsNothing(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	good := v.under(nil).publish("one", "1.0.0")
	m.ok("install", "--yes", "--allow-unsigned", v.repo("one"))
	junk := registrytest.Publish(t, v.repo("junk"), good.Manifest, []byte("not a program"), nil)
	for _, name := range []string{"openclaw.yaml", "openclaw.lock"} {
		m.write(name, strings.NewReplacer("acme/one", "acme/junk", good.Digest.String(), junk.Digest.String()).Replace(m.read(name)))
	}
	says(t, m.ok("install", "--frozen"), junk.Digest.String())
	m.refused("call", "one")
}

func TestInstallFromEightProcesses(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	var ids []string
	for i := range 8 {
		ids = append(ids, fmt.Sprint("p", i))
		v.publish(ids[i], "1.0.0")
	}
	// No download is answered until all eight are asked for, which they never would be under one lock.
	var asked sync.WaitGroup
	asked.Add(len(ids))
	for _, id := range ids {
		v.Use(registrytest.On(1, "/"+id+"/blobs/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			asked.Done()
			asked.Wait()
			next.ServeHTTP(w, r)
		}))
	}
	var done sync.WaitGroup
	for _, id := range ids {
		done.Go(func() {
			if out, err := m.command("install", "--yes", v.repo(id)).CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", id, err, out)
			}
		})
	}
	done.Go(func() {
		if out, err := m.command("gc").CombinedOutput(); err != nil {
			t.Errorf("gc: %v\n%s", err, out)
		}
	})
	done.Wait()
	m.ok("install", "--frozen", "--offline")
	for _, id := range ids {
		m.runs(id, "1.0.0")
	}
}

func TestInstallChecksAgainBeforeItCommits(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	v.publish("one", "2.0.0")
	v.publish("one-twin", "1.0.0")
	overtaken := func(ref string, rival ...string) string {
		t.Helper()
		v.Reset()
		v.Use(registrytest.On(1, "/blobs/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if out, err := m.command(rival...).CombinedOutput(); err != nil {
				t.Errorf("%v: %v\n%s", rival, err, out)
			}
			next.ServeHTTP(w, r)
		}))
		out, _ := m.command("install", "--yes", ref).CombinedOutput()
		return string(out)
	}
	says(t, overtaken(v.repo("one-twin"), "install", "--yes", v.repo("one")+":1.0.0"), "one-twin and one both declare")
	says(t, overtaken(v.repo("one")+":2.0.0", "uninstall", "one"), "changed by another command")
	says(t, m.read("openclaw.lock"), `!"one`)
}

func TestInstallAsALibrary(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	v.publish("two", "1.0.0", wantsNetwork)
	installer := install.Installer{
		Config: config.Options{Home: m.home},
		Ask: func(_ context.Context, c *install.Change, _ install.Permit) (bool, error) {
			return len(c.Manifest.Permissions.Network) == 0, nil
		},
	}
	_, err := installer.Install(t.Context(), v.repo("one"), v.repo("two"))
	if refusal, ok := errors.AsType[*install.Refusal](err); !ok || !refusal.Declined || refusal.Changes[0].ID != "two" || m.read("openclaw.lock") != "" {
		t.Fatalf("declining one of two gives %v, and the lock %q", err, m.read("openclaw.lock"))
	}
	installer.Allow = install.Grants
	_, err = installer.Install(t.Context(), v.repo("one"), v.repo("two"))
	noError(t, err)

	other := m.clone()
	_, err = (&install.Installer{Config: config.Options{Home: other.home}}).Frozen(t.Context())
	noError(t, err)
	other.runs("two", "1.0.0")
}

func TestInstallUnderARunningHost(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	m.ok("install", "--yes", v.repo("one"))
	host, err := loader.Open(loader.Options{Home: m.home, Logger: slog.New(slog.DiscardHandler)})
	noError(t, err)
	defer host.Close()
	session := host.Session(loader.SessionOptions{})
	answers := func(version string) {
		t.Helper()
		result, err := session.Call(t.Context(), "one", []byte("{}"))
		noError(t, err)
		says(t, result.Text(), `"`+version+`"`)
	}
	answers("1.0.0")
	running := m.executables()[0]

	// After two updates the lock no longer names what the host runs.
	for _, version := range []string{"1.1.0", "1.2.0"} {
		v.publish("one", version)
		m.ok("update")
		answers("1.0.0")
	}
	m.ok("gc")
	if !slices.Contains(m.executables(), running) {
		t.Fatal("gc freed the executable of a running plugin")
	}
	noError(t, host.Reload(t.Context()))
	answers("1.2.0")
	host.Close()
	m.ok("gc")
	if slices.Contains(m.executables(), running) {
		t.Fatal("gc kept an executable that nothing needs")
	}
}

func TestInstallGC(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		v.publish("one", version)
		m.ok("install", "--yes", v.repo("one"))
	}
	v.publish("two", "1.0.0")
	team := *m
	team.config = filepath.Join(m.dir, "team", "openclaw.yaml")
	team.ok("install", "--yes", v.repo("two"))
	keeps := func(want int) {
		t.Helper()
		if got := len(m.executables()); got != want {
			t.Fatalf("the store has %d executables, want %d", got, want)
		}
	}

	m.untouched(func() { says(t, m.ok("gc", "--dry-run"), "would free", "!free 0 ") })
	lock := team.read("openclaw.lock")
	team.write("openclaw.lock", "<<<<<<< ours\n"+lock)
	says(t, m.refused("gc"), "nothing was freed", team.path("openclaw.lock"))
	keeps(4)
	team.write("openclaw.lock", lock)
	team.ok("gc")
	keeps(3)
	m.ok("gc")
	team.runs("two", "1.0.0")
	m.ok("rollback", "one")
	m.runs("one", "2.0.0")

	noError(t, os.RemoveAll(filepath.Dir(team.config)))
	m.ok("uninstall", "one")
	m.ok("gc")
	keeps(0)
}
