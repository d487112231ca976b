// Package sandbox starts a plugin's process so that it reaches only what it was granted.
// Start at [Start]; [Support] says whether this machine can confine at all.
//
// On Linux a confined start goes like this:
//
//  1. The host starts its own executable again, as the launcher.
//  2. While that boots, the host checks the plugin's digest, fills a Landlock ruleset (which
//     files) and assembles a seccomp filter (which system calls).
//  3. The launcher drops its capabilities, applies both and becomes the plugin.
//  4. Until it ends, the host watches its memory, and answers the calls that the filter cannot judge.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// Spec describes a plugin's process.
type Spec struct {
	// Executable must be statically linked to run confined, unless Node is set.
	Executable string
	// Args follow the name on the command line, where every user of the machine can read them.
	Args []string
	// Server is set for an MCP server. Others wrote it with no sandbox in mind, so it gets a few more
	// system calls than a plugin that was built on the SDK, and can change modes and times where it can write.
	Server bool
	// Node says that Executable is this machine's Node.js: the program itself (process.execPath), not a
	// version manager's script. It may read its own libraries and data. It implies Server.
	Node bool
	// SHA256 is the executable's digest in hex, with or without "sha256:". Empty skips the check.
	SHA256 string
	// Name is what process listings show; the default is Executable.
	Name string
	// Env is the whole environment, but for the wire, CA roots, time zone and the runtime's own settings.
	Env []string
	// Dir is the working directory.
	Dir string
	// ExtraFiles are inherited; OPENCLAW_PLUGIN_WIRE lists their numbers in the child. These are
	// descriptors from 3 up, or handles on Windows.
	ExtraFiles []*os.File
	// Stdin and Stdout, if set, are the child's ends of two pipes. The caller closes them after Start.
	Stdin, Stdout *os.File
	// Output takes standard error, and standard output unless Stdout is set, until Wait returns.
	Output io.Writer

	// Own are the plugin's private folders. None may lie inside another, where the plugin could
	// replace it with a link.
	Own []string
	// Read and Write are granted files and folders. They must hold no symbolic link, so that what
	// was checked is what is opened. One that does not exist grants nothing.
	Read, Write []string
	// Network, if set, gives the plugin ordinary TCP sockets and DNS, where the kernel lets the host answer
	// for them. Elsewhere a Server fails with [ErrNoSockets], and any other plugin starts without.
	Network Network
	// MemoryMiB is the memory ceiling; 0 is none.
	MemoryMiB int
	// Unconfined runs the plugin with all the rights of the host, and no ceiling.
	Unconfined bool

	// trial is set by [Try].
	trial bool
}

// Network decides on a plugin's connections and lookups, and makes them.
type Network interface {
	// Dial connects to an IP address and port. The connection has a CloseWrite method. A refusal is
	// an [os.ErrPermission].
	Dial(ctx context.Context, address string) (net.Conn, error)
	// Answer returns the reply to a DNS query, or nil if there is none.
	Answer(ctx context.Context, query []byte) []byte
}

var (
	// ErrNoSockets is the error of a server that needs the network, where the host cannot answer for its sockets.
	ErrNoSockets = errors.New("the sandbox cannot give sockets on this machine")
	// ErrUnavailable is the error of a confined start on a machine that cannot confine.
	ErrUnavailable = errors.New("no sandbox is available")
	// ErrNoExec is the error of an executable on a file system where no program may run.
	ErrNoExec = errors.New("its file system is mounted noexec, so no plugin can run from there")
	// ErrDigest is the error of an executable that does not match Spec.SHA256.
	ErrDigest = errors.New("the executable does not match its digest")
)

// MemoryError says that a plugin was ended for outgrowing its ceiling.
type MemoryError struct{ CeilingMiB, UsedMiB int }

func (e *MemoryError) Error() string {
	return fmt.Sprintf("ended for using %d MiB of memory, over its ceiling of %d MiB; "+
		"to allow more, the manifest needs permissions: memoryMiB: %d, or its entry in the config needs memoryMiB",
		e.UsedMiB, e.CeilingMiB, max(2*e.CeilingMiB, e.UsedMiB))
}

// Process is a started plugin. It does not outlive the host.
type Process struct {
	cmd     *exec.Cmd
	granted map[string]os.FileInfo // nil for a path that did not exist
	// unanswered says why the host does not answer the calls that the Spec asked it to.
	unanswered error
	// cleanups run once the process has ended.
	cleanups []func()
	// overrun is set before the process is killed for its memory.
	overrun atomic.Pointer[MemoryError]
	done    chan struct{}
	err     error
}

// outputGrace bounds the wait for programs that an unconfined plugin left holding its output.
const outputGrace = time.Second

// Start checks the executable and runs it. It never falls back to running unconfined.
func Start(spec Spec) (*Process, error) {
	spec.Name = cmp.Or(spec.Name, spec.Executable)
	spec.Server = spec.Server || spec.Node
	if strings.ContainsRune(strings.Join(slices.Concat(spec.Args, spec.Env), ""), 0) {
		return nil, errors.New("an argument or environment variable holds a NUL character")
	}
	// Hiding the writer's type gives the plugin a pipe, never the host's terminal or log file.
	output := struct{ io.Writer }{io.Discard}
	if spec.Output != nil {
		output.Writer = spec.Output
	}
	p := &Process{
		cmd:  &exec.Cmd{Args: []string{spec.Name}, Dir: spec.Dir, Stdout: &output, Stderr: &output, WaitDelay: outputGrace},
		done: make(chan struct{}),
	}
	if spec.Stdin != nil {
		p.cmd.Stdin = spec.Stdin
	}
	if spec.Stdout != nil {
		p.cmd.Stdout = spec.Stdout
	}
	start := func(exe *executable) error { return p.startUnconfined(spec, exe) }
	if !spec.Unconfined {
		support := Support()
		if !support.Available {
			return nil, fmt.Errorf("%w: %s; or let the plugin run unconfined, able to do all that you can: %s",
				ErrUnavailable, support.Reason, diag.Command("install", "--no-sandbox"))
		}
		if support.Pinned {
			fmt.Fprintf(output, "sandbox: %s\n", support)
		}
		start = func(exe *executable) error { return p.startConfined(spec, exe, support.LandlockABI) }
	}
	exe, err := openExecutable(spec.Executable, spec.SHA256)
	if err != nil {
		return nil, err
	}
	defer exe.Close()

	started := make(chan error)
	go func() {
		// The parent-death signal follows the thread that forked, so that thread stays until the end.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		err := start(exe)
		if err == nil {
			err = exe.verifyIfChanged()
		}
		started <- err
		if p.cmd.Process != nil {
			p.err = p.cmd.Wait()
		}
		for _, cleanup := range p.cleanups {
			cleanup()
		}
	}()
	if err := <-started; err != nil {
		p.Kill()
		<-p.done
		return nil, err
	}
	return p, nil
}

func (p *Process) atExit(cleanup func()) { p.cleanups = append(p.cleanups, cleanup) }

// Pid is the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Wait waits until the process has ended and its output is drained. The error is a [*MemoryError]
// if the ceiling ended it. Any number of goroutines may wait.
func (p *Process) Wait() error {
	<-p.done
	if overrun := p.overrun.Load(); overrun != nil {
		return overrun
	}
	if errors.Is(p.err, exec.ErrWaitDelay) {
		return nil
	}
	return p.err
}

// Kill ends the process at once, if it still runs.
func (p *Process) Kill() {
	if p.cmd.Process != nil {
		kill(p.cmd.Process)
	}
}

// Busy says that the plugin is being given work, so that its memory is watched closely from the
// first moment. It is cheap enough for every call.
func (p *Process) Busy() { expectWork() }

// Stale reports whether a granted path has appeared or been replaced since the start, as when a log
// is rotated. A grant follows the file and not its name, so only a new process reaches the new one.
func (p *Process) Stale() bool {
	for path, then := range p.granted {
		if now, err := os.Stat(path); (err == nil) != (then != nil) || err == nil && !os.SameFile(then, now) {
			return true
		}
	}
	return false
}
