package cueeval

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
	"cuelang.org/go/mod/modconfig"
)

// ModuleDir gives the folder that confines a CUE manifest in dir: the nearest with a cue.mod,
// looking no higher than root if that is set, or else dir itself. Both paths are absolute.
func ModuleDir(root, dir string) (module string, found bool) {
	for module = dir; ; module = filepath.Dir(module) {
		if info, err := os.Lstat(filepath.Join(module, "cue.mod")); err == nil && !info.Mode().IsRegular() {
			return module, true
		}
		if module == root || module == filepath.Dir(module) {
			return dir, false
		}
	}
}

// load builds the manifest with its imports and embedded files, which all come through a moduleFS.
func (e *evaluation) load(context *cue.Context, manifest *ast.File) (cue.Value, bool) {
	dir, inModule := ModuleDir(e.request.Root, filepath.Dir(e.request.File))
	if !inModule || e.request.Alone {
		e.report(manifest.Preamble()[len(manifest.Preamble())-1].Pos(), "import",
			"the manifest imports a package or embeds a file, but is in no CUE module",
			"run cue mod init in a folder that holds them both; nothing is fetched from the network")
		return cue.Value{}, false
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		e.report(token.NoPos, "import", err.Error(), "")
		return cue.Value{}, false
	}
	defer root.Close()
	files := &moduleFS{root: root, maxBytes: e.request.MaxBytes}
	inside, _ := filepath.Rel(dir, e.request.File)
	inside = "/" + filepath.ToSlash(inside)
	instance := load.Instances([]string{"./" + path.Base(inside)}, &load.Config{
		FS:         files,
		Dir:        path.Dir(inside),
		ModuleRoot: "/",
		FromFSPath: func(name string) string { return filepath.Join(dir, filepath.FromSlash(name)) },
		Registry: &modconfig.LazyRegistry{New: func() (modconfig.CachedRegistry, error) {
			return nil, errors.New("only packages of the manifest's own CUE module can be imported: nothing is fetched from the network")
		}},
		ParseFile: func(name string, source any, config parser.Config) (*ast.File, error) {
			if name == e.request.File {
				source = e.request.Text
			}
			return parser.ParseFile(name, source, config)
		},
	})[0]
	var value cue.Value
	if instance.Err == nil {
		// The loader leaves a lone file in no module, where nothing may be embedded.
		instance.Module, instance.Root = cmp.Or(instance.Module, "manifest"), dir
		value = context.BuildInstance(instance)
	}
	if instance.Err != nil { // building sets it too
		e.reportAll("import", instance.Err, cue.Value{})
	}
	e.Files = files.read
	if instance.Err != nil || value.Err() != nil {
		// CUE reports any file that it cannot open as missing.
		for _, refusal := range slices.Compact(slices.Sorted(slices.Values(files.refused))) {
			e.report(token.NoPos, "import", refusal, "")
		}
	}
	return value, instance.Err == nil
}

// moduleFS is a CUE module's folder. It follows no link out of it, and records what is read.
type moduleFS struct {
	root     *os.Root
	maxBytes int

	mu            sync.Mutex
	read, refused []string
}

func (m *moduleFS) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(m.root.FS(), name)
	if err != nil && strings.Contains(err.Error(), "path escapes") {
		return nil, m.refuse(name, "is behind a link that leaves the CUE module, or is absolute")
	}
	return info, err
}

func (m *moduleFS) Open(name string) (fs.File, error) {
	info, err := m.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
	case !info.Mode().IsRegular():
		return nil, m.refuse(name, "is not a regular file")
	case info.Size() > int64(m.maxBytes):
		return nil, m.refuse(name, fmt.Sprintf("is larger than the limit of %d MiB", m.maxBytes>>20))
	default:
		m.record(name)
	}
	return m.root.FS().Open(name)
}

// record notes a file and, if it was reached through a link, the file behind that.
func (m *moduleFS) record(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	file := filepath.Join(m.root.Name(), filepath.FromSlash(name))
	m.read = append(m.read, file)
	realRoot, _ := filepath.EvalSymlinks(m.root.Name())
	realFile, _ := filepath.EvalSymlinks(file)
	if target, err := filepath.Rel(realRoot, realFile); err == nil {
		m.read = append(m.read, filepath.Join(m.root.Name(), target))
	}
}

func (m *moduleFS) refuse(name, reason string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refused = append(m.refused, name+" "+reason)
	return errors.New(name + " " + reason)
}
