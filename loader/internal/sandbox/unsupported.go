//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"fmt"
	"runtime"
)

func probe() (abi int, err error) {
	return 0, fmt.Errorf("the sandbox needs Linux on amd64 or arm64, and this is %s/%s", runtime.GOOS, runtime.GOARCH)
}

func (p *Process) startConfined(Spec, *executable, int) error { return ErrUnavailable }

func expectWork() {}

// InMemory reports whether files at path take memory that a ceiling misses. There is no ceiling here.
func InMemory(string) bool { return false }

// Try starts a confined process, where there is a sandbox.
func Try(programs, data string) (notes []string, err error) { return nil, ErrUnavailable }

// CheckSockets has nothing to add where there is no sandbox at all.
func CheckSockets() error { return nil }
