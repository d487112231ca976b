package build

import (
	"bytes"
	"context"
	"encoding/json"
)

// DefaultPlatforms are those that a release is built for unless others are named.
var DefaultPlatforms = []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64", "windows/amd64"}

// Imports lists, by the folder of each package of a module, every package that it links on a default platform.
// It leaves out a package for which that is not known in full. The go command fetches the modules that it lacks,
// unless offline is set. It compiles nothing, and runs nothing of the module, not even another toolchain.
func Imports(ctx context.Context, module string, offline bool) map[string][]string {
	imports, incomplete := map[string][]string{}, map[string]bool{}
	for _, platform := range DefaultPlatforms {
		list := goCommand(ctx, module, platform, "list", "-e", "-buildvcs=false", "-json=Dir,Deps,Incomplete", "./...")
		list.Env = append(list.Env, "GOTOOLCHAIN=local")
		if offline {
			list.Env = append(list.Env, "GOPROXY=off", "GONOPROXY=none")
		}
		out, err := list.Output()
		for packages := json.NewDecoder(bytes.NewReader(out)); err == nil && packages.More(); {
			var p struct {
				Dir        string
				Deps       []string
				Incomplete bool
			}
			err = packages.Decode(&p)
			imports[p.Dir], incomplete[p.Dir] = append(imports[p.Dir], p.Deps...), incomplete[p.Dir] || p.Incomplete
		}
		if err != nil {
			return nil
		}
	}
	for dir := range imports {
		if incomplete[dir] {
			delete(imports, dir)
		}
	}
	return imports
}
