//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/openclaw-go/openclaw/cmd/bench/internal/echo"
)

// nodeEcho is the echo tool as the smallest MCP server.
const nodeEcho = `
const results = {
  initialize: () => ({protocolVersion: '2025-06-18', capabilities: {tools: {}}, serverInfo: {name: 'echo', version: '1'}}),
  'tools/list': () => ({tools: [{name: 'echo', inputSchema: ` + echo.Schema + `}]}),
  'tools/call': (params) => ({content: [{type: 'text', text: JSON.stringify(params.arguments)}]}),
};
require('readline').createInterface({input: process.stdin}).on('line', (line) => {
  const {id, method, params} = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, result: results[method](params)}));
});`

// nodeEchoFolder writes a Node plugin that has this many more files of 4 kB.
func (b *bench) nodeEchoFolder(files int) string {
	dir := b.tempDir()
	writeFile(filepath.Join(dir, "package.json"), "{}")
	writeFile(filepath.Join(dir, "server.cjs"), nodeEcho)
	writeFile(filepath.Join(dir, "plugin.json"), `{"apiVersion": "openclaw.plugin/v1", "id": "echo", "version": "1.0.0",
		"description": "Echoes.", "mcp": {"runtime": "node", "entry": "server.cjs"}}`)
	for i := range files {
		writeFile(filepath.Join(dir, "lib", fmt.Sprint(i/500), fmt.Sprint(i/20), fmt.Sprint(i, ".js")), strings.Repeat(fmt.Sprintf("// %4d\n", i%10_000), 500))
	}
	return dir
}

func benchHosted(b *bench) {
	home, dir := b.home("", nil), b.nodeEchoFolder(0)
	output(b.openclaw(home, "capture", dir))
	output(b.openclaw(home, "install", "--yes", dir))
	b.throughEachInterface(home, nil)
}

func benchTrees(b *bench) {
	for _, files := range []int{0, 20_000} {
		dir, size := b.nodeEchoFolder(files), fmt.Sprintf(", %d files", files+2)
		var home string
		step := func(name, want string, args ...string) contender {
			return timed(name+size, func() *exec.Cmd {
				if name == "capture" {
					home = b.tempDir()
				}
				return b.openclaw(home, args...)
			}, want)
		}
		b.report(ms, b.alternate(
			step("capture", "echo", "capture", dir), step("publish", "published", "publish", dir),
			step("install", "installed", "install", "--yes", "echo"), step("call", `"hi"`, "call", "echo", "text=hi"))...)
	}
}
