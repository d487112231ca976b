//go:build unix

package main

import (
	"fmt"
	"testing"

	"github.com/openclaw-go/openclaw/loader"
)

func TestATighterPolicyStopsOnlyWhatExceedsIt(t *testing.T) {
	if !loader.Sandbox().Available {
		t.Skip("a limit on permissions needs a sandbox")
	}
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0", `"permissions":{"network":["api.example"]}`)
	v.publish("two", "1.0.0")
	m.ok("install", "--yes", v.repo("one"), v.repo("two"))
	d := m.startServe()
	defer d.stop()
	d.comesToAnswer("one", "1.0.0")
	d.comesToAnswer("two", "1.0.0")
	one, two := d.pidOf("one"), d.pidOf("two")

	m.ok("config", "set", "policy.network", "other.example")
	d.comesToAnswer("one", "which policy.network at")
	d.until("false", func() string { return fmt.Sprint(isAlive(one)) })
	if d.pidOf("two") != two {
		t.Error("a plugin within the policy was restarted")
	}
	m.ok("config", "set", "policy.network", "other.example,api.example")
	d.comesToAnswer("one", "1.0.0")
}
