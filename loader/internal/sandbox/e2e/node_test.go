//go:build linux

package e2e

import (
	"bytes"
	_ "embed"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader/internal/node"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
)

const nodeServer = "server.mjs"

//go:embed testdata/server.mjs
var nodeScript []byte

func packNodeServer(t *testing.T) (archive string) {
	if _, err := node.Find(); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	script, archive := filepath.Join(dir, nodeServer), filepath.Join(dir, "archive")
	check(os.WriteFile(script, nodeScript, 0o644))
	var packed bytes.Buffer
	check(registry.WriteTree(&packed, map[string]string{nodeServer: script}))
	check(os.WriteFile(archive, packed.Bytes(), 0o644))
	t.Cleanup(func() { _ = node.Remove(dir) })
	return archive
}

func inNode(s setup) setup {
	s.plugin = nodeServer
	return s
}

func testInNode(t *testing.T, denials []denial) {
	for _, d := range denials {
		d.denied, d.allowed = inNode(d.denied), inNode(d.allowed)
		d.test(t)
	}
}

func TestNodeServerFilesAndProcesses(t *testing.T) {
	t.Setenv("HOST_TOKEN", private)
	readsDocs, editsDocs := files(schema.AccessRead, "@/docs"), files(schema.AccessWrite, "@/docs")
	testInNode(t, []denial{
		{"read", "@/docs/file", bare, `files: [{path: "${config.KEY}", access: "read"}]`, readsDocs},
		{"write", "@/work/file", readsWorkspace, `permissions: workspace: "write"`, editsWorkspace},
		{"read", "@/team/openclaw.yaml", editsWorkspace, "EACCES", unconfined},
		{"chmod", "@/docs/file", readsDocs, "EPERM", editsDocs},
		{"chmod", "@/work/link", editsWorkspace, "EPERM", editsDocs},
		{"utimes", "@/docs/file", readsDocs, "EPERM", editsDocs},
		{"copy", "@/docs/file", readsDocs, "EACCES", editsDocs},
		{"host-environment", "", bare, "EACCES", unconfined},
		{"start", must(exec.LookPath("true")), bare, "`sandbox: false`", unconfined},
	})
	m := newMachine(t, inNode(editsWorkspace))
	if env := m.succeeds("environment", ""); strings.Contains(env, private) || !strings.Contains(env, "TMPDIR") {
		t.Errorf("the environment is\n%s", env)
	}
	m.succeeds("overwrite", "@/work/file")
	if info := must(os.Stat(m.path("@/work/file"))); info.Mode() != 0o600 || info.Size() != int64(len("written")) {
		t.Errorf("the overwritten file has mode %v and size %d", info.Mode(), info.Size())
	}
}

func TestNodeServerNetwork(t *testing.T) {
	nameServer(t)
	handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") })
	target, other := httptest.NewTLSServer(handler), httptest.NewServer(handler)
	defer target.Close()
	defer other.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	check(os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: target.Certificate().Raw}), 0o600))
	t.Setenv("NODE_EXTRA_CA_CERTS", roots)
	datagrams, local := must(net.ListenPacket("udp", "127.0.0.1:0")), must(net.Listen("unix", filepath.Join(t.TempDir(), "s")))
	defer datagrams.Close()
	defer local.Close()

	// The test server's certificate is for example.com, which only the name server above is asked for.
	address, otherAddress := target.Listener.Addr().String(), other.Listener.Addr().String()
	name, otherPort := strings.Replace(address, "127.0.0.1", "example.com", 1), strings.Replace(otherAddress, "127.0.0.1", "example.com", 1)
	chosen := func(address string) setup {
		s := network("${config.server}")
		s.config = map[string]string{"server": address}
		return s
	}
	line := func(grant string) string { return fmt.Sprintf("permissions: network: [%q]", grant) }
	testInNode(t, []denial{
		{"dial", address, bare, line(address), network(address)},
		{"dial", name, bare, line("example.com"), chosen(name)},
		{"get", target.URL, network(otherAddress), line(address), network(address)},
		{"get", "https://" + name, network(address), line("example.com"), chosen(name)},
		{"dial", otherPort, chosen(name), line(otherPort), chosen(otherPort)},
		{"dial", name, network(name), "is a loopback address", network(name, address)},
		{"udp", datagrams.LocalAddr().String(), network(datagrams.LocalAddr().String()), "TCP connections only", unconfined},
		{"listen", "127.0.0.1:0", network(address), "routes", unconfined},
		{"unix", local.Addr().String(), network(address), "TCP connections only", unconfined},
	})
	m := newMachine(t, inNode(chosen(otherPort)))
	if got := m.succeeds("dial", otherPort); got != otherAddress {
		t.Errorf("the peer is %s, want %s", got, otherAddress)
	}
	other.Close()
	m.fails("dial", otherPort, "ECONNREFUSED")
}
