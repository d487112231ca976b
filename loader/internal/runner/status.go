package runner

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"github.com/rogpeppe/go-internal/robustio"
)

// The states of a plugin in a host.
const (
	StateIdle    = "idle" // nothing needs it
	StateRunning = "running"
	StateFailed  = "failed" // it crashed or did not start, and has not started since
)

// Status is what a host knows of one plugin.
type Status struct {
	State string `json:"state"`
	// PID is that of a running child process.
	PID int `json:"pid,omitempty"`
	// LastError stays after the plugin has recovered, until it is updated or the host restarts.
	LastError string `json:"lastError,omitempty"`
	Restarts  int    `json:"restarts,omitempty"`
}

// Record is a status as a host leaves it for other processes.
type Record struct {
	Status
	// Host is the process that wrote it.
	Host int `json:"host,omitempty"`
	// Version and Digest are those of the release that it has.
	Version string `json:"version,omitempty"`
	Digest  string `json:"digest,omitempty"`
	// Outdated is set while it serves an older release or older settings, because the new ones did not start.
	Outdated bool `json:"outdated,omitempty"`
}

func statusFile(stateDir, id string) string { return filepath.Join(stateDir, "status", id+".json") }

// WriteStatus leaves a status for other processes. It is only news, so it is not made durable.
func WriteStatus(stateDir, id string, status Record) error {
	status.Host = os.Getpid()
	file := statusFile(stateDir, id)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	data, err := json.Marshal(status)
	if err != nil {
		return err
	}
	next := file + "." + strconv.Itoa(os.Getpid())
	if err := os.WriteFile(next, data, 0o600); err != nil {
		return err
	}
	return robustio.Rename(next, file) // Windows refuses a plain rename while a reader has the file open
}

// ReadStatus returns what the last `serve` or `mcp` to run the plugin recorded, if any has.
func ReadStatus(stateDir, id string) (status Record, ok bool) {
	data, err := os.ReadFile(statusFile(stateDir, id))
	if err != nil || json.Unmarshal(data, &status) != nil {
		return Record{}, false
	}
	// Only the last error outlasts the host.
	if status.Host == 0 || !isRunning(status.Host) {
		status.State, status.PID, status.Outdated = StateIdle, 0, false
	}
	return status, true
}

func isRunning(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return runtime.GOOS == "windows" || !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
