package sandbox

import "syscall"

// Terminate asks the process to exit, if it still runs. Windows has no way to ask.
func (p *Process) Terminate() { _ = p.cmd.Process.Signal(syscall.SIGTERM) }
