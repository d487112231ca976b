package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAnUpdateThatDoesNotStartIsReportedAsFailed(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	m.ok("install", "--yes", v.repo("one"))
	m.ok("config", "set", "plugins.entries.one.config.token", "anything but 1.0.1")
	d := m.startServe()
	d.comesToAnswer("one", "1.0.0")
	v.publish("one", "1.0.1")
	m.ok("update", "one")
	d.logs("still serving")
	says(t, m.ok("list"), "1.0.1    failed", "still serving 1.0.0", "not bound")
	says(t, m.refused("doctor"), "one 1.0.1: failed", "still serving 1.0.0")
	d.stop()

	// With no host, a call or the doctor finds it out, and a change of the settings clears it.
	for _, finder := range [][]string{{"call", "one"}, {"doctor"}} {
		noError(t, os.RemoveAll(m.stateDir()+"/status"))
		says(t, m.refused(finder...), "not bound")
		says(t, m.ok("list"), "failed", "not bound", "!still serving")
	}
	m.ok("config", "set", "plugins.entries.one.config.token", "fine")
	says(t, m.ok("list"), "ready")
	m.ok("doctor")
}

// limited runs openclaw under the shell's ulimit with these arguments, and demands that it exits 1.
func (m *machine) limited(limit string, args ...string) string {
	m.t.Helper()
	inner := m.command(args...)
	cmd := exec.Command("sh", append([]string{"-c", "ulimit " + limit + `; exec "$@"`, "sh", inner.Path}, inner.Args[1:]...)...)
	cmd.Env, cmd.Dir = inner.Env, inner.Dir
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 {
		m.t.Fatalf("%v: %v\n%s", args, cmd.ProcessState, out)
	}
	return string(out)
}

// A limit on the size of files stands in for a full disk: empty files can still be made.
func TestAStateFolderThatTakesNoMoreIsReported(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	d := m.startServe()
	d.until("200 OK", d.readiness)
	noError(t, unix.Prlimit(d.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 4096, Max: 4096}, nil))
	says(t, d.readiness(), "503", "state folder", "not writable")
	says(t, m.limited("-f 0", "doctor"), "state folder", "not writable", "!No problems")
}

func TestCallsWorkAsSoonAsTheStoreIsRepaired(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	m.ok("install", "--yes", v.repo("one"))
	d := m.startServe()
	noError(t, os.Rename(m.path("store"), m.path("lost")))
	for range 12 {
		says(t, d.answer("one"), "cannot run", "install")
	}
	noError(t, os.Rename(m.path("lost"), m.path("store")))
	says(t, d.answer("one"), "1.0.0", "!error")
}

func TestRunningOutOfDescriptorsIsNamedAndFailsTheListing(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	install := []string{"install", "--yes"}
	for i := range 8 {
		id := fmt.Sprint("plugin", i)
		v.publish(id, "1.0.0")
		install = append(install, v.repo(id))
	}
	m.ok(install...)
	says(t, m.limited("-n 40", "tools"), "limit on open files (40)", "ulimit -n", "!stateDir")
	if listed := m.ok("list"); strings.Count(listed, "ready") != 8 {
		t.Errorf("the plugins were blamed:\n%s", listed)
	}
}

func TestLimitsThatAreEasyToMissAreNamed(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	v.publish("gate-guard", "1.0.0", `"hooks":{"before_tool_call":{"timeout":"5m"}}`)
	const capped = "asks for 5m0s, but limits.hookTimeout caps it at 15s"
	says(t, m.ok("install", "--yes", v.repo("one"), v.repo("gate-guard")), capped)
	m.ok("config", "set", "tools.disabled", "on*")
	says(t, m.ok("doctor"), capped, `"on*", but one is a required tool`)
	m.ok("config", "set", "tools.disabled", "on*,one")
	says(t, m.ok("doctor"), "!required tool")
	says(t, m.ok("run", "--yes", v.repo("one"), "one"), "the hooks of the installed plugin gate-guard do not apply")
}
