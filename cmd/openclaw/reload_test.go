//go:build unix

package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/openclaw-go/openclaw/registry/registrytest"
)

// The daemon starts on a home that does not exist yet.
func TestChangesReachARunningHost(t *testing.T) {
	bothDaemons(t, func(t *testing.T, v *vendor, d *daemon) {
		says(t, d.answer("one"), "no plugin has a tool")
		v.publish("one", "1.0.0")
		v.publish("still", "1.0.0")
		d.ok("install", "--yes", v.repo("one"), v.repo("still"))
		d.comesToAnswer("one", "1.0.0")
		d.comesToAnswer("still", "1.0.0")
		untouched := d.runningPID("still")

		v.publish("one", "1.1.0")
		d.ok("update", "one")
		d.comesToAnswer("one", "1.1.0")
		d.ok("rollback", "one")
		d.comesToAnswer("one", "1.0.0")
		d.ok("disable", "one")
		d.comesToAnswer("one", "disabled plugin")
		d.ok("enable", "one")
		d.comesToAnswer("one", "1.0.0")

		d.ok("config", "set", "plugins.entries.one.config.token", "first")
		d.comesToAnswer("one", "1.0.0 first")
		edited := strings.Replace(d.read("openclaw.yaml"), "first", "edited", 1)
		d.write("openclaw.yaml", edited)
		d.comesToAnswer("one", "1.0.0 edited")

		d.write("openclaw.yaml", edited+"\ntools: [unclosed")
		d.logs("the change was not applied")
		says(t, d.answer("one"), "1.0.0 edited")
		d.write("openclaw.yaml", strings.Replace(edited, "edited", "mended", 1))
		d.comesToAnswer("one", "1.0.0 mended")

		noError(t, d.cmd.Process.Signal(syscall.SIGHUP))
		d.logs("reloaded on SIGHUP")
		d.ok("uninstall", "one")
		d.comesToAnswer("one", "no plugin has a tool")

		if now := d.pidOf("still"); now != untouched {
			t.Errorf("a plugin that never changed went from process %d to %d", untouched, now)
		}
		if d.url == "" && d.listChanges.Load() == 0 {
			t.Error("the MCP client heard of no change")
		}
		d.stop()
		if isAlive(untouched) {
			t.Error("a plugin outlived its host")
		}
	})
}

// project lays a secret out as the kubelet does: a new folder, then one rename of a link to it.
func (m *machine) project(version, secret string) {
	m.write("mounted/"+version+"/token", secret+"\n")
	old, _ := os.Readlink(m.path("mounted/..data"))
	noError(m.t, os.Symlink(version, m.path("mounted/..data_tmp")))
	noError(m.t, os.Rename(m.path("mounted/..data_tmp"), m.path("mounted/..data")))
	if old == "" {
		noError(m.t, os.Symlink("..data/token", m.path("mounted/token")))
	} else {
		noError(m.t, os.RemoveAll(m.path("mounted/"+old)))
	}
}

func TestASwappedSecretReachesARunningHost(t *testing.T) {
	bothDaemons(t, func(t *testing.T, v *vendor, d *daemon) {
		v.publish("one", "1.0.0")
		d.ok("install", "--yes", v.repo("one"))
		d.comesToAnswer("one", "1.0.0")
		d.project("..0", "unused")
		d.ok("config", "set", "plugins.entries.one.config.token", "${file:mounted/token}")
		for _, size := range []int{10, 20, 30} {
			d.project(fmt.Sprint("..", size), strings.Repeat("s", size))
			d.until(fmt.Sprint("TokenBytes:", size), func() string {
				got, err := d.ask("one")
				noError(t, err)
				return fmt.Sprintf("%+v", got)
			})
		}
	})
}

func TestAFilledSecretReachesARunningHost(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	m.ok("install", "--yes", v.repo("one"))
	m.ok("config", "set", "plugins.entries.one.config.token", "${secret:team/token}")
	d := m.startServe()
	defer d.stop()
	d.comesToAnswer("one", "has no value in this home")
	for _, size := range []int{10, 20} {
		fill := m.command("config", "set", "plugins.entries.one.config.token", "-")
		fill.Stdin = strings.NewReader(strings.Repeat("s", size))
		noError(t, fill.Run())
		d.until(fmt.Sprint("TokenBytes:", size), func() string {
			got, _ := d.ask("one")
			return fmt.Sprintf("%+v", got)
		})
	}
}

func TestAVersionThatDoesNotBindLeavesTheOldServing(t *testing.T) {
	bothDaemons(t, func(t *testing.T, v *vendor, d *daemon) {
		v.publish("one", "1.0.0")
		d.ok("install", "--yes", v.repo("one"))
		d.ok("config", "set", "plugins.entries.one.config.token", "anything but 1.1.0")
		d.comesToAnswer("one", "1.0.0 anything")

		v.publish("one", "1.1.0")
		d.ok("update", "one")
		d.logs("still serving one 1.0.0")
		says(t, d.log(), "not bound")
		says(t, d.answer("one"), "1.0.0")
		d.until("still serving", func() string { return d.ok("list") })

		v.publish("one", "1.2.0")
		d.ok("update", "one")
		d.comesToAnswer("one", "1.2.0")
	})
}

func TestARevokedKeyStopsARunningPlugin(t *testing.T) {
	bothDaemons(t, func(t *testing.T, v *vendor, d *daemon) {
		v.publish("one", "1.0.0")
		d.write("acme.pub", string(v.key.Public().PEM()))
		d.write("openclaw.yaml", `trust: [{repository: "`+v.repo("*")+`", key: acme.pub}]`+"\n")
		d.ok("install", "--yes", v.repo("one"))
		d.comesToAnswer("one", "1.0.0")
		process := d.runningPID("one")

		d.write("acme.pub", string(registrytest.Key(t).Public().PEM()))
		d.comesToAnswer("one", "trust rule")
		d.until("false", func() string { return fmt.Sprint(isAlive(process)) })
		d.write("acme.pub", string(v.key.Public().PEM()))
		d.comesToAnswer("one", "1.0.0")
	})
}

func TestListAndDoctorShowACrash(t *testing.T) {
	bothDaemons(t, func(t *testing.T, v *vendor, d *daemon) {
		v.publish("one", "1.0.0")
		d.ok("install", "--yes", v.repo("one"))
		d.comesToAnswer("one", "1.0.0")
		noError(t, syscall.Kill(d.runningPID("one"), syscall.SIGKILL))
		d.until("failed", func() string { return d.ok("list") })
		says(t, d.ok("list"), "last error", "killed")
		report, _ := d.command("doctor").CombinedOutput()
		says(t, string(report), "one", "killed")

		says(t, d.answer("one"), "1.0.0")
		d.until("after 1 restarts", func() string { return d.ok("list") })
		says(t, d.ok("list"), "running")
	})
}

var updateCycles = flag.Int("update-cycles", 3, "how often TestUpdatesUnderLoadFailNoCall updates and rolls back")

func TestUpdatesUnderLoadFailNoCall(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	m.ok("install", "--yes", v.repo("one"))
	d := m.startServe()

	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	var calls atomic.Int64
	defer callers.Wait()
	defer stop()
	for range 16 {
		callers.Go(func() {
			for ctx.Err() == nil {
				calls.Add(1)
				if _, err := d.ask("one"); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	v.publish("one", "1.1.0")
	forward := []string{"update", "one"}
	for range *updateCycles {
		m.ok(forward...)
		// After a rollback, update skips the release, and only install takes it again.
		forward = []string{"install", v.repo("one")}
		d.comesToAnswer("one", "1.1.0")
		m.ok("rollback", "one")
		d.comesToAnswer("one", "1.0.0")
	}
	stop()
	callers.Wait()
	d.stop()
	log := d.log()
	if audited := int64(strings.Count(log, "outcome=ok")); audited < calls.Load() || strings.Count(log, "outcome=") != int(audited) {
		t.Errorf("%d audit lines say ok, of %d, for at least %d calls", audited, strings.Count(log, "outcome="), calls.Load())
	}
	t.Logf("%d calls", calls.Load())
}

func TestASecretChangesWhileAFailedUpdateStands(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	const secret = `"secrets":["token"]`
	v.publish("one", "1.0.0", secret)
	m.ok("install", "--yes", v.repo("one"))
	m.write("token", "first")
	m.ok("config", "set", "plugins.entries.one.config.token", "${file:token}")
	d := m.startServe()
	d.comesToAnswer("one", "1.0.0")
	v.publish("one", "1.1.0", secret, `"configSchema":{"type":"object","required":["region"],"properties":{"token":{"type":"string"},"region":{"type":"string"}}}`)
	m.ok("update", "--yes", "one")
	d.logs("still serving one 1.0.0")

	m.write("token", "the second")
	d.until("1.0.0 10", func() string {
		got, err := d.ask("one")
		noError(t, err)
		return fmt.Sprint(got.Version, " ", got.TokenBytes)
	})
}
