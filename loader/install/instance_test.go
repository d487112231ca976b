package install

import (
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
)

func (r *rig) installAs(ref, name string) *installed.Plugin {
	r.t.Helper()
	_, err := r.InstallInstance(r.t.Context(), ref, name, "")
	r.check(err)
	return r.plugin(name)
}

func (r *rig) plugin(id string) *installed.Plugin {
	set, err := installed.Load(r.Config)
	r.check(err)
	return set.Plugin(id)
}

func TestAnotherPluginUnderAnInstancesNameGetsNothing(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	pgsql, mysql := r.publish("pgsql", "1.0.0"), r.publish("mysql", "1.0.0")
	r.write(r.paths().File, "plugins: {entries: {db: {config: {dsn: ours}}}}\n")
	state := r.installAs(pgsql, "db").StateDir()
	if _, err := r.InstallInstance(ctx, mysql, "db", ""); err == nil || !strings.Contains(err.Error(), "holds the plugin mysql, not pgsql") {
		t.Fatalf("got %v", err)
	}

	r.did(r.Uninstall(ctx, false, "db"))
	if r.installAs(mysql, "db").StateDir() == state || strings.Contains(r.read(r.paths().File), "ours") {
		t.Fatal("another plugin of the same signer got the state or the settings")
	}
	r.did(r.Uninstall(ctx, false, "db"))
	if r.installAs(pgsql, "db").StateDir() != state || !strings.Contains(r.read(r.paths().File), "ours") {
		t.Fatal("the plugin did not get its state and settings back")
	}

	r.write(r.paths().File, "plugins: {entries: {db: {plugin: mysql, source: '"+mysql+"', config: {dsn: ours}}}}\n")
	r.refused(SignerChange, func() ([]*Change, error) { return r.Sync(ctx) })
	r.refused(SignerChange, func() ([]*Change, error) { return r.Update(ctx) })
	r.refused(SignerChange, func() ([]*Change, error) { return r.Install(ctx, "db") })

	r.write(r.paths().File, "plugins: {entries: {db: {plugin: mysql, source: '"+mysql+"'}}}\n")
	if r.plugin("db").Problem() == nil {
		t.Fatal("the locked plugin would run with another's settings")
	}
	r.equal(r.did(r.Sync(ctx)), "installed db 1.0.0")
	if p := r.plugin("db"); p.Problem() != nil || p.StateDir() == state || p.Locked.Previous != nil {
		t.Fatalf("after the config changed the plugin: %v, %+v", p.Problem(), p.Locked)
	}
}

func TestInstallFollowsAnInstancesEntry(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	pgsql := r.publish("pgsql", "1.0.0")
	r.publish("pgsql", "2.0.0")
	r.write(r.paths().File, "registry: "+r.server.Host+"/acme\nplugins: {entries: {"+
		"a: {plugin: pgsql, version: ^1}, b: {plugin: pgsql, source: '"+pgsql+"'}}}\n")
	r.equal(r.did(r.Install(ctx, "a")), "installed a 1.0.0")
	r.equal(r.did(r.Sync(ctx)), "unchanged a 1.0.0, installed b 2.0.0")
	r.equal(r.did(r.Install(ctx, "b:1.0.0")), "updated b 1.0.0")
	r.equal(r.did(r.Install(ctx, pgsql)), "installed pgsql 2.0.0")
	r.equal(r.did(r.Frozen(ctx)), "unchanged a 1.0.0, unchanged b 1.0.0, unchanged pgsql 2.0.0")
}
