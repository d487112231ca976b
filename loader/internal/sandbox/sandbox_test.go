package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// child is testdata/child, built.
var child string

// childVariable names a child that is built already, for runs of these tests where there is no Go.
const childVariable = "OPENCLAW_TEST_SANDBOX_CHILD"

func TestMain(m *testing.M) {
	if child = os.Getenv(childVariable); child != "" {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "sandbox")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	child = filepath.Join(dir, "child.exe")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", child, "./testdata/child")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		panic(string(out))
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func needSandbox(t testing.TB) {
	t.Helper()
	if support := Support(); !support.Available {
		if os.Getenv("CI") == "true" && runtime.GOOS == "linux" {
			t.Fatal(support)
		}
		t.Skip(support)
	}
}

// bothWays runs test on a confined and an unconfined child.
func bothWays(t *testing.T, test func(t *testing.T, spec Spec)) {
	t.Run("confined", func(t *testing.T) {
		needSandbox(t)
		test(t, Spec{Executable: child, MemoryMiB: 64})
	})
	t.Run("unconfined", func(t *testing.T) { test(t, Spec{Executable: child, Unconfined: true}) })
}

func start(t testing.TB, spec Spec, action string) *Process {
	t.Helper()
	spec.Env = append(spec.Env, "DO="+action)
	p, err := Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.Kill()
		_ = p.Wait()
	})
	return p
}

func output(t *testing.T, spec Spec, action string) string {
	t.Helper()
	var out strings.Builder
	spec.Output = &out
	if err := start(t, spec, action).Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	return out.String()
}

func pipe(t testing.TB) (r, w *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		r.Close()
		w.Close()
	})
	return r, w
}

func TestWire(t *testing.T) {
	bothWays(t, func(t *testing.T, spec Spec) {
		childIn, toChild := pipe(t)
		fromChild, childOut := pipe(t)
		spec.ExtraFiles = []*os.File{childIn, childOut}
		p := start(t, spec, "echo")
		childOut.Close()
		must(toChild.WriteString("ping"))
		toChild.Close()
		if got := must(io.ReadAll(fromChild)); string(got) != "ping" || p.Wait() != nil {
			t.Errorf("got %q and %v", got, p.Wait())
		}
	})
}

func TestArgumentsAndStandardStreams(t *testing.T) {
	bothWays(t, func(t *testing.T, spec Spec) {
		childIn, toChild := pipe(t)
		fromChild, childOut := pipe(t)
		var log strings.Builder
		spec.Server, spec.Args = true, []string{"two words", "", "--flag"}
		spec.Stdin, spec.Stdout, spec.Output = childIn, childOut, &log
		p := start(t, spec, "serve")
		childOut.Close()
		must(toChild.WriteString("ping"))
		toChild.Close()
		if got := must(io.ReadAll(fromChild)); string(got) != "ping" || p.Wait() != nil {
			t.Errorf("got %q and %v", got, p.Wait())
		}
		if got := log.String(); got != `["two words" "" "--flag"]` {
			t.Errorf("standard error has %s", got)
		}
		spec.Args = []string{"one\x00two"}
		if _, err := Start(spec); err == nil || !strings.Contains(err.Error(), "NUL") {
			t.Errorf("got %v for an argument with a NUL", err)
		}
	})
}

func TestEnvironment(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7)) // as a cgroup's CPU limit would set it
	t.Setenv("HOST_TOKEN", "secret")
	t.Setenv("TZ", "Asia/Tokyo")
	t.Setenv("SSL_CERT_FILE", "roots.pem")
	t.Setenv("SSL_CERT_DIR", "")
	bothWays(t, func(t *testing.T, spec Spec) {
		want := []string{"OPENCLAW_PLUGIN_WIRE=", "DO=env", "SSL_CERT_FILE=" + must(filepath.Abs("roots.pem")), "TZ=Asia/Tokyo"}
		if !spec.Unconfined {
			want = append(want, "GOMAXPROCS=7", "GOMEMLIMIT=49152KiB")
		}
		got := slices.DeleteFunc(strings.Split(output(t, spec, "env"), "\n"), func(line string) bool {
			return line == "" || strings.HasPrefix(line, "SYSTEMROOT=") // Windows needs it
		})
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestDigest(t *testing.T) {
	digest := fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(child))))
	bothWays(t, func(t *testing.T, spec Spec) {
		for _, spec.SHA256 = range []string{digest, "sha256:" + digest} {
			output(t, spec, "nothing")
		}
		var out strings.Builder
		spec.SHA256, spec.Env, spec.Output = strings.Repeat("0", 64), []string{"DO=env"}, &out
		if _, err := Start(spec); !errors.Is(err, ErrDigest) || out.Len() > 0 {
			t.Errorf("got %v, and the child printed %q", err, &out)
		}
	})
}

func TestExitAndKill(t *testing.T) {
	bothWays(t, func(t *testing.T, spec Spec) {
		if exit, ok := errors.AsType[*exec.ExitError](start(t, spec, "fail").Wait()); !ok || exit.ExitCode() != 3 {
			t.Errorf("got %v, want exit status 3", exit)
		}
		p := start(t, spec, "sleep")
		p.Kill()
		if p.Wait() == nil {
			t.Error("a killed child ended well")
		}
	})
}

func TestNotAProgram(t *testing.T) {
	bothWays(t, func(t *testing.T, spec Spec) {
		spec.Executable = filepath.Join(t.TempDir(), "notes.exe")
		if err := os.WriteFile(spec.Executable, []byte("notes"), 0o755); err != nil {
			t.Fatal(err)
		}
		if _, err := Start(spec); err == nil || !strings.Contains(err.Error(), spec.Executable) {
			t.Errorf("got %v, want an error that names the file", err)
		}
	})
}

func TestUnavailableNeverRunsUnconfined(t *testing.T) {
	for _, value := range []string{"0", "-1", "newest"} {
		t.Setenv(ABIVariable, value)
		if _, err := Start(Spec{Executable: child}); !errors.Is(err, ErrUnavailable) {
			t.Errorf("%s: got %v", value, err)
		}
		output(t, Spec{Executable: child, Unconfined: true}, "nothing")
	}
}
