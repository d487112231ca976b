package install

import (
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/schema"
)

func wantsHost(host string) func(*schema.Manifest) {
	return func(m *schema.Manifest) { m.Permissions.Network = []string{host} }
}

func TestPolicyHoldsForEveryWayIn(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.Allow = ^Permit(0) &^ NoSandbox
	if !sandbox.Support().Available {
		t.Skip("a limit on permissions needs a sandbox")
	}
	one := r.publish("one", "1.0.0", wantsHost("old.example"))
	r.did(r.Install(ctx, one))
	r.publish("one", "1.1.0", wantsHost("api.acme.example"))
	r.did(r.Update(ctx))
	entries := r.read(r.paths().File)
	setPolicy := func(policy string) { r.write(r.paths().File, "policy: "+policy+"\n"+entries) }
	locked := r.read(r.paths().LockFile)
	refused := func(want string) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			if err == nil || !strings.Contains(err.Error(), want+" at "+r.paths().File+":1:") || r.read(r.paths().LockFile) != locked {
				t.Errorf("got %v, want a refusal by %s and the lock as it was", err, want)
			}
		}
	}

	setPolicy(`{network: ["*.acme.example"]}`)
	r.equal(r.did(r.Sync(ctx)), "unchanged one 1.1.0")
	refused(`(permissions.network: "old.example:443"), which policy.network`)(r.Rollback(ctx, "one"))
	r.publish("one", "1.2.0", wantsHost("*"))
	refused("policy.network")(r.Update(ctx))
	two := r.publish("two", "1.0.0", wantsHost("*"))
	refused("policy.network")(r.Install(ctx, two))
	refused("policy.network")(r.Try(ctx, two))
	r.Allow |= NoSandbox
	refused("policy.unconfined")(r.Install(ctx, r.publish("three", "1.0.0")))
	r.Allow &^= NoSandbox

	setPolicy(`{network: []}`)
	refused("policy.network")(r.Sync(ctx))
	refused("policy.network")(r.at(t.TempDir(), r.paths().File).Frozen(ctx))

	setPolicy(`{sources: ["` + one + `"], unsigned: false}`)
	r.equal(r.did(r.Sync(ctx)), "unchanged one 1.1.0")
	refused("policy.sources")(r.Install(ctx, two))
	registrytest.Publish(t, one, registrytest.Manifest(t, "one", "1.3.0"), []byte("unsigned"), nil)
	refused("policy.unsigned")(r.Install(ctx, one+":1.3.0"))

	// What exceeds the policy can always be removed.
	setPolicy(`{sources: []}`)
	r.equal(r.did(r.Uninstall(ctx, false, "one")), "removed one")
}
