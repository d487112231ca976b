package sdk

import (
	"embed"
	"io/fs"
)

// The linker leaves this out of every program that does not call Source.
//
//go:embed *.go wire/*.go sdktest/*.go
var source embed.FS

// Source returns this package's own source and that of those below it, for `openclaw init` to copy
// into a new plugin's module. Plugins have no use for it.
func Source() fs.FS { return source }
