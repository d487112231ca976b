//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

const (
	testPid = 4711
	testKey = 0x1122334455667788
	allowed = unix.SECCOMP_RET_ALLOW
	denied  = unix.SECCOMP_RET_ERRNO | int(unix.EPERM)
	absent  = unix.SECCOMP_RET_ERRNO | int(unix.ENOSYS)
)

// judge runs the real filter in an interpreter, so no call is made.
func judge(abi int) func(arch, number uint32, arguments ...uint64) int {
	program, _ := bpf.Disassemble(must(assemble(policy(testPid, testKey, abi))))
	vm := must(bpf.NewVM(program))
	return func(arch, number uint32, arguments ...uint64) int {
		// The interpreter reads each word big-endian.
		data := make([]byte, 64)
		binary.BigEndian.PutUint32(data[offsetNumber:], number)
		binary.BigEndian.PutUint32(data[offsetArch:], arch)
		for i, argument := range arguments {
			binary.BigEndian.PutUint64(data[offsetArguments+8*i:], argument<<32|argument>>32)
		}
		return must(vm.Run(data))
	}
}

func TestFilterAllowsOnlyWhatIsListed(t *testing.T) {
	run, listed := judge(abiScopes), policy(testPid, testKey, abiScopes)
	const x32 = 0x40000000
	for number := range uint32(1024) {
		verdict, known := listed[number]
		if got := run(auditArch, number); !known && got == allowed || len(verdict) == 1 && verdict[0] == allow()[0] && got != allowed {
			t.Errorf("call %d: got %#x", number, got)
		}
		if run(auditArch, number|x32) != absent || run(unix.AUDIT_ARCH_I386, number) != unix.SECCOMP_RET_KILL_PROCESS {
			t.Errorf("call %d passes under another ABI", number)
		}
	}
	for _, number := range []uint32{
		unix.SYS_SOCKET, unix.SYS_SOCKETPAIR, unix.SYS_EXECVE, unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PIDFD_OPEN,
		unix.SYS_PIDFD_SEND_SIGNAL, unix.SYS_TKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_SETPRIORITY,
		unix.SYS_IO_URING_SETUP, unix.SYS_BPF, unix.SYS_KEYCTL, unix.SYS_UNSHARE, unix.SYS_MOUNT, unix.SYS_SETUID, unix.SYS_SETFSGID,
		unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT, unix.SYS_SETXATTR,
		unix.SYS_INOTIFY_INIT1, unix.SYS_MEMFD_CREATE, unix.SYS_MEMFD_SECRET, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_PIPE2,
	} {
		if run(auditArch, number) == allowed {
			t.Errorf("call %d is allowed", number)
		}
	}
}

func TestFilterJudgesArguments(t *testing.T) {
	const goThread = unix.CLONE_VM | unix.CLONE_FS | unix.CLONE_FILES | unix.CLONE_SIGHAND | unix.CLONE_SYSVSEM | unix.CLONE_THREAD
	type arguments = []uint64
	run := judge(abiScopes)
	for name, c := range map[string]struct {
		number    uint32
		good, bad arguments
	}{
		"fork":              {unix.SYS_CLONE, arguments{goThread}, arguments{uint64(unix.SIGCHLD)}},
		"namespace":         {unix.SYS_CLONE, arguments{goThread | unix.CLONE_SETTLS}, arguments{goThread | unix.CLONE_NEWNET}},
		"exec, low word":    {unix.SYS_EXECVEAT, arguments{5: testKey}, arguments{5: testKey ^ 1}},
		"exec, high word":   {unix.SYS_EXECVEAT, arguments{5: testKey}, arguments{5: testKey ^ 1<<32}},
		"signal to all":     {unix.SYS_KILL, arguments{testPid}, arguments{1<<64 - 1}},
		"signal to another": {unix.SYS_TGKILL, arguments{testPid}, arguments{testPid + 1}},
		"signal by fcntl":   {unix.SYS_FCNTL, arguments{1: unix.F_SETLK}, arguments{1: unix.F_SETOWN}},
		"another's limits":  {unix.SYS_PRLIMIT64, arguments{0}, arguments{testPid + 1}},
		"outliving":         {unix.SYS_PRCTL, arguments{unix.PR_SET_VMA}, arguments{unix.PR_SET_PDEATHSIG}},
		"terminal input":    {unix.SYS_IOCTL, arguments{1: unix.TIOCINQ}, arguments{1: unix.TIOCSTI}},
		"shared memory":     {unix.SYS_MMAP, arguments{3: unix.MAP_SHARED}, arguments{3: unix.MAP_SHARED_VALIDATE | unix.MAP_ANONYMOUS}},
		"huge pages":        {unix.SYS_MMAP, arguments{3: unix.MAP_PRIVATE | unix.MAP_ANONYMOUS}, arguments{3: unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_HUGETLB}},
		"truncating read":   {unix.SYS_OPENAT, arguments{2: unix.O_WRONLY | unix.O_TRUNC}, arguments{2: unix.O_RDONLY | unix.O_TRUNC}},
		"access mode 3":     {unix.SYS_OPENAT, arguments{2: unix.O_RDWR}, arguments{2: unix.O_ACCMODE}},
	} {
		if good, bad := run(auditArch, c.number, c.good...), run(auditArch, c.number, c.bad...); good != allowed || bad == allowed {
			t.Errorf("%s: got %#x for the good call and %#x for the bad", name, good, bad)
		}
	}
	if run(auditArch, unix.SYS_TRUNCATE) != allowed || judge(abiTruncate-1)(auditArch, unix.SYS_TRUNCATE) != denied {
		t.Error("truncate must pass exactly where Landlock judges it")
	}
}
