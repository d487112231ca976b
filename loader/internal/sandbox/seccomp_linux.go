//go:build amd64 || arm64

package sandbox

import (
	"maps"
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data. Both architectures are little-endian.
const (
	offsetNumber    = 0
	offsetArch      = 4
	offsetArguments = 16
)

// verdict is the code that decides one system call. Every way through it returns.
type verdict []bpf.Instruction

func allow() verdict { return verdict{bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}} }

func fail(errno unix.Errno) verdict {
	return verdict{bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}}
}

// condition holds when one 32-bit word of the arguments, masked, is among the values.
type condition struct {
	offset, mask uint32
	values       []uint32
}

// masked looks at an argument's low word, which is all that the kernel reads of an int.
func masked(argument, mask uint32, values ...uint32) condition {
	return condition{offsetArguments + 8*argument, mask, values}
}

func equal(argument uint32, values ...uint32) condition {
	return masked(argument, ^uint32(0), values...)
}

func equalHigh(argument, value uint32) condition {
	c := equal(argument, value)
	c.offset += 4
	return c
}

// allowIf allows a call that meets all conditions, and fails any other.
func allowIf(otherwise unix.Errno, conditions ...condition) verdict {
	return choose(allow(), fail(otherwise), conditions...)
}

// choose gives then to a call that meets all conditions. otherwise must be one instruction.
func choose(then, otherwise verdict, conditions ...condition) verdict {
	var code verdict
	for _, c := range conditions {
		code = append(code, bpf.LoadAbsolute{Off: c.offset, Size: 4}, bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: c.mask})
		for i, value := range c.values {
			code = append(code, bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: uint8(len(c.values) - i)})
		}
		code = append(code, otherwise...)
	}
	return append(code, then...)
}

// span gives one verdict to the system calls from first up to the next span.
type span struct {
	first   uint32
	verdict verdict
}

// assemble makes a filter that finds a call's verdict by binary search. The kernel runs a new filter
// once for every system call number, so a short way through it also shortens a plugin's start.
func assemble(verdicts map[uint32]verdict) ([]bpf.RawInstruction, error) {
	var spans []span
	add := func(first uint32, v verdict) {
		if len(spans) == 0 || !slices.Equal(spans[len(spans)-1].verdict, v) {
			spans = append(spans, span{first, v})
		}
	}
	var next uint32
	for _, number := range slices.Sorted(maps.Keys(verdicts)) {
		if number > next {
			add(next, fail(unix.EPERM))
		}
		add(number, verdicts[number])
		next = number + 1
	}
	// Newer calls, and those of the x32 ABI, look absent, so that their callers fall back.
	add(next, fail(unix.ENOSYS))

	return bpf.Assemble(append([]bpf.Instruction{
		bpf.LoadAbsolute{Off: offsetArch, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: auditArch, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
		bpf.LoadAbsolute{Off: offsetNumber, Size: 4},
	}, search(spans)...))
}

func search(spans []span) []bpf.Instruction {
	if len(spans) == 1 {
		return spans[0].verdict
	}
	middle := len(spans) / 2
	below, above := search(spans[:middle]), search(spans[middle:])
	if len(below) > 255 {
		panic("sandbox: the seccomp policy has outgrown a conditional jump")
	}
	branch := bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: spans[middle].first, SkipTrue: uint8(len(below))}
	return slices.Concat([]bpf.Instruction{branch}, below, above)
}
