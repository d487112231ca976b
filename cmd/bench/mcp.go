//go:build linux

package main

import (
	"encoding/json"
	"os/exec"

	"github.com/openclaw-go/openclaw/cmd/bench/internal/echo"
	"github.com/openclaw-go/openclaw/cmd/bench/internal/load"
)

// echoing is a contender that keeps inFlight calls of the echo tool open.
func echoing(name string, c *mcpClient, inFlight, size int, measure func(load.Result) float64) contender {
	args := echo.Document(size)
	params := `{"name":"echo","arguments":` + string(args) + `}`
	want := `"text":` + string(must(json.Marshal(string(args))))
	return contender{name, func() float64 {
		for range inFlight - 1 {
			c.send("tools/call", params)
		}
		figure := loaded(name, 1, measure, func(int) error {
			c.send("tools/call", params)
			c.receive(want)
			return nil
		}).sample()
		for range inFlight - 1 {
			c.receive(want)
		}
		return figure
	}}
}

func benchMCP(b *bench) {
	const peer = "direct mcp-go server"
	ours := b.startMCP(b.openclaw(b.home("", nil, echoManifest()), "mcp")).ready()
	theirs := b.startMCP(exec.Command(b.program("peers"), "serve", "mcp-go")).ready()
	for _, c := range []struct {
		work           string
		inFlight, size int
		measure        func(load.Result) float64
		unit           unit
		target         float64
	}{
		{"100 B, 16 in flight", 16, small, rate, perSecond, 1},
		{"100 B, one at a time, p50", 1, small, median, us, 0.7},
		{"1 MiB, one at a time, p50", 1, large, median, us, 3},
	} {
		all := b.alternate(
			echoing(c.work, ours, c.inFlight, c.size, c.measure), echoing(peer, theirs, c.inFlight, c.size, c.measure))
		b.compare(c.unit, c.target, all[0], all[1])
	}
}
