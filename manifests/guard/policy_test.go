package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/sdktest"
)

func callOf(tool, args string) sdk.ToolCall {
	return sdk.ToolCall{Session: sdk.Session{AgentID: "main", SessionKey: "agent:main:main"}, Tool: tool, Args: json.RawMessage(args)}
}

func TestManifestMatchesCode(t *testing.T) { sdktest.Check(t, ".") }

func TestWhatARuleMatches(t *testing.T) {
	for _, c := range []struct {
		argument, pattern string
		denied, allowed   []string
	}{
		{"path", "^/etc/", []string{
			`{"path":"/etc/x"}`, `{"PATH":"/ETC/x"}`, `{"p\u0061th":"\/etc/x"}`, `{"a":1,"b":[{"c":{"Path":"/etc/x"}}]}`,
			`{"path":["/tmp",["/etc/x"]]}`, `{"path":{"to":"/etc/x"}}`, `{"path":{"/etc/x":true}}`, `{"file.path":"/etc/x"}`,
		}, []string{
			`{}`, `{"path":"/tmp/etc/"}`, `{"paths":"/etc/x"}`, `{"path":{},"other":"/etc/x"}`, `{"a":"path","b":"/etc/x"}`,
		}},
		// encoding/json takes the Kelvin sign for k, and the long s for s.
		{"keys", "x", []string{`{"\u212Aey\u017F":"x"}`}, []string{`{"key":"x"}`}},
		{"git.force", "true", []string{`{"git":{"force":true}}`, `{"x":{"GIT":[{"force":true}]}}`, `{"git.force":true}`},
			[]string{`{"force":true}`, `{"git":{"force":false}}`, `{"git":{"a":1},"force":true}`, `{"git":{"x":{"force":true}}}`}},
		{"force", "", []string{`{"force":null}`, `{"a":{"force":[]}}`}, []string{`{"a":"force"}`}},
		{"", "rm.+-rf", []string{`{"a":"rm\n-rf"}`, `{"a":[1,{"b":"rm -rf"}]}`, `{"env":{"rm -rf":1}}`}, []string{`{"a":"rm"}`}},
		{"n", "^1000$", []string{`{"n":1000}`, `{"n":1e3}`, `{"n":1000.0}`, `{"n":"1000"}`}, []string{`{"n":100}`, `{"n":1e9999999}`}},
		{"id", "(?-i)^Root$", []string{`{"id":"Root"}`}, []string{`{"id":"root"}`}},
		{"", "", []string{`{}`}, nil},
	} {
		p := newPolicy([]rule{{Tool: "Files_*", Argument: c.argument, Pattern: c.pattern}})
		for want, all := range map[bool][]string{true: c.denied, false: c.allowed} {
			for _, args := range all {
				if got, err := p.firstMatch(callOf("files_read", args)); err != nil || (got != nil) != want {
					t.Errorf("argument %q, pattern %q, on %s: denied %t, %v", c.argument, c.pattern, args, got != nil, err)
				}
				if got, _ := p.firstMatch(callOf("my_files_read", args)); got != nil {
					t.Errorf("another tool was denied for %s", args)
				}
			}
		}
	}
}

func TestARuleCanNameAgentAndCaller(t *testing.T) {
	p := newPolicy([]rule{{Tool: "shell", Agent: "support*"}, {Tool: "sql", Agent: "ops", Caller: "ci"}})
	for text, denied := range map[string]bool{
		"shell support-eu ": true, "shell Support ci": true, "shell main ci": false,
		"sql ops ci": true, "sql ops ": false, "sql ops cd": false, "sql main ci": false,
	} {
		words := strings.Split(text, " ")
		call := callOf(words[0], "{}")
		call.AgentID, call.Caller = words[1], words[2]
		if got, err := p.firstMatch(call); err != nil || (got != nil) != denied {
			t.Errorf("%q: denied %t, %v", text, got != nil, err)
		}
	}
}

func TestVerdicts(t *testing.T) {
	p := sdktest.Start(t, ".", sdktest.Options{Config: map[string]any{"deny": []map[string]string{
		{"tool": "github_*", "argument": "action", "pattern": "create", "reason": "agents only read"},
		{"tool": "shell"},
		{"tool": "notes_add", "argument": "absent", "pattern": "(unclosed"},
	}}})
	for _, c := range []struct{ tool, args, reason string }{
		{"github_pr", `{"action":"create"}`, "agents only read"},
		{"github_pr", `{"action":"get"}`, ""},
		{"github_pr", `{"a":"` + strings.Repeat("x", 15<<20) + `","z":{"Action":"create"}}`, "agents only read"},
		{"shell", `{}`, "denied by the rule deny.1"},
		{"notes_add", `{}`, "the rule deny.2 denies every call of notes_add until its pattern is fixed in the guard's config: error parsing regexp: missing closing ): `(unclosed`"},
		{"notes_search", `{}`, ""},
	} {
		verdict, err := p.BeforeToolCall(callOf(c.tool, c.args))
		if err != nil || verdict.Block != (c.reason != "") || verdict.Reason != c.reason {
			t.Errorf("%s %.40s: %+v, %v", c.tool, c.args, verdict, err)
		}
	}
}
