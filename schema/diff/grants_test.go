package diff

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/openclaw-go/openclaw/schema/diag"
)

func TestGrantsSurviveTheLock(t *testing.T) {
	for _, grants := range []Grants{GrantsOf(full(t)), GrantsOf(manifest(t, ``))} {
		stored, _ := json.Marshal(grants)
		var read Grants
		if err := json.Unmarshal(stored, &read); err != nil || !reflect.DeepEqual(read, grants) || len(Exceeds(read, grants)) > 0 {
			t.Errorf("%s came back as %+v, %v", stored, read, err)
		}
	}
}

func TestStoredFormOfGrants(t *testing.T) {
	m := manifest(t, urlSetting(`, "default": "a.example"`)+`, "secrets": ["token"], "channels": {"c": {}}, "services": {"s": {}},
		"permissions": {"network": ["b.example", "${config.url}"], "files": [{"path": "${config.dir}"}], "workspace": "write"},`+
		tool(`"optional": true, "readOnly": true`)+`,`+guard(`"tools": ["b", "a"], "timeout": "1s"`)+`,`+route(`"path": "/a", "method": "GET"`))
	const want = `{"network":["${config.url}","b.example:443"],"workspace":"write","files":{"${config.dir}":"read"},"memoryMiB":256,` +
		`"defaults":{"url":["a.example"]},"secrets":["token"],"tools":{"t":{"optional":true,"enabledByDefault":true,"readOnly":true}},` +
		`"hooks":{"before_tool_call":{"may":"block","priority":0,"tools":["a","b"],"timeout":"1s"}},` +
		`"routes":{"r":{"method":"GET","path":"/a","auth":"gateway"}},"channels":{"c":{"chatTypes":["direct"]}},"services":["s"]}`
	if got, _ := json.Marshal(GrantsOf(m)); string(got) != want {
		t.Errorf("locks that exist hold the old form; got\n%s", got)
	}
}

func TestWhichHostsAreCovered(t *testing.T) {
	for _, c := range []struct {
		granted, wanted string
		covered         bool
	}{
		{"a.example", "A.example.:443", true},
		{"a.example", "a.example:80", false},
		{"*.a.example", "b.c.a.example", true},
		{"*.a.example", "*.b.a.example", true},
		{"*.a.example", "a.example", false},
		{"*.a.example", "ba.example", false},
		{"*.b.a.example", "*.a.example", false},
		{"*.a.example", "*", false},
		{"*", "a.example:22", true},
		{"*", "*:443", true},
		{"*:443", "*", false},
		{"*:443", "a.example:80", false},
		{"*", "127.0.0.1", false},
		{"*", "[::1]:80", false},
		{"*", "localhost", false},
		{"*", "${config.url}", false},
		{"${config.url}", "${config.url}:22", false},
	} {
		if more := Widens(manifest(t, hosts(`"`+c.granted+`"`)), manifest(t, hosts(`"`+c.wanted+`"`))); (len(more) == 0) != c.covered {
			t.Errorf("%s then %s: got %v", c.granted, c.wanted, more)
		}
	}
}

func TestWantsPermission(t *testing.T) {
	for members, want := range map[string]bool{
		``: false, tool(`"readOnly": true`): false, `"permissions": {"memoryMiB": 64}`: false,
		`"permissions": {"memoryMiB": 257}`: true, `"permissions": {"workspace": "read"}`: true, hosts(`"a.example"`): true, guard(``): true, files("read"): true,
	} {
		if got := GrantsOf(manifest(t, members)).WantsPermission(); got != want {
			t.Errorf("%s: got %v", members, got)
		}
	}
}

func TestVersionRule(t *testing.T) {
	for _, c := range []struct {
		from, to string
		class    diag.Class
		use      string
	}{
		{"1.2.3", "1.2.3", "", ""},
		{"1.2.3", "1.2.2", "", "1.2.3"},
		{"1.2.3", "1.2.3", diag.Cosmetic, "1.2.4"},
		{"1.2.3", "1.2.3+b", diag.Code, "1.2.4"},
		{"1.2.3", "1.2.4", diag.Code, ""},
		{"1.2.3", "1.2.9", diag.Addition, "1.3.0"},
		{"1.2.3", "1.2.4", diag.Permission, "1.3.0"},
		{"1.2.3", "1.3.0-rc.1", diag.Permission, ""},
		{"1.2.3", "1.9.0", diag.Breaking, "2.0.0"},
		{"1.2.3", "1.0.0", diag.Breaking, "2.0.0"},
		{"1.2.3", "3.1.0", diag.Breaking, ""},
		{"0.2.3", "0.2.4", diag.Breaking, "0.3.0"},
		{"0.2.3", "0.3.0", diag.Breaking, ""},
		{"0.2.3", "0.2.4", diag.Addition, "0.3.0"},
		{"2.0.0-rc.1", "2.0.0-rc.2", diag.Breaking, ""},
		{"2.0.0-rc.1", "2.0.0-rc.1", diag.Code, "2.0.0"},
		{"1.3.0-rc.1", "1.3.0", diag.Addition, ""},
		{"1.3.0-rc.1", "1.3.0", diag.Breaking, "2.0.0"},
		{"1.3.1-rc.1", "1.3.1", diag.Addition, "1.4.0"},
	} {
		prev, next := manifest(t, `"version": "`+c.from+`"`), manifest(t, `"version": "`+c.to+`"`)
		changes := Compare(prev, next)
		if c.class != "" {
			changes = append(changes, Change{Class: c.class})
		}
		use, err := "", CheckVersion(prev, next, changes)
		if broken, ok := errors.AsType[*VersionError](err); ok {
			use = broken.Use
		}
		if use != c.use || (err == nil) != (use == "") {
			t.Errorf("%s to %s with a %q change: got %v, want %q", c.from, c.to, c.class, err, c.use)
		}
	}
}
