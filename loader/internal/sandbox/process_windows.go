package sandbox

import (
	"fmt"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

func (p *Process) startUnconfined(spec Spec, exe *executable) error {
	if err := exe.verify(); err != nil {
		return err
	}
	// A group of its own keeps the host's Ctrl-C from the plugin.
	attributes := &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	var wire []uintptr
	for _, file := range spec.ExtraFiles {
		handle := file.Fd()
		if err := windows.SetHandleInformation(windows.Handle(handle), windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT); err != nil {
			return fmt.Errorf("sharing the wire: %w", err)
		}
		attributes.AdditionalInheritedHandles = append(attributes.AdditionalInheritedHandles, syscall.Handle(handle))
		wire = append(wire, handle)
	}
	p.cmd.Path, p.cmd.Env, p.cmd.SysProcAttr = exe.Name(), environment(spec, wire), attributes
	p.cmd.Args = append(p.cmd.Args, spec.Args...)
	if err := p.cmd.Start(); err != nil {
		return err
	}
	if err := p.tieToHost(); err != nil {
		return fmt.Errorf("tying the plugin to the host: %w", err)
	}
	return nil
}

// tieToHost puts the process in a job that Windows ends when the host's handle to it closes.
func (p *Process) tieToHost() error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	p.atExit(func() { _ = windows.CloseHandle(job) })
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	if handleErr := p.cmd.Process.WithHandle(func(handle uintptr) {
		err = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	}); handleErr != nil {
		return handleErr
	}
	return err
}

func kill(process *os.Process) { _ = process.Kill() }

func changeTime(info os.FileInfo) time.Time { return info.ModTime() }
