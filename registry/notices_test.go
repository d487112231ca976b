package registry_test

import (
	"slices"
	"testing"

	spec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/internal/oci"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/registry/signature"
)

func TestOnlyThePublishersHighestStableReleaseSpeaks(t *testing.T) {
	t.Parallel()
	dir, author, stranger := t.TempDir(), registrytest.Key(t), registrytest.Key(t)
	release := func(id, version string, key *signature.PrivateKey, withdrawn ...string) *registry.Release {
		m := registrytest.Manifest(t, id, version)
		m.Withdrawn = map[string]string{}
		for _, bad := range withdrawn {
			m.Withdrawn[bad] = "says " + version
		}
		return registrytest.Publish(t, "oci:"+dir, m, []byte(version), key)
	}
	good := release("hello", "1.1.0", author)
	release("hello", "1.1.1+7", author)
	release("hello", "1.1.2", author, "1.1.1", "1.1.2")
	release("hello", "2.0.0-rc.1", author, "1.1.0")
	release("hello", "3.0.0", stranger, "1.1.0")
	release("hello", "4.0.0", nil, "1.1.0")
	release("other", "5.0.0", author, "1.1.0")
	for tag, body := range map[string][]byte{"6.0.0": good.Parts()[0], "7.0.0": []byte("{}")} {
		if err := oci.Layout(dir).PutManifest(t.Context(), oci.NewDocument(spec.MediaTypeImageIndex, body), tag); err != nil {
			t.Fatal(err)
		}
	}
	repository, _ := open(t, registry.Options{}, "oci:"+dir)
	notices := must(repository.Notices(t.Context(), "hello", author.Public()))
	left := notices.Remaining(must(repository.Versions(t.Context())), "^1")
	if notices.Withdrawal("1.1.1+7") != "says 1.1.2" || !slices.Equal(left, []string{"1.1.0"}) {
		t.Errorf("%+v leaves %v", notices, left)
	}
}

func TestAFailingRegistryDoesNotSilenceAWithdrawal(t *testing.T) {
	t.Parallel()
	server, key := registrytest.InProcess(t), registrytest.Key(t)
	publish(t, server.Host+"/hello", "1.0.0", []byte("x"), key)
	publish(t, server.Host+"/hello", "1.0.1", []byte("x"), key)
	repository, _ := open(t, registry.Options{}, behind(t, server, registrytest.Status(-1, 410, "/manifests/1.0.1")).Host+"/hello")
	_, err := repository.Notices(t.Context(), "hello", key.Public())
	wantError(t, err, "looking for withdrawn releases", "410")
}
