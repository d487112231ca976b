//go:build unix

package install

import (
	"os"
	"syscall"
)

// belongsToAnother reports whether path exists and is another user's.
func belongsToAnother(path string) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()
}
