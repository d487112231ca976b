// Package cueeval turns a CUE manifest into JSON. CUE's evaluator cannot be cancelled, and a few
// bytes can make it take all memory, so it runs in worker processes: copies of the current program
// that an init hook takes over. They are kept for the next manifest, and killed at a limit.
// Start at [Evaluate]; worker.go is the other side.
package cueeval

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// The limits on one evaluation.
const (
	timeLimit      = 5 * time.Second
	memoryLimitMiB = 512
)

const (
	startLimit = time.Minute
	idleLimit  = 2 * time.Second
)

// Request is one manifest to evaluate.
type Request struct {
	// File is the manifest's absolute path, and Text its content.
	File string
	Text []byte
	// Root is the absolute folder above which no cue.mod is looked for; "" is none.
	Root string
	// Alone refuses a manifest that imports or embeds other files.
	Alone bool
	// MaxBytes and MaxDepth limit the JSON. MaxBytes also limits each file that is read.
	MaxBytes, MaxDepth int
	// Positions asks for [Result.Positions].
	Positions bool
}

// Result is what came of a [Request]. Its file names are absolute.
type Result struct {
	// JSON is empty when the findings left no value.
	JSON     []byte
	Findings diag.List
	// Broken holds the paths of the values in error, for which JSON has null.
	Broken [][]string
	// Files holds the other files that were read.
	Files []string
	// Positions says where each value was written, by [PathKey].
	Positions map[string]diag.Position
}

// PathKey makes a map key of a path.
func PathKey(path []string) string { return strings.Join(path, "\x00") }

// Evaluate runs a request in a worker. A manifest that goes past a limit is a finding;
// the error is for a worker that cannot be started.
func Evaluate(request Request) (Result, error) {
	for {
		w, reused := takeIdle()
		if !reused {
			var err error
			if w, err = start(); err != nil {
				return Result{}, fmt.Errorf("starting the CUE evaluator: %w", err)
			}
		}
		var result Result
		clock := time.AfterFunc(timeLimit, w.kill)
		sendErr := w.requests.Encode(request)
		err := sendErr
		if err == nil {
			err = w.results.Decode(&result)
		}
		inTime := clock.Stop()
		if err == nil && inTime {
			w.rest()
			return result, nil
		}
		state := w.end()
		if sendErr == nil || !reused { // else it had died while idle, through no fault of this manifest
			return Result{Findings: diag.List{explainDeath(request.File, state, inTime)}}, nil
		}
	}
}

func explainDeath(file string, state *os.ProcessState, inTime bool) diag.Diagnostic {
	d := diag.Diagnostic{Position: diag.Position{File: file, Line: 1, Column: 1}, Rule: "limit",
		Fix: "look for a very large range or repetition, or a definition that grows without end"}
	switch {
	case !inTime || state.ExitCode() == exitTime:
		d.Message = fmt.Sprintf("evaluating the CUE took longer than the limit of %v", timeLimit)
	case state.ExitCode() == exitMemory:
		d.Message = fmt.Sprintf("evaluating the CUE took more memory than the limit of %d MiB", memoryLimitMiB)
	default:
		d.Message = fmt.Sprintf("the CUE evaluator died (%v), most likely past its memory limit of %d MiB", state, memoryLimitMiB)
	}
	return d
}

type worker struct {
	process  *exec.Cmd
	requests *gob.Encoder
	results  *gob.Decoder
	retire   *time.Timer
}

var idle struct {
	sync.Mutex
	workers []*worker
}

func start() (*worker, error) {
	// On Linux this is still our program after an upgrade has replaced the file.
	self := "/proc/self/exe"
	if _, err := os.Stat(self); runtime.GOOS != "linux" || err != nil {
		if self, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	// No CUE_ variable of the user's reaches the evaluator, so a manifest means the same everywhere.
	// With cgo, each thread's own malloc arena would count against the memory limit.
	process := &exec.Cmd{Path: self, Args: []string{workerName}, Env: []string{"GOMAXPROCS=1", "MALLOC_ARENA_MAX=1"}}
	stdin, inErr := process.StdinPipe()
	stdout, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	output := bufio.NewReader(stdout)
	w := &worker{process: process, requests: gob.NewEncoder(stdin), results: gob.NewDecoder(output)}
	defer time.AfterFunc(startLimit, w.kill).Stop()
	// Another package's init may have printed before ours ran.
	for line, err := "", error(nil); line != greeting; {
		if line, err = output.ReadString('\n'); errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("it ended at once: %v", w.end())
		} else if err != nil {
			w.end()
			return nil, err
		}
	}
	return w, nil
}

func (w *worker) kill() { _ = w.process.Process.Kill() }

func (w *worker) end() *os.ProcessState {
	w.kill()
	_ = w.process.Wait()
	return w.process.ProcessState
}

// rest keeps the worker for the next request, for a while.
func (w *worker) rest() {
	idle.Lock()
	defer idle.Unlock()
	idle.workers = append(idle.workers, w)
	w.retire = time.AfterFunc(idleLimit, func() {
		idle.Lock()
		i := slices.Index(idle.workers, w)
		if i >= 0 {
			idle.workers = slices.Delete(idle.workers, i, i+1)
		}
		idle.Unlock()
		if i >= 0 {
			w.end()
		}
	})
}

func takeIdle() (*worker, bool) {
	idle.Lock()
	defer idle.Unlock()
	last := len(idle.workers) - 1
	if last < 0 {
		return nil, false
	}
	w := idle.workers[last]
	idle.workers = idle.workers[:last]
	w.retire.Stop()
	return w, true
}
