//go:build unix

package main

import (
	"fmt"
	"testing"

	"github.com/openclaw-go/openclaw/registry/registrytest"
)

const withdrawsBoth = `"withdrawn": {"1.1.1": "It leaks.\u001b[2J", "1.1.2": "It only withdraws."}`

func TestWithdrawalReachesEveryUser(t *testing.T) {
	for _, mirrored := range []bool{false, true} {
		t.Run(fmt.Sprint("mirrored ", mirrored), func(t *testing.T) {
			v, user, fresh := newVendor(t), newMachine(t), newMachine(t)
			source := v.repo("one")
			v.publish("one", "1.1.0")
			v.publish("one", "1.1.1")
			user.ok("install", "--yes", source)
			user.ok("outdated")
			host := user.startServe()
			v.publish("one", "1.1.2", withdrawsBoth)
			if mirrored {
				usb := "oci:" + t.TempDir()
				for version, warning := range map[string]string{":1.1.0": "!withdrawn", ":1.1.1": "It leaks.", "": "1.1.2 is withdrawn"} {
					says(t, user.ok("copy", source+version, usb+"/acme/one"), warning, "!\x1b")
				}
				for _, m := range []*machine{user, fresh} {
					m.ok("config", "set", "mirrors", fmt.Sprintf(`[{"from": %q, "to": %q}]`, v.Host, usb))
				}
				v.Stop()
			}

			says(t, fresh.ok("versions", source), "1.1.1  withdrawn: It leaks.\\x1b", "1.1.0\n")
			says(t, fresh.ok("inspect", source), "one 1.1.0", "one: Testify.", "!can offer")
			says(t, fresh.ok("inspect", source+":1.1.1"), "withdrawn", "It leaks.", "!\x1b")
			says(t, fresh.refused("install", "--yes", source+":1.1.1"), "It leaks.", "--allow-withdrawn")
			says(t, fresh.ok("install", "--yes", source), "installed one 1.1.0", "skips 1.1.1, which is withdrawn: It leaks.", "!\x1b")
			fresh.ok("install", "--yes", "--allow-withdrawn", source+":1.1.1")
			says(t, fresh.ok("list"), "the config names this version")

			says(t, user.ok("list"), "!withdrawn")
			says(t, user.refused("outdated"), "withdrawn: It leaks.", "moves it to 1.1.0", "!\x1b")
			v.Reset()
			host.logs("1.1.1 is withdrawn")
			for _, command := range []string{"list", "doctor", "install"} {
				says(t, user.ok(command), "1.1.1 is withdrawn", "It leaks.", "!\x1b")
			}
			user.ok("install", "--frozen")
			if user.runs("one", "1.1.1"); len(v.Requests()) > 0 {
				t.Errorf("offline commands asked for %q", v.Requests())
			}
			says(t, user.refused("update"), "goes back to the older 1.1.0", "--yes")
			user.ok("update", "--yes")
			user.runs("one", "1.1.0")
			user.ok("outdated")
		})
	}
}

func TestOperatorsKeepTheirPluginsThroughARotation(t *testing.T) {
	t.Parallel()
	prefix := registrytest.Docker(t).Host + "/acme"
	a, operator, next := newAuthor(t), newMachine(t), newMachine(t)
	oldKey, newKey := a.path("keys/openclaw"), next.path("keys/openclaw")
	trust := func(pair string) {
		operator.ok("config", "set", "trust", fmt.Sprintf(`[{"repository": "%s/*", "key": %q}]`, prefix, pair+".pub"))
	}
	a.ok(a.release("1.1.0", prefix, "catalog")...)
	trust(oldKey)
	operator.ok("install", "--yes", prefix+"/quiet")
	a.ok(a.release("1.1.1", prefix, "catalog")...)

	// The new key is on a machine that has never had the old one.
	next.env = a.env
	rotate := append(a.release("1.1.1", prefix, "catalog"), "--rotate-key")
	says(t, next.refused(rotate...), "quiet 1.1.0 sha256:", "nothing was signed")
	says(t, next.ok(append(rotate, "--yes")...), "signed "+prefix+"/quiet:1.1.0@")
	says(t, newMachine(t).refused("install", prefix+"/quiet"), fingerprint(t, oldKey), fingerprint(t, newKey))

	trust(newKey)
	operator.refused("verify")
	operator.ok("install")
	operator.ok("verify")
	says(t, operator.ok("list", "--json"), `"version": "1.1.0"`, fingerprint(t, newKey))

	says(t, next.ok("sign", prefix+"/quiet", "--remove", oldKey+".pub"), "will need `openclaw install`")
	next.ok("sign", prefix+"/openclaw.catalog", "--remove", oldKey+".pub")
	says(t, newMachine(t).ok("install", "--yes", prefix+"/quiet"), fingerprint(t, newKey), "!"+fingerprint(t, oldKey))
}

func TestUsersHearOfARetiredPlugin(t *testing.T) {
	v, user := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	user.ok("install", "--yes", v.repo("one")+":1.0.0")
	v.publish("one", "1.0.1", `"deprecated": "Use two."`)
	for _, command := range [][]string{{"outdated"}, {"list"}, {"update"}, {"inspect", "one"}, {"versions", "one"}} {
		says(t, user.ok(command...), "deprecated: Use two.")
	}
}
