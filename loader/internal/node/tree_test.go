//go:build unix

package node

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/openclaw-go/openclaw/registry"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sizes lie on both sides of where a batch ends.
var sizes = []int{0, 1, 700, batchSize - 701, batchSize, batchSize + 1, 3*batchSize + 5, 0}

func unpacked(t *testing.T) (archive, sum string) {
	source, r := t.TempDir(), rand.New(rand.NewSource(1))
	files := map[string]string{"lib/link": filepath.Join(source, "link")}
	must(t, os.Symlink("1/file", files["lib/link"]))
	for i, size := range sizes {
		content := make([]byte, size)
		r.Read(content)
		files[fmt.Sprintf("lib/%d/file", i)] = filepath.Join(source, fmt.Sprint(i))
		must(t, os.WriteFile(filepath.Join(source, fmt.Sprint(i)), content, 0o600))
	}
	var packed bytes.Buffer
	must(t, registry.WriteTree(&packed, files))
	archive, sum = filepath.Join(t.TempDir(), "archive"), fmt.Sprintf("%x", sha256.Sum256(packed.Bytes()))
	must(t, os.WriteFile(archive, packed.Bytes(), 0o644))
	must(t, Unpack(archive, sum, filepath.Dir(archive)))
	must(t, Verify(archive, sum))
	return archive, sum
}

func TestEveryChangeToATreeIsFoundAndRepaired(t *testing.T) {
	archive, sum := unpacked(t)
	lib, r := filepath.Join(Tree(archive), "lib"), rand.New(rand.NewSource(2))
	changes := map[string]func() error{
		"an added file":   func() error { return os.WriteFile(lib+"/1/file.js", nil, 0o644) },
		"an added folder": func() error { return os.Mkdir(lib+"/node_modules", 0o755) },
		"a removed file":  func() error { return os.Remove(lib + "/0/file") },
		"a moved link":    func() error { return errors.Join(os.Remove(lib+"/link"), os.Symlink("2/file", lib+"/link")) },
		"a pipe":          func() error { return errors.Join(os.Remove(lib+"/0/file"), syscall.Mkfifo(lib+"/0/file", 0o644)) },
		"a link to a copy": func() error {
			outside := filepath.Join(t.TempDir(), "copy")
			return errors.Join(os.Rename(lib+"/2", outside), os.Symlink(outside, lib+"/2"))
		},
	}
	for i, size := range sizes {
		file := fmt.Sprintf("%s/%d/file", lib, i)
		changes[fmt.Sprint("a longer file ", i)] = func() error { return os.Truncate(file, int64(size+1)) }
		if size > 0 {
			changes[fmt.Sprint("a shorter file ", i)] = func() error { return os.Truncate(file, int64(size-1)) }
			at := r.Intn(size)
			changes[fmt.Sprint("a changed byte in file ", i)] = func() error {
				content, err := os.ReadFile(file)
				content[at]++
				return errors.Join(err, os.WriteFile(file, content, 0o644))
			}
		}
	}
	for name, change := range changes {
		must(t, change())
		if err := Verify(archive, sum); !errors.Is(err, ErrChanged) {
			t.Errorf("%s: %v", name, err)
		}
		must(t, Unpack(archive, sum, filepath.Dir(archive)))
		must(t, Verify(archive, sum))
	}
}

func TestATreeThatWasChangedWithItsArchiveIsRefused(t *testing.T) {
	archive, sum := unpacked(t)
	packed, err := os.ReadFile(archive)
	must(t, err)
	packed[len(packed)/2]++
	must(t, os.WriteFile(archive, packed, 0o644))
	must(t, Unpack(archive, "", filepath.Dir(archive)))
	if err := errors.Join(Verify(archive, ""), Verify(archive, sum)); !errors.Is(err, ErrChanged) || Verify(archive, "") != nil {
		t.Error(err)
	}
}
