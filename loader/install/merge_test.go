package install

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/schema"
)

// mergeBranches makes two changes, each from the present files, and merges their locks as git does.
// It leaves the config of the second.
func (r *rig) mergeBranches(style string, ours, theirs func()) {
	r.t.Helper()
	paths, dir := r.paths(), r.t.TempDir()
	baseConfig, baseLock := r.read(paths.File), r.read(paths.LockFile)
	r.write(filepath.Join(dir, "base"), baseLock)
	for i, change := range []func(){ours, theirs} {
		r.write(paths.File, baseConfig)
		r.write(paths.LockFile, baseLock)
		change()
		r.check(os.Rename(paths.LockFile, filepath.Join(dir, []string{"ours", "theirs"}[i])))
	}
	git := exec.Command(registrytest.Need(r.t, "git"), "merge-file", "--stdout", style, "ours", "base", "theirs")
	git.Dir = dir
	merged, _ := git.Output() // the exit status counts the conflicts
	r.write(paths.LockFile, string(merged))
	if _, err := installed.Load(r.Config); !errors.As(err, new(*lock.Conflict)) {
		r.t.Fatalf("a host would get %v from:\n%s", err, merged)
	}
}

func TestInstallMergesBranchesThatEachAddAPlugin(t *testing.T) {
	for _, style := range []string{"--no-diff3", "--diff3"} {
		r, ctx := newRig(t), t.Context()
		r.did(r.Install(ctx, r.publish("base", "1.0.0")))
		one, two := r.publish("one", "1.0.0"), r.publish("two", "1.0.0")
		r.mergeBranches(style, func() { r.did(r.Install(ctx, one)) }, func() { r.did(r.Install(ctx, two)) })
		r.publish("one", "1.1.0")
		r.Allow &^= Grants
		config, conflicted := r.read(r.paths().File), r.read(r.paths().LockFile)

		r.write(r.paths().File, config+"<<<<<<< ours\n=======\n>>>>>>> theirs\n")
		if _, err := r.Sync(ctx); err == nil {
			t.Fatal("a conflict in the config was passed over")
		}
		r.write(r.paths().File, config+"    one: {source: '"+one+"'}\n")
		if _, err := r.Frozen(ctx); err == nil || !strings.Contains(err.Error(), "merges the two sides") {
			t.Fatalf("frozen: %v", err)
		}
		r.equal(r.read(r.paths().LockFile), conflicted)
		r.equal(r.did(r.Sync(ctx)), "unchanged base 1.0.0, unchanged one 1.0.0, unchanged two 1.0.0")
		r.did(r.Frozen(ctx))
	}
}

func TestInstallAsksWhereBothBranchesChangedAPlugin(t *testing.T) {
	for _, versions := range [][2]string{{"1.1.0", "1.2.0"}, {"1.2.0", "1.1.0"}} {
		r, ctx := newRig(t), t.Context()
		one := r.publish("one", "1.0.0")
		r.did(r.Install(ctx, one))
		config := r.read(r.paths().File)
		r.publish("one", "1.1.0")
		r.key = registrytest.Key(t)
		r.Allow |= SignerChange
		r.publish("one", "1.2.0", func(m *schema.Manifest) { m.Permissions.Workspace = schema.AccessRead })
		r.publish("one", "1.3.0")
		to := func(version string) func() { return func() { r.did(r.Install(ctx, one+":"+version)) } }
		r.mergeBranches("--no-diff3", to(versions[0]), to(versions[1]))
		conflicted := r.read(r.paths().LockFile)

		r.write(r.paths().File, config)
		r.Allow &^= Grants | SignerChange
		r.refused(Grants|SignerChange, func() ([]*Change, error) { return r.Sync(ctx) })
		r.Allow |= Grants | SignerChange
		r.equal(r.did(r.Sync(ctx)), "updated one 1.2.0")
		back, err := r.Rollback(ctx, "one")
		r.equal(r.did([]*Change{back}, err), "rolled-back one 1.1.0")

		r.write(r.paths().LockFile, conflicted)
		r.write(r.paths().File, config+"      version: ~1.1\n")
		r.equal(r.did(r.Sync(ctx)), "updated one 1.1.0")
		r.did(r.Frozen(ctx))
	}
}

func TestLockKeepsItsLineEnds(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.did(r.Install(ctx, r.publish("one", "1.0.0")))
	r.write(r.paths().LockFile, strings.ReplaceAll(r.read(r.paths().LockFile), "\n", "\r\n"))
	r.did(r.Install(ctx, r.publish("two", "1.0.0")))
	if text := r.read(r.paths().LockFile); strings.Count(text, "\r\n") != strings.Count(text, "\n") {
		t.Errorf("got %q", text)
	}
}
