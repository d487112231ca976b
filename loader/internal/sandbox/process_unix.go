//go:build unix

package sandbox

import (
	"errors"
	"os"
	"syscall"
)

func (p *Process) startUnconfined(spec Spec, exe *executable) error {
	if err := exe.verify(); err != nil {
		return err
	}
	p.cmd.Args = append(p.cmd.Args, spec.Args...)
	p.cmd.Env = environment(spec, descriptors(spec.ExtraFiles))
	p.cmd.Path, p.cmd.ExtraFiles = execPath(exe, spec.ExtraFiles)
	p.cmd.SysProcAttr = processAttributes()
	if err := p.cmd.Start(); err != nil {
		return &os.PathError{Op: "start", Path: exe.Name(), Err: cause(err)}
	}
	return nil
}

// cause strips the path from err, where that is one that the user would not know.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok && pathErr.Op == "fork/exec" {
		return pathErr.Err
	}
	return err
}

// firstExtraFile is the descriptor that follows standard error.
const firstExtraFile = 3

// descriptors are the numbers that files get in the child.
func descriptors(files []*os.File) []uintptr {
	numbers := make([]uintptr, len(files))
	for i := range files {
		numbers[i] = uintptr(firstExtraFile + i)
	}
	return numbers
}

// kill also ends what an unconfined plugin started. While the plugin has not been waited for, no
// other group can have its id.
func kill(process *os.Process) {
	if process.Signal(syscall.Signal(0)) == nil {
		_ = syscall.Kill(-process.Pid, syscall.SIGKILL)
		_ = process.Kill()
	}
}
