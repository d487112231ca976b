package main

import (
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"
)

func TestServeTellsSystemdItsState(t *testing.T) {
	address := &net.UnixAddr{Net: "unixgram", Name: filepath.Join(t.TempDir(), "notify")}
	socket, err := net.ListenUnixgram(address.Net, address)
	noError(t, err)
	defer socket.Close()
	noError(t, socket.SetDeadline(time.Now().Add(time.Minute)))
	hears := func(pattern string) {
		t.Helper()
		message := make([]byte, 256)
		n, err := socket.Read(message)
		if noError(t, err); !regexp.MustCompile(pattern).Match(message[:n]) {
			t.Fatalf("systemd heard %q, want %s", message[:n], pattern)
		}
	}
	serve := exec.CommandContext(t.Context(), binary, "--home", t.TempDir(), "serve", "--listen", "127.0.0.1:0")
	serve.Env = []string{"NOTIFY_SOCKET=" + address.Name}
	noError(t, serve.Start())
	hears(`^READY=1$`)
	noError(t, serve.Process.Signal(syscall.SIGHUP))
	hears(`^RELOADING=1\nMONOTONIC_USEC=\d+\n$`)
	hears(`^READY=1$`)
	noError(t, serve.Process.Signal(syscall.SIGTERM))
	hears(`^STOPPING=1$`)
	noError(t, serve.Wait())
}
