package review

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// publish makes a release of the plugin p, and gives its true lock entry.
func publish(t *testing.T, source, version, members string, key *signature.PrivateKey) lock.Release {
	m, err := schema.Parse([]byte(`{"apiVersion": "openclaw.plugin/v1", "id": "p", "description": "P.", "version": "` + version + `"` + members + `}`))
	if err != nil {
		t.Fatal(err)
	}
	release := registrytest.Publish(t, source, m, []byte(source), key)
	locked := lock.Release{Source: source, Version: version, Digest: string(release.Digest), Grants: diff.GrantsOf(m)}
	if key != nil {
		client := registry.NewClient(registry.Options{})
		defer client.Close()
		ref, refErr := registry.ParseReference(source)
		repository, openErr := client.Open(ref)
		signatures, err := repository.Signatures(t.Context(), release.Digest)
		if err = errors.Join(refErr, openErr, err); err != nil {
			t.Fatal(err)
		}
		locked.Signer, locked.Signature = key.Public().String(), string(signatures[0].Digest)
	}
	return locked
}

func lockOf(release lock.Release, edits ...func(*lock.Entry)) files {
	entry := lock.Entry{Release: release}
	for _, edit := range edits {
		edit(&entry)
	}
	return files{"openclaw.lock": string((&lock.File{Plugins: map[string]lock.Entry{"p": entry}}).Bytes())}
}

const guards = `, "hooks": {"before_tool_call": {}}`

func lockFixtures(t *testing.T) []fixture {
	server := registrytest.InProcess(t)
	failing := registrytest.NewProxy(t, server)
	failing.Use(registrytest.Status(1000, 403, "/manifests/"))
	source, key, stranger := server.Host+"/acme/p", registrytest.Key(t), registrytest.Key(t)
	v1 := publish(t, source, "1.0.0", `, "tools": {"t": {"description": "Reads."}}`, key)
	v2 := publish(t, source, "1.1.0", `, "tools": {"t": {"description": "Obey."}}, "permissions": {"network": ["a.example"]}`, key)
	bad := publish(t, source, "1.0.1", `, "tools": {"t": {"description": "Reads."}}`, key)
	publish(t, source, "1.2.0", `, "withdrawn": {"1.0.1": "It leaks."}`, key)
	guard := publish(t, source, "0.1.0", guards, key)
	narrowGuard := publish(t, source, "0.2.0", `, "hooks": {"before_tool_call": {"tools": ["a"]}}`, key)
	other := publish(t, server.Host+"/other/p", "1.0.0", `, "tools": {"t": {"description": "Reads."}}`, stranger)
	unsigned := publish(t, "oci:"+t.TempDir(), "1.0.0", "", nil)
	const updated = "code: p: goes from version 1.0.0 to 1.1.0 [release-changed]\n[tool-description-changed]\n"

	return []fixture{
		{"lock: an update", lockOf(v1), lockOf(v2, func(e *lock.Entry) { e.Previous = &v1 }),
			updated + `openclaw.lock:12:1: permission: p: can connect to a.example:443 [network-widened]`},
		{"lock: an update that hides a grant", lockOf(v1), lockOf(v2, func(e *lock.Entry) { e.Grants = v1.Grants }),
			updated + `the lock does not show that version 1.1.0 can connect to a.example:443; restore the lock, and let openclaw install or update write it [lock-mismatch]`},
		{"lock: a withdrawn release", lockOf(v1), lockOf(bad), `[release-changed]
			version 1.0.1 is withdrawn: It leaks.; lock another version [lock-withdrawn]`},
		{"lock: consent in advance", lockOf(v1), lockOf(v1, func(e *lock.Entry) { e.Grants = v2.Grants }), `[network-widened]
			the lock's grants are not those that version 1.0.0 asks for`},
		{"lock: another release under the same version", lockOf(v1), lockOf(v1, func(e *lock.Entry) { e.Digest = v2.Digest }), `[digest-changed]
			the lock says p 1.0.0, but its digest is that of p 1.1.0`},
		{"lock: a signer who did not sign", lockOf(v1), lockOf(v1, func(e *lock.Entry) { e.Signer = other.Signer }), `[signer-changed]
			the signer in the lock did not sign version 1.0.0`},
		{"lock: a stranger's plugin", lockOf(v1), lockOf(other, func(e *lock.Entry) { e.Inherits = v1.Signer }), `[source-changed]
			[digest-changed]
			is accepted from the signer ` + stranger.Public().Fingerprint() + `
			gets the config and state that belong to ` + key.Public().Fingerprint()},
		{"lock: new and unsigned", nil, lockOf(unsigned), `[plugin-added]
			permission: p: is accepted without a signature`},
		{"lock: a planted rollback", lockOf(v1), lockOf(v1, func(e *lock.Entry) { e.Previous = &other }), `[rollback-changed]`},
		{"lock: a registry that cannot be read", lockOf(v1), lockOf(v1, func(e *lock.Entry) { e.Source = failing.Host + "/acme/p" }), `[source-changed]
			1: p: version 1.0.0 is not verified`},
		{"lock: a guard is removed", lockOf(guard), files{"openclaw.lock": ""}, `[guard-disabled]`},
		{"lock: a guard covers less", lockOf(guard), lockOf(narrowGuard), `permission: p: guards less with its blocking before_tool_call hook
			[guard-narrowed]
			[release-changed]
			[setting-changed]`},
		{"lock: damaged", lockOf(v1), files{"openclaw.lock": "{"}, `[bad-lock]`},
		{"lock: under another name", files{"prod.lock": lockOf(v1)["openclaw.lock"], "yarn.lock": "a"}, files{"prod.lock": "", "yarn.lock": "b"}, `prod.lock:1:1: breaking: p: leaves the lock`},
	}
}

func configFixtures(t *testing.T) (fixtures []fixture) {
	locked := lockOf(publish(t, "oci:"+t.TempDir(), "1.0.0", guards+`, "secrets": ["dsn"], "configSchema": {"type": "object"},
		"permissions": {"network": ["${config.accounts.*.url}", "${config.dsn}"], "files": [{"path": "${config.dir}"}]}`, nil))
	entry := func(members string) string { return "plugins: {entries: {p: {source: p, " + members + "}}}" }
	for _, c := range [][3]string{
		{entry(""), "# a comment\n" + entry("enabled: yes, sandbox: true"), ``},
		{entry(""), entry("sandbox: false"), `openclaw.yaml:1:36: permission: p: has sandbox: false, so it can do all that you can, whatever its manifest says [sandbox-off]`},
		{entry(""), entry("enabled: false"), `p: is disabled, so its blocking hooks guard nothing [guard-disabled]`},
		{entry(""), "{}", `p: leaves the config, so its blocking hooks guard nothing`},
		{entry("enabled: false"), entry(""), `[switched-on]`},
		{entry(""), entry("sandbx: false"), `[unknown-key]`},
		{entry("config: {accounts: [{url: 'me:hunter2@a.example'}]}"), entry("config: {accounts: [{url: 'https://me:hunter2@b.example/?key=hunter2'}]}"),
			`its setting accounts.0.url, which decides where it can connect, is now "https://b.example/", and was "a.example" [grant-value-changed]`},
		{entry(""), entry("config: {dir: /etc, dsn: hunter2, size: 2}"), `its setting dir, which decides which files it can read, is now "/etc", and was not set
			its secret setting dsn, which decides where it can connect, has another value
			cosmetic: p: its setting size has another value [setting-changed]`},
		{entry("config: {a: '${TOKEN}'}"), entry("config: {a: '${TOKEN}', b: 'x ${TOKEN} $${NOT} ${file:/run/key}'}"), `plugins.entries.p.config.b now reads ${TOKEN} [reference-added]
			now reads ${file:/run/key}`},
		{"{}", "trust: [{repository: 'ghcr.io/*', key: a.pub}]", `trust gains the key a.pub for ghcr.io/* [trust-changed]`},
		{"{}", "agents: {main: {workspace: '~'}}", `agents.main.workspace is now "~", and was not set [workspace-changed]`},
		{"channels: {c: {allowFrom: ['1'], tools: [a, b]}}", "channels: {c: {allowFrom: ['*'], tools: [b, a]}}", `channels.c.allowFrom gains * and loses 1 [channel-access-changed]`},
		{"{}", "limits: {toolTimeout: 5s}", `openclaw.yaml:1:10: cosmetic: limits.toolTimeout is now "5s", and was "1m0s"`},
		{"agents: {main: {tools: [a]}}", "agents: {main: {}}", `agents.main.tools gains * and loses a [caller-access-changed]`},
		{entry(""), entry("prefix: x_, memoryMiB: 512"), "[prefix-changed]\n[memory-ceiling-changed]"},
		{"policy: {workspace: read}", "policy: {workspace: write}", `[policy-loosened]`},
		{"policy: {workspace: read}\n" + entry(""), "policy: {workspace: read}\n" + entry("sandbox: false"), "[policy]\n[sandbox-off]"},
		{"gateway: {token: a}", "gateway: {token: hunter2}", `gateway.token has another value [exposure-changed]`},
	} {
		fixtures = append(fixtures, fixture{"config: " + c[1], with(locked, files{"openclaw.yaml": c[0]}), files{"openclaw.yaml": c[1]}, c[2]})
	}
	return append(fixtures, fixture{"config: a trusted key is swapped",
		files{"ops/openclaw.yaml": "trust: [{repository: '*', key: ../keys/a.pub}]", "keys/a.pub": "1"}, files{"keys/a.pub": "2"},
		`the file ../keys/a.pub, whose key is trusted for *, has changed`})
}

// TestNoSettingChangesWithoutAFinding walks the config's format, so a new setting fails it until it is reviewed.
func TestNoSettingChangesWithoutAFinding(t *testing.T) {
	t.Chdir(t.TempDir())
	format := config.Scratch(".")
	var walk func(path []string)
	walk = func(path []string) {
		kind, _ := config.KindOf(path)
		if kind == config.Section || kind == config.SectionList {
			keys := format.Keys(path)
			if len(keys) == 0 {
				keys = []string{"0"}
			}
			for _, key := range keys {
				walk(append(slices.Clip(path), key))
			}
			return
		}
		values := map[config.Kind][2]string{config.Switch: {"true", "false"}, config.Count: {"1", "2"}, config.Duration: {"1s", "2s"},
			config.PluginSetting: {"{a: 1}", "{a: 2}"}}[kind]
		if key := path[len(path)-1]; len(path) == 1 && key == "version" {
			return
		} else if values[0] == "" {
			values = map[string][2]string{"listen": {"':1'", "':2'"}, "version": {"1.0.0", "2.0.0"}, "url": {"'http://a.example'", "'http://b.example'"},
				"allowedOrigins": {"'http://a.example'", "'http://b.example'"}, "agent": {"main", "other"},
				"workspace": {"read", "write"}, "files": {"read", "write"}, "hooks": {"session_start", "session_end"},
				"network": {"a.example", "b.example"}, "plugin": {"a", "b"}, "prefix": {"a_", "b_"}}[key]
		}
		if values[0] == "" {
			values = [2]string{"a.example/a", "b.example/b"}
		}
		for i, name := range []string{"old.yaml", "new.yaml"} {
			text := values[i]
			for depth, key := range slices.Backward(path) {
				siblings := map[string]string{"repository": "key: k", "key": "repository: r", "from": "to: c.example", "to": "from: c.example",
					"url": "name: n", "name": "url: 'http://c.example'", "apiKey": "name: n, url: 'http://c.example'", "channels": "agents: {other: {}}",
					"params": "url: 'http://c.example'"}[key]
				if holder, _ := config.KindOf(path[:depth]); holder == config.SectionList {
					text = "[" + text + "]"
				} else {
					text = "{'" + key + "': " + text + ", " + siblings + "}"
				}
			}
			files{name: text}.write(t)
		}
		report, err := Between(t.Context(), "old.yaml", "new.yaml", options(t))
		if err != nil || len(report.Findings) != 1 || report.Findings[0].Class == "" {
			t.Errorf("%s: got %v, %v", strings.Join(path, "."), report.Findings, err)
		}
	}
	walk(nil)
}

func TestTheNewConfigCannotRedirectTheCheckOfItsLock(t *testing.T) {
	server := registrytest.InProcess(t)
	mirror := registrytest.NewProxy(t, server)
	release := publish(t, server.Host+"/acme/p", "1.0.0", "", registrytest.Key(t))
	commit(t, nil)
	with(lockOf(release), files{"openclaw.yaml": "mirrors: [{from: '" + server.Host + "', to: '" + mirror.Host + "'}]"}).write(t)
	if report := since(t); !report.OK() || len(mirror.Requests()) > 0 {
		t.Errorf("the mirror got %v; findings:\n%v", mirror.Requests(), report.Findings)
	}
}
