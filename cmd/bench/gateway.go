//go:build linux

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/openclaw-go/openclaw/cmd/bench/internal/echo"
	"github.com/openclaw-go/openclaw/cmd/bench/internal/load"
)

func invocation(args []byte) exchange {
	return exchange{"/tools/invoke", fmt.Appendf(nil, `{"tool":"echo","args":%s}`, args), args}
}

// alone stops a server outside its own turns: an idle Node still works, and would take that from the others.
func alone(s *server, c contender) contender {
	signal := func(sig syscall.Signal) { check(syscall.Kill(-s.Process.Pid, sig)) }
	signal(syscall.SIGSTOP)
	return contender{c.name, func() float64 {
		signal(syscall.SIGCONT)
		defer signal(syscall.SIGSTOP)
		return c.sample()
	}}
}

func benchInvoke(b *bench) {
	call, address := invocation(echo.Document(small)), freeAddress()
	ours, theirs := b.serve(b.home("", nil, echoManifest())), b.serveTypeScript(b.typeScript())
	node := posting(typeScriptName, theirs, 16, rate, call)
	for range 10 { // its compiler warms up, and its start-up work ends
		node.sample()
	}
	all := b.alternate(posting("100 B, 16 connections", ours, 16, rate, call), alone(theirs, node),
		posting("bare net/http echo", b.start(exec.Command(b.program("peers"), "http", address), address), 16, rate, call))
	if lines := bytes.Count(must(os.ReadFile(ours.log.Name())), []byte("outcome=ok")); float64(lines) < all[0].summary().Median {
		b.Fatalf("the log has only %d audit lines", lines)
	}
	b.compare(perSecond, 0, all[0], all[1])
	b.compare(perSecond, 0.6, all[0], all[2])
}

const bulk = 100_000_000

func throughput(r load.Result) float64 { return bulk / 1e6 / r.P50.Seconds() }

func benchRoute(b *bench) {
	ours, bare := b.serve(b.home("", nil, manifest("web", "route"))), httptest.NewServer(http.HandlerFunc(echo.Count))
	defer bare.Close()
	direct := &server{address: bare.Listener.Addr().String()}
	upload := func(size int) exchange {
		return exchange{"/plugins/web/count", make([]byte, size), fmt.Append(nil, "\r\n", size)}
	}
	all := b.alternate(posting("100 B, 16 connections", ours, 16, rate, upload(small)), posting("bare net/http", direct, 16, rate, upload(small)),
		posting("100 MB", ours, 1, throughput, upload(bulk)), posting("bare net/http", direct, 1, throughput, upload(bulk)))
	b.compare(perSecond, 0.4, all[0], all[1])
	b.compare(mbPerSec, 0.4, all[2], all[3])
}

func (b *bench) homeOf64() string {
	return b.home("", nil, append(manifests(63, "other", "echoes:3"), echoManifest())...)
}

// starting is a contender that is a server's start, up to its first answer. It adds the memory of each to idle.
func starting(name string, start func() *server, idle *series) contender {
	return contender{name, func() float64 {
		var s *server
		took := milliseconds(func() {
			s = start()
			s.await(invocation(echo.Document(small)))
		})
		if idle != nil {
			time.Sleep(5 * time.Second)
			idle.samples = append(idle.samples, residentMiB(s.Process.Pid))
		}
		s.stop()
		return took
	}}
}

func benchStart(b *bench) {
	home, ts := b.homeOf64(), b.typeScript()
	serveTheirs := func() *server { return b.serveTypeScript(ts) }
	starting("", serveTheirs, nil).sample() // its first start also fills caches
	ours, theirs := series{name: "idle memory, all processes"}, series{name: typeScriptName}
	all := b.alternate(starting("to first answer, 64 plugins", func() *server { return b.serve(home) }, &ours), starting(typeScriptName, serveTheirs, &theirs))
	b.compare(ms, 100, all[0], all[1])
	b.compare(mib, 20, ours, theirs)
}

func benchList(b *bench) {
	home, ts := b.homeOf64(), b.typeScript()
	theirs := timed(typeScriptName, func() *exec.Cmd { return ts.command("plugins", "list", "--json") }, `"echo"`)
	theirs.sample() // fills its caches
	all := b.alternate(timed("64 plugins", func() *exec.Cmd { return b.openclaw(home, "list", "--json") }, `"echo"`, `"other62"`), theirs)
	b.compare(ms, 50, all[0], all[1])
}
