//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/openclaw-go/openclaw/cmd/bench/internal/echo"
)

// benchCallers times a caller's calls beside 999 other callers, and alone.
func benchCallers(b *bench) {
	with := func(name string, others int) contender {
		home := b.home("", nil, echoManifest())
		var callers strings.Builder
		for i := range others {
			fmt.Fprintf(&callers, "    caller%d: {token: token-%[1]d, agents: [main]}\n", i)
		}
		file := filepath.Join(home, "openclaw.yaml")
		_, entries, _ := strings.Cut(string(must(os.ReadFile(file))), "\n")
		writeFile(file, "gateway:\n  callers:\n"+callers.String()+"    timed: {token: "+token+", agents: [main]}\n"+entries)
		return posting(name, b.serve(home), 16, rate, invocation(echo.Document(small)))
	}
	all := b.alternate(with("one of 1,000 callers, 16 connections", 999), with("the only caller", 0))
	b.compare(perSecond, 0.95, all[0], all[1])
}
