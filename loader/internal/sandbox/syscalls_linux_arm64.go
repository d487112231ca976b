package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// arm64 has only the calls that every architecture has.
func archSyscalls() []uint32 { return nil }

func archVerdicts(map[uint32]verdict) {}

func archChmod() []uint32 { return nil }
