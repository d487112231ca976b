package main

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/openclaw-go/openclaw/registry/registrytest"
)

// scriptT lets registrytest serve a script.
type scriptT struct{ *testscript.TestScript }

func (scriptT) Helper()            {}
func (t scriptT) Cleanup(f func()) { t.Defer(f) }
func (t scriptT) Skipf(format string, args ...any) {
	t.Value(scriptTKey{}).(testscript.T).Skip(fmt.Sprintf(format, args...))
}

// scriptTKey finds the test that runs a script among the script's values.
type scriptTKey struct{}

// scriptNeed is `need PROGRAM...`: without one the script is skipped, or fails if CI=true.
func scriptNeed(ts *testscript.TestScript, _ bool, programs []string) {
	for _, program := range programs {
		registrytest.Need(scriptT{ts}, program)
	}
}

// scriptServers holds the running registries by host.
var scriptServers sync.Map

// scriptRegistry is `registry [-referrers] [-basic|-token|-gitlab] [VAR]`, which starts docker-registry and
// sets $REGISTRY or $VAR to its host, and `registry stop [VAR]`. With -referrers it starts one that has
// that API instead. With -basic or -token it admits only the user ada, whose password is lovelace.
// With -gitlab it refuses our own media types.
func scriptRegistry(ts *testscript.TestScript, _ bool, args []string) {
	take := func(word string) bool {
		before := len(args)
		args = slices.DeleteFunc(args, func(arg string) bool { return arg == word })
		return len(args) < before
	}
	stop, referrers, basic, token := take("stop"), take("-referrers"), take("-basic"), take("-token")
	gitlab := take("-gitlab")
	variable := append(args, "REGISTRY")[0]
	if stop {
		server, running := scriptServers.LoadAndDelete(ts.Getenv(variable))
		if !running {
			ts.Fatalf("$%s is no running registry", variable)
		}
		server.(*registrytest.Server).Stop()
		return
	}

	start := registrytest.Docker
	if referrers {
		start = registrytest.InProcess
	}
	server := start(scriptT{ts})
	if basic || token {
		demand := registrytest.BasicAuth
		if token {
			demand = registrytest.TokenAuth
		}
		proxy := registrytest.NewProxy(scriptT{ts}, server)
		proxy.Use(demand("ada", "lovelace"))
		server = proxy.Server
	}
	if gitlab {
		proxy := registrytest.NewProxy(scriptT{ts}, server)
		proxy.Use(registrytest.KnownTypesOnly())
		server = proxy.Server
	}
	scriptServers.Store(server.Host, server)
	ts.Setenv(variable, server.Host)
}

// scriptCapture is `capture VAR PATTERN`: it sets $VAR to the first match in the last standard output.
func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindString(ts.ReadFile("stdout"))
	if match == "" {
		ts.Fatalf("no match for %s in stdout", args[1])
	}
	ts.Setenv(args[0], match)
}
