package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/schema"
)

func guarding(tools ...string) func(*schema.Manifest) {
	return func(m *schema.Manifest) {
		m.Hooks = map[schema.HookName]schema.Hook{schema.BeforeToolCall: {May: schema.MayBlock, Tools: tools}}
	}
}

// refused demands that a call lacks just the permits in want, and leaves the lock as it is.
func (r *rig) refused(want Permit, call func() ([]*Change, error)) {
	r.t.Helper()
	before := r.read(r.paths().LockFile)
	_, err := call()
	if refusal, ok := errors.AsType[*Refusal](err); !ok || refusal.Missing != want {
		r.t.Fatalf("got %v, want a refusal for %b", err, want)
	}
	r.equal(r.read(r.paths().LockFile), before)
}

func TestAGuardGoesOrChecksLessOnlyAfterAYes(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	guard := r.publish("guard", "1.0.0", guarding())
	r.did(r.Install(ctx, guard, r.publish("other", "1.0.0")))
	r.publish("guard", "1.0.1", guarding())
	r.did(r.Update(ctx))
	update := func() ([]*Change, error) { return r.Update(ctx) }
	r.publish("guard", "1.1.0", guarding("sql_*"))
	r.refused(GuardLess, update)
	r.publish("guard", "1.2.0")
	r.refused(GuardLess, update)

	r.write(r.paths().File, "version: 1\n")
	r.refused(GuardLess, func() ([]*Change, error) { return r.Sync(ctx) })
	r.refused(GuardLess, func() ([]*Change, error) { return r.Install(ctx, guard+":1.0.0") })
	set, _, err := load(r.Config, false)
	r.check(err)
	if _, err := (Toggle{Names: []string{"guard"}, On: true}).Apply(ctx, set.Config); err == nil {
		t.Fatal("enable gave the guard an entry without its rules")
	}

	if _, err := r.Rollback(ctx, "guard"); err == nil {
		t.Fatal("rollback gave the guard an entry without its rules")
	}

	var asked string
	r.Ask = func(_ context.Context, c *Change, question Permit) (bool, error) {
		asked += c.Manifest.ID
		return question == GuardLess, nil
	}
	r.equal(r.did(r.Sync(ctx)), "removed guard, removed other")
	r.equal(asked, "guard")
}

func TestAnotherPluginsLockEntryDoesNotEndAGuard(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.did(r.Install(ctx, r.publish("guard", "1.0.0", guarding()), r.publish("other", "1.0.0")))
	locked, err := lock.Read(r.paths().LockFile)
	r.check(err)
	locked.Plugins["guard"] = locked.Plugins["other"]
	r.check(locked.Write(r.paths().LockFile))
	if p := r.plugin("guard"); !p.Guards() {
		t.Fatal("it no longer blocks")
	}
	r.write(r.paths().File, "version: 1\n")
	r.refused(GuardLess, func() ([]*Change, error) { return r.Sync(ctx) })
}

func TestAGuardThatLeavesTheLockBlocksThoughItsFilesMove(t *testing.T) {
	for _, move := range []string{"the config", "the state folder", "both"} {
		t.Run(move, func(t *testing.T) {
			r := newRig(t)
			r.did(r.Install(t.Context(), r.publish("guard", "1.0.0", guarding("sql_*"))))
			text := r.read(r.paths().File)
			r.check(os.Remove(r.paths().LockFile))
			if move != "the config" {
				text += "stateDir: '" + t.TempDir() + "'\n"
			}
			if move != "the state folder" {
				r = r.at(r.Config.Home, filepath.Join(t.TempDir(), "team.yaml"))
			}
			r.write(r.paths().File, text)
			r.equal(fmt.Sprint(r.plugin("guard").Routing().Hooks[schema.BeforeToolCall].Tools), "[sql_*]")
		})
	}
}
