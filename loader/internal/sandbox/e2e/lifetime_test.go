//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// doomedVariable makes this program a host that will be killed. Its value is how the plugin runs.
const doomedVariable = "E2E_DOOMED_HOST"

func TestPluginDiesWithTheHost(t *testing.T) {
	if how := os.Getenv(doomedVariable); how != "" {
		m := newMachine(t, setup{unconfined: how == "unconfined"})
		fmt.Println(m.succeeds("pid", ""))
		m.attempt("cling", filepath.Join(os.TempDir(), "outlived"))
		select {}
	}
	eachABI(t, func(t *testing.T) {
		pid, _ := killHost(t, "confined")
		await(t, "the plugin to end", func() bool { return strings.ContainsAny(state(pid), "ZX") })
	})
	_, dir := killHost(t, "unconfined")
	await(t, "the unconfined twin to outlive its host", func() bool {
		_, err := os.Stat(filepath.Join(dir, "outlived"))
		return err == nil
	})
}

// killHost starts a host, and kills it once its plugin has done all that it can to stay.
func killHost(t *testing.T, how string) (pid int, dir string) {
	dir = t.TempDir()
	host := exec.Command(must(os.Executable()), "-test.run=^TestPluginDiesWithTheHost$")
	host.Env = append(os.Environ(), doomedVariable+"="+how, "TMPDIR="+dir)
	out := must(host.StdoutPipe())
	check(host.Start())
	defer func() {
		_ = host.Process.Kill()
		_ = host.Wait()
	}()
	if _, err := fmt.Fscan(out, &pid); err != nil {
		t.Fatal(err)
	}
	plugin := must(os.FindProcess(pid))
	t.Cleanup(func() { _ = plugin.Kill() })
	await(t, "the plugin to cling", func() bool {
		command, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
		return state(pid) == "T" || strings.HasPrefix(string(command), "clinging")
	})
	return pid, dir
}

// state is the kernel's letter for a process, and X for none.
func state(pid int) string {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	if _, rest, found := strings.Cut(string(status), "\nState:\t"); found {
		return rest[:1]
	}
	return "X"
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
