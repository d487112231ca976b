package main

import (
	"os"
	"testing"
)

// testdata/home-v1 was written by the first release, and then lost its executables. Every later release must open it
// as it is: when a stored format changes, add a home beside it.
func TestHomeOfFirstReleaseStillOpens(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	noError(t, os.CopyFS(m.home, os.DirFS("testdata/home-v1")))

	says(t, m.ok("list"), "hello   1.1.0", "mirror  1.10.0", "2 tools (1 off)")
	says(t, m.ok("inspect", "hello"), "signed by  sha256:d59231722e6bfec5e48f6b259e469db2", "whoami (optional, disabled)")

	m.ok("uninstall", "mirror")
	says(t, m.ok("list"), "1.1.0", "!mirror")
}
