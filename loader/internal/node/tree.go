// Package node finds this machine's Node.js, and keeps the files of a Node plugin on disk: [Unpack] puts
// them beside the archive that they came in, and [Verify] checks every byte of them against it.
package node

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/registry"
)

// Tree is the folder that holds the files of an archive once they are unpacked.
func Tree(archive string) string { return archive + ".tree" }

// Unpack makes [Tree] hold exactly the files of the archive, whose SHA-256 in hex is sum; an empty sum
// is not checked. The files are written under the folder scratch, and then moved into place.
//
// They are not flushed to disk: [Verify] finds what a power cut has cost, and the archive restores it.
func Unpack(archive, sum, scratch string) error {
	work, err := os.MkdirTemp(scratch, ".draft-")
	if err != nil {
		return err
	}
	defer func() { _ = Remove(work) }()
	draft := filepath.Join(work, "new")
	if err := unpackInto(draft, archive, sum); err != nil {
		return err
	}
	// Another process may have got there first, and may be running from that folder.
	if os.Rename(draft, Tree(archive)) == nil || Verify(archive, sum) == nil {
		return nil
	}
	_ = os.Chmod(Tree(archive), 0o755) // a read-only folder cannot be moved
	_ = os.Rename(Tree(archive), filepath.Join(work, "old"))
	if err := os.Rename(draft, Tree(archive)); err != nil && Verify(archive, sum) != nil {
		return err
	}
	return nil
}

// unpackInto sets every mode itself, so that other users can read the store whatever the umask.
// It makes each folder and file anew, and fails if the name is taken, so it never writes through a link.
func unpackInto(dir, archive, sum string) error {
	made := map[string]bool{}
	var makeFolder func(string) error
	makeFolder = func(folder string) (err error) {
		if made[folder] {
			return nil
		}
		if made[folder] = true; folder != dir {
			err = makeFolder(filepath.Dir(folder))
		}
		if err == nil {
			err = os.Mkdir(folder, 0o755)
		}
		if err == nil {
			err = os.Chmod(folder, 0o755)
		}
		return err
	}
	buffer := make([]byte, 128<<10)
	return readArchive(archive, sum, func(file registry.TreeFile, content io.Reader) error {
		name := filepath.Join(dir, file.Name)
		if err := makeFolder(filepath.Dir(name)); err != nil {
			return err
		}
		if file.Link != "" {
			return os.Symlink(filepath.FromSlash(file.Link), name)
		}
		mode := fs.FileMode(0o644)
		if file.Executable {
			mode = 0o755
		}
		out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		// Hiding the file's ReadFrom makes the copy use our buffer, and not a new one for each file.
		_, err = io.CopyBuffer(struct{ io.Writer }{out}, content, buffer)
		return errors.Join(err, out.Chmod(mode), out.Close())
	})
}

// MakeReadOnly does for a tree's files what the sandbox would. A server that saved its data among them
// could not start again, and the repair would lose that data.
func MakeReadOnly(tree string) {
	if info, err := os.Stat(tree); err == nil && info.Mode()&0o200 != 0 {
		changeModes(tree, func(mode fs.FileMode) fs.FileMode { return mode &^ 0o222 })
	}
}

// Remove is [os.RemoveAll] for a path that may hold a read-only tree, or folders whose modes a server has changed.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	changeModes(path, func(mode fs.FileMode) fs.FileMode { return mode | 0o700 })
	return os.RemoveAll(path)
}

// changeModes passes over what another user owns.
func changeModes(dir string, change func(fs.FileMode) fs.FileMode) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink == 0 {
			if info, err := entry.Info(); err == nil {
				_ = os.Chmod(path, change(info.Mode().Perm()))
			}
		}
		return nil
	})
}

// ErrChanged is the error of [Verify] for files that are not those of the release.
var ErrChanged = errors.New("the plugin's files in the store were changed")

func readArchive(archive, sum string, visit func(registry.TreeFile, io.Reader) error) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	hash := sha256.New()
	packed := bufio.NewReaderSize(io.TeeReader(file, hash), 256<<10)
	visitErr := registry.ReadTree(packed, info.Size(), visit)
	if _, err := io.Copy(io.Discard, packed); err != nil {
		return err
	}
	// A damaged archive fails in other ways first, and the digest is the better explanation.
	if sum != "" && hex.EncodeToString(hash.Sum(nil)) != sum {
		return fmt.Errorf("%w: %s does not match its digest", ErrChanged, archive)
	}
	return visitErr
}

// Verify checks the archive against sum, and that [Tree] holds its files byte for byte, and nothing else.
func Verify(archive, sum string) error {
	tree := Tree(archive)
	// kinds has the type of everything that the tree is to hold.
	kinds := map[string]fs.FileMode{".": fs.ModeDir}
	files := newComparer(tree)
	err := readArchive(archive, sum, func(file registry.TreeFile, content io.Reader) error {
		for folder := path.Dir(file.Name); kinds[folder] == 0; folder = path.Dir(folder) {
			kinds[folder] = fs.ModeDir
		}
		if kinds[file.Name] = 0; file.Link == "" {
			return files.add(file, content)
		}
		kinds[file.Name] = fs.ModeSymlink
		if target, err := os.Readlink(filepath.Join(tree, file.Name)); err != nil || filepath.ToSlash(target) != file.Link {
			return changed(file.Name, "is not the link that was published")
		}
		return nil
	})
	// Node would load a file that was added, if it hid a module of the same name.
	added := func() error {
		return filepath.WalkDir(tree, func(found string, entry fs.DirEntry, err error) error {
			name := filepath.ToSlash(cmp.Or(found[min(len(tree)+1, len(found)):], "."))
			if kind, known := kinds[name]; err == nil && (!known || kind != entry.Type()) {
				return changed(name, "is not part of the release")
			}
			return err
		})
	}
	if err == nil {
		err = added()
	}
	return cmp.Or(files.wait(), err)
}

func changed(name, how string) error { return fmt.Errorf("%w: %.200q %s", ErrChanged, name, how) }

// comparer compares files with the archive on every core, since a server's first answer waits for it.
// It takes them in batches: most are so small that handing one over costs more than reading it.
type comparer struct {
	tree    string
	group   errgroup.Group
	pieces  []piece
	batch   []byte
	buffers chan []byte
}

// piece is what a file holds from offset on.
type piece struct {
	registry.TreeFile
	offset int64
	want   []byte
}

const batchSize = 256 << 10

func newComparer(tree string) *comparer {
	c := &comparer{tree: tree, buffers: make(chan []byte, runtime.GOMAXPROCS(0)+1)}
	for range cap(c.buffers) {
		c.buffers <- nil
	}
	return c
}

func (c *comparer) add(file registry.TreeFile, content io.Reader) error {
	for offset := int64(0); ; {
		if c.batch == nil {
			if c.batch = <-c.buffers; c.batch == nil {
				c.batch = make([]byte, 0, 2*batchSize+1) // the second half takes what is read from the tree
			}
		}
		start := len(c.batch)
		c.batch = c.batch[:start+int(min(file.Size-offset, int64(batchSize-start)))]
		if _, err := io.ReadFull(content, c.batch[start:]); err != nil {
			return err
		}
		c.pieces = append(c.pieces, piece{file, offset, c.batch[start:]})
		if offset += int64(len(c.batch) - start); len(c.batch) == batchSize {
			c.flush()
		}
		if offset == file.Size {
			return nil
		}
	}
}

func (c *comparer) flush() {
	pieces, batch := c.pieces, c.batch
	c.pieces, c.batch = nil, nil
	c.group.Go(func() error {
		defer func() { c.buffers <- batch[:0] }()
		for _, p := range pieces {
			if err := p.compare(c.tree, batch[batchSize:cap(batch)]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *comparer) wait() error {
	if c.batch != nil {
		c.flush()
	}
	return c.group.Wait()
}

func (p piece) compare(tree string, buffer []byte) error {
	file, err := os.OpenFile(filepath.Join(tree, p.Name), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe in its place must not hang us
	if errors.Is(err, fs.ErrNotExist) {
		return changed(p.Name, "is missing")
	} else if err != nil {
		return err
	}
	defer file.Close()
	// One byte more is asked for, which shows whether the file goes on.
	n, err := file.ReadAt(buffer[:len(p.want)+1], p.offset)
	last := p.offset+int64(len(p.want)) == p.Size
	if n < len(p.want) || last != errors.Is(err, io.EOF) || !bytes.Equal(buffer[:len(p.want)], p.want) {
		return changed(p.Name, "differs from what was published")
	}
	return nil
}
