//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// llamaServer is a real llama-server with a blank model.
type llamaServer struct {
	*daemon
	address string
}

func startLlamaServer(t *testing.T) llamaServer {
	program := os.Getenv("OPENCLAW_TEST_LLAMA_SERVER")
	if program == "" {
		t.Skip("run .ci/full llama")
	}
	m := newMachine(t)
	model := filepath.Join(m.dir, "blank.gguf")
	noError(t, os.WriteFile(model, blankModel(), 0o600))
	d := m.newDaemon()
	server := exec.Command(program, "--model", model, "--jinja", "--offline", "--host", "127.0.0.1", "--port", "0", "--threads", "1", "--parallel", "1")
	server.Env, server.Stdout, server.Stderr = d.cmd.Env, d.cmd.Stderr, d.cmd.Stderr
	d.cmd, d.stop = server, func() { _, _ = server.Process.Kill(), server.Wait() }
	noError(t, server.Start())
	d.logs("server is listening")
	return llamaServer{d, regexp.MustCompile(`server is listening on (\S+)`).FindStringSubmatch(d.log())[1]}
}

// offer has the model call one of tools, and returns why the server would not, if so.
func (s llamaServer) offer(tools map[string]json.RawMessage) (refusal string) {
	var functions []any
	for name, parameters := range tools {
		functions = append(functions, map[string]any{"type": "function", "function": map[string]any{"name": name, "parameters": parameters}})
	}
	body, err := json.Marshal(map[string]any{
		"messages": []any{map[string]string{"role": "user", "content": "Go."}}, "tools": functions, "tool_choice": "required", "max_tokens": 1,
	})
	noError(s.t, err)
	logged := len(s.log())
	response, err := http.Post(s.address+"/v1/chat/completions", "application/json", bytes.NewReader(body))
	noError(s.t, err)
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Sprintf("%s %.300s", response.Status, answer)
	}
	// Some versions go on without a grammar, and say so only in their log.
	return regexp.MustCompile(`.*(error parsing|failed to parse) grammar.*`).FindString(s.log()[logged:])
}

func TestLlamaServerTakesTheToolsThatItIsShown(t *testing.T) {
	s := startLlamaServer(t)
	files, err := schema.Find(filepath.Join(checkout, "manifests"))
	noError(t, err)
	written, shown := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for _, file := range files {
		source, err := schema.Load(file)
		noError(t, err)
		for name, tool := range source.Manifest.Tools {
			written[name], shown[name] = tool.InputSchema, jsoncheck.Portable(tool.InputSchema)
		}
	}
	if refusal := s.offer(shown); refusal != "" || len(shown) < 7 {
		t.Errorf("the %d tools of the bundled plugins: %s", len(shown), refusal)
	}
	if refusal := s.offer(written); refusal == "" {
		t.Error("it takes the schemas as they are written too, so this shows nothing")
	}

	for property := range strings.Lines(`true
		false
		{"type":"array"}
		{"type":"object"}
		{"description":"Anything."}
		{"type":"array","prefixItems":[{"type":"integer"},{"type":"integer"}],"items":false}
		{"type":"array","items":[{"type":"integer"},{"type":"string"}],"additionalItems":false}
		{"type":"string","maxLength":16384}
		{"type":"string","maxLength":1000}
		{"type":"array","maxItems":1000,"items":{"type":"string","maxLength":1000}}
		{"type":"object","properties":{"b":{"type":"string","maxLength":2000}}}
		{"type":"string","nullable":true}
		{"type":"string","format":"date-time"}
		{"type":"string","pattern":"^[a-z]+$"}
		{"type":"string","pattern":"^[a-z.]{1,9}(\\.x|\\(y\\))?$"}
		{"type":"string","pattern":"^([a-z]{1,900} ){1,900}$"}
		{"type":"string","pattern":"[a-z]"}
		{"type":"string","pattern":"^\\d+$"}
		{"type":"string","pattern":"^[\\w-]+\\.x$"}
		{"type":"string","pattern":"^(?!x).*$"}
		{"type":"string","pattern":"^(?:a|b)+$"}
		{"type":"string","pattern":"^a\\/b$"}
		{"type":"string","pattern":"^.{1,5000}$"}
		{"not":{"type":"string"}}
		{"minimum":1}
		{"type":"integer","minimum":-9223372036854775808,"maximum":18446744073709551615}`) {
		whole := json.RawMessage(`{"type":"object","properties":{"a":` + strings.TrimSpace(property) + `}}`)
		if refusal := s.offer(map[string]json.RawMessage{"t": jsoncheck.Portable(whole)}); refusal != "" {
			t.Errorf("%s: %s", strings.TrimSpace(property), refusal)
		}
	}
}
