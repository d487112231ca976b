package install

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/registry/registrytest"
)

func TestATildeIsTheHomeFolderInAReference(t *testing.T) {
	r, user := newRig(t), t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	registrytest.Publish(t, "oci:~/one", registrytest.Manifest(t, "one", "1.0.0"), []byte("one"), r.key)
	changes, err := r.Install(t.Context(), "oci:~/one")
	r.equal(r.did(changes, err), "installed one 1.0.0")
	r.equal(changes[0].New.Source, "oci:"+filepath.Join(user, "one"))
}

func TestATrustRuleWithASchemeApplies(t *testing.T) {
	r := newRig(t)
	key := filepath.Join(t.TempDir(), "wanted.pub")
	r.write(key, string(registrytest.Key(t).Public().PEM()))
	r.write(r.paths().File, "trust: [{repository: 'oci://"+r.server.Host+"/acme/*', key: '"+key+"'}]\n")
	if _, err := r.Install(t.Context(), r.publish("one", "1.0.0")); err == nil || !strings.Contains(err.Error(), "trust rules require") {
		t.Fatalf("a release by another key: %v", err)
	}
}

func TestAnUpdateTakesALaterBuildOfOneVersion(t *testing.T) {
	r := newRig(t)
	r.equal(r.did(r.Install(t.Context(), r.publish("one", "1.0.0+9"))), "installed one 1.0.0+9")
	r.publish("one", "1.0.0+10")
	r.equal(r.did(r.Update(t.Context())), "updated one 1.0.0+10")
}
