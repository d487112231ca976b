package review

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Each link leads to a valid file whose content would show in the report. Its twin, within the tree, does show.
func TestLinksOutOfTheTreeAreNotRead(t *testing.T) {
	const marker = "private-marker"
	targets := files{
		"plugin.json":           `{"apiVersion": "openclaw.plugin/v1", "id": "a", "version": "1.0.0", "description": "` + marker + `"}`,
		"shared/s.cue":          "package shared\ntext: \"" + marker + "\"\n",
		"t.txt":                 marker,
		"config.yaml":           "insecureRegistries: [" + marker + "]",
		"lock.json":             `{"version": 1, "` + marker + `": 1}`,
		"src/" + marker + ".go": "package src\n",
	}
	module := files{"cue.mod/module.cue": "module: \"example.com/repo\"\nlanguage: version: \"v0.13.0\"\n", "go.mod": "module example.com/repo\n"}
	importer := files{"b/plugin.cue": "import \"example.com/repo/shared\"\n" + cue("b", "1.0.0", "tools: t: description: shared.text")}
	for _, c := range []struct {
		link, target string
		base, more   files
	}{
		{"a/plugin.json", "plugin.json", nil, nil},
		{"shared", "shared", nil, importer},
		{"shared/s.cue", "shared/s.cue", nil, importer},
		{"b/t.txt", "t.txt", nil, files{"b/plugin.cue": "@extern(embed)\npackage b\n" + cue("b", "1.0.0", `tools: t: description: _ @embed(file="t.txt", type=text)`)}},
		{"openclaw.yaml", "config.yaml", nil, nil},
		{"openclaw.lock", "lock.json", nil, nil},
		{"lib", "src", files{"b/plugin.cue": cue("b", "1.0.0", ""), "b/main.go": "package main\nimport _ \"example.com/repo/lib\"\n"}, nil},
	} {
		t.Run(c.link, func(t *testing.T) {
			outside := t.TempDir()
			t.Chdir(outside)
			targets.write(t)
			commit(t, with(module, c.base))
			repository, _ := os.Getwd()
			for name, content := range targets {
				files{".inside/" + name: content}.write(t)
			}
			relative := func(dir string) string {
				path, _ := filepath.Rel(filepath.Join(repository, filepath.Dir(c.link)), dir)
				return path
			}
			for dir, shows := range map[string]bool{outside: false, relative(outside): false, relative(filepath.Join(repository, ".inside")): true} {
				with(c.more, files{c.link: "-> " + filepath.Join(dir, c.target)}).write(t)
				var out strings.Builder
				_ = since(t).Write(&out, diag.FormatJSON)
				if strings.Contains(out.String(), marker) != shows {
					t.Errorf("a link to %s gave:\n%s", dir, &out)
				}
			}
		})
	}
}

func TestNothingOfTheTreeIsRun(t *testing.T) {
	const script = "#!/bin/sh\ntouch ran\ncat\n"
	commit(t, files{"a/plugin.cue": cue("a", "1.0.0", ""), "go.mod": "module example.com/repo\n"})
	// A reviewer's own git may be set up to run scripts of the tree.
	for key, value := range map[string]string{"filter.tidy.clean": "./tidy", "filter.tidy.required": "true", "core.fsmonitor": "./tidy", "core.hooksPath": "hooks"} {
		git(t, "config", key, value)
	}
	files{"tidy": script, "hooks/post-index-change": script, ".gitattributes": "* filter=tidy\n",
		"a/main.go": "package main\n\nimport \"os\"\n\n//go:generate touch ../ran\nfunc init() { os.Create(\"ran\") }\n"}.write(t)
	// Git reads a file that is no older than its index, to see whether it has changed.
	if err := os.Chtimes(".git/index", time.Unix(1, 0), time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	expect(t, since(t), "[code-changed]\n[version-rule]")
	if _, err := os.Stat("ran"); err == nil {
		t.Error("the review ran a script")
	}
	git(t, "-c", "core.fsmonitor=false", "diff-index", "HEAD")
	if _, err := os.Stat("ran"); err != nil {
		t.Error("plain git did not run the script either, so this test shows nothing")
	}
}

func TestWorkflowsPassActionlint(t *testing.T) {
	lint := exec.Command(registrytest.Need(t, "actionlint"))
	workflows, _ := filepath.Glob("../../../../.github/workflows/*.yml")
	lint.Args = append(lint.Args, workflows...)
	if out, err := lint.CombinedOutput(); err != nil || len(workflows) == 0 {
		t.Errorf("%v: %v\n%s", workflows, err, out)
	}
}

// The base's files are worked out from the index, so each state of the index must give the same review.
func TestStagingMakesNoDifference(t *testing.T) {
	const want = "[plugin-removed]\n[plugin-added]\nchanges its licence"
	commit(t, files{"a/plugin.cue": cue("a", "1.0.0", ""), "b/plugin.cue": cue("b", "1.0.0", ""), "d/plugin.cue": cue("d", "1.0.0", "")})
	files{"a/plugin.cue": "", "b/plugin.cue": cue("b", "1.0.1", `license: "MIT"`), "c/plugin.cue": cue("c", "1.0.0", "")}.write(t)
	expect(t, since(t), want)
	for _, step := range [][]string{{"add", "-N", "c"}, {"add", "-A"}, {"rm", "-rq", "--cached", "."}, {"reset", "-q"}} {
		git(t, step...)
		expect(t, since(t), want)
	}
}
