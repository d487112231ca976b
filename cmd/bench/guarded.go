//go:build linux

package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/openclaw-go/openclaw/cmd/bench/internal/echo"
	"github.com/openclaw-go/openclaw/cmd/bench/internal/load"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/schema"
)

// benchGuarded is benchCall with the bundled guard, whose one rule has to search every call's arguments.
func benchGuarded(b *bench) {
	executables := [][]byte{must(os.ReadFile(b.program("plugin"))), must(os.ReadFile(b.program("guard")))}
	guard := must(schema.Load("manifests/guard")).Manifest
	home, auditDir := b.home("", func(i int) []byte { return executables[i] }, echoManifest(), guard), b.tempDir()
	for key, value := range map[string]string{"deny": `[{"tool": "echo", "pattern": "password"}]`, "auditDir": auditDir} {
		output(b.openclaw(home, "config", "set", "plugins.entries.guard.config."+key, value))
	}
	const work = "100 B, 16 callers, judged and audited"
	ours := contender{work, func() float64 {
		host := b.open(loader.Options{Home: home})
		call := echoThrough(host, echo.Document(small))
		if err := echoThrough(host, []byte(`{"text":"my password"}`))(0); !errors.Is(err, loader.ErrBlocked) {
			b.Fatalf("the guard did not block a call that its rule denies: %v", err)
		}
		check(call(0))
		var calls atomic.Int64
		start := time.Now()
		must(load.Run(16, turn, func(caller int) error {
			calls.Add(1)
			return call(caller)
		}))
		// Audit lines are written after their calls have returned, so the time includes the wait for the last.
		check(host.Close())
		took := time.Since(start)
		if lines := takeAuditLines(auditDir); lines != calls.Load()+1 {
			b.Fatalf("%d calls left %d audit lines", calls.Load()+1, lines)
		}
		return float64(calls.Load()) / took.Seconds()
	}}
	all := b.alternate(append([]contender{ours}, b.driven(16, small, rate, libraries[2:]...)...)...)
	b.compare(perSecond, 2, all[0], all[1:]...)
}

// takeAuditLines counts the calls that the audit files record as answered, and removes the files.
func takeAuditLines(folder string) (lines int64) {
	for _, path := range must(filepath.Glob(filepath.Join(folder, "audit.jsonl*"))) {
		lines += int64(bytes.Count(must(os.ReadFile(path)), []byte(`"outcome":"ok"`)))
		check(os.Remove(path))
	}
	return lines
}
