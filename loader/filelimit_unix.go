//go:build unix

package loader

import (
	"fmt"
	"syscall"
)

func fileLimit() string {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // it fails only for an unknown resource
	return fmt.Sprintf(" (%d)", limit.Cur)
}
