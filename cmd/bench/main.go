//go:build linux

// Command bench runs openclaw and its peers alternately on the same work, checks every answer,
// and prints medians, spread and ratios. Run it from the root of a checkout: go run ./cmd/bench
//
// It installs the peers with .ci/tools, and then moves into a network namespace that has
// only loopback, so that no peer can phone home.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
)

// row is one kind of work.
type row struct {
	name string
	run  func(*bench)
}

// table has the rows with a peer and a target.
var table = []row{
	{"call", benchCall}, {"latency", benchLatency}, {"large", benchLarge}, {"invoke", benchInvoke}, {"start", benchStart},
	{"list", benchList}, {"install", benchInstall}, {"noop", benchNoop}, {"validate", benchValidate},
	{"mcp", benchMCP}, {"guarded", benchGuarded}, {"route", benchRoute},
	{"servers", benchServers}, {"first", benchFirst}, {"upstream", benchUpstream},
}

// width has the other features, timed by themselves or against their own small case.
var width = []row{
	{"interfaces", benchInterfaces}, {"hooks", benchHooks}, {"relay", benchRelay}, {"channels", benchChannels},
	{"sessions", benchSessions}, {"idle", benchIdle}, {"plugins", benchPlugins}, {"tools", benchTools},
	{"publish", benchPublish}, {"review", benchReview}, {"search", benchSearch}, {"tags", benchTags}, {"pull", benchPull},
	{"memory", benchMemory},
	{"callers", benchCallers}, {"hosted", benchHosted}, {"trees", benchTrees}, {"results", benchResults},
	{"progress", benchProgress}, {"generate", benchGenerate}, {"teams", benchTeams}, {"outdated", benchOutdated},
}

func main() {
	var names []string
	for _, r := range slices.Concat(table, width) {
		names = append(names, r.name)
	}
	asJSON := flag.Bool("json", false, "print the figures as JSON")
	wide := flag.Bool("width", false, "time the features that have no peer, in place of the table")
	only := flag.String("only", "", "run one `row`: "+strings.Join(names, ", "))
	rounds := flag.Int("rounds", 5, "how often each contender takes its turn")
	flag.Parse()

	rows := table
	if i := slices.Index(names, *only); i >= 0 {
		rows = slices.Concat(table, width)[i : i+1]
	} else if *only != "" || flag.NArg() > 0 || *rounds < 1 {
		flag.Usage()
		os.Exit(2)
	} else if *wide {
		rows = width
	}
	if err := run(rows, *rounds, *asJSON); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(rows []row, rounds int, asJSON bool) error {
	folder := os.Getenv(folderVariable)
	if folder == "" {
		return setUpAndIsolate()
	}
	if err := raiseLoopback(); err != nil {
		return err
	}
	var figures []figure
	var failed error
	for _, r := range rows {
		fmt.Fprintln(os.Stderr, "running", r.name)
		b := &bench{row: r.name, rounds: rounds, programs: folder}
		if err := b.do(r.run); err != nil {
			// The rows take minutes, so the figures of the others are still printed.
			failed = errors.Join(failed, fmt.Errorf("%s: %w", r.name, err))
			continue
		}
		figures = append(figures, b.figures...)
	}
	if asJSON {
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		return errors.Join(out.Encode(figures), failed)
	}
	return errors.Join(printTable(figures), failed)
}
