package registry

import (
	"cmp"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// maxNpmLockBytes bounds what is read of a tree's lock.
const maxNpmLockBytes = 64 << 20

// Contents is what an executable says that it was made of. Its texts are the publisher's.
type Contents struct {
	// Go is the version of the toolchain. It is empty for a Node plugin.
	Go string `json:"go,omitempty"`
	// Dependencies gives the versions of each Go module or npm package. npm can hold several of one package.
	Dependencies map[string][]string `json:"dependencies"`
}

// Contents reads the executable at path: the build info of a Go program, or npm's lock in a tree. It runs nothing.
func (e Executable) Contents(path string) (*Contents, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if e.Tree {
		return treeContents(io.NewSectionReader(file, 0, e.Size))
	}
	info, err := buildinfo.Read(file)
	if err != nil {
		return nil, err
	}
	c := &Contents{Go: info.GoVersion, Dependencies: map[string][]string{}}
	// The main module has a version only where the program is someone else's, as a Go MCP server is.
	if info.Main.Sum != "" {
		c.Dependencies[info.Main.Path] = []string{info.Main.Version}
	}
	for _, module := range info.Deps {
		version := module.Version
		if to := module.Replace; to != nil {
			version += strings.TrimSuffix(" => "+to.Path+" "+to.Version, " (devel)")
		}
		c.Dependencies[module.Path] = []string{version}
	}
	return c, nil
}

func treeContents(packed *io.SectionReader) (*Contents, error) {
	locks := map[string][]byte{}
	err := ReadTree(packed, packed.Size(), func(file TreeFile, content io.Reader) (err error) {
		if slices.Contains(NpmLockNames, file.Name) {
			locks[file.Name], err = io.ReadAll(io.LimitReader(content, maxNpmLockBytes))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, name := range NpmLockNames {
		if text, ok := locks[name]; ok {
			lock, err := ParseNpmLock(text)
			if err != nil {
				return nil, err
			}
			return &Contents{Dependencies: lock.Versions()}, nil
		}
	}
	return nil, errors.New("it has no npm lock")
}

// Moved names the dependencies that differ in next, each as "NAME OLD -> NEW". The toolchain is not one of them.
func (c *Contents) Moved(next *Contents) (moved []string) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.Dependencies)), maps.Keys(next.Dependencies))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		before, after := strings.Join(c.Dependencies[name], ", "), strings.Join(next.Dependencies[name], ", ")
		if before != after {
			moved = append(moved, fmt.Sprintf("%s %s -> %s", name, cmp.Or(before, "none"), cmp.Or(after, "none")))
		}
	}
	return moved
}
