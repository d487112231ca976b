package sdktest

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
)

// collectCoverage returns a folder for the plugin's process to write its coverage to, or "" without -cover.
// When the test ends, the files join those of the test's own process, from which go test makes its report.
// Call it before the host starts, so that the host has ended by then.
func collectCoverage(t testing.TB) string {
	target := flag.Lookup("test.gocoverdir")
	if testing.CoverMode() == "" || target == nil || target.Value.String() == "" {
		return ""
	}
	folder := t.TempDir()
	t.Cleanup(func() {
		// The test writes the same metadata itself.
		files, _ := filepath.Glob(filepath.Join(folder, "covcounters.*"))
		for _, file := range files {
			counters, err := os.ReadFile(file)
			if err == nil {
				err = os.WriteFile(filepath.Join(target.Value.String(), filepath.Base(file)), counters, 0o600)
			}
			if err != nil {
				t.Errorf("collecting the plugin's coverage: %v", err)
			}
		}
	})
	return folder
}
