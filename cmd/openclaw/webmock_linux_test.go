package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// needOnlyLoopback brings loopback up, and fails if the network has anything else.
func needOnlyLoopback(t *testing.T) {
	interfaces, err := net.Interfaces()
	noError(t, err)
	for _, found := range interfaces {
		if found.Flags&net.FlagUp != 0 && found.Flags&net.FlagLoopback == 0 {
			t.Fatalf("these servers name real hosts, and %s is up; run .ci/full mcp-servers", found.Name)
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	noError(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	noError(t, err)
	request.SetUint16(unix.IFF_UP)
	noError(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// webMock stands in for the web: it is an HTTPS proxy that answers for every host itself.
type webMock struct {
	// env points a host at it.
	env      []string
	mu       sync.Mutex
	requests []string
}

func newWebMock(t *testing.T, answer string, hosts ...string) *webMock {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	noError(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "mock"}, DNSNames: hosts,
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	noError(t, err)
	roots := filepath.Join(t.TempDir(), "roots.pem")
	noError(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o644))

	m := new(webMock)
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		m.requests = append(m.requests, fmt.Sprintf("%s %s%s %v %s", r.Method, r.Host, r.URL, r.Header, body))
		m.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	}))
	site.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	site.StartTLS()
	t.Cleanup(site.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		upstream, err := net.Dial("tcp", site.Listener.Addr().String())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer upstream.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, upstream) }()
		_, _ = io.Copy(upstream, client)
	}))
	t.Cleanup(proxy.Close)
	m.env = []string{"HTTPS_PROXY=" + proxy.URL, "SSL_CERT_FILE=" + roots, "NODE_EXTRA_CA_CERTS=" + roots}
	return m
}

func (m *webMock) seen() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.requests, "\n")
}
