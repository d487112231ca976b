// Package egress makes the connections that a plugin asks the host for, if its grants allow them.
// Start at [New].
package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/openclaw-go/openclaw/schema"
)

const dialTimeout = 30 * time.Second

// Dialer connects for one plugin. It is safe for concurrent use.
type Dialer struct {
	hosts      []schema.Host
	unconfined bool
	proxyFor   func(*url.URL) (*url.URL, error)
	lookup     func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// New returns a dialer that reaches only hosts. It honours HTTPS_PROXY and NO_PROXY as they are now.
func New(hosts []schema.Host) *Dialer {
	return &Dialer{hosts: hosts, proxyFor: httpproxy.FromEnvironment().ProxyFunc(), lookup: net.DefaultResolver.LookupNetIP}
}

// Unconfined returns a dialer that reaches every address, for a plugin that has sockets anyway.
func Unconfined() *Dialer {
	d := New(nil)
	d.unconfined = true
	return d
}

// Denied is the error of a connection that the plugin's grants do not allow.
type Denied struct {
	// Address is the host and port that the plugin asked for.
	Address string
	// Resolved is set when a grant names the host, and the host led to this address that is not public.
	Resolved netip.AddrPort
	// localName is set when a grant names the host, and only a proxy's own network could have that name.
	localName bool
}

func (e *Denied) Error() string {
	if e.localName {
		return fmt.Sprintf(`the sandbox denied a connection to %s: that name is for private networks; to allow it, the manifest needs permissions: network: ["${config.KEY}"] with the operator setting KEY to that host`, e.Address)
	}
	if !e.Resolved.IsValid() {
		return fmt.Sprintf("the sandbox denied a connection to %s; to allow it, the manifest needs permissions: network: [%q]", e.Address, e.Address)
	}
	return fmt.Sprintf(`the sandbox denied a connection to %s: %s is %s; to allow it, the manifest needs permissions: network: [%q], or ["${config.KEY}"] with the operator setting KEY to that host`,
		e.Address, e.Resolved.Addr(), schema.AddressRestriction(e.Resolved.Addr()), e.Resolved)
}

// Dial opens a TCP connection to address, a host and port. The connection has a CloseWrite method.
// A refusal is a [*Denied].
func (d *Dialer) Dial(ctx context.Context, address string) (net.Conn, error) {
	target, err := d.admit(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	proxy, err := d.proxyFor(&url.URL{Scheme: "https", Host: target.address()})
	if err != nil {
		return nil, errors.New("HTTPS_PROXY is not a URL")
	}
	if proxy != nil {
		return d.dialThrough(ctx, proxy, target)
	}
	// The check sees the very address that each socket is about to connect to, so a name cannot
	// resolve one way for the check and another for the connection.
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		endpoint, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return target.check(endpoint.Addr())
	}}
	conn, err := dialer.DialContext(ctx, "tcp", target.address())
	if denied, ok := errors.AsType[*Denied](err); ok {
		return nil, denied
	}
	return conn, err
}

// destination is a host and port that a grant names.
type destination struct {
	name string
	port uint16
	// anywhere is set when the name may lead to an address that is not public.
	anywhere bool
	// hosts are all the grants: one of a literal address holds under whatever granted name leads to it.
	hosts []schema.Host
}

// admit decides by name, before any lookup: a DNS query would itself carry data out.
func (d *Dialer) admit(address string) (destination, error) {
	host, portText, splitErr := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	name, ok := schema.CanonicalHost(host)
	if splitErr != nil || portErr != nil || port == 0 || !ok {
		return destination{}, fmt.Errorf("cannot connect to %.300q: it is not HOST:PORT", address)
	}
	target := destination{name: name, port: uint16(port), anywhere: d.unconfined, hosts: d.hosts}
	literal, err := netip.ParseAddr(name)
	isLiteral, granted := err == nil, d.unconfined
	for _, h := range d.hosts {
		if h.Matches(name, int(port)) {
			granted = true
			target.anywhere = target.anywhere || h.Name != schema.AnyHost && h.Operator
		}
	}
	if !granted {
		return destination{}, &Denied{Address: target.address()}
	}
	if isLiteral {
		return target, target.check(literal)
	}
	return target, nil
}

func (t destination) address() string { return net.JoinHostPort(t.name, strconv.Itoa(int(t.port))) }

// check decides on an address that the name led to.
func (t destination) check(resolved netip.Addr) error {
	resolved = resolved.Unmap()
	namesIt := func(h schema.Host) bool { return h.Name == resolved.String() && h.Port == int(t.port) }
	if t.anywhere || schema.AddressRestriction(resolved) == "" || slices.ContainsFunc(t.hosts, namesIt) {
		return nil
	}
	return &Denied{Address: t.address(), Resolved: netip.AddrPortFrom(resolved, t.port)}
}
