//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// folderVariable names, in the isolated process, the folder with the programs that were built for it.
const folderVariable = "OPENCLAW_BENCH_FOLDER"

// setUpAndIsolate does all that needs the network, and then runs this program again without one.
func setUpAndIsolate() error {
	if _, err := os.Stat("cmd/bench/peers"); err != nil {
		return errors.New("run it from the root of a checkout")
	}
	folder, err := os.MkdirTemp("", "openclaw-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	fmt.Fprintln(os.Stderr, "building, and installing the peers")
	for name, source := range map[string]string{
		"openclaw": "cmd/openclaw", "guard": "manifests/guard", "plugin": "cmd/bench/internal/plugin", "peers": "cmd/bench/peers",
	} {
		build := exec.Command("go", "build", "-C", source, "-trimpath", "-ldflags=-s -w", "-o", filepath.Join(folder, name))
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := build.Run(); err != nil {
			return fmt.Errorf("building %s: %w", source, err)
		}
	}
	install := exec.Command("bash", "-ec", `tools=$(bash .ci/tools bench); echo "$tools"; eval "$tools"; bash .ci/servers`)
	install.Stderr = os.Stderr
	settings, err := install.Output()
	if err != nil {
		return fmt.Errorf("installing the peers: %w", err)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}

	inner := exec.Command("bash", append([]string{"-c", string(settings) + `exec "$@"`, "bench", self}, os.Args[1:]...)...)
	inner.Env, inner.Stdout, inner.Stderr = append(os.Environ(), folderVariable+"="+folder), os.Stdout, os.Stderr
	inner.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Getuid() != 0 {
		inner.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		inner.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		inner.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	// Ctrl-C ends the inner process; this one stays to remove the folder.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	return inner.Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
