package review

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	gomodule "golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// serveModules gives the go command a proxy in a folder, with these modules by PATH@VERSION, and an empty cache.
func serveModules(t *testing.T, modules map[string]files) {
	proxy := t.TempDir()
	for name, content := range modules {
		path, version, _ := strings.Cut(name, "@")
		source := t.TempDir()
		t.Chdir(source)
		content.write(t)
		var archive bytes.Buffer
		if err := zip.CreateFromDir(&archive, gomodule.Version{Path: path, Version: version}, source); err != nil {
			t.Fatal(err)
		}
		stem := filepath.Join(proxy, path, "@v", version)
		files{stem + ".zip": archive.String(), stem + ".mod": content["go.mod"], stem + ".info": `{"Version": "` + version + `"}`}.write(t)
	}
	t.Setenv("GOPROXY", "file://"+filepath.ToSlash(proxy))
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Cleanup(func() { goCommand(t, "clean", "-modcache") })
}

func goCommand(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.Command("go", args...)
	if args[0] == "clean" {
		cmd.Dir = os.TempDir()
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, out)
	}
}

func TestAnIndirectDependencyCountsForThePluginsThatLinkIt(t *testing.T) {
	library := func(name, more string) files {
		return files{"go.mod": "module example.org/" + name + "\ngo 1.25\n" + more, "x.go": "package " + name + "\n"}
	}
	serveModules(t, map[string]files{
		"example.org/deep@v1.0.0": library("deep", ""), "example.org/deep@v1.1.0": library("deep", ""),
		"example.org/plain@v1.0.0": library("plain", ""),
		"example.org/driver@v1.0.0": with(library("driver", "require example.org/deep v1.0.0\n"),
			files{"x_windows.go": "package driver\nimport _ \"example.org/deep\"\n"}),
	})
	base := files{"go.mod": "module example.com/repo\ngo 1.25\nrequire example.org/driver v1.0.0\nrequire example.org/plain v1.0.0\n"}
	for id, imported := range map[string]string{"a": "example.org/driver", "b": "example.org/plain", "c": "errors"} {
		base[id+"/plugin.cue"], base[id+"/main.go"] = cue(id, "1.0.0", ""), "package main\nimport _ \""+imported+"\"\n"
	}
	commit(t, base)
	goCommand(t, "mod", "tidy")
	git(t, "commit", "-q", "-a", "-m", "tidy")
	goCommand(t, "mod", "edit", "-require", "example.org/deep@v1.1.0")
	goCommand(t, "mod", "tidy")
	goCommand(t, "clean", "-modcache")

	const raised = ": changes its dependencies: example.org/deep goes from v1.0.0 to v1.1.0 [dependency-changed]\nuse version 1.0.1\n"
	// With nothing to go by, each plugin that has dependencies may be reached.
	offline := options(t)
	offline.Offline = true
	report, _ := Since(t.Context(), "HEAD", nil, offline)
	expect(t, report, "a"+raised+"b"+raised)

	expect(t, since(t), "a"+raised)
	if report, notes := fixed(t, "HEAD"); !report.OK() || notes != "a/plugin.cue: version 1.0.0 is now 1.0.1\n" {
		t.Errorf("the fix said %q, and left\n%v", notes, report.Findings)
	}
}
