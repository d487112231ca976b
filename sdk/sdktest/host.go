package sdktest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

const binaryVariable = "OPENCLAW_PLUGINS_BIN"

// hostProcess is the openclaw binary, running its hidden command.
type hostProcess struct {
	path   string
	conn   *wire.Conn
	log    lockedText
	exited chan struct{}
}

func startHost(t testing.TB, handler wire.Handler) *hostProcess {
	t.Helper()
	path, err := findBinary()
	if err != nil {
		t.Fatal(err)
	}
	_, _ = os.Stat(path) // so that go test does not reuse a result from another host
	// Of a link's four pipes, the two for calls become the host's standard input and output.
	link, files, err := wire.Pipes()
	if err != nil {
		t.Fatal(err)
	}
	h := &hostProcess{path: path, exited: make(chan struct{})}
	cmd := exec.Command(path, wire.TestHostCommand, wire.TestHostVersion)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = files[0], files[1], &h.log, time.Second
	err = cmd.Start()
	for _, file := range files {
		_ = file.Close()
	}
	_ = link.Streams.Close()
	if err != nil {
		_ = link.Close()
		t.Fatal(err)
	}
	go func() {
		defer close(h.exited)
		_ = cmd.Wait()
	}()
	h.conn = wire.NewConn(link.Calls, handler, wire.Limits{})
	t.Cleanup(func() {
		h.conn.Close()
		h.await(cmd.Process, time.Minute)
		if t.Failed() && h.log.String() != "" {
			t.Logf("the host's log:\n%s", h.log.String())
		}
	})
	return h
}

func (h *hostProcess) await(process *os.Process, limit time.Duration) {
	defer time.AfterFunc(limit, func() { _ = process.Kill() }).Stop()
	<-h.exited
}

// explain tells a host that answered with an error from one that is not ours, or has died.
func (h *hostProcess) explain(err error) error {
	if _, answered := errors.AsType[wire.Failure](err); err == nil || answered {
		return err
	}
	return fmt.Errorf("%s did not answer as this SDK's host (%w); it may be another program of that name, or too old: set %s to the right one", h.path, err, binaryVariable)
}

func findBinary() (string, error) {
	if path := os.Getenv(binaryVariable); path != "" {
		return path, nil
	}
	if path, err := buildFromCheckout(); path != "" || err != nil {
		return path, err
	}
	path, err := exec.LookPath("openclaw")
	if err != nil {
		return "", fmt.Errorf("sdktest needs the openclaw binary: put it on the PATH, or set %s", binaryVariable)
	}
	return path, nil
}

// buildFromCheckout returns "" if the SDK is a copy without the host's source. The binary is kept in
// the user's cache, so that of the test packages that run at once, one links it and the others find it current.
var buildFromCheckout = sync.OnceValues(func() (string, error) {
	listed, _ := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openclaw-go/openclaw").Output()
	root := strings.TrimSpace(string(listed))
	if _, err := os.Stat(filepath.Join(root, "cmd", "openclaw")); root == "" || err != nil {
		return "", nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "openclaw-sdktest", fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	unlock, err := sdk.LockFile(context.Background(), filepath.Join(folder, "lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	path := filepath.Join(folder, "openclaw.exe") // Windows needs the suffix, and no other system minds
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "./cmd/openclaw")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building openclaw: %w\n%s", err, out)
	}
	return path, nil
})

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
