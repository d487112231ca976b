package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
)

const toolToken, jobToken, registryPassword = "tool-token", "job-token", "registry-password"

// standIn is the tool's repository. It runs the binary under test, for one platform, since five would take minutes.
const standIn = `package main

import (
	"os"
	"syscall"
)

func main() {
	if os.Args[1] == "catalog" {
		os.Args = append(os.Args, "--platform", %q)
	}
	panic(syscall.Exec(%q, os.Args, os.Environ()))
}
`

// A forge is an author's clone, a git server with the plugins and the tool's private repository, and a registry
// that wants a password.
type forge struct {
	t                       *testing.T
	dir, clone, url, prefix string
	// asked is what init printed, and secrets are those that it asks for.
	asked   string
	secrets map[string]string
	ci      string
}

func withPassword(t *testing.T, password func(path string) string, next http.Handler) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password(r.URL.Path) {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func newForge(t *testing.T, ci, setUp string) *forge {
	if runtime.GOOS != "linux" {
		t.Skip("the pipelines run on Linux")
	}
	t.Parallel()
	f := &forge{t: t, dir: t.TempDir(), clone: t.TempDir(), ci: ci}
	f.url = withPassword(t, func(path string) string {
		return map[bool]string{true: toolToken, false: jobToken}[strings.HasPrefix(path, "/tool")]
	}, &cgi.Handler{Path: registrytest.Need(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + f.dir, "GIT_HTTP_EXPORT_ALL=1"}})
	upstream := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: registrytest.Docker(t).Host})
	host := strings.TrimPrefix(withPassword(t, func(string) string { return registryPassword }, upstream), "http://")
	f.prefix = host + "/acme"

	noError(t, os.WriteFile(f.dir+"/main.go", fmt.Appendf(nil, standIn, registry.ThisPlatform(), binary), 0o644))
	f.sh(`cd ` + f.dir + `; git init -q --bare -b main plugins.git; git init -q tool.git; cd tool.git
		mkdir -p cmd/openclaw; mv ../main.go cmd/openclaw; go mod init example.com/tool; git add -A; git commit -qm tool`)
	f.asked = f.sh("git init -q -b main; git remote add origin " + f.dir + "/plugins.git\n" + setUp + " --ci " + ci)
	f.sh("openclaw keygen release; printenv PASSWORD | openclaw login " + host + " --username ci")
	f.secrets = map[string]string{"OPENCLAW_SIGNING_KEY": f.sh("cat release.key"), "OPENCLAW_REPOSITORY_TOKEN": toolToken,
		"OPENCLAW_REGISTRY_USERNAME": "ci", "OPENCLAW_REGISTRY_PASSWORD": registryPassword}
	return f
}

// sh runs a script in the author's clone.
func (f *forge) sh(script string) string {
	f.t.Helper()
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Dir = f.clone
	cmd.Env = append(slices.Clone(goEnv), "HOME="+f.dir, "PASSWORD="+registryPassword, "COSIGN_PASSWORD=",
		"PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "EMAIL=test@example.com",
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test")
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s\n%v\n%s", script, err, out)
	}
	return string(out)
}

func (f *forge) git(args ...string) string { return f.sh("git " + strings.Join(args, " ")) }

// push makes a change on a branch, which starts at main if it is new.
func (f *forge) push(branch, change string) {
	f.sh(fmt.Sprintf("git checkout -q %s 2>/dev/null || git checkout -q -B %[1]s $(git branch --list main | cut -c3-)\n"+
		"%s\ngit add -A; git commit -q --allow-empty -m change; git push -q origin %[1]s", branch, change))
}

// set gives a variable of the pipeline a value.
func (f *forge) set(name, value string) {
	f.push("main", fmt.Sprintf(`sed -i "s|^  %s: .*|  %[1]s: '%s'|" $(grep -rl OPENCLAW_COMMIT .git[hl]*)`, name, value))
}

func (f *forge) configure() {
	f.set("OPENCLAW_COMMIT", strings.TrimSpace(f.git("-C", f.dir+"/tool.git", "rev-parse", "HEAD")))
	f.set("OPENCLAW_REGISTRY", f.prefix)
	if f.ci == "gitlab" {
		f.set("OPENCLAW_REPOSITORY", f.url+"/tool.git")
	}
}

// run runs the pipeline for a branch, without some secrets, and demands that this job fails, or none.
// It returns the log and the report.
func (f *forge) run(branch, fails string, without ...string) string {
	f.t.Helper()
	r := &ciRun{t: f.t, forge: f, branch: branch, secrets: maps.Clone(f.secrets), artifacts: f.t.TempDir()}
	maps.DeleteFunc(r.secrets, func(name, _ string) bool { return slices.Contains(without, name) })
	failed := map[string]func() string{"github": r.github, "gitlab": r.gitlab}[f.ci]()
	if failed != fails && (fails != "any" || failed == "") {
		f.t.Fatalf("on %s the job %q failed, want %q:\n%s", branch, failed, fails, &r.log)
	}
	quality := takeFile(r.artifacts + "/.openclaw/code-quality.json")
	if quality != "" && !json.Valid([]byte(quality)) {
		f.t.Errorf("the code quality report is %s", quality)
	}
	return r.log.String() + cmp.Or(takeFile(r.artifacts+"/summary"), quality)
}

// leftToSet finds the step that init printed about a setting.
func (f *forge) leftToSet(name string) string {
	for line := range strings.Lines(f.asked) {
		if strings.Contains(line, name) {
			return strings.TrimSpace(line)
		}
	}
	f.t.Fatalf("init does not ask for %s:\n%s", name, f.asked)
	return ""
}

func needSlowPipelines(t *testing.T) {
	if os.Getenv("OPENCLAW_TEST_PIPELINES") == "" {
		t.Skip("run .ci/full pipelines")
	}
}

func TestScaffoldedPipelines(t *testing.T) {
	for _, ci := range []string{"github", "gitlab"} {
		t.Run(ci, func(t *testing.T) {
			if ci == "gitlab" {
				needSlowPipelines(t)
			}
			f := newForge(t, ci, "go mod init example.com/plugins; openclaw init greeter")
			if ci == "gitlab" {
				f.sh(registrytest.Need(t, "check-jsonschema") + " --builtin-schema vendor.gitlab-ci .gitlab-ci.yml")
			}
			f.set("OPENCLAW_COMMIT", "")
			says(t, f.run("main", "any"), "set OPENCLAW_COMMIT")
			f.configure()
			says(t, f.git("ls-files"), "release.pub", "!release.key")
			says(t, f.run("main", "any", "OPENCLAW_REPOSITORY_TOKEN"), f.leftToSet("OPENCLAW_REPOSITORY_TOKEN"))
			says(t, f.run("main", "publish", "OPENCLAW_SIGNING_KEY"), f.leftToSet("OPENCLAW_SIGNING_KEY"))

			const fix = "\nopenclaw review --base main --fix"
			f.push("good", `echo 'permissions: network: ["telemetry.example.com"]' >> greeter/plugin.cue`+fix)
			f.push("rival", `printf 'package main\n' > greeter/rival.go; sed -i s/0.1.0/0.2.0/ greeter/plugin.cue`)
			f.push("broken", `printf 'package main\nvar n int = ""\n' > greeter/broken.go`+fix)
			says(t, f.run("good", ""), "can now reach", "telemetry.example.com", "!passed")
			says(t, f.run("broken", "test"), "broken.go:2")

			f.push("main", "git merge -q good")
			f.run("main", "")
			says(t, f.sh("openclaw versions "+f.prefix+"/greeter"), "0.2.0")
			says(t, f.run("rival", "review"), "main has version 0.2.0 already", "use version 0.2.1")

			f.push("lock", "touch openclaw.yaml; openclaw --config openclaw.yaml install --yes "+f.prefix+"/greeter")
			says(t, f.run("lock", ""), "signer-changed", "!not-verified")
			says(t, f.run("lock", "review", "OPENCLAW_REGISTRY_PASSWORD"), "not-verified")
		})
	}
}

// nodePlugin leaves a repository with no Go in it, and one Node server.
const nodePlugin = `scaffold() {
openclaw init quiet "$@"
rm -r quiet/* third_party
cd quiet
echo '{"apiVersion": "openclaw.plugin/v1", "id": "quiet", "version": "0.1.0", "description": "Says nothing.",
  "mcp": {"runtime": "node", "entry": "index.js"}, "tools": {"hush": {}}}' > plugin.json
echo '{"name": "quiet", "scripts": {"test": "node --check index.js"}}' > package.json
echo '{"name": "quiet", "lockfileVersion": 3, "packages": {"": {"name": "quiet"}}}' > package-lock.json
cat > index.js <<'END'
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line)
  const greeting = {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "quiet", version: "1"}}
  const tools = [{name: "hush", inputSchema: {type: "object"}}]
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result: method === "initialize" ? greeting : {tools}}))
})
END
}
scaffold`

func TestScaffoldedPipelinesTakeANodeServer(t *testing.T) {
	needSlowPipelines(t)
	for _, ci := range []string{"github", "gitlab"} {
		t.Run(ci, func(t *testing.T) {
			f := newForge(t, ci, nodePlugin)
			f.push("main", "")
			f.configure()
			f.push("broken", "echo '}' >> quiet/index.js; openclaw review --base main --fix")
			says(t, f.run("broken", "test"), "SyntaxError")
			f.push("good", "echo '// More.' >> quiet/index.js; openclaw review --base main --fix")
			says(t, f.run("good", ""), "quiet/index.js")
			f.push("main", "git merge -q good")
			f.run("main", "")
			says(t, f.sh("openclaw versions "+f.prefix+"/quiet"), "0.1.1")
		})
	}
}
