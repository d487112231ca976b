// Package egress makes the connections and lookups that a plugin asks the host for, if its grants allow them.
// Start at [New].
package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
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
	// OnDenial, if it is set before the first use, is told of refusals. The plugin may swallow them, and its
	// author still has to learn of them.
	OnDenial func(*Denied)

	hosts      []schema.Host
	unconfined bool
	proxyFor   func(*url.URL) (*url.URL, error)
	lookup     func(ctx context.Context, network, host string) ([]netip.Addr, error)
	resolver   *net.Resolver
	// fakeIP is set when the operator has said that this machine's DNS answers from fakeIPRange.
	fakeIP  bool
	answers answers
	denials denials
}

// New returns a dialer that reaches only hosts. It honours HTTPS_PROXY and NO_PROXY as they are now.
func New(hosts []schema.Host) *Dialer {
	fakeIP, _ := strconv.ParseBool(os.Getenv(fakeIPVariable))
	return &Dialer{
		hosts: hosts, fakeIP: fakeIP,
		proxyFor: httpproxy.FromEnvironment().ProxyFunc(), lookup: net.DefaultResolver.LookupNetIP, resolver: net.DefaultResolver,
	}
}

// Unconfined returns a dialer that reaches every address, for a plugin that has sockets anyway.
func Unconfined() *Dialer {
	d := New(nil)
	d.unconfined = true
	return d
}

// Dial opens a TCP connection to address, a host and port. The connection has a CloseWrite method.
// An IP address that [Dialer.Answer] gave for a name is judged as that name. A refusal is a [*Denied].
func (d *Dialer) Dial(ctx context.Context, address string) (conn net.Conn, err error) {
	defer func() {
		if denied, ok := errors.AsType[*Denied](err); ok {
			conn, err = nil, denied
			d.report(address, denied)
		}
	}()
	target, endpoint, err := d.route(address)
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
	return dialer.DialContext(ctx, "tcp", endpoint)
}

// route returns the destination that address stands for, and what to dial when there is no proxy.
func (d *Dialer) route(address string) (target destination, endpoint string, err error) {
	var refusal error
	if literal, err := netip.ParseAddrPort(address); err == nil {
		for _, name := range d.answers.names(literal.Addr()) {
			target, err := d.admit(net.JoinHostPort(name, strconv.Itoa(int(literal.Port()))))
			if err == nil && standIns.Contains(literal.Addr()) {
				return target, target.address(), nil
			}
			if err == nil {
				err = target.check(literal.Addr())
			}
			if err == nil {
				return target, address, nil
			}
			refusal = cmp.Or(refusal, err)
		}
		if refusal != nil && standIns.Contains(literal.Addr()) {
			return destination{}, "", refusal
		}
	}
	if target, err = d.admit(address); err != nil {
		// The denial that names the host is the one that the author can act on.
		return destination{}, "", cmp.Or(refusal, err)
	}
	return target, target.address(), nil
}

// destination is a host and port that a grant names.
type destination struct {
	name string
	port uint16
	// anywhere is set when the name may lead to an address that is not public.
	anywhere bool
	// fakeIP is set when the name may lead into fakeIPRange.
	fakeIP bool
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
	target.fakeIP = d.fakeIP && !isLocalName(name)
	return target, nil
}

func (t destination) address() string { return net.JoinHostPort(t.name, strconv.Itoa(int(t.port))) }

// check decides on an address that the name led to.
func (t destination) check(resolved netip.Addr) error {
	resolved = resolved.Unmap()
	namesIt := func(h schema.Host) bool { return h.Name == resolved.String() && h.Port == int(t.port) }
	if t.fakeIP && fakeIPRange.Contains(resolved) {
		return nil
	}
	if t.anywhere || schema.AddressRestriction(resolved) == "" || slices.ContainsFunc(t.hosts, namesIt) {
		return nil
	}
	return &Denied{Address: t.address(), Resolved: netip.AddrPortFrom(resolved, t.port)}
}
