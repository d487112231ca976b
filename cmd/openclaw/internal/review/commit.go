package review

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
)

// A snapshot is the files of a git commit.
type snapshot struct {
	*tree
	files map[string]blob
}

func newSnapshot(files map[string]blob, blobs *blobReader) snapshot {
	return snapshot{files: files, tree: &tree{show: path.Clean, list: listing(files),
		load: func(name string, _ bool) ([]byte, error) {
			if b, found := files[name]; found {
				return blobs.read(b.id)
			}
			return nil, fs.ErrNotExist
		}}}
}

// evaluate loads manifests of the commit. Those that need other files, or are not valid, are
// evaluated in a checkout of the whole commit.
func (s snapshot) evaluate(ctx context.Context, plugins []*plugin) error {
	code := newGoTree(s.tree)
	each(ctx, plugins, func(p *plugin) {
		p.code = code
		p.parse()
	})
	plugins = slices.DeleteFunc(slices.Clone(plugins), func(p *plugin) bool { return p.manifest != nil })
	if len(plugins) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp("", "openclaw-review")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	scratch, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer scratch.Close()
	if err := s.checkOut(scratch); err != nil {
		return err
	}
	files := diskTree(scratch)
	each(ctx, plugins, func(p *plugin) {
		p.load(files)
		p.position = nil // it would read the checkout, which is about to go
	})
	return ctx.Err()
}

func (s snapshot) checkOut(scratch *os.Root) error {
	for name, b := range s.files {
		data, err := s.load(name, false)
		if errors.Is(err, errTooLarge) {
			continue
		}
		if err == nil {
			err = scratch.MkdirAll(path.Dir(name), 0o700)
		}
		if err == nil && b.mode&fs.ModeSymlink != 0 {
			_ = scratch.Symlink(string(data), name) // where links cannot be made, git makes none either
		} else if err == nil {
			err = scratch.WriteFile(name, data, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
