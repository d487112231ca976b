//go:build linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// mcpClient only writes and reads lines, so that it takes little of the cores that it shares with the server.
type mcpClient struct {
	*server
	in     io.Writer
	out    *bufio.Reader
	lastID int
}

// startMCP starts a server on standard input and output, and sends it the start of the handshake.
func (b *bench) startMCP(cmd *exec.Cmd) *mcpClient {
	c := &mcpClient{
		server: &server{Cmd: cmd, log: must(os.Create(filepath.Join(b.tempDir(), "log")))},
		in:     must(cmd.StdinPipe()), out: bufio.NewReaderSize(must(cmd.StdoutPipe()), 4<<20),
	}
	cmd.Stderr, cmd.SysProcAttr = c.log, &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	check(cmd.Start())
	b.Cleanup(c.stop)
	c.send("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	return c
}

// ready finishes the handshake.
func (c *mcpClient) ready() *mcpClient {
	c.receive(`"protocolVersion"`)
	must(io.WriteString(c.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"))
	return c
}

func (c *mcpClient) send(method, params string) {
	c.lastID++
	must(fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.lastID, method, params))
}

// receive returns the next answer, which must hold want. It is good until the next call.
func (c *mcpClient) receive(want string) []byte {
	for {
		line, err := c.out.ReadSlice('\n')
		if err == nil && bytes.Contains(line[:min(len(line), 64)], []byte(`"method":"notifications/`)) {
			continue
		}
		if err != nil || !holds(line, want) || bytes.Contains(line, []byte(`"isError":true`)) {
			log, _ := os.ReadFile(c.log.Name())
			check(fmt.Errorf("%s: want %.100s, got %.1000s\n%.3000s", c.Cmd, want, line, log))
		}
		return line
	}
}

// holds reports whether want is where its start first occurs in line. A search for all of a long text is slow.
func holds(line []byte, want string) bool {
	at := bytes.Index(line, []byte(want[:min(len(want), 32)]))
	return at >= 0 && len(line)-at >= len(want) && string(line[at:at+len(want)]) == want
}

func (c *mcpClient) call(tool, args, want string) {
	c.send("tools/call", `{"name":"`+tool+`","arguments":`+args+`}`)
	c.receive(want)
}
