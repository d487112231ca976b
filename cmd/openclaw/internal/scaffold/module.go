package scaffold

import (
	"errors"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
)

// The SDK's module path cannot be fetched, so a plugin's module points it at a copy.
const (
	sdkModule = "github.com/openclaw-go/openclaw"
	sdkFolder = "third_party/openclaw"
	goVersion = "1.26.0"
)

// The SDK's one dependency. A test keeps these in step with our own go.sum.
const (
	yamuxModule  = "github.com/hashicorp/yamux"
	yamuxVersion = "v0.1.2"
	yamuxSums    = yamuxModule + " " + yamuxVersion + " h1:XtB8kyFOyHXYVFnwT5C3+Bdo8gArse7j2AQ0DA0Uey8=\n" +
		yamuxModule + " " + yamuxVersion + "/go.mod h1:C+zze2n6e/7wshOZep2A70/aQU6QBRWJO/G6FT1wIns=\n"
)

// addModule makes or joins a module that has the SDK, and returns its root.
func (p *plan) addModule(dir, id string) (root string, err error) {
	var text []byte
	files := p.change
	root = build.Enclosing(dir, "go.mod")
	copyFolder := filepath.Join(root, sdkFolder)
	if root == "" {
		// The modules of one repository share a copy.
		copyFolder = filepath.Join(repositoryOf(dir), sdkFolder)
		// The prefix keeps a plugin named time or json from shadowing the standard library.
		root, text, files = dir, []byte("module example.com/"+id+"\n"), p.create
		p.standAlone(dir)
	} else if text, err = os.ReadFile(filepath.Join(root, "go.mod")); err != nil {
		return "", err
	}
	module, err := modfile.Parse(filepath.Join(root, "go.mod"), text, nil)
	if err != nil {
		return "", err
	}
	if p.inCheckout = module.Module != nil && module.Module.Mod.Path == sdkModule; p.inCheckout || requires(module, sdkModule) {
		// The generated code needs this SDK.
		if folder := sdkCopyOf(module); folder != "" {
			err = p.addSDK(folder)
		}
		return root, err
	}

	if module.Go == nil || version.Compare("go"+module.Go.Version, "go"+goVersion) < 0 {
		if module.Go != nil {
			p.notes = append(p.notes, fmt.Sprintf("the SDK needs Go %s, so go.mod now says that in place of %s", goVersion, module.Go.Version))
		}
		err = module.AddGoStmt(goVersion)
	}
	if !requires(module, yamuxModule) {
		module.AddNewRequire(yamuxModule, yamuxVersion, true)
	}
	module.AddNewRequire(sdkModule, "v0.0.0", false)
	module.SetRequireSeparateIndirect(slices.Clone(module.Require))
	if err := errors.Join(err, module.AddReplace(sdkModule, "", replacePath(root, copyFolder), "")); err != nil {
		return "", err
	}
	module.Cleanup()
	files[module.Syntax.Name] = modfile.Format(module.Syntax)
	sums, _ := os.ReadFile(filepath.Join(root, "go.sum"))
	if !strings.Contains(string(sums), yamuxSums) {
		files[filepath.Join(root, "go.sum")] = append([]byte(yamuxSums), sums...)
	}
	if exists(filepath.Join(root, "vendor", "modules.txt")) {
		p.notes = append(p.notes, "the module is vendored; run: go mod vendor")
	}
	return root, p.addSDK(copyFolder)
}

// replacePath writes folder as a go.mod in root names it. Both paths are absolute, and on one volume.
func replacePath(root, folder string) string {
	relative, _ := filepath.Rel(root, folder)
	if relative = filepath.ToSlash(relative); strings.HasPrefix(relative, "../") {
		return relative
	}
	return "./" + relative
}

// standAlone adds what a new module needs beside its go.mod.
func (p *plan) standAlone(dir string) {
	// Go builds nothing in a module that the workspace around it does not list, and
	// one workspace cannot list two modules that each have their own copy of the SDK.
	switch workspace := build.Enclosing(dir, "go.work"); workspace {
	case "":
	case dir:
		p.notes = append(p.notes, "the folder has a go.work; run: go work use .")
	default:
		p.create[filepath.Join(dir, "go.work")] = []byte("go " + goVersion + "\n\nuse .\n")
		p.notes = append(p.notes, "its go.work keeps the plugin out of the workspace in "+workspace+"; to join that, delete the file and run: go work use .")
	}
}

func requires(module *modfile.File, path string) bool {
	return slices.ContainsFunc(module.Require, func(r *modfile.Require) bool { return r.Mod.Path == path })
}
