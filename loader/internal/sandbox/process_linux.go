package sandbox

import (
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// processAttributes give the plugin a session of its own, away from the host's terminal and its
// Ctrl-C, and have the kernel end it with the host.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// execPath names the open file itself where /proc allows, and returns what the child must inherit.
func execPath(exe *executable, files []*os.File) (string, []*os.File) {
	const folder = "/proc/self/fd/"
	if _, err := os.Stat(folder); err != nil {
		return exe.Name(), files
	}
	return folder + strconv.Itoa(firstExtraFile+len(files)), append(slices.Clip(files), exe.File)
}

func changeTime(info os.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}
