//go:build amd64 || arm64

package sandbox

import (
	"context"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/openclaw-go/openclaw/loader/internal/egress"
	"github.com/openclaw-go/openclaw/schema"
)

// mock is a server that echoes, and counts its connections.
type mock struct {
	net.Listener
	reached atomic.Int64
}

func newMock(t *testing.T, network, address string) *mock {
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { listener.Close() })
	m := &mock{Listener: listener}
	go func() {
		for conn, err := m.Accept(); err == nil; conn, err = m.Accept() {
			m.reached.Add(1)
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn)
			}()
		}
	}()
	return m
}

func (m *mock) String() string { return m.Addr().String() }

// grant is what a manifest would say to reach m under this name.
func (m *mock) grant(name string) schema.Host {
	return schema.Host{Name: name, Port: int(netip.MustParseAddrPort(m.String()).Port())}
}

func reaching(hosts ...schema.Host) Spec { return Spec{Executable: child, Network: egress.New(hosts)} }

func TestSocketsObeyTheGrants(t *testing.T) {
	needSandbox(t)
	granted, forbidden := newMock(t, "tcp", "127.0.0.1:0"), newMock(t, "tcp", "127.0.0.1:0")
	closed := newMock(t, "tcp", "127.0.0.1:0")
	closed.Close()
	local := newMock(t, "unix", filepath.Join(t.TempDir(), "socket"))
	named := func(m *mock) string { return strings.Replace(m.String(), "127.0.0.1", "localhost", 1) }
	byOperator := granted.grant("localhost")
	byOperator.Operator = true
	byAddress, byName := reaching(granted.grant("127.0.0.1"), closed.grant("127.0.0.1")), reaching(byOperator)

	for _, c := range []struct {
		spec         Spec
		action, want string
	}{
		{byAddress, "dial " + granted.String(), "ping pong " + granted.String()},
		{byName, "dial " + named(granted), "ping pong " + granted.String()},
		{byAddress, "send-much " + granted.String(), "true"},
		{byAddress, "dial " + closed.String(), "connect: connection refused"},
		{byAddress, "dial " + forbidden.String(), "connect: permission denied"},
		{byName, "dial " + named(forbidden), "connect: permission denied"},
		{byAddress, "dial " + named(granted), "no such host"},
		{reaching(forbidden.grant("localhost")), "dial " + named(forbidden), "connect: permission denied"},
		{reaching(schema.Host{Name: schema.AnyHost}), "dial " + forbidden.String(), "connect: permission denied"},
		{Spec{Executable: child}, "dial " + forbidden.String(), "socket: operation not permitted"},
		{Spec{Executable: child, Server: true}, "dial " + forbidden.String(), "socket: operation not permitted"},
		{byAddress, "udp " + granted.String(), "connect: operation not permitted"},
		{byAddress, "sendto " + granted.String(), "operation not permitted"},
		{byAddress, "unix " + local.String(), "socket: operation not permitted"},
		{byAddress, "listen tcp", "bind: operation not permitted"},
		{byAddress, "hoard", "512 then too many open files"},
	} {
		if got := output(t, c.spec, c.action); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s gave %q, want %q", c.action, got, c.want)
		}
	}
	if n := forbidden.reached.Load() + local.reached.Load(); n > 0 {
		t.Errorf("forbidden servers got %d connections", n)
	}
}

func TestSocketsReachAnIPv6Address(t *testing.T) {
	needSandbox(t)
	m := newMock(t, "tcp", "[::1]:0")
	for name, want := range map[string]string{"::1": "ping pong " + m.String(), "127.0.0.1": "permission denied"} {
		if got := output(t, reaching(m.grant(name)), "dial "+m.String()); !strings.HasSuffix(got, want) {
			t.Errorf("with a grant of %s: %s", name, got)
		}
	}
}

func TestChangingTheAddressDuringConnectGainsNothing(t *testing.T) {
	needSandbox(t)
	// On the oldest kernels, a signal also interrupts a call that the host is working on.
	for _, abi := range []string{"1", ""} {
		t.Setenv(ABIVariable, abi)
		granted, forbidden := newMock(t, "tcp", "127.0.0.1:0"), newMock(t, "tcp", "127.0.0.1:0")
		got := output(t, reaching(granted.grant("127.0.0.1")), "race "+granted.String()+" "+forbidden.String())
		if !strings.HasSuffix(got, "both outcomes") || granted.reached.Load() == 0 || forbidden.reached.Load() > 0 {
			t.Errorf("%s; the granted server got %d connections and the other %d", got, granted.reached.Load(), forbidden.reached.Load())
		}
	}
}

// silentNetwork's dials end only when they are cancelled.
type silentNetwork struct {
	Network
	cancelled chan struct{}
}

func (n silentNetwork) Dial(ctx context.Context, _ string) (net.Conn, error) {
	<-ctx.Done()
	close(n.cancelled)
	return nil, ctx.Err()
}

func TestASlowDialNeitherBlocksNorOutlivesItsSocket(t *testing.T) {
	needSandbox(t)
	childIn, toChild := pipe(t)
	network := silentNetwork{cancelled: make(chan struct{})}
	go func() {
		<-network.cancelled
		toChild.Close()
	}()
	got := output(t, Spec{Executable: child, Network: network, Stdin: childIn}, "give-up 127.0.0.1:1")
	if !strings.Contains(got, "i/o timeout") {
		t.Error(got)
	}
}
