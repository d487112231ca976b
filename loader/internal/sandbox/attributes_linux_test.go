//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAServerChangesModesAndTimesOnlyWhereItWrites(t *testing.T) {
	needSandbox(t)
	type state struct {
		mode     uint32
		modified int64
	}
	const refused = "operation not permitted"
	for _, c := range []struct {
		action, file string
		// want is the new mode, or 0 if nothing may change.
		want uint32
	}{
		{"chmod @/out/file 640", "out/file", 0o640},
		{"chmod file 755", "out/file", 0o755},
		{"chmod ../out/sub 750", "out/sub", 0o750},
		{"fchmod file 400", "out/file", 0o400},
		{"chmod @/single 644", "single", 0o644},
		{"chmod @/own/file 644", "own/file", 0o644},
		{"chmod shared 626", "out/shared", 0o626},
		{"chmod . 500", "out", 0o500},
		{"chtimes file", "out/file", 0o600},

		{"chmod file 602", "out/file", 0},
		{"chmod file 4700", "out/file", 0},
		{"fchmod file 2700", "out/file", 0},
		{"chmod . 755", "out", 0},
		{"chmod @/in/file 644", "in/file", 0},
		{"fchmod @/in/file 644", "in/file", 0},
		{"chmod ../outside 644", "outside", 0},
		{"chmod link 644", "outside", 0},
		{"chmod up/outside 644", "outside", 0},
		{"chmod /proc/self/cwd/../outside 644", "outside", 0},
		{"chmod .. 700", ".", 0},
		{"chtimes link", "outside", 0},
		{"chtimes @/in/file", "in/file", 0},
		{"chmod foreign 644", "out/foreign", 0},
	} {
		root := must(filepath.EvalSymlinks(t.TempDir())) + "/"
		for _, name := range []string{"out/file", "out/shared", "out/foreign", "out/sub/file", "own/file", "in/file", "single", "outside"} {
			if err := errors.Join(os.MkdirAll(filepath.Dir(root+name), 0o700), os.WriteFile(root+name, nil, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		err := errors.Join(os.Symlink("../outside", root+"out/link"), os.Symlink("..", root+"out/up"), os.Chmod(root+"out/shared", 0o666))
		if err != nil {
			t.Fatal(err)
		}
		if c.file == "out/foreign" && os.Chown(root+c.file, os.Getuid()+1, -1) != nil {
			continue // only root can give a file away
		}
		look := func() state {
			info := must(os.Stat(root + c.file))
			return state{info.Sys().(*syscall.Stat_t).Mode & 0o7777, info.ModTime().Unix()}
		}
		spec := Spec{
			Executable: child, Dir: root + "out",
			Own: []string{root + "own"}, Read: []string{root + "in"}, Write: []string{root + "out", root + "single"},
		}
		action, before := strings.ReplaceAll(c.action, "@/", root), look()
		if got := output(t, spec, action); !strings.HasSuffix(got, refused) || look() != before {
			t.Errorf("%s by an SDK plugin gave %q", c.action, got)
		}

		spec.Server = true
		want, wantText := before, refused
		if c.want != 0 {
			want.mode, wantText = c.want, "done"
			if strings.HasPrefix(action, "chtimes") {
				want.modified = 2
			}
		}
		if got := output(t, spec, action); !strings.HasSuffix(got, wantText) || look() != want {
			t.Errorf("%s gave %q and %o, want %o", c.action, got, look(), want)
		}
		_ = os.Chmod(root+"out", 0o700) // so that it can be removed
	}
}

func TestNoPluginCreatesASetIDFile(t *testing.T) {
	needSandbox(t)
	dir := t.TempDir()
	for mode, want := range map[string]string{"755": "done", "4755": "permission denied", "2755": "permission denied"} {
		if got := output(t, Spec{Executable: child, Own: []string{dir}, Dir: dir}, "create "+mode+" "+mode); got != want {
			t.Errorf("mode %s gave %q", mode, got)
		}
	}
}
