package schema

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func mustLoad(t *testing.T, path string) *Source {
	t.Helper()
	source, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func TestCanonicalForm(t *testing.T) {
	const want = `{"apiVersion":"openclaw.plugin/v1","channels":{"chat":{"chatTypes":["direct"],"label":"chat"}},` +
		`"configSchema":{"properties":{"n":{"default":1000,"maximum":1e30,"minimum":0.5}},"type":"object"},` +
		`"description":"Grüße <&>\n日本 😀","hooks":{"agent_end":{"priority":0},"before_tool_call":{"may":"block","priority":0}},` +
		`"id":"demo","name":"demo","permissions":{"memoryMiB":256,"workspace":"none"},"routes":{"r":{"auth":"gateway","path":"/"}},` +
		`"tools":{"t":{"description":"","enabledByDefault":true,"inputSchema":{"type":"object"},"optional":false,"readOnly":false}},"version":"1.0.0"}`
	const terseJSON = `{
  "version": "1.0.0", "id": "demo", "apiVersion": "openclaw.plugin/v1",
  "description": "Gr\u00fc\u00dfe \u003c&>\n日本 \ud83d\ude00",
  "tools": {"t": {}}, "channels": {"chat": {}}, "routes": {"r": {"path": "\/"}}, "services": {}, "secrets": [],
  "hooks": {"before_tool_call": {}, "agent_end": {"priority": -0.0}},
  "permissions": {"memoryMiB": 2.56e2, "network": []},
  "configSchema": {"properties": {"n": {"minimum": 5E-1, "default": 1000.00, "maximum": 10e29}}}
}`
	const terseCUE = `package demo

version: "1.0.0"
id: "demo"
apiVersion: "openclaw.plugin/v1"
description: """
  Grüße <&>
  日本 😀
  """
tools: t: {}
channels: chat: textChunkLimit: 0
routes: r: path: *"/" | string
hooks: {before_tool_call: {}, agent_end: {}}
configSchema: properties: n: {minimum: 1/2, default: 1K, maximum: 1_000_000_000_000_000_000_000_000_000_000}
`
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	savings := map[string]func(string) string{
		"plain":  func(s string) string { return s },
		"BOM":    func(s string) string { return "\ufeff" + s },
		"CRLF":   func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"tabs":   func(s string) string { return strings.ReplaceAll(s, "\n  ", "\n\t") },
		"UTF-16": func(s string) string { s, _ = utf16.NewEncoder().String(s); return s },
	}
	for name, save := range savings {
		writeTree(t, "a/plugin.json", save(want), "b/plugin.json", save(terseJSON), "c/plugin.cue", save(terseCUE))
		for _, dir := range []string{"a", "b", "c"} {
			if got := string(mustLoad(t, dir).Manifest.Canonical()); got != want {
				t.Errorf("%s, %s:\n got %s\nwant %s", dir, name, got, want)
			}
		}
	}
	if m, err := Decode([]byte(want)); err != nil || string(m.Canonical()) != want {
		t.Errorf("Decode does not undo Canonical: %v", err)
	}
}

const moduleFile = "module: \"example.com/acme\"\nlanguage: version: \"v0.17.0\"\n"

func TestImports(t *testing.T) {
	writeTree(t, "cue.mod/module.cue", moduleFile,
		"common/common.cue", "package common\n\npermissions: network: [\n\t\"a.example\",\n]\n#Query: {\n\t// The text.\n\tq!: string\n}\n",
		"other/other.cue", "package other\n",
		"p/config.json", `{"properties": {"a": {"type": "string"}}}`,
		"p/plugin.cue", "@extern(embed)\npackage p\nimport \"example.com/acme/common\"\n"+cueHead+
			"permissions: common.permissions\nconfigSchema: _ @embed(file=config.json)\ntools: t: #input: common.#Query\n")
	source := mustLoad(t, "p")
	var files []string
	for _, file := range source.Files {
		files = append(files, filepath.ToSlash(file))
	}
	if want := []string{"common/common.cue", "cue.mod/module.cue", "p/config.json", "p/plugin.cue"}; !slices.Equal(files, want) {
		t.Errorf("read %q, want %q", files, want)
	}
	for path, want := range map[string]string{
		"permissions.network.0":            "common/common.cue:4:2",
		"tools.t.inputSchema.properties.q": "common/common.cue:8:2",
		"configSchema.properties.a":        "p/config.json:1:*",
		"tools.t.optional":                 "p/plugin.cue:7:8",
		"services.none":                    "p/plugin.cue:1:1",
	} {
		if got := filepath.ToSlash(source.Position(strings.Split(path, ".")...).String()); !MatchName(want, got) {
			t.Errorf("%s is at %s, want %s", path, got, want)
		}
	}
	const want = `{"additionalProperties":false,"properties":{"q":{"description":"The text.","type":"string"}},"required":["q"],"type":"object"}`
	if got := string(source.Manifest.Tools["t"].InputSchema); got != want {
		t.Errorf("inputSchema is %s", got)
	}
}

func TestTemplatesAndTheManualsExample(t *testing.T) {
	manual, err := os.ReadFile("../docs/reference/manifest.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```cue\n")
	example, _, _ = strings.Cut(example, "```")
	writeTree(t, "manual/plugin.cue", example, "templates/plugin.cue", cueHead+`
#Reader: {readOnly: true, description: string, #input: {...}}
tools: [Name=string]: description: "The \(Name) tool."
tools: [=~"^list"]: #input: page: int | *1
for kind in ["issues", "pulls"] {
	tools: "list_\(kind)": #input: state!: "open" | "closed"
}
tools: raw: #Reader
`)
	for _, c := range []struct{ dir, tool, want string }{
		{"manual", "github_search", `{"additionalProperties":false,"properties":{"limit":{"default":10,"exclusiveMinimum":0,"type":"integer"},` +
			`"query":{"description":"Words to look for.","type":"string"}},"required":["query"],"type":"object"}`},
		{"templates", "list_pulls", `{"additionalProperties":false,"properties":{"page":{"default":1,"type":"integer"},` +
			`"state":{"enum":["open","closed"],"type":"string"}},"required":["state"],"type":"object"}`},
		{"templates", "raw", `{"type":"object"}`},
	} {
		if got := string(mustLoad(t, c.dir).Manifest.Tools[c.tool].InputSchema); got != c.want {
			t.Errorf("%s: got %s", c.tool, got)
		}
	}
}

func TestReadsNothingOutside(t *testing.T) {
	importing := func(path string) string { return fmt.Sprintf("import x %q\n%sname: x.name\n", path, cueHead) }
	embedding := func(file string) string {
		return fmt.Sprintf("@extern(embed)\npackage p\n%sname: _ @embed(file=%q, type=text)\n", cueHead, file)
	}
	writeTree(t, "outside/x.cue", "package x\nname: \"private\"\n", "outside/plugin.cue", cueHead, "outside/plugin.json", jsonHead+`"name": "private"}`,
		"m/cue.mod/module.cue", moduleFile+`deps: "example.com/remote@v0": v: "v0.1.0"`,
		"n/cue.mod/module.cue", moduleFile,
		"m/remote/plugin.cue", importing("example.com/remote"),
		"n/unknown/plugin.cue", importing("example.com/unknown"),
		"n/folder/plugin.cue", importing("example.com/acme/linked:x"),
		"n/file/plugin.cue", importing("example.com/acme/x"), "n/x/keep", "",
		"n/embed/plugin.cue", embedding("link.txt"),
		"n/parent/plugin.cue", embedding("../../outside/x.cue"),
		"n/inside/plugin.cue", embedding("link.txt"), "n/name.txt", "shared",
		"n/cue.mod/pkg/example.org/v/v.cue", "package v\nName: \"v\"\n", "n/vendored/plugin.cue", "import \"example.org/v\"\nname: v.Name\n",
		"n/self/keep", "", "n/json/keep", "")
	for link, target := range map[string]string{
		"n/linked": "../outside", "n/x/x.cue": "../../outside/x.cue", "n/embed/link.txt": "../../outside/x.cue", "n/inside/link.txt": "../name.txt",
		"n/self/plugin.cue": "../../outside/plugin.cue", "n/json/plugin.json": "../../outside/plugin.json",
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	for dir, want := range map[string]string{
		"m/remote": "nothing is fetched", "n/unknown": "example.com/unknown", "n/folder": "link that leaves", "n/file": "link that leaves",
		"n/embed": "link that leaves", "n/parent": "parent directory", "n/self": "link that leaves", "n/vendored": "move the package",
	} {
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%s: got %v, want %q", dir, err, want)
		} else {
			t.Log(err)
		}
	}
	if source := mustLoad(t, "n/inside"); source.Manifest.Name != "shared" || !slices.Contains(source.Files, filepath.FromSlash("n/name.txt")) {
		t.Errorf("a link inside the module gave %q from %q", source.Manifest.Name, source.Files)
	}
	mustLoad(t, "n/json")
	_, err := LoadIn("n", "n/json")
	wantFindings(t, err, "n/json/plugin.json:1:1: *link that leaves*")
	_, err = LoadIn("n/inside", "n/inside")
	wantFindings(t, err, "*in no CUE module*")
}

func TestFind(t *testing.T) {
	valid := jsonHead + `"name": "x"}`
	writeTree(t, "a/plugin.cue", cueHead, "a/deep/plugin.json", valid, "both/plugin.cue", cueHead, "both/plugin.json", valid,
		".git/plugin.json", "", "a/node_modules/plugin.json", "", "ts/openclaw.plugin.json", "{}", "loose.json", valid)
	files, err := Find(".", "a", "./loose.json", "ts")
	got := filepath.ToSlash(strings.Join(files, " "))
	if want := "a/deep/plugin.json a/plugin.cue both/plugin.cue loose.json ts/openclaw.plugin.json"; err != nil || got != want {
		t.Errorf("found %s, %v", got, err)
	}
	wantFindings(t, Validate(files), "both/plugin.cue:1:1: *[two-manifests]", "ts/*openclaw init DIR --from ts/openclaw.plugin.json*")
	if _, err := Load("ts"); !errors.Is(err, ErrNoManifest) || !strings.Contains(err.Error(), "--from") {
		t.Errorf("Load of a TypeScript plugin: %v", err)
	}
}
