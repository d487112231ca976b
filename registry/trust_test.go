package registry_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/registry/signature"
)

func TestWhoseSignatureCounts(t *testing.T) {
	type keys = []signature.PublicKey
	signed := digest.FromString("release")
	vendor, auditor, stranger := registrytest.Key(t), registrytest.Key(t), registrytest.Key(t)
	signatures := []registry.Signature{
		{Bundle: must(vendor.Sign(signed)), Key: vendor.Public()},
		{Bundle: must(auditor.Sign(signed))}, // as cosign signs, without the key
		{Bundle: must(stranger.Sign(digest.FromString("another"))), Key: stranger.Public()},
	}
	signers := func(trust registry.Trust, preferred ...signature.PublicKey) (found keys) {
		for _, s := range must(trust.Signers(signed, signatures, preferred...)) {
			found = append(found, s.Key)
		}
		return found
	}
	ruled := registry.Trust{Required: true, Keys: keys{auditor.Public()}, Unreadable: errors.New("no such file")}
	for name, c := range map[string]struct{ got, want keys }{
		"no rules":           {signers(registry.Trust{}), keys{vendor.Public()}},
		"a pinned key first": {signers(registry.Trust{}, auditor.Public()), keys{auditor.Public(), vendor.Public()}},
		"a rule over a pin":  {signers(ruled, vendor.Public()), keys{auditor.Public()}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: the signers are %v, want %v", name, c.got, c.want)
		}
	}
	_, err := registry.Trust{Required: true, Keys: keys{stranger.Public()}}.Signers(signed, signatures)
	wantError(t, err, "is signed by "+vendor.Public().Fingerprint(), "require a signature by "+stranger.Public().Fingerprint())
	_, err = ruled.Signers(signed, nil)
	wantError(t, err, "is unsigned", "no such file")
}
