package review

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// A fixture is a commit, the edits of a pull request, and a part of each finding on a line of its own.
type fixture struct {
	name          string
	before, after files
	want          string
}

func with(all ...files) files {
	merged := files{}
	for _, f := range all {
		maps.Copy(merged, f)
	}
	return merged
}

func pluginFixtures() []fixture {
	const imports, usesShared = "import \"example.com/repo/shared\"\n", "inputSchema: shared.#Query\n"
	query := func(limit int) string {
		return fmt.Sprintf("package shared\n\n#Query: {\n\ttype: \"object\"\n\tproperties: limit: {type: \"integer\", maximum: %d}\n}\n", limit)
	}
	module := files{"cue.mod/module.cue": "module: \"example.com/repo\"\nlanguage: version: \"v0.13.0\"\n", "shared/query.cue": query(100)}
	a := files{"a/plugin.cue": cue("a", "1.0.0", "tools: t: {}\n")}
	goMain := func(importPath string) string { return "package main\n\nimport _ \"" + importPath + "\"\n" }
	code := with(a, files{"go.mod": "module example.com/repo\n", "a/main.go": goMain("example.com/repo/lib"), "b/plugin.cue": cue("b", "1.0.0", ""),
		"b/main.go": goMain("fmt"), "lib/lib.go": "package lib\n\nimport _ \"example.com/repo/deep\"\n",
		"deep/deep.go": "package deep\n\n//go:embed \"my data\" *.txt *.go\nvar data embed.FS\n", "deep/my data/x": "1", "deep/notes.md": "1"})
	requires := func(dep, other string) string {
		return "module example.com/repo\n\nrequire example.org/dep " + dep + "\nrequire example.org/other " + other + "\n"
	}
	depends := with(code, files{"go.mod": requires("v1.0.0", "v1.0.0"), "b/main.go": goMain("example.org/dep/sub")})
	const usesCopy = "replace example.org/sdk => ./third_party/sdk\n"
	atRoot := files{"plugin.cue": a["a/plugin.cue"], "main.go": goMain("example.org/sdk"), "go.mod": depends["go.mod"] + usesCopy,
		"third_party/sdk/go.mod": "module example.org/sdk\n", "third_party/sdk/sdk.go": "package sdk\n"}
	npm := func(version string) string {
		return `{"lockfileVersion": 3, "packages": {"": {}, "node_modules/server": {"version": "` + version + `"}}}`
	}
	node := files{"n/plugin.cue": cue("n", "1.0.0", `mcp: {runtime: "node", entry: "index.js"}`), "n/index.js": "1", "n/package-lock.json": npm("1.10.0")}
	const needsPatch = "\nneeds a patch bump from 1.0.0, but the version is 1.0.0; use version 1.0.1"
	embeds := "@extern(embed)\n\npackage a\n" + cue("a", "1.0.0", "tools: t: description: _ @embed(file=\"t.txt\", type=text)\n")

	return []fixture{
		{"reformatted, and from CUE to JSON", a, files{"a/plugin.cue": "", "a/README.md": "Hello.",
			"a/plugin.json": `{"tools": {"t": {"optional": false}}, "description": "A plugin.", "version": "1.0.0", "id": "a", "apiVersion": "openclaw.plugin/v1"}`}, ``},
		{"line ends", code, files{"a/main.go": strings.ReplaceAll(code["a/main.go"], "\n", "\r\n"), "a/plugin.cue": "\ufeff" + strings.ReplaceAll(a["a/plugin.cue"], "\n", "\r\n")}, ``},
		{"added", nil, a, `a/plugin.cue:2:1: addition: a: is new, at version 1.0.0 [plugin-added]
			[tool-offered]
			[tool-added]`},
		{"past the policy, which it loosens", with(a, files{"openclaw.yaml": "policy: {workspace: none}"}),
			files{"openclaw.yaml": "policy: {workspace: read}", "a/plugin.cue": cue("a", "1.1.0", "tools: t: {}\npermissions: workspace: \"read\"\n")},
			`[workspace-widened]
			[policy-loosened]
			[policy]`},
		{"removed", a, files{"a/plugin.cue": ""}, `breaking: a: is removed [plugin-removed]`},
		{"moved", code, files{"a/plugin.cue": "", "a/main.go": "", "x/a/plugin.cue": a["a/plugin.cue"], "x/a/main.go": code["a/main.go"]},
			`a: moves from a to x/a [plugin-moved]`},
		{"a folder becomes a link", a, files{"x/a/plugin.cue": a["a/plugin.cue"], "a": "-> x/a"}, `[plugin-moved]`},
		{"renamed in place", a, files{"a/plugin.cue": cue("b", "2.0.0", "tools: t: {}\n")}, `[id-changed]
			changes its name
			warning: b: its folder is called a; rename the folder to b [folder-name]`},
		{"invalid", a, files{"a/plugin.cue": cue("a", "1.0.0", "tols: {}\n")}, `a/plugin.cue:5:1: tols`},
		{"a second manifest", a, files{"a/plugin.json": "{}"}, `[two-manifests]`},
		{"mended", files{"a/plugin.cue": "id: 1"}, files{"a/plugin.cue": cue("a", "1.0.0", `permissions: workspace: "read"`)}, `[base-invalid]
			[workspace-widened]`},
		{"a patch release that reads the workspace", a, files{"a/plugin.cue": cue("a", "1.0.1", "tools: t: {}\npermissions: workspace: \"read\"\n")},
			`a/plugin.cue:6:14: permission: a: can read the files in your workspace
			a/plugin.cue:3:1: a: a wider permission (can read the files in your workspace) needs a minor bump from 1.0.0, but the version is 1.0.1; use version 1.1.0 [version-rule]`},
		{"a shared definition", with(module, files{"a/plugin.cue": imports + cue("a", "1.0.0", "tools: ta: "+usesShared),
			"b/plugin.cue": imports + cue("b", "0.1.0", "tools: tb: "+usesShared), "c/plugin.cue": cue("c", "1.0.0", "")}), files{"shared/query.cue": query(10)},
			`shared/query.cue:5:39: breaking: a: tool ta: "limit" must now be at most 10
			shared/query.cue:5:39: breaking: b: tool tb: "limit" must now be at most 10
			use version 2.0.0
			use version 0.2.0`},
		{"a shared package loses a file", with(module, files{"a/plugin.cue": imports + cue("a", "1.0.0", "tools: ta: "+usesShared),
			"shared/more.cue": "package shared\n\n#Query: properties: limit: minimum: 1\n"}), files{"shared/more.cue": ""},
			"(from shared/more.cue) [schema-widened]\nuse version 1.1.0"},
		{"a shared file breaks a manifest", with(module, files{"a/plugin.cue": imports + cue("a", "1.0.0", "tools: ta: "+usesShared)}),
			files{"shared/query.cue": "package shared\n#Query: type: \"string\"\n"}, `must be "object"`},
		{"a manifest that was invalid already", files{"a/plugin.cue": "id: 1"}, files{"README.md": "Hello."}, ``},
		{"a manifest that imports a manifest", with(module, files{"a/plugin.cue": "package a\n" + cue("a", "1.0.0", `license: "MIT"`),
			"b/plugin.cue": "import \"example.com/repo/a\"\n" + cue("b", "1.0.0", "license: a.license")}),
			files{"a/plugin.cue": "package a\n" + cue("a", "1.0.1", `license: "ISC"`)}, `a: changes its licence
			b: changes its licence` + needsPatch},
		{"an embedded file", with(module, files{"a/plugin.cue": embeds, "a/t.txt": "Reads."}), files{"a/t.txt": "Writes."}, `[tool-description-changed]` + needsPatch},
		{"a manifest behind a link", files{"a/plugin.json": "-> ../data/a.json", "data/a.json": `{"apiVersion": "openclaw.plugin/v1", "id": "a", "version": "1.0.0", "description": "A."}`},
			files{"data/a.json": `{"apiVersion": "openclaw.plugin/v1", "id": "a", "version": "1.0.0", "description": "B."}`}, `cosmetic: a: changes its description` + needsPatch},
		{"a copy", a, files{"x/a/plugin.cue": cue("a", "1.0.0", "")}, `[plugin-added]
			x/a/plugin.cue:2:1: a: has the same id as a/plugin.cue; give each plugin an id of its own [duplicate-id]`},
		{"clashes with names that are spelt out and computed",
			files{"a/plugin.cue": cue("a", "1.0.0", "tools: \"t-1\": {}\n"), "c/plugin.cue": cue("c", "1.0.0", `for n in ["x"] {channels: "c\(n)": {}}`), "b/plugin.cue": cue("b", "1.0.0", "")},
			files{"b/plugin.cue": cue("b", "1.1.0", "tools: \"t-1\": {}\nchannels: cx: {}\n")}, `b/plugin.cue:5:8: warning: b: the tool t-1 is also declared by a/plugin.cue
			the channel cx is also declared by c/plugin.cue; rename one, or they cannot be installed together [name-clash]
			[tool-offered]
			[tool-added]
			[channel-added]`},
		{"a clash with a name that an import brings", with(module, files{"shared/base.cue": "package shared\nBase: tools: t: {}\n",
			"a/plugin.cue": imports + "shared.Base\n" + cue("a", "1.0.0", "")}), files{"b/plugin.cue": cue("b", "1.0.0", "tools: t: {}\n")},
			"the tool t is also declared by a/plugin.cue\n[plugin-added]\n[tool-offered]\n[tool-added]"},
		{"invisible characters", a, files{"a/plugin.cue": cue("a", "1.0.1", "tools: t: description: \"Reads.\\U000e0041\"\n// \u202e\n")},
			`a/plugin.cue:5:11: warning: a: tools.t.description holds invisible or direction-changing characters: U+E0041; remove them [invisible-character]
			a/plugin.cue:6:4: warning: a: this line holds invisible or direction-changing characters: U+202E
			[tool-description-changed]`},
		{"emoji", nil, files{"a/plugin.cue": cue("a", "1.0.0", "name: \"\u26a0\ufe0f \U0001f469\U0001f3fd\u200d\U0001f4bb\"\nlicense: \"\u26a0\ufe0f\ufe0f\"\n")},
			"license holds invisible or direction-changing characters: U+FE0F\n[plugin-added]"},
		{"prose beside a manifest that held an invisible character", files{"a/plugin.cue": cue("a", "1.0.0", "// \u200b\n")}, files{"a/README.md": "Hello."}, ``},
		{"submodules", with(code, files{"b/main.go": goMain("example.com/repo/.deps/x/y")}),
			files{"a/lib": submodule, ".deps/x": submodule, ".deps/unused": submodule}, "a/lib:1:1: warning: this submodule has changed\n.deps/x:1:1: warning: this submodule"},

		{"own code", code, files{"a/sub/new.go": "package sub\n"}, `a/sub/new.go:1:1: code: a: changes its code: a/sub/new.go [code-changed]` + needsPatch},
		{"tests and prose", code, files{"a/main_test.go": "package main\n", "a/testdata/x.go": "package x\n", "deep/deep_test.go": "package deep\n", "deep/notes.md": "2", "other/other.go": "package other\n"}, ``},
		{"code that is imported through another package", code, files{"deep/more.go": "package deep\n"}, `a: changes its code: deep/more.go` + needsPatch},
		{"a file that imported code embeds", code, files{"deep/my data/x": "2"}, `a: changes its code: deep/my data/x` + needsPatch},
		{"an imported package is gone", code, files{"lib/lib.go": ""}, `lib/lib.go (no longer used) [code-changed]` + needsPatch},
		{"a module is replaced by a folder", with(code, files{"b/main.go": goMain("example.org/dep"), "fork/dep.go": "package dep\n"}),
			files{"go.mod": "module example.com/repo\n\nreplace example.org/dep => ./fork\n"}, `b: changes its code: fork/dep.go` + needsPatch},
		{"a shared go.mod", depends, files{"go.mod": requires("v1.1.0", "v1.1.0")},
			`go.mod:1:1: code: b: changes its dependencies: example.org/dep goes from v1.0.0 to v1.1.0, example.org/other goes from v1.0.0 to v1.1.0 [dependency-changed]` + needsPatch},
		{"a shared go.mod, where what a dependency imports cannot be told", depends, files{"go.mod": requires("v1.0.0", "v0.9.0")},
			`b: changes its dependencies: example.org/other is downgraded from v1.0.0 to v0.9.0` + needsPatch},
		{"the language version", with(code, files{"go.mod": "module example.com/repo\ngo 1.25.1\n", "b/main.go": ""}),
			files{"go.mod": "module example.com/repo\ngo 1.26.0\n"}, `a: changes its dependencies: go goes from 1.25.1 to 1.26.0` + needsPatch},
		{"the npm lock of a Node server", node, files{"n/package-lock.json": npm("1.9.0"), "n/.notes": "1", "n/node_modules/x": "1"},
			"n: changes its code: n/package-lock.json [code-changed]\nserver is downgraded from 1.10.0 to 1.9.0" + needsPatch},
		{"the script of a Node server", node, files{"n/lib/more.js": "1"}, "n: changes its code: n/lib/more.js" + needsPatch},
		{"the package of a Go server", with(depends, files{"n/plugin.cue": cue("n", "1.0.0", `mcp: {runtime: "native", entry: "example.com/repo/server"}`),
			"server/main.go": goMain("fmt")}), files{"server/main.go": goMain("os")}, "n: changes its code: server/main.go" + needsPatch},
		{"a module is replaced by a fork", depends, files{"go.mod": depends["go.mod"] + "replace example.org/other => example.org/fork v1.0.0\n"},
			`b: changes its dependencies: example.org/other is replaced by example.org/fork@v1.0.0` + needsPatch},
		{"a plugin's own go.mod", atRoot, files{"go.mod": requires("v1.0.0", "v1.1.0") + usesCopy}, `example.org/other goes from v1.0.0 to v1.1.0 [dependency-changed]` + needsPatch},
		{"a comment, a test's dependency and the SDK's test kit", atRoot,
			files{"go.mod": atRoot["go.mod"] + "// A note.\nrequire example.org/assert v1.0.0\n", "third_party/sdk/kit/kit.go": "package kit\n"}, ``},
		{"the copy of the SDK", atRoot, files{"third_party/sdk/more.go": "package sdk\n"}, `a: changes its code: third_party/sdk/more.go` + needsPatch},
		{"from the root to a folder", atRoot, files{"plugin.cue": "", "main.go": "", "a/plugin.cue": atRoot["plugin.cue"], "a/main.go": atRoot["main.go"]}, `moves from . to a`},
		{"a second plugin below the first", atRoot, files{"b/plugin.cue": cue("b", "1.0.0", "tools: t: {}\n"), "b/main.go": goMain("fmt")},
			"b: the tool t is also declared by plugin.cue\n[plugin-added]\n[tool-offered]\n[tool-added]"},
		{"code behind a link", with(code, files{"b/linked.go": "-> ../other/x.txt", "other/x.txt": "package main\n"}), files{"other/x.txt": "package main // 2\n"},
			`b: changes its code: b/linked.go` + needsPatch},
	}
}

func TestEveryRuleHasAFixture(t *testing.T) {
	registrytest.Need(t, "git")
	shown := map[string]bool{}
	for _, f := range slices.Concat(pluginFixtures(), lockFixtures(t), configFixtures(t)) {
		t.Run(f.name, func(t *testing.T) {
			commit(t, f.before)
			f.after.write(t)
			report := since(t)
			expect(t, report, f.want)
			for _, d := range report.Findings {
				shown[d.Rule] = true
			}
		})
	}
	if strings.Contains(flag.Lookup("test.run").Value.String(), "/") { // only some fixtures ran
		return
	}
	for _, rule := range Rules() {
		// The rules about two manifests have their fixtures in package diff.
		if !shown[rule.ID] && (rule.Class == diag.Code || !slices.Contains(diff.Rules(), rule)) {
			t.Errorf("no fixture shows %s", rule.ID)
		}
	}
}

var update = flag.Bool("update", false, "rewrite the rule table in docs/reference/review.md")

func TestDocsListTheRules(t *testing.T) {
	const file, heading = "../../../../docs/reference/review.md", "| Rule | Class | Reported when |\n|---|---|---|\n"
	table, seen := heading, map[string]bool{}
	for _, rule := range Rules() {
		table += fmt.Sprintf("| `%s` | %s | %s |\n", rule.ID, rule.Class, rule.Purpose)
		if seen[rule.ID] {
			t.Errorf("two rules are called %s", rule.ID)
		}
		seen[rule.ID] = true
	}
	page, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), heading)
	if *update {
		err = os.WriteFile(file, []byte(prose+table), 0o644)
	} else if string(page) != prose+table {
		t.Error("the rule table is out of date; run: go test ./cmd/openclaw/internal/review -run TestDocsListTheRules -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPathWithNothingToReviewIsNoPass(t *testing.T) {
	commit(t, files{"a/plugin.cue": cue("a", "1.0.0", ""), "a/main.go": "package main\n"})
	files{"a/main.go": "package main // 2\n"}.write(t)
	if report, err := Since(t.Context(), "HEAD", []string{"a/main.go"}, options(t)); err == nil || !strings.Contains(err.Error(), "give the folders of plugins") {
		t.Errorf("got %q, %v", report.Verdict, err)
	}
}
