package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/openclaw-go/openclaw/loader/internal/node"
)

func TestFoldersThatAServerHasLockedAreRemoved(t *testing.T) {
	// Modes do not bind root, so this thread acts as another user. It ends with the test.
	runtime.LockOSThread()
	_ = unix.Setfsuid(65534)
	for name, remove := range map[string]func(string) error{
		"state": func(path string) error {
			_, err := removeUnused(path, nil, new(Change))
			return err
		},
		"temp": node.Remove,
	} {
		dir, err := os.MkdirTemp("/tmp", "openclaw-test-") // the test's own folder may be closed to that user
		if err != nil {
			t.Fatal(err)
		}
		inner := filepath.Join(dir, "a", "b")
		err = errors.Join(os.MkdirAll(filepath.Join(inner, "c"), 0o700), os.Chmod(inner, 0o555), os.Chmod(filepath.Dir(inner), 0))
		if err := errors.Join(err, remove(dir)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: the folder is still there", name)
		}
	}
}
