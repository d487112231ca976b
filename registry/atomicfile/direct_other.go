//go:build !linux

package atomicfile

import "os"

func setDirect(*os.File, bool) {}
