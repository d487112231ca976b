package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader"
)

func TestDoctorFindsAHomeWhereNothingCanRun(t *testing.T) {
	if support := loader.Sandbox(); !support.Available {
		t.Skip(support)
	}
	if out, err := exec.Command("unshare", "--map-root-user", "--mount", "true").CombinedOutput(); err != nil {
		t.Skipf("needs a mount namespace: %v: %s", err, out)
	}
	for option, want := range map[string]string{"exec": "No problems found", "noexec": "is mounted noexec"} {
		const script = `mount -t tmpfs -o "$1" none "$2" && exec "$3" --home "$2/home" doctor`
		out, err := exec.Command("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", option, t.TempDir(), binary).CombinedOutput()
		if !strings.Contains(string(out), want) || (err == nil) != (option == "exec") {
			t.Errorf("on a file system with %s: %v\n%s", option, err, out)
		}
	}
}
