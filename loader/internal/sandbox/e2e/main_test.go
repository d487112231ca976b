//go:build linux

// Package e2e tests the sandbox from outside: real plugins under a real host, against files and
// loopback servers that the tests make.
package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
)

// builtVariable names the folder of the built plugins, for the copies of this program that tests start.
const builtVariable = "E2E_BUILT"

func built(name string) string { return filepath.Join(os.Getenv(builtVariable), name) }

func TestMain(m *testing.M) {
	if support := sandbox.Support(); !support.Available && os.Getenv("CI") != "true" {
		fmt.Println("skipped: the sandbox is", support)
		return
	}
	if os.Getenv(builtVariable) == "" {
		dir := must(os.MkdirTemp("", "e2e"))
		defer os.RemoveAll(dir)
		check(os.Chmod(dir, 0o755))
		check(os.Setenv(builtVariable, dir))
		copyFile("testdata/probe/plugin.json", built("plugin.json"))
		build("probe")
		// The nested module's requirements follow ours, in a copy.
		copyFile("testdata/ordinary/go.mod", built("go.mod"))
		copyFile("testdata/ordinary/go.sum", built("go.sum"))
		build("ordinary", "-mod=mod", "-modfile="+built("go.mod"))
	}
	m.Run()
}

func build(name string, flags ...string) {
	cmd := exec.Command("go", append([]string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", built(name)}, flags...)...)
	cmd.Dir, cmd.Env = filepath.Join("testdata", name), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		panic(string(out))
	}
	check(os.Chmod(built(name), 0o755))
}

func copyFile(from, to string) {
	check(os.WriteFile(to, must(os.ReadFile(from)), 0o755))
	check(os.Chmod(to, 0o755))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// TestAsAnOrdinaryUser runs the other tests again, when they are run as root.
func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	copyFile(must(os.Executable()), built("tests"))
	cmd := exec.Command(built("tests"))
	cmd.Dir, cmd.Env = built(""), []string{builtVariable + "=" + built(""), "CI=true", "PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// eachABI runs test under the oldest Landlock and under this kernel's.
func eachABI(t *testing.T, test func(t *testing.T)) {
	for _, abi := range []string{"1", ""} {
		t.Setenv(sandbox.ABIVariable, abi)
		t.Run(fmt.Sprint("ABI ", sandbox.Support().LandlockABI), test)
	}
}

// TestWithNoListener runs itself again under a seccomp filter that has taken the one listener.
func TestWithNoListener(t *testing.T) {
	const variable = "E2E_NO_LISTENER"
	if os.Getenv(variable) != "" {
		server := httptest.NewServer(http.NotFoundHandler())
		defer server.Close()
		address := server.Listener.Addr().String()
		m := newMachine(t, network(address))
		m.succeeds("get", server.URL)
		m.fails("dial", address, "doctor")
		newMachine(t, inNode(network(address))).fails("get", server.URL, "the host's is taken")
		return
	}
	runtime.LockOSThread() // the thread ends with the test
	check(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	filter := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER,
		uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		t.Fatal(errno)
	}
	defer unix.Close(int(listener))
	cmd := exec.Command(must(os.Executable()), "-test.run=^TestWithNoListener$")
	cmd.Env = append(os.Environ(), variable+"=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
