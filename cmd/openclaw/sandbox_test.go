package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader"
)

// scriptCondition gives scripts [sandbox], which holds on a machine that can confine.
func scriptCondition(name string) (bool, error) {
	if name != "sandbox" {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	return loader.Sandbox().Available, nil
}

// Every confined start pays for the packages that Go initializes before the launcher.
func TestLauncherStartsBeforeHeavyPackages(t *testing.T) {
	if support := loader.Sandbox(); !support.Available {
		t.Skip(support)
	}
	cmd := exec.Command(binary, "--help")
	cmd.Env = []string{"GODEBUG=inittrace=1"}
	trace, err := cmd.CombinedOutput()
	before, _, found := strings.Cut(string(trace), "/sandbox/internal/launcher @")
	if err != nil || !found || strings.Contains(before, "init os @") {
		t.Errorf("%v: the launcher must come before os, which every heavy package imports:\n%s", err, before)
	}
}
