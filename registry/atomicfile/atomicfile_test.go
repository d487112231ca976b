//go:build unix

package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWriteKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "home", "config"), filepath.Join(dir, "dotfiles", "config")
	must(t, os.Mkdir(filepath.Dir(link), 0o755))
	must(t, os.Mkdir(filepath.Dir(target), 0o755))
	must(t, os.Symlink("../dotfiles/config", link))

	must(t, Write(link, []byte("first"), 0o644)) // the link still dangles
	must(t, os.Chmod(target, 0o660))
	must(t, Write(link, []byte("second"), 0o644))

	data, err := os.ReadFile(target)
	must(t, err)
	info, err := os.Stat(target)
	must(t, err)
	if _, err := os.Readlink(link); err != nil || string(data) != "second" || info.Mode() != 0o660 {
		t.Errorf("link: %v; target holds %q with mode %v", err, data, info.Mode())
	}
}

func TestSweepRemovesOnlyAbandonedWrites(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"config", ".config20260102", ".config.swp", ".config5577006791947779410"} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	Sweep(filepath.Join(dir, "config"))
	left, _ := os.ReadDir(dir)
	if _, err := os.Stat(filepath.Join(dir, ".config5577006791947779410")); err == nil || len(left) != 3 {
		t.Errorf("left %v", left)
	}
}
