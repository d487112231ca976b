package build

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/openclaw-go/openclaw/schema"
)

// listedPackage is the part of the output of go list that names a package's files.
type listedPackage struct {
	ImportPath, Dir                                string
	GoFiles, SFiles, HFiles, SysoFiles, EmbedFiles []string
	// Module is nil in the standard library.
	Module *struct {
		Version string
		Replace *struct{ Version string }
	}
}

// isLocal reports whether the package comes from a folder, and so is fixed by no module version.
func (p listedPackage) isLocal() bool {
	return p.Module != nil && (p.Module.Version == "" || p.Module.Replace != nil && p.Module.Replace.Version == "")
}

// SourceDigest identifies the local files that go into a Go plugin on any of platforms.
// Unlike the executable, it is the same under every toolchain.
func SourceDigest(ctx context.Context, source *schema.Source, platforms []string) (digest.Digest, error) {
	dir, paths := filepath.Dir(source.File), map[string]string{}
	for _, platform := range platforms {
		list := goCommand(ctx, dir, platform, "list", "-deps", "-buildvcs=false",
			"-json=ImportPath,Dir,GoFiles,SFiles,HFiles,SysoFiles,EmbedFiles,Module", mainPackage(source.Manifest))
		out, err := list.Output()
		for packages := json.NewDecoder(bytes.NewReader(out)); err == nil && packages.More(); {
			var p listedPackage
			if err = packages.Decode(&p); p.isLocal() {
				for _, name := range slices.Concat(p.GoFiles, p.SFiles, p.HFiles, p.SysoFiles, p.EmbedFiles) {
					paths[p.ImportPath+"/"+name] = filepath.Join(p.Dir, name)
				}
			}
		}
		if err != nil {
			return "", fmt.Errorf("listing the source files of %s for %s: %w", dir, platform, err)
		}
	}
	sum := digest.SHA256.Digester()
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		content, err := os.ReadFile(paths[name])
		if err != nil {
			return "", err
		}
		_, _ = fmt.Fprintf(sum.Hash(), "%q %s\n", name, digest.FromBytes(content))
	}
	return sum.Digest(), nil
}
