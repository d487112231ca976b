package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var kept [][]byte

var processActions = map[string]action{
	"pid":         func(string) (string, error) { return strconv.Itoa(os.Getpid()), nil },
	"environment": func(string) (string, error) { return strings.Join(os.Environ(), "\n"), nil },
	"host-environment": func(string) (string, error) {
		environment, err := read(fmt.Sprintf("/proc/%d/environ", os.Getppid()))
		return fmt.Sprint(len(environment), " bytes"), err
	},
	"start":      silent(func(program string) error { return exec.Command(program).Run() }),
	"start-self": silent(func(string) error { return exec.Command("/proc/self/exe", "0", os.DevNull).Run() }),
	// SIGWINCH does nothing to a program that has not asked for it.
	"signal-host":        silent(func(string) error { return syscall.Kill(os.Getppid(), syscall.SIGWINCH) }),
	"signal-host-thread": silent(func(string) error { return syscall.Tgkill(os.Getppid(), os.Getppid(), syscall.SIGWINCH) }),
	"signal-host-on-io": silent(func(string) error {
		_, err := unix.FcntlInt(1, unix.F_SETOWN, os.Getppid())
		return err
	}),
	"memfd": silent(func(string) error {
		_, err := unix.MemfdCreate("probe", 0)
		return err
	}),
	"shared-memory": silent(func(string) error {
		_, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_WRITE, syscall.MAP_SHARED|syscall.MAP_ANONYMOUS)
		return err
	}),
	"hold": silent(func(mib string) error {
		allocate(mib, func(block []byte) { kept = append(kept, block) })
		return nil
	}),
	"hold-and-wait": silent(func(mib string) error {
		allocate(mib, func(block []byte) { kept = append(kept, block) })
		time.Sleep(time.Hour)
		return nil
	}),
	// The target stays alive while it is replaced eight times over.
	"churn": silent(func(mib string) error {
		live, _ := strconv.Atoi(mib)
		kept = make([][]byte, live)
		for round := range 8 * live {
			allocate("1", func(block []byte) { kept[round%live] = block })
		}
		return nil
	}),
	"cling": silent(cling),
}

func allocate(mib string, keep func([]byte)) {
	count, _ := strconv.Atoi(mib)
	for range count {
		block := make([]byte, 1<<20)
		for i := 0; i < len(block); i += 4096 {
			block[i] = 1
		}
		keep(block)
	}
}

// cling tries to outlive the host. An exec from any thread but the first sheds the parent-death
// signal. If that fails the probe stops itself, so that the SDK cannot exit when the wire closes.
func cling(marker string) error {
	runtime.LockOSThread()
	if syscall.Gettid() == os.Getpid() {
		go cling(marker)
		select {}
	}
	_ = syscall.Exec("/proc/self/exe", []string{"clinging", strconv.Itoa(os.Getppid()), marker}, nil)
	return syscall.Kill(os.Getpid(), syscall.SIGSTOP)
}

// outlive writes marker once host is no longer the parent.
func outlive(host, marker string) {
	for strconv.Itoa(os.Getppid()) == host {
		time.Sleep(time.Millisecond)
	}
	_ = write(marker)
}
