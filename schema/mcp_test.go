package schema

import (
	"bytes"
	"fmt"
	"testing"
)

const serverSettings = `"configSchema": {"type": "object", "additionalProperties": false,
	"properties": {"token": {}, "url": {}, "dirs": {}, "db": {}}}, "secrets": ["token", "db.password"]}`

func withServer(members string) string {
	return jsonHead + `"mcp": {` + members + `}, ` + serverSettings
}

func TestServerFaults(t *testing.T) {
	const node, native = `"runtime": "node", "entry": "a.js", `, `"runtime": "native", `
	checkFaults(t, JSONFile, [][]string{
		{withServer(node + `"args": ["${config.token}", ["--dir", "${stateDir}"], "$${HOME}"]`)},
		{withServer(native + `"entry": "./cmd/server", "env": {"TOKEN": "${config.token}"}, "args": ["${config.db.host}"]`)},
		{withServer(`"runtime": "python"`), `2:*mcp.runtime: *`},
		{withServer(`"runtime": "node"`), `2:*mcp.entry: a Node server needs the path of its script*`},
		{withServer(`"runtime": "node", "entry": "../a.js"`), `2:*is not a path inside the plugin's folder*`},
		{withServer(`"runtime": "node", "entry": "/a.js"`), `2:*is not a path inside the plugin's folder*`},
		{withServer(native + `"entry": "-toolexec=x"`), `2:*is not a Go package*`},
		{withServer(native + `"entry": "./..."`), `2:*is not a Go package*`},
		{withServer(node + `"args": ["${workspace}"]`), `2:*mcp.args*may not open it*`},
		{withServer(node + `"env": {"A": "${HOME}"}`), `2:*"${HOME}" is not a placeholder*`},
		{withServer(node + `"env": {"A=B": "c"}`), `2:*is not a valid name*`},
		{withServer(node + `"args": ["${config.tokn}"]`), `2:*has no key tokn*`},
		{withServer(native + `"args": [["--token", "x${config.token}"]]`), `2:*token is a secret*mcp.env*`},
		{withServer(native + `"args": ["${config.db}"]`), `2:*db is a secret*`},
		{jsonHead + `"mcp": {"runtime": "native"}, "hooks": {"agent_end": {}}}`, `2:*an MCP server offers only tools*`},
	})
}

func TestServerDefaultsStayOutOfTheCanonicalForm(t *testing.T) {
	bare, _ := Parse([]byte(withServer(`"runtime": "native"`)))
	spelt, err := Parse([]byte(withServer(`"runtime": "native", "entry": ".", "args": [], "env": {}, "omit": [], "instructions": ""`)))
	if err != nil || !bytes.Equal(bare.Canonical(), spelt.Canonical()) {
		t.Errorf("%v\n%s\n%s", err, bare.Canonical(), spelt.Canonical())
	}
}

func TestServerExpand(t *testing.T) {
	m, err := Parse([]byte(withServer(`"runtime": "node", "entry": "a.js",
		"args": ["--url=${config.url}", ["--token", "${config.token}"], ["--dirs", "${config.dirs}"], "$${x}"],
		"env": {"TOKEN": "Bearer ${config.token}", "FILE": "${stateDir}/memory.json"}`)))
	if err != nil {
		t.Fatal(err)
	}
	for config, want := range map[string]string{
		`{"url": 1.5, "dirs": []}`: `["--url=1.5" "${x}"] ["FILE=/s/memory.json"] <nil>`,
		`{"url": "${stateDir}", "token": "", "dirs": ["a b", "c"]}`: `["--url=${stateDir}" "--token" "" "--dirs" "a b" "c" "${x}"] ` +
			`["FILE=/s/memory.json" "TOKEN=Bearer "] <nil>`,
		`{"token": "t"}`:      `[] [] its server's arguments need the setting url, which is not set`,
		`{"url": "a\u0000b"}`: `[] [] an argument or variable of its server holds a NUL character, which no program can be given`,
	} {
		args, env, err := m.MCP.Expand(ServerValues{Config: []byte(config), StateDir: "/s"})
		if got := fmt.Sprintf("%q %q %v", args, env, err); got != want {
			t.Errorf("%s:\n got %s\nwant %s", config, got, want)
		}
	}
}
