//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/registry"
)

// guardRelease is a reference to manifests/guard, published once. $OPENCLAW_TEST_GUARD names another build of it.
var guardRelease = sync.OnceValues(func() (string, error) {
	if ref := os.Getenv("OPENCLAW_TEST_GUARD"); ref != "" {
		return ref, nil
	}
	dir := filepath.Join(filepath.Dir(binary), "guard")
	publish := exec.Command(binary, "publish", "--home", dir, "--platform", registry.ThisPlatform(),
		filepath.Join(checkout, "manifests", "guard"), "oci:"+dir+"/release")
	if out, err := publish.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return "oci:" + dir + "/release", nil
})

func (m *machine) installGuard(rules string) {
	m.t.Helper()
	guard, err := guardRelease()
	noError(m.t, err)
	m.ok("install", "--yes", guard)
	m.ok("config", "set", "plugins.entries.guard.config.deny", rules)
}

// withInstances has the plugin db-web twice: as staging with the tool db, and as prod with the tool prod_db.
func withInstances(t *testing.T) (_ *machine, publish func(version string)) {
	v, m := newVendor(t), newMachine(t)
	publish = func(version string) {
		v.publish("db-web", version, `"secrets":["token"]`, `"permissions":{"network":["${config.url}"]}`,
			`"configSchema":{"type":"object","properties":{"token":{"type":"string"},"url":{"type":"string"}}}`,
			`"routes":{"where":{"path":"/where"}}`)
	}
	publish("1.0.0")
	m.ok("install", "--yes", v.repo("db-web"), "--as", "staging")
	refusal := m.refused("install", "--yes", v.repo("db-web"), "--as", "prod")
	says(t, refusal, `prod and staging both declare the tool "db"`, v.repo("db-web")+" --as prod --prefix prod_`")
	says(t, m.refused("install", "--yes", v.repo("db-web"), "--as", "prod", "--prefix", strings.Repeat("p", 63)), "longer than 64")
	m.ok("install", "--yes", v.repo("db-web"), "--as", "prod", "--prefix", "prod_")
	return m, publish
}

func TestInstancesShareNothing(t *testing.T) {
	m, publish := withInstances(t)
	urls := map[string]string{}
	for _, id := range []string{"staging", "prod"} {
		server := httptest.NewServer(http.NotFoundHandler())
		defer server.Close()
		urls[id] = server.URL
		m.ok("config", "set", "plugins.entries."+id+".config.url", server.URL)
		set := m.command("config", "set", "plugins.entries."+id+".config.token", "-")
		set.Stdin = strings.NewReader("secret of " + id)
		noError(t, set.Run())
	}
	has := func(tool, version, token string, calls int) {
		t.Helper()
		if got := m.call(tool); got.Version != version || got.TokenBytes != len(token) || got.Calls != calls {
			t.Fatalf("%s: %+v, want %s with %q and %d calls", tool, got, version, token, calls)
		}
	}
	m.ok("call", "db", "get="+urls["staging"])
	m.ok("call", "prod_db", "get="+urls["prod"])
	has("db", "1.0.0", "secret of staging", 2)
	state := func(id string) []string {
		files, _ := filepath.Glob(filepath.Join(m.stateDir(), "plugins", id, "*", "*", "calls"))
		return files
	}
	if loader.Sandbox().Available {
		says(t, m.refused("call", "db", "get="+urls["prod"]), "denied")
		says(t, m.refused("call", "prod_db", "get="+urls["staging"]), "denied")
		says(t, m.refused("call", "db", "read="+state("prod")[0]), "denied")
		says(t, m.refused("call", "prod_db", "read="+state("staging")[0]), "denied")
	}
	m.ok("call", "prod_db", "read="+state("prod")[0])

	publish("1.1.0")
	m.ok("update", "prod")
	has("prod_db", "1.1.0", "secret of prod", 3)
	has("db", "1.0.0", "secret of staging", 3)
	m.ok("update", "staging")
	m.ok("rollback", "prod")
	has("prod_db", "1.0.0", "secret of prod", 4)
	says(t, m.ok("update"), "--as prod")
	m.clone().ok("install", "--frozen")
	says(t, m.read("openclaw.lock"), `"version": 2`)

	m.ok("uninstall", "--purge", "prod")
	has("db", "1.1.0", "secret of staging", 4)
	if secrets, _ := filepath.Glob(m.path("secrets/*/*")); len(state("prod")) != 0 || len(secrets) != 1 {
		t.Errorf("after the purge: %v and %v", state("prod"), secrets)
	}
}

func TestAPrefixTakesNoToolFromAGuard(t *testing.T) {
	m, _ := withInstances(t)
	m.installGuard(`[{"tool": "db", "argument": "read"}, {"tool": "prod_db", "argument": "get"}]`)
	says(t, m.refused("call", "prod_db", "read=/dev/null"), "guard blocked prod_db", "deny.0")
	says(t, m.refused("call", "db", "read=/dev/null"), "guard blocked db", "deny.0")
	says(t, m.refused("call", "prod_db", "get="), "guard blocked prod_db", "deny.1")
	m.ok("call", "db", "get=")
	m.ok("call", "prod_db")
}

func TestAnInstanceInARunningHost(t *testing.T) {
	m, _ := withInstances(t)
	d := m.startServe()
	get := func(path string) string {
		request, _ := http.NewRequest(http.MethodGet, d.url+path, nil)
		request.Header.Set("Authorization", "Bearer "+d.token)
		response, err := http.DefaultClient.Do(request)
		noError(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.Status + " " + string(body)
	}
	says(t, get("/plugins/prod/where"), "200 OK /plugins/prod ", "state/plugins/prod/")
	says(t, get("/plugins/db-web/where"), "404")

	m.ok("config", "set", "plugins.entries.prod.prefix", "live_")
	d.comesToAnswer("live_db", "1.0.0")
	says(t, d.answer("prod_db"), "404")
	says(t, m.ok("list", "--json"), `"plugin": "db-web"`, `"live_db"`)

	// An instance that loses its entry loses its prefix, and must not take the other's tool with it.
	m.ok("config", "unset", "plugins.entries.prod")
	d.comesToAnswer("live_db", "404")
	says(t, d.answer("db"), "1.0.0")
	m.runs("db", "1.0.0")
}

func TestTheOperatorSetsAMemoryCeiling(t *testing.T) {
	if !loader.Sandbox().Available {
		t.Skip("only the sandbox has a ceiling")
	}
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0", `"permissions":{"memoryMiB":64}`)
	m.ok("install", "--yes", v.repo("one"))
	says(t, m.refused("call", "one", `{"holdMiB": 150}`), "ceiling of 64 MiB")
	m.ok("config", "set", "plugins.entries.one.memoryMiB", "400")
	m.ok("call", "one", `{"holdMiB": 150}`)
}
