package install

import (
	"errors"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
)

func withdraws(versions ...string) func(*schema.Manifest) {
	return func(m *schema.Manifest) {
		m.Withdrawn = map[string]string{}
		for _, version := range versions {
			m.Withdrawn[version] = "It leaks."
		}
	}
}

// lacks demands a refusal for want of one permit.
func (r *rig) lacks(permit Permit, err error) {
	r.t.Helper()
	if refusal, ok := errors.AsType[*Refusal](err); !ok || refusal.Missing != permit {
		r.t.Fatalf("error %v, want a refusal for want of %v", err, permit.Flags())
	}
}

// badDay installs 1.1.1, and then has 1.1.2 withdraw it and itself.
func badDay(t *testing.T) (r *rig, source string) {
	r = newRig(t)
	r.publish("one", "1.1.0")
	source = r.publish("one", "1.1.1")
	r.equal(r.did(r.Install(t.Context(), source)), "installed one 1.1.1")
	r.publish("one", "1.1.2", withdraws("1.1.1", "1.1.2"))
	return r, source
}

func TestAStrangerNeitherWithdrawsNorRevives(t *testing.T) {
	r, source := badDay(t)
	ctx, stranger := t.Context(), r.at(t.TempDir(), "")
	stranger.key = registrytest.Key(t)
	stranger.publish("one", "9.0.0", withdraws("1.1.0"))

	standings, err := r.Outdated(ctx)
	want := Standing{
		ID: "one", Source: source, Installed: "1.1.1", Allowed: "1.1.0", Newest: "1.1.0", OtherSigner: "9.0.0", Withdrawn: "It leaks.",
	}
	if err != nil || standings[0] != want {
		t.Fatalf("%+v, %v", standings, err)
	}
	r.equal(r.did(r.Update(ctx)), "updated one 1.1.0")
	fresh := r.at(t.TempDir(), "")
	_, err = fresh.Install(ctx, source+":1.1.1")
	r.lacks(Withdrawn, err)
	r.equal(r.did(fresh.Install(ctx, source+":^1")), "installed one 1.1.0")
}

func TestANewUserHearsTheKeyThatTookOver(t *testing.T) {
	one, other := registrytest.Key(t), registrytest.Key(t)
	for _, keys := range [][2]*signature.PrivateKey{{one, other}, {other, one}} {
		r := newRig(t)
		var source string
		for _, r.key = range keys {
			r.publish("one", "1.0.0")
			source = r.publish("one", "1.0.1")
		}
		r.publish("one", "2.0.0", withdraws("1.0.1"))

		_, err := r.Install(t.Context(), source+":1.0.1")
		r.lacks(Withdrawn, err)
		changes, err := r.Install(t.Context(), source+":^1")
		r.equal(r.did(changes, err), "installed one 1.0.0")
		r.equal(changes[0].New.Signer, r.key.Public().String())
	}
}

func TestLeavingAWithdrawnRelease(t *testing.T) {
	r, source := badDay(t)
	ctx := t.Context()
	r.equal(r.did(r.Sync(ctx)), "unchanged one 1.1.1")
	r.equal(r.did(r.at(t.TempDir(), r.paths().File).Frozen(ctx)), "fetched one 1.1.1")

	r.Allow &^= Grants
	_, err := r.Update(ctx)
	r.lacks(Grants, err)
	r.Allow |= Grants
	r.equal(r.did(r.Update(ctx)), "updated one 1.1.0")
	r.equal(r.did(r.Update(ctx)), "unchanged one 1.1.0")

	// The home remembers, with no registry to ask.
	if _, err := r.Rollback(ctx, "one"); err == nil || !strings.Contains(err.Error(), "It leaks.") {
		t.Fatalf("a rollback to the withdrawn release: %v", err)
	}
	r.Offline = true
	r.equal(r.did(r.Install(ctx, source)), "unchanged one 1.1.0")
	_, err = r.Install(ctx, source+":1.1.1")
	r.lacks(Withdrawn, err)
	r.Offline, r.Allow = false, r.Allow|Withdrawn
	r.equal(r.did(r.Install(ctx, source+":1.1.1")), "updated one 1.1.1")
}

func TestAWithdrawalHoldsUntilAHigherReleaseDropsIt(t *testing.T) {
	r, _ := badDay(t)
	ctx, mirror := t.Context(), "oci:"+t.TempDir()
	withdrawn := func() string {
		standings, err := r.Outdated(ctx)
		r.check(err)
		return standings[0].Withdrawn
	}
	r.equal(withdrawn(), "It leaks.")

	config := r.read(r.paths().File)
	registrytest.Publish(t, mirror+"/acme/one", registrytest.Manifest(t, "one", "1.1.1"), []byte("one1.1.1"), r.key)
	r.write(r.paths().File, config+"mirrors: [{from: '"+r.server.Host+"', to: '"+mirror+"'}]\n")
	r.equal(withdrawn(), "It leaks.")
	r.equal(r.did(r.Update(ctx)), "unchanged one 1.1.1")

	r.write(r.paths().File, config)
	r.publish("one", "1.1.3")
	r.equal(withdrawn(), "")
}

func TestARangeOfOnlyWithdrawnVersionsIsRefused(t *testing.T) {
	r, source := badDay(t)
	if _, err := r.at(t.TempDir(), "").Install(t.Context(), source+":>=1.1.1"); !errors.Is(err, errNoneLeft) {
		t.Fatalf("error %v", err)
	}
}

func TestAnExactVersionNeedsNoListOfTags(t *testing.T) {
	r := newRig(t)
	r.publish("one", "1.0.0")
	proxy := registrytest.NewProxy(t, r.server)
	proxy.Use(registrytest.Refuse(403, "DENIED", "/tags/"))
	if _, err := r.Install(t.Context(), proxy.Host+"/acme/one"); !errors.Is(err, registry.ErrNoList) {
		t.Fatalf("error %v", err)
	}
	changes, err := r.Install(t.Context(), proxy.Host+"/acme/one:1.0.0")
	if err != nil || !strings.Contains(changes[0].Notes[0], "may have been withdrawn") {
		t.Fatalf("%+v, %v", changes, err)
	}
}
