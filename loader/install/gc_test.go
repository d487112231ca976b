package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGCFreesNothingWhileALockIsMissing(t *testing.T) {
	for _, file := range []string{"", filepath.Join(t.TempDir(), "team.yml")} {
		home, ctx := newRig(t), t.Context()
		r := home.at(home.Config.Home, file)
		r.did(r.Install(ctx, r.publish("one", "1.0.0")))
		r.did(r.Install(ctx, r.publish("one", "1.1.0")))
		lockFile := r.paths().LockFile
		saved := r.read(lockFile)
		for _, lose := range []func(){func() { r.check(os.Remove(lockFile)) }, func() { r.write(lockFile, "") }} {
			lose()
			if swept, err := home.GC(ctx, false); err == nil || !strings.Contains(err.Error(), lockFile) || swept.Files != 0 {
				t.Fatalf("without %s: %+v, %v", lockFile, swept, err)
			}
		}
		r.write(lockFile, saved)
		_, err := r.Rollback(ctx, "one")
		r.check(err)
	}
}

func TestGCWithoutAnyInstallFreesWhatWasPulled(t *testing.T) {
	r := newRig(t)
	r.did(r.Pull(t.Context(), r.publish("one", "1.0.0")))
	if swept, err := r.GC(t.Context(), false); err != nil || swept.Files == 0 {
		t.Fatalf("%+v, %v", swept, err)
	}
}
