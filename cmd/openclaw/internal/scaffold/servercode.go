package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
)

// parsePackage takes nothing that npm or go could read as a flag, a path or a URL.
func parsePackage(text string) (runtime schema.Runtime, name, version string, err error) {
	kind, name, _ := strings.Cut(text, ":")
	if at := strings.LastIndex(name, "@"); at > 0 {
		name, version = name[:at], name[at+1:]
	}
	switch {
	case !regexp.MustCompile(`^([\w^~][\w.+^~-]*)?$`).MatchString(version):
	case kind == "npm" && regexp.MustCompile(`^(@\w[\w.-]*/)?\w[\w.-]*$`).MatchString(name):
		return schema.RuntimeNode, name, version, nil
	case kind == "go" && module.CheckImportPath(name) == nil && !strings.Contains(name, "..."):
		return schema.RuntimeNative, name, cmp.Or(version, "latest"), nil
	}
	return "", "", "", fmt.Errorf("--mcp takes npm:PACKAGE or go:PACKAGE, either with @VERSION or without; not %q", text)
}

// pinning is a package to pin for the plugin in dir. The files that pin it are made in work.
type pinning struct{ dir, work, id, name, version string }

// serverCode is a pinned package. files are the names of those in the work folder.
type serverCode struct {
	entry        string
	files, notes []string
}

func pinNpmPackage(ctx context.Context, p pinning) (code serverCode, err error) {
	code.files = []string{"package.json", "package-lock.json"}
	// A fixed name, since npm would otherwise write that of the work folder into the lock.
	project := fmt.Appendf(nil, "{\n  \"name\": %q,\n  \"private\": true\n}\n", p.id+"-plugin")
	if err := os.WriteFile(filepath.Join(p.work, "package.json"), project, 0o644); err != nil {
		return code, err
	}
	if settings := filepath.Join(p.dir, ".npmrc"); exists(settings) {
		if err := build.Copy(settings, filepath.Join(p.work, ".npmrc")); err != nil {
			return code, err
		}
	}
	// With no version, npm takes the latest. It cannot look up the tag of that name in its offline cache.
	err = build.Npm(ctx, p.work, "install", "--package-lock-only", "--package-lock", "--lockfile-version=3",
		"--install-strategy=hoisted", "--save-prod", "--save-exact", strings.TrimSuffix(p.name+"@"+p.version, "@"))
	if err != nil {
		return code, err
	}
	text, err := os.ReadFile(filepath.Join(p.work, "package-lock.json"))
	if err != nil {
		return code, err
	}
	lock, err := registry.ParseNpmLock(text)
	if err != nil {
		return code, err
	}
	folder := "node_modules/" + p.name
	commands := lock.Packages[folder].Bin
	if len(commands) == 0 {
		return code, fmt.Errorf("%s has no command, so it is a library and not a server", p.name)
	}
	command, others := choose(slices.Sorted(maps.Keys(commands)), path.Base(p.name))
	others = slices.DeleteFunc(others, func(other string) bool { return commands[other] == commands[command] })
	if code.entry = path.Join(folder, commands[command]); len(others) > 0 {
		code.notes = []string{fmt.Sprintf("mcp.entry is the script of its command %s; it also has %s", command, strings.Join(others, ", "))}
	}
	return code, nil
}

// choose takes the candidate that is named as its package is, as npx does, or else one that speaks of MCP.
func choose(candidates []string, name string) (chosen string, others []string) {
	at := slices.IndexFunc(candidates, func(c string) bool { return path.Base(c) == name })
	if at < 0 {
		at = max(slices.IndexFunc(candidates, func(c string) bool { return strings.Contains(path.Base(c), "mcp") }), 0)
	}
	return candidates[at], slices.Delete(slices.Clone(candidates), at, at+1)
}

func pinGoPackage(ctx context.Context, p pinning) (code serverCode, err error) {
	code.files = []string{"go.mod", "go.sum"}
	goCommand := func(args ...string) (string, error) {
		var complaint bytes.Buffer
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir, cmd.Stderr = p.work, &complaint
		cmd.Env = append(cmd.Environ(), "GOWORK=off")
		output, err := cmd.Output()
		if errors.Is(err, exec.ErrNotFound) {
			return "", errors.New("a Go server is built with the Go toolchain, and go is not on the PATH; get it from https://go.dev/dl")
		} else if err != nil {
			return "", fmt.Errorf("go %s failed (%w):\n%s", args[0], err, bytes.TrimSpace(complaint.Bytes()))
		}
		return string(output), nil
	}
	if err := os.WriteFile(filepath.Join(p.work, "go.mod"), []byte("module example.com/"+p.id+"\n\ngo "+goVersion+"\n"), 0o644); err != nil {
		return code, err
	}
	if _, err := goCommand("get", p.name+"@"+p.version); err != nil {
		return code, err
	}
	// People name a server by its module, whose program is often under cmd.
	listed, err := goCommand("list", "-e", "-find", "-f", `{{if eq .Name "main"}}{{.ImportPath}}@{{.Module.Version}}{{end}}`, p.name+"/...")
	if err != nil {
		return code, err
	}
	versions := map[string]string{}
	for program := range strings.FieldsSeq(listed) {
		name, version, _ := strings.Cut(program, "@")
		versions[name] = version
	}
	if code.entry = p.name; len(versions) == 0 {
		return code, fmt.Errorf("%s has no main package, so it is a library and not a server", p.name)
	} else if versions[p.name] == "" {
		project, _, _ := module.SplitPathVersion(p.name)
		var others []string
		if code.entry, others = choose(slices.Sorted(maps.Keys(versions)), path.Base(cmp.Or(project, p.name))); len(others) > 0 {
			code.notes = []string{fmt.Sprintf("mcp.entry is %s; the module has %d other programs", code.entry, len(others))}
		}
	}
	// As a tool of the module, the program and all that it needs survive go mod tidy.
	_, err = goCommand("get", "-tool", code.entry+"@"+versions[code.entry])
	return code, err
}
