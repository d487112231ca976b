//go:build unix

package grants

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
)

// machine makes a folder tree, and a guard for a config within it.
func machine(t *testing.T) (root string, g *Guard) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(err)
	for _, dir := range []string{"user/home/state/workspaces/main", "user/homework", "team", "run", "real", "pub", "vault", "work/src", "other"} {
		check(os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	for link, target := range map[string]string{
		"shortcut": "user/home", "loop": "loop", "run/token": "../real/token", "user/home/keys": root + "/vault",
		"work/out": "../other", "work/in": "src", "user/home/state/workspaces/up": "..", "elsewhere": "other",
	} {
		check(os.Symlink(target, filepath.Join(root, link)))
	}
	check(os.WriteFile(root+"/team/openclaw.yaml", []byte(strings.ReplaceAll(`
trust: [{repository: "example.com/*", key: ROOT/pub/acme.pub}]
agents: {coder: {workspace: ROOT/work}}
plugins: {entries: {another: {source: example.com/another, config: {token: "${file:ROOT/run/token}"}}}}
`, "ROOT", root)), 0o600))
	cfg, err := config.Load(config.Options{Home: root + "/user/home", File: root + "/team/openclaw.yaml"})
	check(err)
	return root, NewGuard(cfg)
}

func TestGuard(t *testing.T) {
	root, g := machine(t)
	const read, write = schema.AccessRead, schema.AccessWrite
	for _, c := range []struct {
		path   string
		access schema.Access
		reason string
	}{
		{"user", read, "contains the openclaw home folder"},
		{"user/home", read, "is the openclaw home folder"},
		{"user/home/not/there/yet", write, "lies inside the openclaw home folder"},
		{"user/homework", write, ""},
		{"shortcut", read, "is the openclaw home folder"},
		{"shortcut/..", read, "contains the openclaw home folder"},
		{"missing/../shortcut", read, "is the openclaw home folder"},
		{"team", read, "contains the config"},
		{"team/openclaw.lock", write, "is the lock"},
		{"team/notes", write, ""},
		{"vault", read, "is the home's keys folder"},
		{"real", read, "contains the secret file"},
		{"run", write, "contains a link on the way to the secret file"},
		{"run", read, ""},
		{"pub", write, "contains the trusted key"},
		{"pub", read, ""},
		{"user/home/state/workspaces/main", write, ""},
		{"shortcut/state/workspaces/new", write, ""},
		{"user/home/state/workspaces/up", read, "which a plugin could have made"},
		{"user/home/state/plugins", read, "lies inside"},
		{"work/out", read, "which a plugin could have made"},
		{"work/in", write, ""},
		{"elsewhere", write, ""},
		{"loop", read, "loop of symbolic links"},
	} {
		err := g.CheckAll(schema.Reach{Files: []schema.GrantedPath{{Path: root + "/" + c.path, Access: c.access}}}, nil)
		if (err == nil) != (c.reason == "") || err != nil && !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s %s: got %v, want %q", c.access, c.path, err, c.reason)
		}
	}
	if g.CheckAll(schema.Reach{Workspace: read}, []string{"/"}) == nil {
		t.Error("the root folder was granted")
	}
}

func TestPathsCreatesWhatIsToBeWritten(t *testing.T) {
	root, g := machine(t)
	granted := schema.Reach{Files: []schema.GrantedPath{{Path: root + "/other/later", Access: schema.AccessRead, Key: "in"}}}
	isFolder := map[string]bool{"logs/audit.jsonl": false, "exports": true, "v1.2/": true, ".cache": true}
	for name := range isFolder {
		granted.Files = append(granted.Files, schema.GrantedPath{Path: root + "/elsewhere/" + name, Access: schema.AccessWrite, Key: "out"})
	}
	// A plugin that may not use the workspace runs whatever the workspace is.
	paths, err := g.Paths(granted, []string{root + "/user"})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range isFolder {
		path := filepath.Join(root, "other", name)
		if info, err := os.Stat(path); err != nil || info.IsDir() != want || !slices.Contains(paths.Write, path) {
			t.Errorf("%s: %v, %v in %v", name, info, err, paths.Write)
		}
	}
	if _, err := os.Stat(root + "/other/later"); err == nil || len(paths.Read) != 1 {
		t.Errorf("a path to read was created, or not granted: %v", paths.Read)
	}

	granted.Workspace = schema.AccessRead
	if _, err := g.Paths(granted, []string{root + "/user"}); err == nil || !strings.Contains(err.Error(), "cannot grant the workspace") {
		t.Errorf("got %v", err)
	}
}

func TestHint(t *testing.T) {
	none := Paths{workspaces: []string{"/w"}}
	reader := Paths{Read: []string{"/w", "/in"}, Write: []string{"/out"}, workspaces: []string{"/w"}, workspace: schema.AccessRead}
	for _, c := range []struct {
		paths      Paths
		text, want string
	}{
		{none, "loading: open /w/my notes.md: permission denied", `denied /w/my notes.md; to allow it, the manifest needs permissions: workspace: "read"`},
		{none, "mkdir /w/new: permission denied", `workspace: "write"`},
		{reader, `level=ERROR err="open /w/a: permission denied"`, `permissions: workspace: "write"`},
		{reader, "openat a.md: permission denied", `permissions: workspace: "write"`},
		{none, "open /srv/a: permission denied", `files: [{path: "${config.KEY}", access: "read"}]`},
		{reader, "open /in/a: permission denied", `access: "write"`},
		{reader, "rename /in/a /out/a: permission denied", `denied /in/a;`},
		{reader, "open /out/a: permission denied", "its owner or mode"},
		{Paths{Write: []string{"/out/a"}}, "remove /out/a: permission denied", "a grant of its folder"},
		{reader, "remove /out/a: permission denied", "its owner or mode"},
		{none, "rename /t/a /s/a: invalid cross-device link", "in the folder where it is to end up"},
		{none, "truncate /s/a: operation not permitted", "its Truncate method"},
		{none, "open " + strings.Repeat("/a", maxPath) + ": permission denied", ""},
		{none, "403: permission denied", ""},
		{none, "dial tcp 192.0.2.1:5432: socket: operation not permitted", `network: ["192.0.2.1:5432"]`},
		{none, "dial tcp: lookup db.example on [::1]:53: dial udp [::1]:53: socket: operation not permitted", `network: ["db.example"]`},
		{none, "dial udp 192.0.2.1:53: socket: operation not permitted", "TCP connections only"},
		{none, "listen tcp :80: socket: operation not permitted", "routes"},
		{none, "fork/exec /bin/git: operation not permitted", "sandbox: false"},
		{none, `exec: "git": executable file not found in $PATH`, "sandbox: false"},
		{none, "chmod /out/a: operation not permitted", "create the file with the mode"},
		{none, "listen tcp :80: bind: operation not permitted", "routes"},
		{none, "getaddrinfo EAI_AGAIN db.example", `network: ["db.example"]`},
		{none, "connect EPERM 192.0.2.1:5432 - Local", `network: ["192.0.2.1:5432"]`},
		{none, "connect EPERM /run/db.sock", "TCP connections only"},
		{none, "listen EPERM: operation not permitted 0.0.0.0:80", "routes"},
		{none, "spawnSync git EPERM", "sandbox: false"},
		{none, "all is well", ""},
	} {
		if got := c.paths.Hint(c.text); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}
