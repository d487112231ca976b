//go:build unix

package main

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestStandardInputIsPolledOnlyWhileServedAndOnlyIfNoWriterSharesIt(t *testing.T) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	socket, other := os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "other")
	defer socket.Close()
	defer other.Close()
	blocks := func() bool {
		flags, err := unix.FcntlInt(uintptr(pair[0]), unix.F_GETFL, 0)
		return err == nil && flags&unix.O_NONBLOCK == 0
	}
	if in, _ := (&app{stdin: socket, stdout: socket, stderr: os.Stderr}).polledStdin(); in != socket || !blocks() {
		t.Error("a socket that is also standard output no longer blocks")
	}
	in, restore := (&app{stdin: socket, stdout: os.Stdout, stderr: os.Stderr}).polledStdin()
	if blocks() {
		t.Error("it is not polled")
	}
	_ = in.Close()
	if restore(); !blocks() {
		t.Error("the next reader would find that it does not block")
	}
}
