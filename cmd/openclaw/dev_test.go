package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/loader"
)

func TestDevSwapsOnSaveAndKeepsTheLastGoodBuild(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("openclaw.yaml", "gateway: {token: a-token-for-this-test}\n")
	m.ok("init", "greeter")
	edit := func(name, from, to string) {
		file := filepath.Join(m.dir, "greeter", name)
		text, err := os.ReadFile(file)
		noError(t, err)
		says(t, string(text), from)
		// As editors save: to a new file, renamed over the old.
		noError(t, os.WriteFile(file+"~", []byte(strings.Replace(string(text), from, to, 1)), 0o644))
		noError(t, os.Rename(file+"~", file))
	}
	edit("main.go", "func main", "fnuc main")

	dev := m.command("dev", "greeter", "--listen", "127.0.0.1:0")
	dev.Env = append(append(dev.Env, "PATH="+os.Getenv("PATH")), goEnv...)
	stderr, err := dev.StderrPipe()
	noError(t, err)
	noError(t, dev.Start())
	defer func() { _ = dev.Process.Kill() }()
	defer time.AfterFunc(5*time.Minute, func() { _ = dev.Process.Kill() }).Stop()
	lines, seen := bufio.NewScanner(stderr), ""
	await := func(pattern string) string {
		t.Helper()
		for lines.Scan() {
			seen += lines.Text() + "\n"
			if found := regexp.MustCompile(pattern).FindString(lines.Text()); found != "" {
				return found
			}
		}
		t.Fatalf("dev ended without saying %q:\n%s", pattern, seen)
		return ""
	}
	url := await(`http://\S+/tools/invoke`)
	greeting := func() string {
		request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(`{"tool": "greet", "args": {"name": "Ada"}}`))
		request.Header.Set("Authorization", "Bearer a-token-for-this-test")
		response, err := http.DefaultClient.Do(request)
		noError(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}

	await(`main.go:9:1: syntax error`)
	edit("main.go", "fnuc main", "func main")
	await("Serving greeter 0.1.0")
	says(t, greeting(), "Hello, Ada!")

	for _, mistake := range []struct{ file, from, to, message string }{
		{"main.go", `"Hello, "`, `Hello`, `undefined: Hello`},
		{"plugin.cue", "readOnly", "readOnyl", `plugin.cue:8:2: .*readOnly`},
		{"plugin.cue", "tools: greet", "tools: wave: {}\ntools: greet", `missing method Wave`},
	} {
		edit(mistake.file, mistake.from, mistake.to)
		await(mistake.message)
		says(t, greeting(), "Hello, Ada!")
		edit(mistake.file, mistake.to, mistake.from)
		await("Serving greeter")
	}

	// An undeclared name is refused before it is resolved, and the author is told although the code drops the error.
	edit("main.go", `return "Hello, "`, `sdk.Dial(context.Background(), "tcp", "localhost:1")`+"\n"+`return "Howdy, "`)
	await("Serving greeter")
	says(t, greeting(), "Howdy, Ada!")
	if loader.Sandbox().Available {
		await(`permissions.*localhost:1`)
	}
	noError(t, dev.Process.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, stderr)
	noError(t, dev.Wait())
}
