//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/schema"
)

var (
	bare           = setup{}
	unconfined     = setup{unconfined: true}
	readsWorkspace = setup{permissions: schema.Permissions{Workspace: schema.AccessRead}}
	editsWorkspace = setup{permissions: schema.Permissions{Workspace: schema.AccessWrite}}
)

func files(access schema.Access, path string) setup {
	return setup{
		permissions: schema.Permissions{Files: []schema.FileGrant{{Path: "${config.writable}", Access: access}}},
		config:      map[string]string{"writable": path},
	}
}

func network(grants ...string) setup { return setup{permissions: schema.Permissions{Network: grants}} }

// denial is an action that fails with reason under one setup, and its twin: the same action succeeds under another.
type denial struct {
	action, target string
	denied         setup
	reason         string
	allowed        setup
}

func (d denial) test(t *testing.T) {
	t.Run(d.action, func(t *testing.T) {
		m := newMachine(t, d.denied)
		before := m.userFiles()
		m.fails(d.action, d.target, d.reason)
		if after := m.userFiles(); after != before {
			t.Errorf("the files changed from\n%sto\n%s", before, after)
		}
		newMachine(t, d.allowed).succeeds(d.action, d.target)
	})
}

func TestFiles(t *testing.T) {
	readsDocs, editsDocs := files(schema.AccessRead, "@/docs"), files(schema.AccessWrite, "@/docs")
	const denied, forbidden = "permission denied", "operation not permitted"
	eachABI(t, func(t *testing.T) {
		// Before ABI 2 nothing moves between folders, granted or not. The kernel's reason is then EXDEV.
		moves, notMoved := editsDocs, denied
		truncates, notTruncated := editsDocs, denied
		if abi := sandbox.Support().LandlockABI; abi < 3 {
			truncates, notTruncated = unconfined, forbidden
			if abi < 2 {
				moves, notMoved = unconfined, ""
			}
		}
		for _, d := range []denial{
			{"read", "@/docs/file", bare, `files: [{path: "${config.KEY}", access: "read"}]`, readsDocs},
			{"read", "@/docs/file", files(schema.AccessRead, "@/work/file"), denied, files(schema.AccessRead, "@/docs/file")},
			{"list", "@/docs", bare, denied, readsDocs},
			{"write", "@/docs/file", readsDocs, `access: "write"`, editsDocs},
			{"write", "@/docs/new", files(schema.AccessWrite, "@/docs/file"), denied, editsDocs},
			{"write", "@/out/audit.log", bare, "no such file", files(schema.AccessWrite, "@/out/audit.log")},
			{"mkdir", "@/docs/new", readsDocs, denied, editsDocs},
			{"remove", "@/docs/file", readsDocs, denied, editsDocs},
			{"rename", "@/docs/file", readsDocs, denied, editsDocs},
			{"take", "@/docs/file", readsDocs, notMoved, moves},
			{"replace", "@/docs/file", readsDocs, notMoved, moves},
			{"write-hardlink", "@/docs/file", readsDocs, "cross-device", moves},
			{"read-symlink", "@/docs/file", bare, denied, readsDocs},
			{"write-symlink", "@/docs/file", readsDocs, denied, editsDocs},
			{"truncate", "@/docs/file", readsDocs, notTruncated, truncates},
			{"open-truncating", "@/docs/file", readsDocs, denied, unconfined},
			{"chmod", "@/docs/file", bare, forbidden, unconfined},
			{"fchmod", "@/docs/file", readsDocs, forbidden, unconfined},
			{"chtimes", "@/docs/file", bare, forbidden, unconfined},

			{"read", "$WORKSPACE/file", bare, `permissions: workspace: "read"`, readsWorkspace},
			{"write", "$WORKSPACE/file", readsWorkspace, `permissions: workspace: "write"`, editsWorkspace},
			{"read", "$WORKSPACE/link", editsWorkspace, denied, readsDocs},
			{"read", "$WORKSPACE/../docs/file", editsWorkspace, denied, readsDocs},

			{"read", "@/team/openclaw.yaml", editsWorkspace, denied, unconfined},
			{"read", "@/run/token", editsWorkspace, denied, unconfined},
			{"read", "@/user/home/keys/key", editsWorkspace, denied, unconfined},
			{"read", "@/user/home/state/embedded/other/state/file", editsWorkspace, denied, unconfined},
			{"rename", "$STATE", bare, denied, unconfined},
		} {
			d.test(t)
		}

		m := newMachine(t, bare)
		for _, own := range []string{"$STATE/file", "$AGENT/file", "$TEMP/file", "/dev/null"} {
			m.succeeds("write", own)
		}
	})
}

func TestGrantsThatWouldExposeTheHost(t *testing.T) {
	eachABI(t, func(t *testing.T) {
		for folder, reason := range map[string]string{
			"user":           "@/user contains the openclaw home folder",
			"user/home/keys": "@/user/home/keys lies inside the openclaw home folder",
			"team":           "@/team contains the config",
			"run":            "@/run contains the secret file",
		} {
			asWorkspace := readsWorkspace
			asWorkspace.workspace = folder
			for _, s := range []setup{asWorkspace, files(schema.AccessRead, "@/"+folder), files(schema.AccessWrite, "@/"+folder)} {
				newMachine(t, s).fails("list", "@/"+folder, reason)
			}
			// A plugin that does not use the workspace runs all the same.
			newMachine(t, setup{workspace: folder}).fails("list", "@/"+folder, "permission denied")
		}
	})
}

func TestProcesses(t *testing.T) {
	t.Setenv("HOST_TOKEN", private)
	const forbidden = "operation not permitted"
	eachABI(t, func(t *testing.T) {
		for _, d := range []denial{
			{"host-environment", "", bare, "permission denied", unconfined},
			{"start", must(exec.LookPath("true")), bare, "`sandbox: false`", unconfined},
			{"start-self", "", bare, forbidden, unconfined},
			{"signal-host", "", bare, forbidden, unconfined},
			{"signal-host-thread", "", bare, forbidden, unconfined},
			{"signal-host-on-io", "", bare, forbidden, unconfined},
			{"memfd", "", bare, forbidden, unconfined},
			{"shared-memory", "", bare, forbidden, unconfined},
		} {
			d.test(t)
		}
		if env := newMachine(t, bare).succeeds("environment", ""); strings.Contains(env, private) || !strings.Contains(env, "TMPDIR=") {
			t.Errorf("the environment is\n%s", env)
		}
	})
}

func TestMemory(t *testing.T) {
	ceiling := func(mib int) setup { return setup{permissions: schema.Permissions{MemoryMiB: mib}} }
	eachABI(t, func(t *testing.T) {
		m := newMachine(t, ceiling(32))
		m.fails("hold-and-wait", "64", "over its ceiling of 32 MiB; to allow more, the manifest needs permissions: memoryMiB: ")
		m.succeeds("pid", "")
		newMachine(t, ceiling(128)).succeeds("hold", "64")
	})
	// Left to itself, Go would let this heap grow to twice 40 MiB.
	newMachine(t, ceiling(80)).succeeds("churn", "40")
}

func TestNetwork(t *testing.T) {
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") }))
	defer target.Close()
	redirect := httptest.NewServer(http.RedirectHandler(target.URL, http.StatusFound))
	defer redirect.Close()
	address, redirecting := target.Listener.Addr().String(), redirect.Listener.Addr().String()
	name := strings.Replace(address, "127.0.0.1", "localhost", 1)
	chosen := network("${config.server}")
	chosen.config = map[string]string{"server": "http://" + name}
	line := fmt.Sprintf("permissions: network: [%q]", address)

	eachABI(t, func(t *testing.T) {
		for _, d := range []denial{
			{"get", target.URL, bare, line, network(address)},
			{"get", target.URL, network("${config.server}"), line, unconfined},
			{"get", redirect.URL, network(redirecting), line, network(redirecting, address)},
			{"get", "http://" + name, network(name), "is a loopback address", chosen},
			{"get", target.URL, network("*"), "is a loopback address", network("*", address)},
			{"dial", address, bare, line, network(address)},
			{"dial", address, network(redirecting), line, network(address)},
			{"dial", name, network(name), "is a loopback address", chosen},
			{"dial", name, network(address), `permissions: network: ["localhost"]`, chosen},
			{"redial", address, bare, line, network(address)},
			{"redial", name, network(name), "is a loopback address", chosen},
			{"listen", "127.0.0.1:0", network("*"), "routes", unconfined},
			{"listen", "127.0.0.1:0", bare, "routes", unconfined},
			{"socketpair", "", bare, "operation not permitted", unconfined},
		} {
			d.test(t)
		}
		for _, family := range []int{syscall.AF_INET, syscall.AF_UNIX} {
			for _, kind := range []int{syscall.SOCK_STREAM, syscall.SOCK_DGRAM} {
				denial{"socket", fmt.Sprint(family, kind), bare, "operation not permitted", unconfined}.test(t)
			}
		}
		// Which of these a kernel has varies, so they have no twin.
		m, offline := newMachine(t, network("*")), newMachine(t, bare)
		for family := range 46 {
			offline.fails("socket", fmt.Sprint(family, syscall.SOCK_DGRAM), "operation not permitted")
			if family == syscall.AF_INET || family == syscall.AF_INET6 {
				m.fails("socket", fmt.Sprint(family, syscall.SOCK_RAW), "protocol not supported")
			} else {
				m.fails("socket", fmt.Sprint(family, syscall.SOCK_DGRAM), "operation not permitted")
				m.fails("socket", fmt.Sprint(family, syscall.SOCK_STREAM), "operation not permitted")
			}
		}
		m.fails("send-descriptor", "", "operation not permitted")
		m.fails("get", "http://"+name, "the sandbox denied")
		if log := m.log(); !strings.Contains(log, "the sandbox denied a connection to "+name) {
			t.Errorf("the denial is not in the log:\n%s", log)
		}
	})
}
