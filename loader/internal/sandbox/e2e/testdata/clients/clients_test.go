//go:build linux

package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	grpchealth "google.golang.org/grpc/health"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/openclaw-go/openclaw/sdk/sdktest"
)

const password = "s3cr3t-canary"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, text []byte) (path string) {
	path = filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// certificate makes one for localhost, which hosts that start from now on trust.
func certificate(t *testing.T) (certFile, keyFile string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = "localhost"
	der := must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	certFile = write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	t.Setenv("SSL_CERT_FILE", certFile)
	return certFile, write(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}))
}

func freePort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func program(t *testing.T, name string, args ...string) *exec.Cmd {
	dir := os.Getenv("OPENCLAW_TEST_SERVERS")
	if dir == "" {
		t.Skip("needs OPENCLAW_TEST_SERVERS, a folder with PostgreSQL's and Redis's programs")
	}
	cmd := exec.Command(filepath.Join(dir, name), args...)
	if os.Getuid() == 0 { // PostgreSQL does not run as root
		ids := []syscall.SysProcIDMap{{ContainerID: 65534, HostID: 0, Size: 1}}
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids}
	}
	return cmd
}

func serve(t *testing.T, cmd *exec.Cmd) {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cmd.Process.Signal(os.Interrupt)
		cmd.Wait()
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

// plugin starts the plugin with a DSN, and returns a check of one call's result or error.
func plugin(t *testing.T, dsn string) func(library, input, want string) {
	p := sdktest.Start(t, ".", sdktest.Options{Config: map[string]any{"dsn": dsn}})
	return func(library, input, want string) {
		t.Helper()
		result, err := p.TryCall("attempt", map[string]string{"library": library, "input": input})
		if got := fmt.Sprint(result.Text(), err); !strings.Contains(got, want) || strings.Contains(got, password) {
			t.Errorf("%s with %q gave %q, want %q", library, input, got, want)
		}
	}
}

func TestPostgreSQL(t *testing.T) {
	data, port := filepath.Join(t.TempDir(), "data"), freePort()
	certFile, keyFile := certificate(t)
	initdb := program(t, "initdb", "--no-sync", "--username=me", "--auth=scram-sha-256", "--pwfile="+write(t, []byte(password)), data)
	if out, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	serve(t, program(t, "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "",
		"--ssl=on", "--ssl_cert_file="+certFile, "--ssl_key_file="+keyFile))
	var watcher *pgx.Conn
	eventually(t, "PostgreSQL answers", func() bool {
		watcher, _ = pgx.Connect(t.Context(), "postgres://me:"+password+"@127.0.0.1:"+port+"/postgres")
		return watcher != nil
	})
	defer watcher.Close(t.Context())

	for name, dsn := range map[string]string{
		"URL":           fmt.Sprintf("postgres://me:%s@localhost:%s/postgres?sslmode=verify-full", password, port),
		"keywords":      fmt.Sprintf("host=localhost port=%s user=me password=%s dbname=postgres sslmode=verify-full", port, password),
		"several hosts": fmt.Sprintf("postgres://me:%s@localhost:%s,127.0.0.1:%s/postgres", password, freePort(), port),
	} {
		t.Run(name, func(t *testing.T) {
			call := plugin(t, dsn)
			for _, library := range []string{"pgx", "pgx over sdk.Dial"} {
				call(library, "SELECT 'TLS ' || ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", "TLS true")
				call(library, "SELECT 'it is "+password+"'", "it is [redacted]")
				call(library, "SELECT pg_sleep(3600)::text", "deadline exceeded")
				eventually(t, "the query of "+library+" is cancelled", func() bool {
					const running = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
					return must(pgx.CollectOneRow(must(watcher.Query(t.Context(), running)), pgx.RowTo[int])) == 0
				})
			}
		})
	}
}

func TestRedisWithTLS(t *testing.T) {
	port := freePort()
	certFile, keyFile := certificate(t)
	// It has no port for plain text.
	serve(t, program(t, "redis-server", "--bind", "127.0.0.1", "--port", "0", "--save", "", "--requirepass", password,
		"--tls-port", port, "--tls-cert-file", certFile, "--tls-key-file", keyFile, "--tls-auth-clients", "no"))
	eventually(t, "Redis listens", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	plugin(t, "rediss://:"+password+"@localhost:"+port)("redis", "an echo", "an echo")
}

func TestGRPCWithTLS(t *testing.T) {
	server := grpc.NewServer(grpc.Creds(must(credentials.NewServerTLSFromFile(certificate(t)))))
	health.RegisterHealthServer(server, grpchealth.NewServer())
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go server.Serve(listener)
	defer server.Stop()
	target := fmt.Sprint("localhost:", listener.Addr().(*net.TCPAddr).Port)
	plugin(t, target)("grpc", target, "SERVING")
	plugin(t, "localhost:"+freePort())("grpc", target, `network: ["`+target+`"]`)
	plugin(t, listener.Addr().String())("grpc", target, `network: ["localhost"]`)
}
