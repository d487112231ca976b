//go:build linux

package e2e

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
)

func TestOrdinaryPlugin(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "over TLS") }))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	check(os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	ordinary := setup{plugin: "ordinary", permissions: schema.Permissions{Network: []string{server.Listener.Addr().String()}}}

	eachABI(t, func(t *testing.T) {
		m := newMachine(t, ordinary)
		m.fails("get", server.URL, "unknown authority")
		if got, want := m.succeeds("roots", ""), newMachine(t, setup{plugin: "ordinary", unconfined: true}).succeeds("roots", ""); got != want {
			t.Errorf("it sees %s of the system's %s CA roots", got, want)
		}

		t.Setenv("SSL_CERT_FILE", roots)
		t.Setenv("TZ", "Asia/Tokyo")
		m = newMachine(t, ordinary)
		for _, c := range [][3]string{
			{"get", server.URL, "HTTP/2.0 over TLS"},
			{"zone", "Europe/Paris", "01:00 CET"},
			{"zone", "Local", "09:00 JST"},
			{"temp", "draft", "draft"},
			{"itself", "", "plugin"},
			{"sqlite", "delete", "1000"},
			{"sqlite", "wal", "2000"},
		} {
			if got := m.succeeds(c[0], c[1]); got != c[2] {
				t.Errorf("%s %s gave %q, want %q", c[0], c[1], got, c[2])
			}
		}
	})
}

// A folder of CA roots may also hold a key or a token, as that of a Kubernetes service account does.
func TestOnlyCertificatesOfACAFolderAreReadable(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	key := string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: []byte(private)}))
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "root.pem")
	check(os.WriteFile(elsewhere, []byte("# Our root\n"+certificate), 0o600))
	check(os.Symlink(elsewhere, filepath.Join(dir, "ca.crt")))
	secrets := map[string]string{"token": private, "tls.key": key, "both.pem": certificate + key}
	for name, text := range secrets {
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	t.Setenv("SSL_CERT_DIR", dir)

	eachABI(t, func(t *testing.T) {
		ordinary := network(server.Listener.Addr().String())
		ordinary.plugin = "ordinary"
		newMachine(t, ordinary).succeeds("get", server.URL)
		for name := range secrets {
			denial{"read", filepath.Join(dir, name), bare, "permission denied", unconfined}.test(t)
		}
	})
}

func TestWorkspaceBehindALink(t *testing.T) {
	linked := editsWorkspace
	linked.workspace = "shortcut"
	eachABI(t, func(t *testing.T) {
		m := newMachine(t, linked)
		m.succeeds("write", "$WORKSPACE/file")
		m.succeeds("rename", "@/work/file")
		m.fails("read", "$WORKSPACE/link", "permission denied")
	})
}
