package main

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// realRegistry is an outside program with a folder and a port of its own.
type realRegistry struct {
	t                        *testing.T
	program, dir, host, port string
}

// newRealRegistry skips the test unless .ci/checks/registries has put the program's path in the variable.
func newRealRegistry(t *testing.T, variable string) realRegistry {
	if os.Getenv(variable) == "" {
		t.Skipf("%s is not set; .ci/full registries runs this", variable)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	noError(t, listener.Close())
	host := listener.Addr().String()
	return realRegistry{t, os.Getenv(variable), t.TempDir(), host, strings.TrimPrefix(host, "127.0.0.1:")}
}

func (r realRegistry) config(name, text string) string {
	path := filepath.Join(r.dir, name)
	noError(r.t, os.WriteFile(path, []byte(strings.NewReplacer("DIR", r.dir, "PORT_NUMBER", r.port).Replace(text)), 0o600))
	return path
}

func (r realRegistry) command(args ...string) *exec.Cmd {
	cmd := exec.Command(r.program, args...)
	cmd.Dir = r.dir
	cmd.Env = []string{"HOME=" + r.dir, "PATH=" + os.Getenv("PATH"), "OTEL_TRACES_EXPORTER=none", "GITEA_WORK_DIR=" + r.dir}
	return cmd
}

func (r realRegistry) run(args ...string) {
	if out, err := r.command(args...).CombinedOutput(); err != nil {
		r.t.Fatalf("%v: %v\n%s", args, err, out)
	}
}

func (r realRegistry) serve(args ...string) string {
	log, err := os.Create(filepath.Join(r.dir, "output"))
	noError(r.t, err)
	cmd := r.command(args...)
	cmd.Stdout, cmd.Stderr = log, log
	noError(r.t, cmp.Or(cmd.Start(), log.Close()))
	r.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if resp, err := http.Get("http://" + r.host + "/v2/"); err == nil {
			noError(r.t, resp.Body.Close())
			return r.host
		}
	}
	out, _ := os.ReadFile(log.Name())
	r.t.Fatalf("%s does not start:\n%s", r.program, out)
	return ""
}

func startDistribution(t *testing.T, more string) realRegistry {
	r := newRealRegistry(t, "OPENCLAW_TEST_DISTRIBUTION")
	r.serve("serve", r.config("config.yml", `version: 0.1
storage: {filesystem: {rootdirectory: DIR/data}, delete: {enabled: true}}
http: {addr: "127.0.0.1:PORT_NUMBER"}
`+more))
	return r
}

func startZot(t *testing.T) string {
	r := newRealRegistry(t, "OPENCLAW_TEST_ZOT")
	return r.serve("serve", r.config("config.json",
		`{"storage": {"rootDirectory": "DIR/data"}, "http": {"address": "127.0.0.1", "port": "PORT_NUMBER"}}`))
}

func TestRealRegistries(t *testing.T) {
	t.Run("Distribution", func(t *testing.T) {
		r, a := startDistribution(t, ""), newAuthor(t)
		followRelease(t, a, r.host+"/acme", func() {})
		// Its garbage collection spares what the tag of signatures lists.
		r.run("garbage-collect", "--delete-untagged", "config.yml")
		newMachine(t).ok("install", "--yes", r.host+"/acme/quiet:1.1.0")
	})
	t.Run("zot", func(t *testing.T) {
		host := startZot(t)
		followRelease(t, newAuthor(t), host+"/acme", func() {})
	})
	t.Run("Distribution as a cache of zot", func(t *testing.T) {
		origin, a := startZot(t), newAuthor(t)
		cache := startDistribution(t, fmt.Sprintf("proxy: {remoteurl: 'http://%s'}\n", origin))
		a.ok(a.release("1.1.0", origin+"/acme/quiet")...)
		says(t, newMachine(t).ok("install", "--yes", cache.host+"/acme/quiet"), fingerprint(t, a.path("keys/openclaw")))
	})
	t.Run("Gitea", func(t *testing.T) {
		r, a := newRealRegistry(t, "OPENCLAW_TEST_GITEA"), newAuthor(t)
		config := r.config("app.ini", giteaConfig)
		r.run("migrate", "--config", config)
		r.run("admin", "user", "create", "--config", config, "--username", "acme", "--email", "acme@example.com",
			"--password", "only-for-this-test", "--must-change-password=false")
		host := r.serve("web", "--config", config)
		login := a.command("login", host, "--username", "acme", "--password-stdin")
		login.Stdin = strings.NewReader("only-for-this-test")
		noError(t, login.Run())
		followRelease(t, a, host+"/acme", func() {})
	})
}

const giteaConfig = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = PORT_NUMBER
ROOT_URL = http://127.0.0.1:PORT_NUMBER/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = DIR/gitea.db
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
`
