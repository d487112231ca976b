package atomicfile

import (
	"io/fs"
	"os"
)

// keepOwner does nothing: on Windows a file takes its access list from its folder.
func keepOwner(*os.File, fs.FileInfo) {}

// syncDir does nothing: Windows cannot flush a folder.
func syncDir(string) error { return nil }
