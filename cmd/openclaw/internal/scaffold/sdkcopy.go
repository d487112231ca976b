package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/sdk"
)

// copyMark begins the go.mod of a copy of the SDK. Only a folder that has it is ever rewritten.
const copyMark = "// A copy of the openclaw SDK, made by `openclaw init`.\n"

// SDKUpdate is what it takes to make a copy of the SDK the same as this openclaw's.
type SDKUpdate struct {
	// Folder holds the copy. It is empty if the plugin gets the SDK some other way.
	Folder string
	plan   plan
}

// Needed reports whether the copy differs.
func (u *SDKUpdate) Needed() bool {
	return len(u.plan.create)+len(u.plan.change)+len(u.plan.remove) > 0
}

// Apply brings the copy up to date.
func (u *SDKUpdate) Apply() error { return u.plan.write() }

// PlanSDKUpdate compares the copy of the SDK that the plugin in dir is built with.
func PlanSDKUpdate(dir string) (*SDKUpdate, error) {
	u := &SDKUpdate{plan: plan{create: map[string][]byte{}, change: map[string][]byte{}}}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root := build.Enclosing(dir, "go.mod")
	if root == "" {
		return u, nil
	}
	text, err := os.ReadFile(filepath.Join(root, "go.mod"))
	if err != nil {
		return nil, err
	}
	module, err := modfile.Parse(filepath.Join(root, "go.mod"), text, nil)
	if err != nil {
		return nil, err
	}
	if u.Folder = sdkCopyOf(module); u.Folder != "" {
		err = u.plan.addSDK(u.Folder)
	}
	return u, err
}

// sdkCopyOf gives the folder that a module takes the SDK from, if that is a copy of ours or has gone missing.
func sdkCopyOf(module *modfile.File) string {
	for _, replace := range module.Replace {
		if replace.Old.Path != sdkModule || replace.New.Version != "" || filepath.IsAbs(replace.New.Path) {
			continue
		}
		folder := filepath.Join(filepath.Dir(module.Syntax.Name), replace.New.Path)
		if isSDKCopy(folder) || !exists(folder) && strings.HasSuffix(replace.New.Path, "/"+sdkFolder) {
			return folder
		}
	}
	return ""
}

func isSDKCopy(folder string) bool {
	return bytes.HasPrefix(readText(filepath.Join(folder, "go.mod")), []byte(copyMark))
}

// readText undoes the CRLF that Git may check a file out with. It gives nil for a file that cannot be read.
func readText(file string) []byte {
	text, _ := os.ReadFile(file)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// addSDK plans a copy of the SDK in folder, or what differs from the copy that is there.
func (p *plan) addSDK(folder string) error {
	files := p.create
	if isSDKCopy(folder) {
		files = p.change
	} else if exists(filepath.Join(folder, "sdk", "sdk.go")) {
		return nil // the user's own checkout or fork
	}
	p.sdkCopy = folder
	wanted := map[string][]byte{filepath.Join(folder, "go.mod"): fmt.Appendf(nil,
		"%smodule %s\n\ngo %s\n\nrequire %s %s\n", copyMark, sdkModule, goVersion, yamuxModule, yamuxVersion)}
	err := fs.WalkDir(sdk.Source(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != "source.go" && !strings.HasSuffix(name, "_test.go") {
			wanted[filepath.Join(folder, "sdk", name)], err = fs.ReadFile(sdk.Source(), name)
		}
		return err
	})
	if err != nil {
		return err
	}
	for file, content := range wanted {
		if !bytes.Equal(readText(file), bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))) {
			files[file] = content
		}
	}
	if !isSDKCopy(folder) {
		return nil
	}
	err = filepath.WalkDir(filepath.Join(folder, "sdk"), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && filepath.Ext(file) == ".go" && wanted[file] == nil {
			p.remove = append(p.remove, file)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
