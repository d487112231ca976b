package registry_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/openclaw-go/openclaw/registry"
)

func TestTheContentsOfATreeComeFromNpmsLock(t *testing.T) {
	contents := func(packages string) *registry.Contents {
		lock, tree := filepath.Join(t.TempDir(), "lock"), filepath.Join(t.TempDir(), "tree")
		var packed bytes.Buffer
		err := errors.Join(os.WriteFile(lock, fmt.Appendf(nil, `{"packages": {"": {}, %s}}`, packages), 0o644),
			registry.WriteTree(&packed, map[string]string{"package-lock.json": lock}), os.WriteFile(tree, packed.Bytes(), 0o644))
		if err != nil {
			t.Fatal(err)
		}
		return must(registry.Executable{Tree: true, Size: int64(packed.Len())}.Contents(tree))
	}
	before := contents(`"node_modules/a": {"version": "1.0.0"}, "node_modules/b": {"version": "1.0.0"}, "node_modules/c": {"version": "1.0.0"}`)
	after := contents(`"node_modules/a": {"version": "1.0.0"}, "node_modules/b": {"version": "2.0.0"},
		"node_modules/a/node_modules/b": {"version": "1.0.0"}, "node_modules/@d/e": {"version": "3.0.0"}`)
	want := []string{"@d/e none -> 3.0.0", "b 1.0.0 -> 1.0.0, 2.0.0", "c 1.0.0 -> none"}
	if got := before.Moved(after); !slices.Equal(got, want) {
		t.Errorf("moved %q, want %q", got, want)
	}
}
