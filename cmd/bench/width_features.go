//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/openclaw-go/openclaw/cmd/bench/internal/echo"
	"github.com/openclaw-go/openclaw/cmd/bench/internal/load"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/schema"
)

// benchResults has every result checked against an output schema.
func benchResults(b *bench) {
	m := echoManifest()
	tool := m.Tools["echo"]
	tool.OutputSchema = tool.InputSchema
	m.Tools["echo"] = tool
	b.throughEachInterface(b.home("", nil, m), nil)
}

func benchProgress(b *bench) {
	session := b.scratchHost(loader.Options{}, manifest("steps", "steps")).Session(loader.SessionOptions{})
	for _, count := range []int{1, 1000} {
		b.report(us, b.alternate(loaded(fmt.Sprintf("a call that reports %d times", count), 1, median, func(int) error {
			last := 0.0
			ctx := loader.WithProgress(context.Background(), func(p loader.Progress) { last = p.Done })
			if _, err := session.Call(ctx, "steps", fmt.Appendf(nil, `{"count":%d}`, count)); err != nil || last == float64(count) {
				return err
			}
			return load.ErrWrongAnswer
		}))...)
	}
}

func benchGenerate(b *bench) {
	for _, count := range []int{1, 1000} {
		dir, home := b.tempDir(), b.tempDir()
		writeFile(filepath.Join(dir, schema.JSONFile), manifest("kit", fmt.Sprint("echoes:", count)).Canonical())
		b.report(ms, b.alternate(timed(fmt.Sprintf("%d tools", count), func() *exec.Cmd {
			_ = os.Remove(filepath.Join(dir, "plugin_gen.go"))
			return b.openclaw(home, "generate", dir)
		}, "plugin_gen.go"))...)
	}
}

// benchTeams has instances of one plugin, each with a prefix, under a policy.
func benchTeams(b *bench) {
	for _, count := range []int{1, 100} {
		layout := "oci:" + b.tempDir()
		home, size := b.home(layout, nil, echoManifest()), fmt.Sprintf(", %d instances", count)
		file := filepath.Join(home, "openclaw.yaml")
		settings := string(must(os.ReadFile(file)))
		for i := range count {
			settings += fmt.Sprintf("    echo%[1]d: {plugin: echo, source: %[2]q, prefix: n%[1]d_}\n", i, layout+"/echo")
		}
		writeFile(file, settings+fmt.Sprintf("policy: {sources: [%q], network: [], workspace: none, unsigned: false}\n", layout+"/*"))
		output(b.openclaw(home, "install", "--yes"))
		command := func(name, want string, args ...string) contender {
			return timed(name+size, func() *exec.Cmd { return b.openclaw(home, args...) }, want)
		}
		b.report(ms, b.alternate(command("call", `"hi"`, "call", "n0_echo", "text=hi"), command("list", `"n0_echo"`, "list", "--json"),
			command("install --frozen", "", "install", "--frozen"), command("doctor", "echo0", "doctor"))...)
		args := echo.Document(small)
		session := b.open(loader.Options{Home: home}).Session(loader.SessionOptions{})
		b.report(us, b.alternate(loaded("library call"+size, 1, median, func(int) error {
			return callAndCheck(session, "n0_echo", args, string(args))
		}))...)
	}
}

func benchOutdated(b *bench) {
	host := registrytest.Docker(b).Host
	for _, count := range []int{1, 50} {
		home := b.home(fmt.Sprintf("%s/of%d", host, count), nil, manifests(count, "p", "echoes:3")...)
		command := func(name, want string) contender {
			return timed(fmt.Sprintf("%s, %d plugins", name, count), func() *exec.Cmd { return b.openclaw(home, name, "--json") }, want)
		}
		b.report(ms, b.alternate(command("outdated", `"p0"`), command("update", ""))...)
	}
}
