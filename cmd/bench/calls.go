//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"time"

	"github.com/openclaw-go/openclaw/cmd/bench/internal/echo"
	"github.com/openclaw-go/openclaw/cmd/bench/internal/load"
	"github.com/openclaw-go/openclaw/loader"
)

// turn is how long a contender is loaded each round.
const turn = time.Second

const small, large = 100, 1 << 20

func rate(r load.Result) float64   { return r.PerSecond }
func median(r load.Result) float64 { return r.P50.Seconds() * 1e6 }

// loaded is a contender that is a function, called by several callers at once.
func loaded(name string, callers int, measure func(load.Result) float64, call func(caller int) error) contender {
	return contender{name, func() float64 { return measure(must(load.Run(callers, turn, call))) }}
}

func callAndCheck(session *loader.Session, tool string, args []byte, want string) error {
	result, err := session.Call(context.Background(), tool, args)
	if err == nil && (result.IsError || result.Content[0].Text != want) {
		return fmt.Errorf("%w: %.200s", load.ErrWrongAnswer, result.Text())
	}
	return err
}

func echoThrough(host *loader.Host, args []byte) func(int) error {
	session, want := host.Session(loader.SessionOptions{}), string(args)
	return func(int) error { return callAndCheck(session, "echo", args, want) }
}

// raceLibraries returns our series, then the peers' in the order given.
func (b *bench) raceLibraries(work string, callers, size int, measure func(load.Result) float64, peers ...string) []series {
	host := b.open(loader.Options{Home: b.home("", nil, echoManifest())})
	ours := loaded(work, callers, measure, echoThrough(host, echo.Document(size)))
	return b.alternate(append([]contender{ours}, b.driven(callers, size, measure, peers...)...)...)
}

// driven gives a contender for each library, which runs with its client in a process of its own.
func (b *bench) driven(callers, size int, measure func(load.Result) float64, peers ...string) (contenders []contender) {
	for _, peer := range peers {
		contenders = append(contenders, contender{peer, func() float64 {
			var result load.Result
			check(json.Unmarshal(output(exec.Command(b.program("peers"), "drive", peer, fmt.Sprint(callers), fmt.Sprint(size), turn.String())), &result))
			return measure(result)
		}})
	}
	return contenders
}

var libraries = []string{"MCP go-sdk", "mcp-go", "go-plugin net/rpc", "go-plugin gRPC"}

func benchCall(b *bench) {
	all := b.raceLibraries("100 B, 16 callers", 16, small, rate, libraries...)
	b.compare(perSecond, 8, all[0], all[3:]...)
	b.compare(perSecond, 6, all[0], all[1:3]...)
}

func benchLatency(b *bench) {
	all := b.raceLibraries("100 B, one caller, p50", 1, small, median, libraries...)
	b.compare(us, 1.5, all[0], all[3:]...)
	b.compare(us, 3, all[0], all[1:3]...)
}

func benchLarge(b *bench) {
	all := b.raceLibraries("1 MiB, one caller, p50", 1, large, median, libraries[:2]...)
	b.compare(us, 10, all[0], all[1:]...)
}
