package main

import (
	"context"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
)

const wantsNetwork = `"permissions":{"network":["api.example.com"],"workspace":"write"}`

// retag points a tag at a release, as whoever can push to the registry may. With from, it takes one from there.
func (v *vendor) retag(name, tag, from string, release *registry.Release) {
	v.t.Helper()
	client := registry.NewClient(registry.Options{})
	defer client.Close()
	source, err := client.Open(registry.Reference{Name: v.repo(from)})
	noError(v.t, err)
	target, err := client.Destination(registry.Reference{Name: v.repo(name)})
	noError(v.t, err)
	if old, err := target.Published(context.Background(), release.Manifest.Version); err == nil && old != nil {
		noError(v.t, crane.Delete(v.repo(name)+"@"+old.Digest.String()))
	}
	_, err = target.Copy(context.Background(), source, release)
	noError(v.t, err)
	noError(v.t, crane.Tag(v.repo(name)+"@"+release.Digest.String(), tag))
}

// accept runs, in a shell, the command that a refusal offered.
func (m *machine) accept(refusal string) {
	m.t.Helper()
	lines := strings.Split(strings.TrimSpace(refusal), "\n")
	shell := exec.Command("/bin/sh", "-c", lines[len(lines)-1])
	shell.Dir, shell.Env = m.dir, m.command().Env
	if out, err := shell.CombinedOutput(); err != nil {
		m.t.Fatalf("%s\n%v\n%s", refusal, err, out)
	}
}

func TestConsentWithoutATerminal(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0", `"description":"Fine.\u001b[2J\n  asks for no permissions"`, `"permissions":{"workspace":"read"}`)
	refusal := m.refused("install", v.repo("one")+":>=1.0 <2")
	says(t, refusal, v.key.Public().Fingerprint(), "workspace", "!\x1b", "!\n  asks for no")
	if len(m.executables()) > 0 {
		t.Error("the executable was downloaded before consent")
	}
	m.accept(refusal)

	v.publish("one", "1.1.0", wantsNetwork)
	says(t, m.ok("update", "--dry-run"), "can connect to api.example.com:443", "needs your consent: --yes")
	refusal = m.refused("update")
	says(t, refusal, "can connect to api.example.com:443", "can change files in your workspace", "update --yes\n")
	m.runs("one", "1.0.0")
	m.accept(refusal)
	m.runs("one", "1.1.0")
	says(t, m.read("openclaw.lock"), "api.example.com:443")

	// What a lock does not grant is asked for again, and a frozen install does not ask.
	m.write("openclaw.lock", strings.Replace(m.read("openclaw.lock"), "api.example.com", "other.example.com", 1))
	says(t, m.refused("install", "--frozen", "--yes"), "the lock grants less")
	m.accept(m.refused("install"))
	m.runs("one", "1.1.0")
}

func TestConsentRefusesSubstitutes(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	first := v.publish("one", "1.0.0")
	m.ok("install", "--yes", v.repo("one"))
	refused := func(want ...string) {
		t.Helper()
		says(t, m.refused("update", "--yes"), want...)
		says(t, m.refused("pull", v.repo("one")), want...)
		says(t, m.refused("run", "--yes", v.repo("one"), "one"), want...)
		m.runs("one", "1.0.0")
	}

	moved := v.publishAt("elsewhere", "one", "1.0.0", `"description":"Other content."`)
	v.retag("one", "1.0.0", "elsewhere", moved)
	refused("has moved", first.Digest.String())

	stranger := v.under(registrytest.Key(t))
	stranger.publish("one", "1.1.0")
	refused(stranger.key.Public().Fingerprint(), v.key.Public().Fingerprint(), "--allow-signer-change")

	v.under(nil).publish("one", "1.2.0")
	refused("is unsigned", "--allow-unsigned --allow-signer-change")
	m.refused("update", "--yes", "--allow-unsigned")

	v.retag("one", "1.3.0", "two", v.publish("two", "1.3.0"))
	refused("holds the plugin two, not one")

	v.retag("one", "1.4.0", "elsewhere", v.publishAt("elsewhere", "one", "0.9.0"))
	refused("1.4.0", "0.9.0")

	v.publish("one", "1.5.0")
	v.Use(registrytest.Status(-1, http.StatusForbidden, "/manifests/sha256-"))
	says(t, m.refused("update", "--yes", "--allow-unsigned", "--allow-signer-change"), v.Host, "!unsigned")
	v.Reset()
	m.ok("update")
	m.runs("one", "1.5.0")
}

func TestConsentRefusesAnotherPluginUnderAName(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.1.0")
	v.publishAt("two", "one", "1.0.0")

	m.write("openclaw.yaml", "catalogs: ["+v.Host+"/acme]\n")
	says(t, m.refused("install", "--yes", v.repo("two")), "holds the plugin one, not two")
	m.write("openclaw.yaml", "registry: "+v.Host+"/acme\n")
	for _, ref := range []string{"two", v.repo("two")} {
		says(t, m.refused("run", "--yes", ref, "one"), "holds the plugin one, not two")
	}
	m.write("openclaw.yaml", "plugins: {entries: {two: {}}}\n")
	says(t, m.refused("pull", v.repo("two")), "holds the plugin one, not two")
	m.ok("copy", v.repo("one"), "oci:usb")
	says(t, m.refused("install", "--yes", v.repo("one"), "oci:usb"), "are both the plugin one")
	m.write("openclaw.yaml", "mirrors: [{from: "+v.Host+"/acme, to: 'oci:../usb'}]\n")
	says(t, m.refused("install", "--yes", v.repo("three")), "holds the plugin one, not three")

	// Any name will do for a first install, but not to replace a plugin, even one of the same signer.
	says(t, newMachine(t).ok("install", "--yes", v.repo("two")), "its id is one")
	m.write("openclaw.yaml", "plugins: {entries: {one: {source: '"+v.repo("one")+"'}}}\n")
	says(t, m.refused("install", "--yes", v.repo("two")), "would replace")
	m.ok("install", "--yes")
	says(t, m.refused("install", "--yes", "--allow-signer-change", v.repo("two")), "would replace the one from "+v.repo("one"))
	m.runs("one", "1.1.0")
	m.ok("config", "set", "plugins.entries.one.source", v.repo("two"))
	m.ok("install", v.repo("two"))
	m.runs("one", "1.0.0")
}

func TestConsentToNoSandboxStaysWithThePublisher(t *testing.T) {
	if !loader.Sandbox().Available {
		t.Skip("there is no sandbox to go back to")
	}
	v, m := newVendor(t), newMachine(t)
	stranger := v.under(registrytest.Key(t))
	after := func(want string, args ...string) {
		t.Helper()
		m.ok(args...)
		says(t, m.read("openclaw.yaml"), "sandbox: "+want)
	}
	v.publish("one", "1.0.0")
	after("false", "install", "--yes", "--no-sandbox", v.repo("one"))
	v.publish("one", "1.1.0")
	after("false", "update")
	stranger.publish("one", "1.2.0")
	after("true", "update", "--yes", "--allow-signer-change")
	after("false", "install", "--no-sandbox", v.repo("one"))
	after("true", "rollback", "one")
	after("false", "install", "--no-sandbox", "one:1.1.0")
	after("false", "install", "--no-sandbox", "--allow-signer-change", v.repo("one"))

	// Nor does an entry give it that was the uninstalled plugin's, or was written for another source.
	entry := m.read("openclaw.yaml")
	m.ok("uninstall", "one")
	m.write("openclaw.yaml", entry)
	after("true", "install", "--yes", "--allow-signer-change", v.repo("one")+":1.1.0")
	m = newMachine(t)
	m.write("openclaw.yaml", "plugins: {entries: {one: {source: '"+v.Host+"/other/one', sandbox: false}}}\n")
	after("true", "install", "--yes", v.repo("one"))
}

func TestConsentNeverDowngrades(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	fixed := v.publish("one", "1.0.1")
	m.ok("install", "--yes", v.repo("one"))
	noError(t, crane.Delete(v.repo("one")+"@"+fixed.Digest.String()))
	says(t, m.ok("update"), "one 1.0.1 is up to date", "is now 1.0.0, which is older")
}

func TestConsentUnderTrustRules(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	stranger, successor := v.under(registrytest.Key(t)), v.under(registrytest.Key(t))
	m.write("acme.pub", string(v.key.Public().PEM()))
	m.write("next.pub", string(successor.key.Public().PEM()))
	rules := "trust:\n  - {repository: \"" + v.repo("*") + "\", key: acme.pub}\n  - {repository: \"" + v.repo("*") + "\", key: next.pub}\n"
	m.write("openclaw.yaml", rules)
	everyFlag := []string{"install", "--yes", "--allow-unsigned", "--allow-signer-change", v.repo("one")}

	v.under(nil).publish("one", "1.0.0")
	says(t, m.refused(everyFlag...), "is unsigned", "trust rules require")
	stranger.publish("one", "1.0.0")
	says(t, m.refused(everyFlag...), stranger.key.Public().Fingerprint(), "trust rules require")
	v.publish("one", "1.0.0") // one trusted signature of the two
	m.ok("install", "--yes", v.repo("one"))
	says(t, m.read("openclaw.lock"), v.key.Public().String())
	m.call("one")

	successor.publish("one", "1.1.0")
	m.ok("update")
	if got := m.call("one"); got.Version != "1.1.0" || got.Calls != 2 {
		t.Fatalf("after a trusted key took over: %+v, want 1.1.0 with its state", got)
	}

	m.write("acme.pub", string(stranger.key.Public().PEM()))
	says(t, m.refused("rollback", "one"), "trust rules")
	m.write("openclaw.yaml", strings.TrimPrefix(m.read("openclaw.yaml"), rules))
	says(t, m.refused("install", "--frozen"), "trust rule")
	m.accept(m.refused("install"))
	m.runs("one", "1.1.0")
}

func TestConsentKeepsSettingsAndStateFromStrangers(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	stranger, successor := v.under(registrytest.Key(t)), v.under(registrytest.Key(t))
	v.publish("one", "1.0.0")
	stranger.publishAt("stranger", "one", "6.6.6")
	has := func(token string, calls int) {
		t.Helper()
		if got := m.call("one"); got.Config.Token != token || got.Calls != calls {
			t.Fatalf("%+v, want token %q and %d calls", got, token, calls)
		}
	}
	m.ok("install", "--yes", v.repo("one"))
	m.ok("config", "set", "plugins.entries.one.config.token", "ours")
	has("ours", 1)
	m.ok("uninstall", "one")
	says(t, m.read("openclaw.yaml")+m.read("openclaw.lock"), "!ours", "!acme/one")

	refusal := m.refused("install", "--yes", v.repo("stranger"))
	says(t, refusal, "gets none of that one's settings or state")
	m.accept(refusal)
	has("", 1)
	m.ok("uninstall", "one")
	m.ok("install", "--yes", v.repo("one"))
	has("ours", 2)

	// A key that the operator lets take over keeps both, and the old key is a stranger from then on.
	successor.publish("one", "1.1.0")
	m.ok("update", "--allow-signer-change")
	has("ours", 3)
	m.ok("uninstall", "one")
	m.accept(m.refused("install", "--yes", v.repo("one")+":1.0.0"))
	has("", 1)
	m.ok("uninstall", "one")
	m.ok("install", "--yes", v.repo("one"))
	has("ours", 4)

	m.ok("uninstall", "one")
	m.ok("uninstall", "--purge", "one")
	says(t, m.refused("uninstall", "--purge", "one"), "not installed")
	m.ok("install", "--yes", v.repo("one"))
	has("", 1)
}

func TestConsentTellsUnsignedSourcesApart(t *testing.T) {
	v, m := newVendor(t).under(nil), newMachine(t)
	v.publish("one", "1.0.0")
	v.publishAt("stranger", "one", "1.0.0", `"description":"Another."`)
	m.refused("pull", v.repo("one"))
	says(t, m.refused("install", v.repo("one")), "--yes --allow-unsigned\n")
	m.accept(m.refused("install", "--yes", v.repo("one")))
	m.call("one")
	m.clone().ok("install", "--frozen")
	m.ok("uninstall", "one")
	m.accept(m.refused("install", "--yes", "--allow-unsigned", v.repo("stranger")))
	if calls := m.call("one").Calls; calls != 1 {
		t.Fatalf("an unsigned stranger found the state of %d calls", calls-1)
	}
}

func TestConsentToNoSandbox(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	bare := func(args ...string) (string, error) {
		cmd := m.command(args...)
		cmd.Env = append(cmd.Env, "OPENCLAW_PLUGINS_LANDLOCK_ABI=0")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	for _, args := range [][]string{{"install", "--yes", v.repo("one")}, {"run", "--yes", v.repo("one"), "one"}} {
		out, err := bare(args...)
		if err == nil {
			t.Fatalf("%v: --yes implied --no-sandbox", args)
		}
		says(t, out, "runs without a sandbox", " --no-sandbox\n")
	}
	_, err := bare("install", "--yes", "--no-sandbox", v.repo("one"))
	noError(t, err)
	_, err = bare("call", "one")
	noError(t, err)

	// The yes stays in this home, and with this signer.
	says(t, m.read("openclaw.yaml")+m.read("openclaw.lock"), "!sandbox")
	if loader.Sandbox().Available {
		says(t, m.ok("list", "--json"), `"sandbox": true`)
	}
	m = m.clone()
	shared := m.read("openclaw.yaml") + m.read("openclaw.lock")
	if out, err := bare("install", "--frozen"); err != nil || !strings.Contains(out, "--no-sandbox") {
		t.Fatalf("another home: %v\n%s", err, out)
	}
	if _, err = bare("call", "one"); err == nil {
		t.Fatal("the yes came along with config and lock")
	}
	for _, args := range [][]string{{"install", "--frozen", "--no-sandbox"}, {"call", "one"}, {"install"}} {
		_, err = bare(args...)
		noError(t, err)
	}
	if m.read("openclaw.yaml")+m.read("openclaw.lock") != shared {
		t.Error("the yes changed a shared file")
	}
	v.publish("one", "1.1.0")
	_, err = bare("update")
	noError(t, err)
	v.under(registrytest.Key(t)).publish("one", "1.2.0")
	out, _ := bare("update", "--yes", "--allow-signer-change")
	says(t, out, " --no-sandbox\n")
}

func TestAcceptingCommandHidesSecrets(t *testing.T) {
	args := strings.Fields("openclaw run r t --set token=a --set=accounts.x.password=b --set accounts={c} --set url=d --set token=${T} -- token=e")
	got := acceptingCommand(args, []string{"--yes"}, []string{"token", "accounts.*.password"})
	want := "openclaw run r t --set token=SECRET --set=accounts.x.password=SECRET --set accounts=SECRET --set url=d --set 'token=${T}' --yes -- token=e"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
