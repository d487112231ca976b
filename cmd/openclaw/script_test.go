package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var (
	// binary is the real openclaw, built once for all tests of this package.
	binary string
	// checkout is the root of this repository.
	checkout string
	// goEnv lets a test with a HOME of its own still use the Go toolchain and its caches.
	goEnv []string
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "openclaw-bin")
	if err == nil {
		err = buildBinary(dir)
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func buildBinary(dir string) (err error) {
	if checkout, err = filepath.Abs("../.."); err != nil {
		return err
	}
	// Some tests run the binary as another user.
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	binary = filepath.Join(dir, "openclaw")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("building openclaw: %w\n%s", err, out)
	}
	names := []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOPROXY", "GOSUMDB", "GOTOOLCHAIN"}
	out, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	if err != nil {
		return err
	}
	for i, value := range strings.Split(string(out), "\n")[:len(names)] {
		goEnv = append(goEnv, names[i]+"="+value)
	}
	return nil
}

// TestScripts runs testdata/script/*.txtar. In a script, openclaw is on the PATH, its home is
// $WORK/home, $CHECKOUT is this repository and $PLATFORM is OS/ARCH.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, goEnv...)
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOME", filepath.Join(env.WorkDir, "user"))
			env.Setenv("OPENCLAW_PLUGINS_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("CHECKOUT", checkout)
			env.Setenv("PLATFORM", runtime.GOOS+"/"+runtime.GOARCH)
			env.Values[scriptTKey{}] = env.T()
			return os.MkdirAll(env.Getenv("HOME"), 0o755)
		},
		Condition: scriptCondition,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":        scriptExits,
			"capture":      scriptCapture,
			"need":         scriptNeed,
			"registry":     scriptRegistry,
			"npm-registry": scriptNpm,
			"go-module":    scriptGoModule,
		},
	})
}

// scriptExits is `exits CODE PROGRAM ARG...`: exec that demands one exit code.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
}
