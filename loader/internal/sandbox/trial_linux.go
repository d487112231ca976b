//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/openclaw-go/openclaw/loader/internal/sandbox/internal/broker"
)

// Try goes through a whole confined start, since a kernel may promise more than it does. The process
// asks to run a file in the folder programs, and writes through a grant in the folder data. The notes
// say what plugins must do without here.
func Try(programs, data string) (notes []string, err error) {
	program, err := os.CreateTemp(programs, ".trial")
	if err != nil {
		return nil, err
	}
	defer os.Remove(program.Name())
	if err := errors.Join(program.Chmod(0o700), program.Close()); err != nil {
		return nil, err
	}
	granted, err := os.MkdirTemp(data, ".trial")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(granted)
	if granted, err = filepath.EvalSymlinks(granted); err != nil {
		return nil, err
	}
	written := filepath.Join(granted, "written")
	spec := Spec{Executable: program.Name(), Args: []string{written}, Write: []string{granted}, Server: true, trial: true}
	p, err := Start(spec)
	if err != nil {
		return nil, err
	}
	if err := p.Wait(); err != nil {
		return nil, fmt.Errorf("a confined process ended at once: %w", err)
	}
	if p.unanswered != nil {
		notes = append(notes, fmt.Sprintf("plugins get no sockets: %v; they connect only with sdk.Dial and "+
			"http.DefaultTransport, and MCP servers that need the network cannot run", p.unanswered))
	}
	_, err = os.Stat(written)
	return notes, err
}

// CheckSockets returns the [ErrNoSockets] that a server with a network grant would get on this machine, or nil.
func CheckSockets() error {
	if err := broker.Available(); err != nil {
		return noSockets(err)
	}
	return nil
}

func noSockets(reason error) error {
	return fmt.Errorf("%w, and this server needs the network: %w", ErrNoSockets, reason)
}

func mountedNoExec(path string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(path, &fs) == nil && fs.Flags&unix.ST_NOEXEC != 0
}
