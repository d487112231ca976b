package lock

import (
	"bytes"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
)

// A lock may come from a pull request. Whatever Parse accepts is safe in a path, and survives being stored.
func FuzzParse(f *testing.F) {
	pending := sample(1, 1)
	pending.Pending = map[string]pendingChange{"plugin-0": {When: &wantedEntry{Source: "x"}, Then: new(pending.Plugins["plugin-0"])}}
	for _, seed := range [][]byte{nil, sample(2, 2).Bytes(), pending.Bytes(), []byte("\xff\xfe{\x00}\x00"), []byte(`{"version":9}`)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		locked, err := Parse("openclaw.lock", data)
		if err != nil {
			return
		}
		for id, entry := range locked.Plugins {
			if schema.CheckID(id) != nil || !isDigest(entry.Digest) {
				t.Fatalf("accepted %q with the digest %q", id, entry.Digest)
			}
		}
		stored := locked.Bytes()
		if back, err := Parse("openclaw.lock", stored); err != nil || !bytes.Equal(back.Bytes(), stored) {
			t.Fatalf("it does not read back as it was stored (%v):\n%s", err, stored)
		}
	})
}
