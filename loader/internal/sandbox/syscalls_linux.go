//go:build amd64 || arm64

package sandbox

import "golang.org/x/sys/unix"

// policy says what the process pid may ask of the kernel; any other system call fails with EPERM.
// Landlock judges the paths. What is left out on purpose, unless the host answers it:
//
//   - sockets, new processes, and signals, tracing or priorities aimed at another process;
//   - chmod, chown, utimes, xattrs and inotify, which Landlock does not govern;
//   - memfd, System V memory, pipes and io_uring, whose memory the ceiling would not see;
//   - changing user or group, which would clear the parent-death signal.
func policy(pid uint32, execKey uint64, abi int) map[uint32]verdict {
	verdicts := map[uint32]verdict{}
	for _, number := range append(archSyscalls(),
		// Open files.
		unix.SYS_READ, unix.SYS_WRITE, unix.SYS_READV, unix.SYS_WRITEV, unix.SYS_PREAD64, unix.SYS_PWRITE64,
		unix.SYS_PREADV, unix.SYS_PWRITEV, unix.SYS_PREADV2, unix.SYS_PWRITEV2, unix.SYS_LSEEK,
		unix.SYS_CLOSE, unix.SYS_DUP, unix.SYS_DUP3, unix.SYS_FLOCK, unix.SYS_FSYNC, unix.SYS_FDATASYNC,
		unix.SYS_FTRUNCATE, unix.SYS_FALLOCATE, unix.SYS_FADVISE64, unix.SYS_SENDFILE, unix.SYS_COPY_FILE_RANGE,
		unix.SYS_GETDENTS64, unix.SYS_FSTAT, unix.SYS_FSTATFS,
		// Paths.
		unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_STATFS, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_READLINKAT,
		unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT, unix.SYS_SYMLINKAT,
		unix.SYS_GETCWD, unix.SYS_CHDIR, unix.SYS_FCHDIR, unix.SYS_UMASK,
		// Memory.
		unix.SYS_BRK, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_MSYNC, unix.SYS_MINCORE,
		// Threads and waiting.
		unix.SYS_FUTEX, unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_SET_TID_ADDRESS, unix.SYS_SET_ROBUST_LIST,
		unix.SYS_RSEQ, unix.SYS_EXIT, unix.SYS_EXIT_GROUP, unix.SYS_RESTART_SYSCALL,
		unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2, unix.SYS_EVENTFD2,
		unix.SYS_PPOLL, unix.SYS_PSELECT6,
		// Its own signals.
		unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK,
		// Time.
		unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_GETRES, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_GETTIMEOFDAY, unix.SYS_NANOSLEEP,
		unix.SYS_SETITIMER, unix.SYS_TIMER_CREATE, unix.SYS_TIMER_SETTIME, unix.SYS_TIMER_DELETE,
		// Facts about itself.
		unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID, unix.SYS_GETEGID,
		unix.SYS_GETGROUPS, unix.SYS_CAPGET, unix.SYS_GETRLIMIT, unix.SYS_GETRUSAGE, unix.SYS_UNAME, unix.SYS_GETRANDOM,
	) {
		verdicts[number] = allow()
	}

	if abi >= abiTruncate {
		verdicts[unix.SYS_TRUNCATE] = allow()
	}
	verdicts[unix.SYS_OPENAT] = allowOpen(2)
	archVerdicts(verdicts)

	// A filter cannot see the flags of these two, and callers fall back to the older call.
	verdicts[unix.SYS_CLONE3] = fail(unix.ENOSYS)
	verdicts[unix.SYS_OPENAT2] = fail(unix.ENOSYS)

	const thread = unix.CLONE_VM | unix.CLONE_FS | unix.CLONE_FILES | unix.CLONE_SIGHAND | unix.CLONE_THREAD
	const optional = unix.CLONE_SYSVSEM | unix.CLONE_SETTLS | unix.CLONE_PARENT_SETTID | unix.CLONE_CHILD_SETTID |
		unix.CLONE_CHILD_CLEARTID | unix.CLONE_DETACHED
	verdicts[unix.SYS_CLONE] = allowIf(unix.EPERM, masked(0, ^uint32(optional), thread))
	// A second exec, from another thread, would shed the parent-death signal.
	verdicts[unix.SYS_EXECVEAT] = launcherOnly(execKey)

	verdicts[unix.SYS_KILL] = allowIf(unix.EPERM, equal(0, pid))
	verdicts[unix.SYS_TGKILL] = allowIf(unix.EPERM, equal(0, pid))
	verdicts[unix.SYS_PRLIMIT64] = allowIf(unix.EPERM, equal(0, 0))
	verdicts[unix.SYS_PRCTL] = allowIf(unix.EPERM, equal(0, unix.PR_SET_VMA, unix.PR_SET_NAME, unix.PR_GET_NAME))
	// Not F_SETOWN, F_SETLEASE or F_NOTIFY, which have the kernel send signals.
	verdicts[unix.SYS_FCNTL] = allowIf(unix.EPERM, equal(1, unix.F_DUPFD, unix.F_DUPFD_CLOEXEC, unix.F_GETFD, unix.F_SETFD,
		unix.F_GETFL, unix.F_SETFL, unix.F_GETLK, unix.F_SETLK, unix.F_SETLKW, unix.F_OFD_GETLK, unix.F_OFD_SETLK, unix.F_OFD_SETLKW,
		unix.F_GETPIPE_SZ))
	verdicts[unix.SYS_IOCTL] = allowIf(unix.ENOTTY, equal(1, unix.TIOCINQ))
	// Shared anonymous pages stay allocated when they leave the resident set.
	verdicts[unix.SYS_MMAP] = allowIf(unix.EPERM, masked(3, unix.MAP_SHARED|unix.MAP_ANONYMOUS|unix.MAP_HUGETLB, 0, unix.MAP_SHARED, unix.MAP_ANONYMOUS))
	return verdicts
}

// launcherOnly allows a call only with the launcher's key as its unused sixth argument.
func launcherOnly(key uint64) verdict {
	return allowIf(unix.EPERM, equal(5, uint32(key)), equalHigh(5, uint32(key>>32)))
}

// allowServer adds what Node and the C library ask for. Pipes take memory that the ceiling does not
// see, but the limit on open files bounds it: F_SETPIPE_SZ stays denied.
func allowServer(verdicts map[uint32]verdict) {
	for _, number := range []uint32{
		unix.SYS_PIPE2, unix.SYS_SYSINFO, unix.SYS_TIMES, unix.SYS_GETCPU, unix.SYS_GETRESUID, unix.SYS_GETRESGID,
		unix.SYS_RT_SIGTIMEDWAIT, unix.SYS_RT_SIGSUSPEND, unix.SYS_RT_SIGPENDING,
		unix.SYS_SCHED_GETPARAM, unix.SYS_SCHED_GETSCHEDULER, unix.SYS_SCHED_GET_PRIORITY_MIN, unix.SYS_SCHED_GET_PRIORITY_MAX,
	} {
		verdicts[number] = allow()
	}
	const fionbio, fionclex, fioclex = 0x5421, 0x5450, 0x5451
	verdicts[unix.SYS_IOCTL] = allowIf(unix.ENOTTY, equal(1, unix.TIOCINQ, fionbio, fionclex, fioclex))
}

// allowOpen refuses the opens that early Landlock misjudges: one that truncates without asking to
// write, and access mode 3, which asks for neither reading nor writing.
func allowOpen(flagsArgument uint32) verdict {
	return allowIf(unix.EACCES, noSetID(flagsArgument+1), masked(flagsArgument, unix.O_ACCMODE|unix.O_TRUNC,
		unix.O_RDONLY, unix.O_WRONLY, unix.O_RDWR, unix.O_WRONLY|unix.O_TRUNC, unix.O_RDWR|unix.O_TRUNC))
}

// noSetID keeps a plugin from creating a program that would run with its user's rights for anyone.
func noSetID(modeArgument uint32) condition {
	return masked(modeArgument, unix.S_ISUID|unix.S_ISGID, 0)
}
