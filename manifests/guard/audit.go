package main

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
)

const formatVersion = 1

type outcome string

const (
	outcomeOK      outcome = "ok"
	outcomeError   outcome = "error"
	outcomeBlocked outcome = "blocked"
)

// entry is one line of the audit file.
type entry struct {
	Version int       `json:"v"`
	Time    time.Time `json:"time"`
	sdk.Session
	Tool       string          `json:"tool"`
	Outcome    outcome         `json:"outcome"`
	Rule       string          `json:"rule,omitempty"`
	DurationMs float64         `json:"durationMs,omitempty"`
	Args       json.RawMessage `json:"args,omitempty"`
}

// audit is a file of JSON lines that every host's guard process appends to. Each write opens
// the file anew under a lock, so none lands in a file that another process has rotated away.
type audit struct {
	folder    string
	arguments bool
	maxSize   int64
	keep      int

	mu sync.Mutex
	// pending has the lines that wait for the end of their batch.
	pending []byte
}

// path names the current file, of age 0, or a rotated one.
func (a *audit) path(age int) string {
	if age == 0 {
		return filepath.Join(a.folder, "audit.jsonl")
	}
	return a.path(0) + "." + strconv.Itoa(age)
}

func (a *audit) lock(ctx context.Context) (unlock func(), err error) {
	return sdk.LockFile(ctx, filepath.Join(a.folder, "audit.lock"))
}

// append completes e from call, and writes it: for a call that has ended, together with the rest of its batch.
func (a *audit) append(ctx context.Context, call sdk.ToolCall, e entry) error {
	e.Version, e.Time, e.Session, e.Tool = formatVersion, time.Now().UTC(), call.Session, call.Tool
	if a.arguments {
		e.Args = call.Args
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	a.mu.Lock()
	a.pending = append(append(a.pending, line...), '\n')
	// A file may pass its size by only a little.
	full := int64(len(a.pending)) > a.maxSize/16
	a.mu.Unlock()
	if full {
		return a.writePending(ctx)
	}
	return sdk.AtBatchEnd(ctx, a.writePending)
}

func (a *audit) writePending(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	lines := a.pending
	if a.pending = nil; len(lines) == 0 {
		return nil
	}
	// Only `openclaw serve` runs the service. Without it the file must still not fill the disk.
	rotating := a.rotate(ctx, 2*a.maxSize)
	unlock, err := a.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return errors.Join(sdk.AppendLine(a.path(0), lines[:len(lines)-1]), rotating)
}

// rotate ages every file by one if the current one has reached size. The oldest is overwritten.
func (a *audit) rotate(ctx context.Context, size int64) error {
	if !a.reached(size) {
		return nil
	}
	unlock, err := a.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if !a.reached(size) {
		return nil // another process was quicker
	}
	if err := sdk.SyncFile(a.path(0)); err != nil {
		return err
	}
	for age := a.keep; age > 0; age-- {
		if err := os.Rename(a.path(age-1), a.path(age)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// So that `tail -F` has a file to follow.
	return os.WriteFile(a.path(0), nil, 0o600)
}

// syncIfChanged makes the lines of every process durable. synced is when the file had last changed at the last sync.
func (a *audit) syncIfChanged(synced *time.Time) error {
	info, err := os.Stat(a.path(0))
	if err != nil || info.ModTime().Equal(*synced) {
		return nil
	}
	if err := sdk.SyncFile(a.path(0)); err != nil {
		return err
	}
	*synced = info.ModTime()
	return nil
}

func (a *audit) reached(size int64) bool {
	info, err := os.Stat(a.path(0))
	return err == nil && info.Size() >= size
}
