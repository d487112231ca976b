package lock

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

func sample(plugins, tools int) *File {
	f := &File{Version: 1, Plugins: map[string]Entry{}}
	for i := range plugins {
		release := Release{
			Source: fmt.Sprintf("ghcr.io/acme/plugin-%d", i), Version: "1.2.0", Digest: "sha256:" + strings.Repeat("a", 64),
			Signer: strings.Repeat("K", 124), Signature: "sha256:" + strings.Repeat("b", 64),
			Grants: diff.Grants{MemoryMiB: 256, Tools: map[string]diff.ToolGrant{}},
		}
		for j := range tools {
			release.Grants.Tools[fmt.Sprintf("tool_%d_%d", i, j)] = diff.ToolGrant{Optional: j%2 == 0, EnabledByDefault: true}
		}
		f.Plugins[fmt.Sprint("plugin-", i)] = Entry{Release: release}
	}
	return f
}

func TestLockSurvivesBeingStored(t *testing.T) {
	f := sample(20, 3)
	entry := f.Plugins["plugin-0"]
	entry.Previous = new(f.Plugins["plugin-1"].Release)
	entry.Grants.Hooks = map[schema.HookName]schema.Hook{schema.BeforeToolCall: {May: schema.MayBlock, Tools: []string{"a*"}}}
	f.Plugins["plugin-0"] = entry
	stored := f.Bytes()
	for _, data := range [][]byte{stored, append([]byte("\ufeff"), bytes.ReplaceAll(stored, []byte("\n"), []byte("\r\n"))...)} {
		back, err := Parse("openclaw.lock", data)
		if err != nil || !reflect.DeepEqual(back, f) {
			t.Fatalf("got %+v, %v", back, err)
		}
		if !bytes.Equal(back.Bytes(), stored) {
			t.Error("the same lock gave other bytes")
		}
	}
}

func TestDamageIsPositioned(t *testing.T) {
	stored := string(sample(1, 1).Bytes())
	for _, c := range []struct{ old, new, want string }{
		{`"version": 1,`, `"novelty": true, "version": 9,`, ":2:20: this lock has format version 9"},
		{`"version": 1,`, ``, "it has no format version"},
		{`  "plugins"`, "=======\n" + `  "plugins"`, ":3:1: a merge conflict marker"},
		{`"plugin-0": {`, `"../up": {`, `:4:5: the lock is damaged: "../up" is not a`},
		{`"sha256:aaaa`, `"sha256:../a`, ":7:7: the lock is damaged: plugin-0 has no valid digest"},
		{`"signer"`, `"singer"`, ":8:7: the lock is damaged: unknown key plugins.plugin-0.singer"},
		{`"version": "1.2.0"`, `"source": "other"`, ":6:7: the lock is damaged: it is not JSON (duplicate"},
		{`: 256`, `: "lots"`, "memoryMiB is of the wrong type"},
		{stored[100:], ``, "it is not JSON (unexpected EOF)"},
	} {
		_, err := Parse("openclaw.lock", []byte(strings.Replace(stored, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.new, err, c.want)
		}
	}
}

func BenchmarkParse1000Plugins(b *testing.B) {
	for _, tools := range []int{2, 10} {
		b.Run(fmt.Sprint(tools, " tools each"), func(b *testing.B) {
			data := sample(1000, tools).Bytes()
			for b.Loop() {
				if _, err := Parse("openclaw.lock", data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestALockTakesANewFormatOnlyOnceItNeedsOne(t *testing.T) {
	for tool, want := range map[diff.ToolGrant]int{{ReadOnly: true}: 1, {Timeout: "5m"}: 2, {NonDestructive: true}: 2} {
		release := Release{Grants: diff.Grants{Tools: map[string]diff.ToolGrant{"t": tool}}}
		for _, entry := range []Entry{{Release: release}, {Previous: &release}} {
			if got := (&File{Plugins: map[string]Entry{"p": entry}}).neededVersion(); got != want {
				t.Errorf("%+v needs version %d, want %d", tool, got, want)
			}
		}
	}
}
