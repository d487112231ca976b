//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/cmd/bench/internal/echo"
)

const (
	floodCallers = 64
	floodBytes   = 16_000_000
	// A host that passes capMiB is killed, as under a container's limit.
	capMiB = 1024
)

// flood is a kind of large call. Its answer must hold want.
type flood struct {
	name, tool string
	args       []byte
	want       string
	callers    int
	unread     bool
	boundMiB   float64
}

func benchMemory(b *bench) {
	home, text := b.home("", nil, manifest("echo", "echo:echo repeat")), echo.Document(floodBytes)
	const echoed = "no other, at start."
	large := fmt.Appendf(nil, `{"times":%d}`, floodBytes)
	values := []byte(`{"rows":[` + strings.Repeat(`{"a":1},`, floodBytes/8) + `{"a":1}]}`)
	for _, f := range []flood{
		{"64 send 16 MB and read it back", "echo", text, echoed, floodCallers, false, 512},
		{"64 send 16 MB and never read", "echo", text, "", floodCallers, true, 512},
		{"64 never read a 16 MB result", "repeat", large, "", floodCallers, true, 512},
	} {
		for _, path := range []string{"/tools/invoke", "/mcp"} {
			b.measureFlood(f.name+", "+path, f.boundMiB, func() (float64, float64) { return b.floodGateway(home, path, f) })
		}
	}
	// Clients take no result this large on stdio.
	piped := flood{"64 calls of 16 MB, MCP on stdio", "repeat", text, "done", floodCallers, false, 512}
	b.measureFlood(piped.name, piped.boundMiB, func() (float64, float64) { return b.floodStdio(home, piped), 0 })
	many := flood{"16 MB in 2 million objects", "repeat", values, "done", 1, false, 8.0 * floodBytes / (1 << 20)}
	for _, path := range []string{"/tools/invoke", "/mcp"} {
		b.measureFlood(many.name+", "+path, many.boundMiB, func() (float64, float64) { return b.floodGateway(home, path, many) })
	}
}

func (b *bench) measureFlood(name string, boundMiB float64, run func() (peakMiB, slowestMs float64)) {
	slowest := series{name: "... the slowest small call beside them"}
	peak := b.alternate(contender{name, func() float64 {
		peak, took := run()
		slowest.samples = append(slowest.samples, took)
		return peak
	}})[0]
	if b.compare(mib, 1, peak, series{"the bound", []float64{boundMiB}}); slowest.summary().Median > 0 {
		b.report(ms, slowest)
	}
}

// watchPeak kills the host if it passes the cap. The function that it returns gives the host's peak so far.
func watchPeak(ctx context.Context, host *exec.Cmd) func() float64 {
	peak := func() (kib float64) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", host.Process.Pid))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		_, _ = fmt.Sscan(rest, &kib)
		return kib / 1024
	}
	go func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			if peak() > capMiB {
				fmt.Fprintln(os.Stderr, "the host passed", capMiB, "MiB")
				_ = host.Process.Kill()
				return
			}
		}
	}()
	return peak
}

func (b *bench) floodGateway(home, path string, f flood) (peakMiB, slowestMs float64) {
	s := b.serve(home)
	defer s.stop()
	s.await(invocation(echo.Document(small)))
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	peak := watchPeak(ctx, s.Cmd)

	body := callBody(path, 1, f.tool, f.args)
	var callers errgroup.Group
	for range f.callers {
		callers.Go(func() error { return s.floodCall(path, body, f) })
	}
	done := make(chan error, 1)
	go func() { done <- callers.Wait() }()
	smallCall := callBody(path, 1, "echo", []byte(`{"text":"beside"}`))
	for {
		slowestMs = max(slowestMs, milliseconds(func() { check(s.floodCall(path, smallCall, flood{want: "beside"})) }))
		select {
		case err := <-done:
			check(err)
			return peak(), slowestMs
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func callBody(path string, id int, tool string, args []byte) []byte {
	if path == "/mcp" {
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, args)
	}
	return fmt.Appendf(nil, `{"tool":%q,"args":%s}`, tool, args)
}

// floodCall makes one call on a connection of its own. One that is unread ends when the host has cut it off.
func (s *server) floodCall(path string, body []byte, f flood) error {
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(5 * time.Minute))
	session := ""
	if path == "/mcp" {
		header, err := s.postOn(conn, path, "", []byte(initializeMCP), "serverInfo")
		if err != nil {
			return err
		}
		session = "Mcp-Session-Id: " + header.Get("Mcp-Session-Id") + "\r\n"
	}
	if f.unread {
		if err := s.send(conn, path, session, body); err != nil {
			return err
		}
		return awaitCut(conn)
	}
	_, err = s.postOn(conn, path, session, body, f.want)
	return err
}

const initializeMCP = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":` +
	`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`

func (s *server) send(conn net.Conn, path, headers string, body []byte) error {
	head := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json\r\n%sContent-Length: %d\r\n\r\n", path, s.address, token, headers, len(body))
	_, err := (&net.Buffers{head, body}).WriteTo(conn)
	return err
}

// postOn demands a 200 with want near its start, and reads all of it.
func (s *server) postOn(conn net.Conn, path, headers string, body []byte, want string) (http.Header, error) {
	// A refusal may come before the body is sent, and says more than the broken pipe.
	sending := s.send(conn, path, headers, body)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return nil, errors.Join(sending, err)
	}
	defer response.Body.Close()
	start, err := io.ReadAll(io.LimitReader(response.Body, 4<<10))
	if err == nil && (response.StatusCode != http.StatusOK || !bytes.Contains(start, []byte(want))) {
		err = fmt.Errorf("a call was answered %s: %.300s", response.Status, start)
	}
	_, rest := io.Copy(io.Discard, response.Body)
	return response.Header, errors.Join(err, rest)
}

// awaitCut reads nothing until the host has closed its end, which then answers a write with a reset.
func awaitCut(conn net.Conn) error {
	for {
		time.Sleep(250 * time.Millisecond)
		if _, err := conn.Write([]byte("\n")); errors.Is(err, os.ErrDeadlineExceeded) {
			return errors.New("a caller that never read was not cut off")
		} else if err != nil {
			break
		}
	}
	start := make([]byte, 512)
	if n, _ := conn.Read(start); !bytes.HasPrefix(start, []byte("HTTP/1.1 200")) || bytes.Contains(start, []byte(`"isError"`)) {
		return fmt.Errorf("a caller that never read had no result to read: %s", start[:n])
	}
	return nil
}

// floodStdio sends every call before any is answered.
func (b *bench) floodStdio(home string, f flood) (peakMiB float64) {
	cmd := b.openclaw(home, "mcp")
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	peak := watchPeak(ctx, cmd)
	go func() {
		fmt.Fprintln(in, initializeMCP)
		for id := range f.callers {
			_, _ = in.Write(append(callBody("/mcp", id+1, f.tool, f.args), '\n'))
		}
	}()
	answers := bufio.NewReaderSize(out, 1<<20)
	must(answers.ReadBytes('\n'))
	for range f.callers {
		if answer := must(answers.ReadBytes('\n')); !bytes.Contains(answer, []byte(f.want)) {
			b.Fatalf("a call was answered: %.300s", answer)
		}
	}
	return peak()
}
