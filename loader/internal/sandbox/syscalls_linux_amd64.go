package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// archSyscalls are thread-local storage, and the older forms of allowed calls, which C libraries
// translated to Go still use.
func archSyscalls() []uint32 {
	return []uint32{
		unix.SYS_ARCH_PRCTL, unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS, unix.SYS_READLINK, unix.SYS_GETDENTS,
		unix.SYS_MKDIR, unix.SYS_RMDIR, unix.SYS_UNLINK, unix.SYS_RENAME, unix.SYS_LINK, unix.SYS_SYMLINK,
		unix.SYS_DUP2, unix.SYS_POLL, unix.SYS_SELECT, unix.SYS_EPOLL_WAIT, unix.SYS_TIME,
	}
}

func archVerdicts(verdicts map[uint32]verdict) {
	verdicts[unix.SYS_OPEN] = allowOpen(1)
	verdicts[unix.SYS_CREAT] = allowIf(unix.EACCES, noSetID(1))
}

func archChmod() []uint32 { return []uint32{unix.SYS_CHMOD} }
