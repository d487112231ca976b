package review

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// A worktree is a git working tree beside the commit that it is compared with.
type worktree struct {
	base      snapshot
	head      *tree
	headFiles map[string]blob
	// changed lists, sorted, the files that were added, removed or edited, and the links that lead to such.
	changed []string
	// submodules lists those that have changed. Their files are in neither tree.
	submodules []string

	// tip is the commit that the base's branch is at now, or "" if that is the base.
	tip string
	// target is the branch that the change will join, as it is now. It is set by loadTarget.
	target snapshot

	repository repository
	root       *os.Root
	blobs      *blobReader
}

func openWorktree(ctx context.Context, ref string) (_ *worktree, err error) {
	// Waiting for git is most of a review, so its commands run side by side.
	var commit, tip string
	var filters []string
	var asking errgroup.Group
	asking.Go(func() (err error) { commit, err = repository{}.mergeBase(ctx, ref); return err })
	asking.Go(func() error { tip = repository{}.commitOf(ctx, ref); return nil })
	asking.Go(func() error { filters = repository{}.filters(ctx); return nil })
	defer asking.Wait() //nolint:errcheck // read below, unless there is no repository at all
	top, err := repository{}.git(ctx, "rev-parse", "--show-toplevel")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("--base needs git; install it, or compare two folders with: openclaw review OLD NEW")
	} else if err != nil {
		return nil, fmt.Errorf("--base works within a git working tree (%w); elsewhere use: openclaw review OLD NEW", err)
	}
	repo, w := repository{filepath.FromSlash(top)}, &worktree{}
	var baseFiles map[string]blob
	var touched map[string]*blob
	var untracked []string
	var group errgroup.Group
	group.Go(func() (err error) { untracked, err = repo.untracked(ctx); return err })
	group.Go(func() (err error) { baseFiles, err = repo.tracked(ctx); return err })
	if err = asking.Wait(); err == nil {
		touched, w.submodules, err = repo.touched(ctx, commit, filters)
	}
	if err = errors.Join(err, group.Wait()); err != nil {
		return nil, err
	}
	if w.repository = repo; tip != commit {
		w.tip = tip
	}
	for name, had := range touched {
		if delete(baseFiles, name); had != nil {
			baseFiles[name] = *had
		}
	}
	if w.root, err = os.OpenRoot(repo.dir); err != nil {
		return nil, err
	}
	if w.blobs, err = repo.blobs(ctx); err != nil {
		return nil, errors.Join(err, w.root.Close())
	}
	w.base = newSnapshot(baseFiles, w.blobs)
	w.head, w.headFiles = diskTree(w.root), maps.Clone(baseFiles)
	for _, name := range append(keysOf(touched), untracked...) {
		w.look(name)
	}
	w.head.list = listing(w.headFiles)
	w.followLinks()
	return w, nil
}

func (w *worktree) close() error { return errors.Join(w.blobs.close(), w.root.Close()) }

// look settles whether a file has changed, of which git knows only that its timestamp has.
func (w *worktree) look(name string) {
	had, existed := w.base.files[name]
	info, err := w.root.Lstat(name)
	for dir := range upFrom(path.Dir(name)) {
		// A file below what has become a link is gone, whatever the link leads to.
		if above, missing := w.root.Lstat(dir); missing != nil || !above.IsDir() {
			err = fs.ErrNotExist
		}
	}
	if err != nil || info.Mode().Type()&^fs.ModeSymlink != 0 {
		if delete(w.headFiles, name); existed {
			w.changed = append(w.changed, name)
		}
		return
	}
	if mode := info.Mode().Type(); existed && mode == had.mode {
		data, err := w.head.load(name, mode != 0)
		if err == nil && (isBlob(had.id, data) || isBlob(had.id, unixLines(data))) {
			return
		}
	}
	w.headFiles[name] = blob{mode: info.Mode().Type()}
	w.changed = append(w.changed, name)
}

func isBlob(id string, data []byte) bool {
	hash := sha1.New()
	if len(id) == 2*sha256.Size {
		hash = sha256.New()
	}
	_, _ = fmt.Fprintf(hash, "blob %d\x00%s", len(data), data)
	return hex.EncodeToString(hash.Sum(nil)) == id
}

// unixLines undoes what a checkout on Windows does to text.
func unixLines(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// followLinks counts a link as changed when what it leads to has.
func (w *worktree) followLinks() {
	edited := slices.Clone(w.changed)
	for name, b := range w.headFiles {
		if b.mode&fs.ModeSymlink == 0 || b.id == "" || len(edited) == 0 {
			continue
		}
		before, _ := w.base.resolve(name)
		after, _ := w.head.resolve(name)
		if before != after || after != "" && slices.ContainsFunc(edited, func(file string) bool { return within(file, after) }) {
			w.changed = append(w.changed, name)
		}
	}
	slices.Sort(w.changed)
	w.changed = slices.Compact(w.changed)
}

func (w *worktree) hasChanged(name string) bool {
	_, found := slices.BinarySearch(w.changed, name)
	return found
}

func (w *worktree) isLink(name string) bool {
	return (w.base.files[name].mode|w.headFiles[name].mode)&fs.ModeSymlink != 0
}

// scope turns the user's paths into names. A path may be gone from the working tree, but not from both sides.
func (w *worktree) scope(paths []string) ([]string, error) {
	cwd, err := os.Getwd()
	if err == nil {
		cwd, err = filepath.EvalSymlinks(cwd)
	}
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return []string{"."}, nil
	}
	var names []string
	for _, given := range paths {
		full := filepath.Join(cwd, given)
		if filepath.IsAbs(given) {
			if full, err = filepath.EvalSymlinks(given); err != nil {
				full = given
			}
		}
		name, inside := w.head.name(full)
		if !inside {
			return nil, fmt.Errorf("%s is outside the repository at %s", given, w.head.root)
		}
		// What a path leads to may differ between the sides, and both are to be reviewed.
		before, baseErr := w.base.resolve(name)
		after, headErr := w.head.resolve(name)
		if baseErr != nil && headErr != nil && !w.head.has(name) {
			return nil, fmt.Errorf("%s is in neither the working tree nor the base; check the path, and that git does not ignore it", given)
		}
		names = append(names, name, before, after)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}

func (w *worktree) loadTarget(ctx context.Context) error {
	if w.target = w.base; w.tip == "" {
		return nil
	}
	files, err := w.repository.filesAt(ctx, w.tip)
	w.target = newSnapshot(files, w.blobs)
	return err
}
