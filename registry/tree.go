package registry

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Node plugin has a tree of files where another plugin has its executable. The tree travels as one tar
// of files and symbolic links, in the order of their names. Folders are implied.

const (
	// maxTreeFiles bounds the files of a tree, and its folders too.
	maxTreeFiles = 100_000
	maxTreePath  = 1024
)

// TreeFile is a file or a symbolic link of a tree.
type TreeFile struct {
	// Name has forward slashes, and stays inside the tree.
	Name string
	// Link is the target of a symbolic link, and is empty for a file.
	Link       string
	Size       int64
	Executable bool
}

// WriteTree packs files, which maps each name in the tree to a path on this machine. Times, owners and
// the umask leave no trace, so the same files always give the same bytes.
func WriteTree(to io.Writer, files map[string]string) error {
	buffered := bufio.NewWriterSize(to, 256<<10)
	archive, rules := tar.NewWriter(buffered), newTreeRules()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := writeTreeFile(archive, rules, name, files[name]); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), buffered.Flush())
}

func writeTreeFile(archive *tar.Writer, rules *treeRules, name, source string) error {
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: 0o644, Format: tar.FormatPAX}
	switch {
	case info.Mode().IsRegular():
		header.Typeflag, header.Size = tar.TypeReg, info.Size()
		if info.Mode()&0o100 != 0 {
			header.Mode = 0o755
		}
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		header.Typeflag, header.Linkname = tar.TypeSymlink, path.Clean(filepath.ToSlash(target))
	default:
		header.Typeflag = tar.TypeFifo
	}
	if _, err := rules.admit(header); err != nil {
		return err
	}
	if err := archive.WriteHeader(header); err != nil || header.Size == 0 {
		return err
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(archive, file, header.Size)
	return err
}

// ReadTree calls visit with each file of a packed tree of size bytes. It refuses a name or a link
// that leaves the tree, and stops at the limits.
func ReadTree(packed io.Reader, size int64, visit func(TreeFile, io.Reader) error) error {
	archive, rules := tar.NewReader(packed), newTreeRules()
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("its files cannot be unpacked: %w", err)
		}
		// A sparse file takes more room than it has in the archive, whose size was held to the limit.
		if size -= header.Size; size < 0 {
			return errors.New("its files are larger than the archive that holds them")
		}
		file, err := rules.admit(header)
		if err == nil {
			err = visit(file, archive)
		}
		if err != nil {
			return err
		}
	}
}

// treeRules holds each entry to those before it. Packing and unpacking share it.
type treeRules struct {
	files   map[string]bool
	folders map[string]bool
}

func newTreeRules() *treeRules { return &treeRules{map[string]bool{}, map[string]bool{".": true}} }

func (r *treeRules) admit(header *tar.Header) (file TreeFile, err error) {
	name := header.Name
	switch {
	case !isTreePath(name) || name == ".":
		return file, fmt.Errorf("the file name %.200q leaves the plugin's tree, or cannot be used on every system", name)
	case r.files[name] || r.folders[name]:
		return file, fmt.Errorf("the plugin's tree has %q twice", name)
	case header.Typeflag == tar.TypeSymlink:
		// A clean target has .. only at its start, where it climbs real folders, so no chain of links gets out either.
		target := header.Linkname
		if target != path.Clean(target) || path.IsAbs(target) || !isTreePath(path.Join(path.Dir(name), target)) {
			return file, fmt.Errorf("the link %q leads to %.200q, which is outside the plugin's tree", name, target)
		}
		file.Link = target
	case header.Typeflag != tar.TypeReg:
		return file, fmt.Errorf("%q is neither a file nor a symbolic link", name)
	}
	for folder := path.Dir(name); !r.folders[folder]; folder = path.Dir(folder) {
		if r.files[folder] {
			return file, fmt.Errorf("%q lies beneath a file or a link", name)
		}
		r.folders[folder] = true
	}
	if r.files[name] = true; max(len(r.files), len(r.folders)-1) > maxTreeFiles {
		return file, errors.New("the plugin has more than the limit of 100,000 files or folders")
	}
	file.Name, file.Size, file.Executable = name, header.Size, header.Mode&0o100 != 0
	return file, nil
}

func isTreePath(name string) bool {
	return fs.ValidPath(name) && len(name) <= maxTreePath && !strings.ContainsAny(name, "\\\x00") &&
		filepath.IsLocal(filepath.FromSlash(name))
}
