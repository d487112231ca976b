package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const modulePrefix = "github.com/openclaw-go/openclaw/"

// mayImport gives, for each top-level folder, the others whose packages it may import.
var mayImport = map[string][]string{
	"cmd":       {"loader", "registry", "schema", "sdk"},
	"loader":    {"registry", "schema", "sdk"},
	"registry":  {"schema"},
	"schema":    nil,
	"sdk":       nil,
	"manifests": {"sdk"},
}

// importable gives the reason for each package that other modules can import. All else goes under an internal folder.
var importable = map[string]string{
	"loader":                "programs embed the host",
	"loader/agent":          "serve answers channels with it, and an embedding program can too",
	"loader/config":         "loader.Options takes a Config",
	"loader/gateway":        "programs serve a host over HTTP",
	"loader/health":         "list, inspect, verify and doctor print its reports",
	"loader/install":        "programs install from code",
	"loader/lock":           "install reports lock entries, and review compares locks",
	"loader/mcp":            "programs serve a host over MCP",
	"loader/testhost":       "the command is the host that sdktest drives",
	"registry":              "the command publishes, copies and searches, and the host pulls",
	"registry/atomicfile":   "registry, loader and cmd share one atomic writer",
	"registry/registrytest": "the tests of registry, loader and cmd share real registries",
	"registry/signature":    "the command makes keys and signs, and the host verifies",
	"schema":                "programs parse the manifests of compiled-in plugins",
	"schema/diag":           "every folder but sdk reports its findings in one type",
	"schema/diff":           "consent and review share what a change means",
	"schema/jsoncheck":      "the host and the command check settings and arguments",
	"sdk":                   "plugins import it",
	"sdk/sdktest":           "plugins' tests import it",
	"sdk/wire":              "the SDK and the host share the protocol",
}

func TestImportsFlowOneWayAndFewPackagesArePublic(t *testing.T) {
	t.Parallel()
	public := map[string]bool{}
	noError(t, fs.WalkDir(os.DirFS(checkout), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(checkout, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		top, _, _ := strings.Cut(name, "/")
		allowed, known := mayImport[top]
		if !known {
			t.Errorf("%s lies outside the folders that hold Go code", name)
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), modulePrefix)
			if target, _, _ := strings.Cut(imported, "/"); ours && target != top && !slices.Contains(allowed, target) {
				t.Errorf("%s imports %s, but %s may import only %v", name, imported, top, allowed)
			}
		}
		if file.Name.Name != "main" && !strings.Contains(name, "/internal/") {
			public[path.Dir(name)] = true
		}
		return nil
	}))
	found, listed := slices.Sorted(maps.Keys(public)), slices.Sorted(maps.Keys(importable))
	if !slices.Equal(found, listed) || len(found) > 20 {
		t.Errorf("at most 20 packages may be importable, each for a reason\nfound:  %v\nlisted: %v", found, listed)
	}
}
