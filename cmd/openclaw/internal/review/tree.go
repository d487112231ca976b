package review

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// maxFile is the most that is read of any one file.
const maxFile = 64 << 20

var errOutside = errors.New("it is behind a link that leaves the tree under review")

// A tree is one side's files, named by slash paths from its root. It follows links within itself only.
type tree struct {
	// root is the folder on disk, or "" for a commit.
	root string
	// show spells a name for a finding.
	show func(name string) string
	// list gives what a folder holds, and load the content of a file or the text of a link. Neither follows links.
	list func(dir string) map[string]fs.FileMode
	load func(name string, link bool) ([]byte, error)
}

// diskTree is the files below a folder.
func diskTree(root *os.Root) *tree {
	return &tree{
		root: root.Name(),
		show: path.Clean,
		list: memo(func(dir string) map[string]fs.FileMode {
			entries, _ := fs.ReadDir(root.FS(), dir)
			modes := map[string]fs.FileMode{}
			for _, entry := range entries {
				if mode := entry.Type(); mode&^(fs.ModeDir|fs.ModeSymlink) == 0 {
					modes[entry.Name()] = mode
				}
			}
			return modes
		}),
		load: func(name string, link bool) ([]byte, error) {
			if link {
				target, err := root.Readlink(name)
				return []byte(filepath.ToSlash(target)), err
			}
			f, err := root.Open(name)
			if err != nil {
				return nil, err
			}
			defer f.Close()
			data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
			if len(data) > maxFile {
				return nil, errTooLarge
			}
			return data, err
		},
	}
}

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxFile>>20)

// listing turns the names of files into the list function of a tree.
func listing(files map[string]blob) func(string) map[string]fs.FileMode {
	dirs := map[string]map[string]fs.FileMode{}
	for name, b := range files {
		for mode := b.mode; name != "."; name, mode = path.Dir(name), fs.ModeDir {
			entries, known := dirs[path.Dir(name)]
			if !known {
				entries = map[string]fs.FileMode{}
				dirs[path.Dir(name)] = entries
			}
			if entries[path.Base(name)] = mode; known {
				break
			}
		}
	}
	return func(dir string) map[string]fs.FileMode { return dirs[dir] }
}

func (t *tree) has(name string) bool {
	_, found := t.list(path.Dir(name))[path.Base(name)]
	return found
}

// resolve gives the name of a file or folder without any link in it.
func (t *tree) resolve(name string) (string, error) {
	const maxLinks = 40
	done, rest := ".", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		step := rest[0]
		rest = rest[1:]
		mode, found := t.list(done)[step]
		switch {
		case step == ".." && done == ".":
			return "", errOutside
		case !found && step != "." && step != ".." && step != "":
			return "", fs.ErrNotExist
		case mode&fs.ModeSymlink == 0:
			done = path.Join(done, step)
			continue
		}
		target, err := t.load(path.Join(done, step), true)
		if links++; err != nil || links > maxLinks || path.IsAbs(string(target)) {
			return "", errOutside
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return done, nil
}

func (t *tree) read(name string) ([]byte, error) {
	name, err := t.resolve(name)
	if err != nil {
		return nil, err
	}
	return t.load(name, false)
}

// content is what to compare of a file. For a link that leaves the tree, that is the link itself.
func (t *tree) content(name string) []byte {
	data, err := t.read(name)
	if err != nil {
		target, _ := t.load(name, true)
		return append([]byte(err.Error()), target...)
	}
	return unixLines(data)
}

// entries lists, sorted, the names in a folder: those of folders, or those of everything else.
func (t *tree) entries(dir string, folders bool) (names []string) {
	dir, err := t.resolve(dir)
	if err != nil {
		return nil
	}
	for name, mode := range t.list(dir) {
		if mode.IsDir() == folders {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// path is where a name lies on disk.
func (t *tree) path(name string) string { return filepath.Join(t.root, filepath.FromSlash(name)) }

// name is the inverse of path. It gives false for a path outside the tree.
func (t *tree) name(onDisk string) (string, bool) {
	name, err := filepath.Rel(t.root, onDisk)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// top is the position of a whole file.
func (t *tree) top(name string) diag.Position {
	return diag.Position{File: t.show(name), Line: 1, Column: 1}
}

// within reports whether name is dir, or lies below it.
func within(name, dir string) bool {
	rest, found := strings.CutPrefix(name, dir)
	return dir == "." || found && (rest == "" || rest[0] == '/')
}

// upFrom yields a folder and each one above it.
func upFrom(dir string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && at != path.Dir(at); {
			at = path.Dir(at)
		}
	}
}
