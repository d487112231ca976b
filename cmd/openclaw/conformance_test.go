//go:build unix

package main

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// notForToolServers gives, by the start of a scenario's name, why the conformance suite's scenario does not apply.
var notForToolServers = map[string]string{
	"resources-":              "the host offers no resources",
	"prompts-":                "the host offers no prompts",
	"completion-":             "completion is for prompts and resources",
	"tools-call-with-logging": "a plugin's log goes to the operator, and the host declares no logging capability",
	"tools-call-sampling":     "a plugin cannot make requests of the client",
	"tools-call-elicitation":  "a plugin cannot make requests of the client",
	"elicitation-":            "a plugin cannot make requests of the client",
	"server-sse-polling":      "it needs a tool that makes the server drop its stream, and the host never does",
}

// serveConformance returns the /mcp of a gateway with the conformance plugin. The suite cannot
// send a token, so a proxy adds it, and changes nothing else.
func serveConformance(t *testing.T) (m *machine, suite, endpoint string) {
	if suite = os.Getenv("OPENCLAW_TEST_CONFORMANCE"); suite == "" {
		t.Skip("run .ci/full conformance")
	}
	t.Parallel()
	m = newMachine(t)
	m.installSource(filepath.Join(checkout, "cmd", "openclaw", "testdata", "conformance"))
	d := m.startServe()
	gateway, err := url.Parse(d.url)
	noError(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(gateway)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+d.token)
	}})
	t.Cleanup(proxy.Close)
	return m, suite, proxy.URL + "/mcp"
}

func (m *machine) installSource(dir string) {
	m.t.Helper()
	install := m.command("install", "--yes", dir)
	install.Env = append(append(install.Env, "PATH="+os.Getenv("PATH")), goEnv...)
	if out, err := install.CombinedOutput(); err != nil {
		m.t.Fatalf("%v\n%s", err, out)
	}
}

func TestConformanceSuite(t *testing.T) {
	m, suite, endpoint := serveConformance(t)
	listed, err := m.node(suite, "list", "--server").Output()
	noError(t, err)
	scenarios := regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(string(listed), -1)
	if len(scenarios) < 30 {
		t.Fatalf("the suite lists only:\n%s", listed)
	}
	for _, scenario := range scenarios {
		t.Run(scenario[1], func(t *testing.T) {
			for start, reason := range notForToolServers {
				if strings.HasPrefix(scenario[1], start) {
					t.Skip(reason)
				}
			}
			run := m.node(suite, "server", "--url", endpoint, "--scenario", scenario[1])
			run.Dir = m.dir
			out, err := run.CombinedOutput()
			if err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`).Match(out) {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func TestConformanceWithTheLimitsOfTheTypeScriptClient(t *testing.T) {
	m, _, endpoint := serveConformance(t)
	out, err := m.node("testdata/conformance/limits.cjs", binary, endpoint).CombinedOutput()
	for _, transport := range []string{"stdio", "http"} {
		says(t, string(out), transport+" large 6000000", transport+" slow plugin conformance: test_slow timed out after 55s")
	}
	noError(t, err)
}
