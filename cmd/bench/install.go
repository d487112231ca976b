//go:build linux

package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/openclaw-go/openclaw/registry/registrytest"
)

const fleetSize = 20

// executables returns distinct plugins of 10 MB: the benchmark's, each followed by another stretch of real Go code.
func (b *bench) executables() [][]byte {
	tools := strings.TrimSpace(string(output(exec.Command("go", "env", "GOTOOLDIR"))))
	plugin, filler := must(os.ReadFile(b.program("plugin"))), must(os.ReadFile(filepath.Join(tools, "compile")))
	all := make([][]byte, fleetSize)
	for i := range all {
		all[i] = append(bytes.Clone(plugin), filler[2<<20+i<<18:][:10_000_000-len(plugin)]...)
	}
	return all
}

// fleetHome installs the executables from a registry, which gives the config and lock of a team.
func (b *bench) fleetHome(host string, executables [][]byte) string {
	return b.home(host+"/openclaw", func(i int) []byte { return executables[i] }, manifests(fleetSize, "p", "echoes:3")...)
}

// pushForPeers publishes each executable as a .tar.gz, a signed .tar.zst, a raw file and a Helm chart.
// It returns the folder of cosign's key.
func (b *bench) pushForPeers(host string, executables [][]byte) (keys string) {
	keys = b.tempDir()
	output(commandIn(keys, "bash", "-ec", `COSIGN_PASSWORD= cosign generate-key-pair
		cosign trusted-root create --out root.json; cosign signing-config create --out signing.json`))
	for i, executable := range executables {
		dir, name := b.tempDir(), fmt.Sprint("p", i)
		writeFile(filepath.Join(dir, name, "plugin"), executable)
		writeFile(filepath.Join(dir, "chart.json"), `{"apiVersion": "v2", "name": "`+name+`", "version": "1.0.0"}`)
		output(commandIn(dir, "bash", "-ec", `
			tar czf $1.tar.gz $1; tar --zstd -cf $1.tar.zst $1
			oras push --plain-http $0/gz/$1:1.0.0 $1.tar.gz:application/vnd.oci.image.layer.v1.tar+gzip
			oras push --plain-http $0/zst/$1:1.0.0 $1.tar.zst
			COSIGN_PASSWORD= cosign sign -y --key $2/cosign.key --signing-config $2/signing.json --trusted-root $2/root.json \
				$0/zst/$1@$(oras resolve --plain-http $0/zst/$1:1.0.0)
			oras push --plain-http $0/raw/$1:1.0.0 $1/plugin
			oras push --plain-http $0/helm/$1:1.0.0 --config chart.json:application/vnd.cncf.helm.config.v1+json \
				$1.tar.gz:application/vnd.cncf.helm.chart.content.v1.tar+gzip`, host, name, keys))
	}
	return keys
}

// fetchers are shell commands that fetch plugin $1 from registry $0.
var fetchers = []struct{ name, script string }{
	{"oras, .tar.gz", `oras pull --plain-http $0/gz/$1:1.0.0 && tar xzf $1.tar.gz`},
	{"crane, .tar.gz", `crane export $0/gz/$1:1.0.0 - | tar x`},
	{"helm, .tar.gz", `helm pull --plain-http oci://$0/helm/$1 --version 1.0.0 && tar xzf $1-1.0.0.tgz`},
	{"oras, .tar.zst, cosign verify", `cosign verify --key $KEYS/cosign.pub --insecure-ignore-tlog --trusted-root $KEYS/root.json $0/zst/$1:1.0.0 &&
		oras pull --plain-http $0/zst/$1:1.0.0 && tar --zstd -xf $1.tar.zst`},
	{"oras, .tar.zst", `oras pull --plain-http $0/zst/$1:1.0.0 && tar --zstd -xf $1.tar.zst`},
	{"oras, raw files", `oras pull --plain-http $0/raw/$1:1.0.0`},
}

// fetching is a contender that fills an empty folder with the executables.
func (b *bench) fetching(name string, executables [][]byte, command func(dir string) *exec.Cmd) contender {
	return contender{name, func() float64 {
		dir := b.tempDir()
		defer os.RemoveAll(dir)
		cmd := command(dir)
		syscall.Sync() // or it would wait for what the last contender left unwritten
		took := milliseconds(func() { output(cmd) })
		b.mustHold(dir, executables)
		return took
	}}
}

func (b *bench) mustHold(dir string, executables [][]byte) {
	found := map[[sha256.Size]byte]bool{}
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			found[sha256.Sum256(must(os.ReadFile(path)))] = true
		}
		return err
	}))
	for i, executable := range executables {
		if !found[sha256.Sum256(executable)] {
			b.Fatalf("executable %d is not in %s", i, dir)
		}
	}
}

func benchInstall(b *bench) {
	direct, executables := registrytest.Docker(b), b.executables()
	distant := registrytest.NewProxy(b, direct)
	distant.Use(registrytest.Delay(30 * time.Millisecond))
	team := b.fleetHome(direct.Host, executables)
	keys := b.pushForPeers(direct.Host, executables)

	for _, path := range []struct{ name, host string }{{"direct", direct.Host}, {"+30 ms a request", distant.Host}} {
		contenders := []contender{b.fetching("20 of 10 MB, "+path.name, executables, func(home string) *exec.Cmd {
			for _, file := range []string{"openclaw.yaml", "openclaw.lock"} {
				writeFile(filepath.Join(home, file), strings.ReplaceAll(string(must(os.ReadFile(filepath.Join(team, file)))), direct.Host, path.host))
			}
			// verify reads and checks every executable, as a start does.
			return exec.Command("sh", "-c", `"$0" --home "$1" install --frozen && "$0" --home "$1" verify`, b.program("openclaw"), home)
		})}
		for _, f := range fetchers {
			contenders = append(contenders, b.fetching(f.name, executables, func(dir string) *exec.Cmd {
				cmd := commandIn(dir, "sh", "-c", fmt.Sprintf(`seq -f p%%g 0 %d | xargs -P8 -n1 sh -c "$0" "$1"`, fleetSize-1), f.script, path.host)
				cmd.Env = append(cmd.Environ(), "KEYS="+keys)
				return cmd
			}))
		}
		all := b.alternate(contenders...)
		b.compare(ms, 2, all[0], all[1:4]...)
		b.compare(ms, 3, all[0], all[4])
		b.compare(ms, 0, all[0], all[5])
		b.compare(ms, 0, all[0], all[6])
	}
}
