//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
)

func benchPublish(b *bench) {
	host, home, source := registrytest.Docker(b).Host, b.tempDir(), b.tempDir()
	writeFile(filepath.Join(source, "plugin.json"), echoManifest().Canonical())
	b.report(ms, b.alternate(
		timed("--binary, to a registry", func() *exec.Cmd {
			return b.openclaw(home, "publish", source, fmt.Sprintf("%s/r%d/echo", host, rand.Int()), "--binary", "linux/"+runtime.GOARCH+"="+b.program("plugin"))
		}),
		timed("run ./DIR, unchanged", func() *exec.Cmd { return b.openclaw(home, "run", "./manifests/hello", "greet", "name=Ada") }, "Hello, Ada!"))...)
}

// benchReview has one plugin of many gain a tool and a line of code. Review may take 1.5 times a validate.
func benchReview(b *bench) {
	inCUE := func(i int, more bool) string {
		if !more {
			return cueManifest(i)
		}
		return strings.Replace(cueManifest(i), "1.7.0", "1.8.0", 1) + `tools: p7_3: description: "New."`
	}
	inJSON := func(i int, more bool) string {
		m := manifest(fmt.Sprint("p", i), "echoes:3")
		if more {
			m.Version, m.Tools["p7_3"] = "1.1.0", m.Tools["p7_0"]
		}
		return string(m.Canonical())
	}
	for _, c := range []struct {
		count    int
		file     string
		manifest func(i int, more bool) string
		target   float64
	}{{100, "plugin.cue", inCUE, 0}, {1000, "plugin.cue", inCUE, 1 / 1.5}, {1000, "plugin.json", inJSON, 1 / 1.5}} {
		dir, home := b.tempDir(), b.tempDir()
		write := func(i int, more bool) {
			writeFile(filepath.Join(dir, fmt.Sprint("p", i), c.file), c.manifest(i, more))
			writeFile(filepath.Join(dir, fmt.Sprint("p", i), "main.go"), fmt.Sprintf("package main\n\nfunc main() { println(%d, %t) }\n", i, more))
		}
		for i := range c.count {
			write(i, false)
		}
		// Git reads again each file that is as new as its index.
		time.Sleep(1100 * time.Millisecond)
		output(commandIn(dir, "sh", "-c", "git init -q && git add . && git -c user.name=bench -c user.email=bench@example.com commit -qm base"))
		write(7, true)
		inRepository := func(args ...string) func() *exec.Cmd {
			return func() *exec.Cmd { return commandIn(dir, b.program("openclaw"), append(args, "--home", home)...) }
		}
		all := b.alternate(timed(fmt.Sprintf("one changed of %d, %s", c.count, c.file), inRepository("review", "--base", "HEAD"), "p7_3"),
			timed("validate of all", inRepository("validate", ".")))
		b.compare(ms, c.target, all[0], all[1])
	}
}

func benchSearch(b *bench) {
	host, key := registrytest.Docker(b).Host, registrytest.Key(b)
	client := registry.NewClient(registry.Options{})
	defer client.Close()
	for _, count := range []int{100, 10_000} {
		home, prefix := b.tempDir(), fmt.Sprintf("%s/of%d", host, count)
		var entries []registry.CatalogEntry
		for _, m := range manifests(count, "p", "echoes:3") {
			entries = append(entries, registry.NewCatalogEntry(m))
		}
		must(must(client.Destination(must(registry.Join(prefix, registry.CatalogName)))).PushCatalog(context.Background(), entries, key))
		writeFile(filepath.Join(home, "openclaw.yaml"), "catalogs: ['"+prefix+"']\n")
		b.report(ms, b.alternate(timed(fmt.Sprintf("a catalog of %d", count), func() *exec.Cmd { return b.openclaw(home, "search", "p99_2") }, "p99"))...)
	}
}

func benchTags(b *bench) {
	// A registry that keeps tags as folders takes longer to list them than we to read them.
	repository, home := registrytest.InProcess(b).Host+"/tags/echo", b.tempDir()
	registrytest.Publish(b, repository, echoManifest(), []byte("never run"), registrytest.Key(b))
	tag := must(name.NewTag(repository + ":1.0.0"))
	index, pusher, tags := must(remote.Get(tag)), must(remote.NewPusher()), 1
	for _, count := range []int{1000, 10_000} {
		for ; tags < count; tags++ {
			check(pusher.Put(context.Background(), tag.Tag(fmt.Sprintf("0.%d.%d", tags/100, tags%100)), index))
		}
		b.report(ms, b.alternate(timed(fmt.Sprintf("versions, %d tags", count), func() *exec.Cmd { return b.openclaw(home, "versions", repository) }, "0.9.99"))...)
	}
}

func benchPull(b *bench) {
	repository, parts := registrytest.Docker(b).Host+"/big/echo", b.executables()
	registrytest.Publish(b, repository, echoManifest(), bytes.Join(append(parts, parts[:10]...), nil), registrytest.Key(b))
	peak := series{name: "300 MB, peak memory"}
	b.report(ms, b.alternate(contender{"300 MB", func() float64 {
		home := b.tempDir()
		defer os.RemoveAll(home)
		cmd, highest := b.openclaw(home, "pull", repository), 0.0
		check(cmd.Start())
		return milliseconds(func() {
			// Read while it lives: the figure that wait4 gives includes this process's memory before the exec.
			for high := peakMiB(cmd.Process.Pid); high > 0; high = peakMiB(cmd.Process.Pid) {
				highest = high
				time.Sleep(2 * time.Millisecond)
			}
			check(cmd.Wait())
			peak.samples = append(peak.samples, highest)
		})
	}})...)
	b.report(mib, peak)
}

// peakMiB is 0 once the process has exited.
func peakMiB(pid int) (kib float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}
