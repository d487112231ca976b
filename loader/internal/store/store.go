// Package store keeps releases, their signatures and this platform's executables on disk, each
// under its digest. Files appear whole or not at all, so any number of processes can share a store
// and be killed at any moment. Reading takes no lock and needs no write access. Start at [Open].
package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/openclaw-go/openclaw/loader/internal/node"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/atomicfile"
)

// Store is the folder store/v1 of a home. Another format would lie beside it.
type Store struct{ root string }

const (
	documentsDir   = "documents"
	executablesDir = "executables"
	draftsDir      = "drafts"
)

// Open gives the store of a home, without any I/O.
func Open(home string) *Store { return &Store{filepath.Join(home, "store", "v1")} }

func (s *Store) documentPath(d registry.Digest) string {
	return filepath.Join(s.root, documentsDir, d.Encoded())
}

// ExecutablePath is where an executable of a release lies, if the store has it.
func (s *Store) ExecutablePath(e registry.Executable) string {
	path := filepath.Join(s.root, executablesDir, e.Digest.Encoded())
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	return path
}

// Release reads a release and checks its chain of digests. One that is absent is [registry.ErrNotFound].
func (s *Store) Release(index registry.Digest) (*registry.Release, error) {
	return registry.ReadRelease(index, s.read)
}

// Signature reads a bundle. One that is absent is [registry.ErrNotFound].
func (s *Store) Signature(bundle registry.Digest) (registry.Signature, error) {
	return registry.ReadSignature(bundle, s.read)
}

func (s *Store) read(d registry.Digest) ([]byte, error) {
	content, err := os.ReadFile(s.documentPath(d))
	return content, missing(d, err)
}

func missing(d registry.Digest, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s %w in the store", d, registry.ErrNotFound)
	}
	return err
}

// HasExecutable reports whether the executable is there with the right size. It does not read it.
func (s *Store) HasExecutable(e registry.Executable) bool {
	info, err := os.Stat(s.ExecutablePath(e))
	if err == nil && e.Tree {
		_, err = os.Stat(node.Tree(s.ExecutablePath(e)))
	}
	return err == nil && info.Size() == e.Size
}

// pulledAt is the modification time of every executable that was pulled and not written to since.
const pulledAt = 946684800 // 2000-01-01

// Untouched reports whether the executable looks as it did when it was pulled. It costs one stat,
// and shows accidents, not attacks: those take [Store.VerifyExecutable]. No one stat can speak for a tree of files.
func (s *Store) Untouched(e registry.Executable) bool {
	info, err := os.Stat(s.ExecutablePath(e))
	return err == nil && !e.Tree && info.Size() == e.Size && info.ModTime().Unix() == pulledAt
}

// VerifyExecutable checks the executable against its digest, and the files of a tree against their archive.
// One that is absent is [registry.ErrNotFound].
func (s *Store) VerifyExecutable(e registry.Executable) error {
	if e.Tree {
		return missing(e.Digest, node.Verify(s.ExecutablePath(e), e.Digest.Encoded()))
	}
	return s.verifyFile(e)
}

// Unpack makes the files of a tree what its archive says, with no download. Hold [Store.Begin] around it.
func (s *Store) Unpack(e registry.Executable) error {
	if !e.Tree || s.VerifyExecutable(e) == nil {
		return nil
	}
	drafts := filepath.Join(s.root, draftsDir)
	if err := atomicfile.Mkdir(drafts); err != nil {
		return err
	}
	return missing(e.Digest, node.Unpack(s.ExecutablePath(e), e.Digest.Encoded(), drafts))
}

func (s *Store) verifyFile(e registry.Executable) error {
	file, err := os.Open(s.ExecutablePath(e))
	if err != nil {
		return missing(e.Digest, err)
	}
	defer file.Close()
	if err := e.Verify(file); err != nil {
		return fmt.Errorf("the executable in the store was changed: %w", err)
	}
	return nil
}

// Pull stores a release with this platform's executable, which it downloads unless the store has
// it intact. The release comes last, so a failed pull leaves nothing.
func (s *Store) Pull(ctx context.Context, from *registry.Repository, release *registry.Release) error {
	executable, err := release.Executable(registry.ThisPlatform())
	if err != nil {
		return err
	}
	if err := from.CheckSize(executable); err != nil {
		return fmt.Errorf("%s: %w", release, err)
	}
	end, err := s.Begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	if s.verifyFile(executable) != nil {
		err := s.write(s.ExecutablePath(executable), 0o755, func(w io.Writer) error {
			return from.Download(ctx, release, registry.ThisPlatform(), w)
		})
		if err != nil {
			return err
		}
	}
	if err := s.Unpack(executable); err != nil {
		return fmt.Errorf("%s: %w", release, err)
	}
	// Only the file's owner may do this, and without it the file is merely hashed more often.
	_ = os.Chtimes(s.ExecutablePath(executable), time.Time{}, time.Unix(pulledAt, 0))
	for _, part := range release.Parts() {
		if err := s.put(part); err != nil {
			return err
		}
	}
	return nil
}

// PutSignature stores a bundle.
func (s *Store) PutSignature(signature registry.Signature) error {
	end, err := s.Begin(context.Background())
	if err != nil {
		return err
	}
	defer end()
	return s.put(signature.Bundle)
}

// put stores a document, or mends it.
func (s *Store) put(content []byte) error {
	d := digest.FromBytes(content)
	if stored, err := s.read(d); err == nil && bytes.Equal(stored, content) {
		return nil
	}
	return s.write(s.documentPath(d), 0o644, atomicfile.Bytes(content))
}

func (s *Store) write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	return atomicfile.Create(path, filepath.Join(s.root, draftsDir), mode, fill)
}
