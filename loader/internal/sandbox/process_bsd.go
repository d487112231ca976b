//go:build unix && !linux

package sandbox

import (
	"os"
	"syscall"
	"time"
)

// processAttributes keep the plugin away from the host's terminal and its Ctrl-C. There is no
// parent-death signal here: the SDK exits when its wire closes.
func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func execPath(exe *executable, files []*os.File) (string, []*os.File) { return exe.Name(), files }

func changeTime(info os.FileInfo) time.Time { return info.ModTime() }
