package lock

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader/config"
)

func TestPendingChangeIsAppliedWholeOrNotAtAll(t *testing.T) {
	entry := Entry{Release: Release{Source: "x", Version: "1.0.0", Digest: "sha256:" + strings.Repeat("a", 64)}}
	type entries = map[string]config.Plugin
	announced := &File{Plugins: map[string]Entry{"leaving": entry, "staying": entry}}
	announced.Announce(map[string]*Entry{"leaving": nil, "coming": &entry}, &config.Config{Plugins: entries{"coming": {Source: "x"}, "staying": {}}})

	for name, test := range map[string]struct {
		config entries
		want   string
	}{
		"the old config":                {entries{"leaving": {}, "staying": {}}, "leaving staying"},
		"the new config":                {entries{"coming": {Source: "x"}, "staying": {}}, "coming staying"},
		"the new, with other edits":     {entries{"coming": {Source: "x", Enabled: true}, "other": {}}, "coming staying"},
		"half of the change":            {entries{"coming": {Source: "x"}, "leaving": {}}, "leaving staying"},
		"the same id from other source": {entries{"coming": {Source: "y"}}, "leaving staying"},
	} {
		f, err := Parse("openclaw.lock", announced.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		f.ResolvePending(&config.Config{Plugins: test.config})
		if got := strings.Join(slices.Sorted(maps.Keys(f.Plugins)), " "); got != test.want || strings.Contains(string(f.Bytes()), "pending") {
			t.Errorf("beside %s the lock is\n%swant %s", name, f.Bytes(), test.want)
		}
	}
}
