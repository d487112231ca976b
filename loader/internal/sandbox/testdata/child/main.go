// The child that the tests of package sandbox start. It does what DO says.
package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

var kept [][]byte

// actions print a result or an error.
var actions = map[string]func(args []string) (any, error){}

// main stays on the first thread, so that a signal can be aimed at it.
func init() { runtime.LockOSThread() }

func main() {
	action, argument, _ := strings.Cut(os.Getenv("DO"), " ")
	if act, ok := actions[action]; ok {
		result, err := act(strings.Fields(argument))
		if err != nil {
			result = err
		}
		fmt.Print(result)
	}
	switch action {
	case "env":
		fmt.Println(strings.Join(os.Environ(), "\n"))
	case "echo":
		wire := wire()
		io.Copy(wire[1], wire[0])
	case "serve":
		fmt.Fprintf(os.Stderr, "%q", os.Args[1:])
		io.Copy(os.Stdout, os.Stdin)
	case "grow":
		// The collector, hard at work near GOMEMLIMIT, would slow it down.
		debug.SetGCPercent(-1)
		debug.SetMemoryLimit(math.MaxInt64)
		// It starts when told to.
		wire()[0].Read(make([]byte, 1))
		mib, _ := strconv.Atoi(argument)
		for range mib {
			block := make([]byte, 1<<20)
			for i := 0; i < len(block); i += 4096 {
				block[i] = 1
			}
			kept = append(kept, block)
		}
		time.Sleep(time.Hour)
	case "sleep":
		time.Sleep(time.Hour)
	case "fail":
		os.Exit(3)
	}
}

func wire() (files []*os.File) {
	for number := range strings.SplitSeq(os.Getenv("OPENCLAW_PLUGIN_WIRE"), ",") {
		descriptor, _ := strconv.Atoi(number)
		files = append(files, os.NewFile(uintptr(descriptor), "wire"))
	}
	return files
}
