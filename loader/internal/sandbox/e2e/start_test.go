//go:build linux

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
)

// BenchmarkSandboxStart runs the hello plugin from start to exit, in turn with and without the
// sandbox, and reports medians.
func BenchmarkSandboxStart(b *testing.B) {
	if support := sandbox.Support(); !support.Available {
		b.Skip(support)
	}
	hello := filepath.Join(b.TempDir(), "hello")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", hello, "../../../../manifests/hello")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	spec := sandbox.Spec{Executable: hello, Own: []string{b.TempDir(), b.TempDir(), b.TempDir()}, MemoryMiB: 256}
	b.Run("digest=off", func(b *testing.B) { compareStarts(b, spec) })
	// This is how installed plugins start: the launcher boots during the check.
	code, err := os.ReadFile(hello)
	if err != nil {
		b.Fatal(err)
	}
	spec.SHA256 = fmt.Sprintf("%x", sha256.Sum256(code))
	b.Run("digest=on", func(b *testing.B) { compareStarts(b, spec) })
}

func compareStarts(b *testing.B, spec sandbox.Spec) {
	times := map[bool][]time.Duration{}
	for b.Loop() {
		for _, spec.Unconfined = range []bool{true, false} {
			start := time.Now()
			process, err := sandbox.Start(spec)
			if err != nil {
				b.Fatal(err)
			}
			// With no wire, it gets as far as sdk.Main and says how to run it.
			if err := process.Wait(); err == nil || err.Error() != "exit status 2" {
				b.Fatal(err)
			}
			times[spec.Unconfined] = append(times[spec.Unconfined], time.Since(start))
		}
	}
	median := func(unconfined bool) float64 {
		slices.Sort(times[unconfined])
		return times[unconfined][b.N/2].Seconds() * 1000
	}
	b.ReportMetric(median(true), "unconfined-ms")
	b.ReportMetric(median(false)-median(true), "added-ms")
}
