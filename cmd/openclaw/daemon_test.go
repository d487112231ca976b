//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
)

// daemon is a running `openclaw serve` or `openclaw mcp`.
type daemon struct {
	*machine
	cmd     *exec.Cmd
	logFile string
	// ask calls a witness.
	ask func(tool string) (testimony, error)
	// stop ends it in the ordinary way, and demands that it exits 0.
	stop func()

	url, token  string       // of serve
	listChanges atomic.Int32 // that mcp has announced
}

func (m *machine) newDaemon(args ...string) *daemon {
	d := &daemon{machine: m, cmd: m.command(args...), logFile: filepath.Join(m.t.TempDir(), "log")}
	log, err := os.Create(d.logFile)
	noError(m.t, err)
	d.cmd.Stderr = log
	m.t.Cleanup(func() {
		if d.cmd.Process != nil && d.cmd.ProcessState == nil {
			d.stop()
		}
		_ = log.Close()
	})
	return d
}

func (m *machine) startServe(flags ...string) *daemon {
	d := m.newDaemon(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}
	d.stop = func() {
		noError(m.t, d.cmd.Process.Signal(syscall.SIGTERM))
		noError(m.t, d.cmd.Wait())
	}
	d.ask = func(tool string) (testimony, error) {
		request, _ := http.NewRequest(http.MethodPost, d.url+"/tools/invoke", strings.NewReader(`{"tool":"`+tool+`"}`))
		request.Header.Set("Authorization", "Bearer "+d.token)
		response, err := client.Do(request)
		if err != nil {
			return testimony{}, err
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		var answer struct {
			Result struct{ StructuredContent testimony }
		}
		if response.StatusCode != http.StatusOK {
			return testimony{}, fmt.Errorf("%s %s", response.Status, body)
		}
		err = json.Unmarshal(body, &answer)
		return answer.Result.StructuredContent, err
	}
	noError(m.t, d.cmd.Start())
	d.logs("listening")
	found := regexp.MustCompile(`(http://[\d.:]+).*tokenFile[=":]+([^"\n]+)`).FindStringSubmatch(d.log())
	token, err := os.ReadFile(found[2])
	noError(m.t, err)
	d.url, d.token = found[1], strings.TrimSpace(string(token))
	return d
}

func (m *machine) startMCP(flags ...string) *daemon {
	d := m.newDaemon(append([]string{"mcp"}, flags...)...)
	client := mcpsdk.NewClient(&mcpsdk.Implementation{Name: "test"}, &mcpsdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcpsdk.ToolListChangedRequest) { d.listChanges.Add(1) },
	})
	session, err := client.Connect(m.t.Context(), &mcpsdk.CommandTransport{Command: d.cmd, TerminateDuration: time.Minute}, nil)
	noError(m.t, err)
	d.stop = func() { noError(m.t, session.Close()) }
	d.ask = func(tool string) (answer testimony, err error) {
		result, err := session.CallTool(m.t.Context(), &mcpsdk.CallToolParams{Name: tool})
		if err != nil {
			return answer, err
		}
		text := result.Content[0].(*mcpsdk.TextContent).Text
		if result.IsError {
			return answer, errors.New(text)
		}
		err = json.Unmarshal([]byte(text), &answer)
		return answer, err
	}
	return d
}

func (d *daemon) log() string {
	text, _ := os.ReadFile(d.logFile)
	return string(text)
}

// until waits for what look returns to have want in it.
func (d *daemon) until(want string, look func() string) {
	d.t.Helper()
	for giveUp := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if got := look(); strings.Contains(got, want) {
			return
		} else if time.Now().After(giveUp) {
			others := regexp.MustCompile(`(?m)^.*tool call.*\n`).ReplaceAllString(d.log(), "")
			d.t.Fatalf("gave up waiting for %q in: %.500s\nthe log:\n%s", want, got, others)
		}
	}
}

func (d *daemon) logs(want string) {
	d.t.Helper()
	d.until(want, d.log)
}

// answer is "VERSION TOKEN" from a witness, or the error.
func (d *daemon) answer(tool string) string {
	got, err := d.ask(tool)
	if err != nil {
		return "error: " + err.Error()
	}
	return got.Version + " " + got.Config.Token
}

func (d *daemon) comesToAnswer(tool, want string) {
	d.t.Helper()
	d.until(want, func() string { return d.answer(tool) })
}

// pidOf is the process of a plugin, as the host has recorded it. It is 0 if there is none.
func (d *daemon) pidOf(id string) int {
	var status loader.PluginStatus
	recorded, _ := os.ReadFile(filepath.Join(d.stateDir(), "status", id+".json"))
	_ = json.Unmarshal(recorded, &status)
	return status.PID
}

func (d *daemon) runningPID(id string) (pid int) {
	d.t.Helper()
	d.until("true", func() string { pid = d.pidOf(id); return fmt.Sprint(pid != 0) })
	return pid
}

func (m *machine) stateDir() string {
	cfg, err := config.Load(config.Options{Home: m.home})
	noError(m.t, err)
	return cfg.StateDir
}

func isAlive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func bothDaemons(t *testing.T, test func(*testing.T, *vendor, *daemon)) {
	t.Parallel()
	for name, start := range map[string]func(*machine, ...string) *daemon{"serve": (*machine).startServe, "mcp": (*machine).startMCP} {
		t.Run(name, func(t *testing.T) {
			v := newVendor(t)
			test(t, v, start(newMachine(t)))
		})
	}
}
