//go:build unix

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"testing"
)

// withGuard is a machine that has the plugins one and two, and a guard that covers one.
func withGuard(t *testing.T) *machine {
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	v.publish("two", "1.0.0")
	v.publish("gate-guard", "1.0.0", `"hooks":{"before_tool_call":{"tools":["one"]}}`)
	m.ok("install", "--yes", v.repo("one"), v.repo("two"), v.repo("gate-guard"))
	return m
}

func (m *machine) dropFromLock(id string) {
	var lock, plugins map[string]json.RawMessage
	noError(m.t, json.Unmarshal([]byte(m.read("openclaw.lock")), &lock))
	noError(m.t, json.Unmarshal(lock["plugins"], &plugins))
	delete(plugins, id)
	lock["plugins"], _ = json.Marshal(plugins)
	text, err := json.Marshal(lock)
	noError(m.t, err)
	m.write("openclaw.lock", string(text))
}

// readiness is the status and body of /readyz.
func (d *daemon) readiness() string {
	request, _ := http.NewRequest(http.MethodGet, d.url+"/readyz", nil)
	request.Header.Set("Authorization", "Bearer "+d.token)
	response, err := http.DefaultClient.Do(request)
	noError(d.t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(body)
}

func TestAGuardThatLeftOnlyTheLockStillBlocks(t *testing.T) {
	m := withGuard(t)
	m.ok("call", "one")
	withEntry := m.read("openclaw.yaml")
	m.dropFromLock("gate-guard")
	says(t, m.refused("call", "one"), "blocked", "gate-guard", "not installed")
	m.ok("call", "two")
	says(t, m.refused("verify"), "gate-guard: FAILED", "not installed")

	m.ok("config", "unset", "plugins.entries.gate-guard")
	says(t, m.ok("call", "one"), "no longer check", "gate-guard")
	says(t, m.ok("call", "one"), "!gate-guard")
	m.write("openclaw.yaml", withEntry)
	says(t, m.refused("call", "one"), "blocked")
	m.ok("disable", "gate-guard")
	m.ok("call", "one")
	m.ok("verify")
}

func TestVerifyFailsForAGuardThatLeftOnlyTheConfig(t *testing.T) {
	m := withGuard(t)
	m.ok("config", "unset", "plugins.entries.gate-guard")
	says(t, m.refused("call", "one"), "blocked")
	says(t, m.refused("verify"), "gate-guard", "FAILED", "has no entry")
}

func TestARunningHostKeepsBlockingForAGuardThatLeftTheLock(t *testing.T) {
	m := withGuard(t)
	d := m.startServe()
	d.until("200 OK", d.readiness)
	whole := m.read("openclaw.lock")
	m.dropFromLock("gate-guard")
	d.comesToAnswer("one", "403 Forbidden")
	says(t, d.readiness(), "503", "gate-guard")
	says(t, d.answer("two"), "1.0.0")

	m.write("openclaw.lock", whole)
	d.comesToAnswer("one", "1.0.0")
	d.until("200 OK", d.readiness)
	m.dropFromLock("two")
	d.until("plugin two cannot run", d.readiness)
	m.ok("uninstall", "gate-guard")
	d.logs("no longer check")
}

func TestAGuardWithAMistakeInItsNewSettingsBlocksAtOnce(t *testing.T) {
	m := withGuard(t)
	d := m.startServe()
	d.comesToAnswer("one", "1.0.0")
	m.ok("config", "set", "plugins.entries.gate-guard.config.token", "anything but 1.0.0")
	d.comesToAnswer("one", "403 Forbidden")
	says(t, d.readiness(), "503", "gate-guard")
	says(t, d.answer("two"), "1.0.0")
	m.ok("config", "set", "plugins.entries.gate-guard.config.token", "fine")
	d.comesToAnswer("one", "1.0.0")
}
