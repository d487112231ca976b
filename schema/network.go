package schema

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// NetworkGrant is one entry of permissions.network. Either Host or Config is set.
type NetworkGrant struct {
	// Host is a lower-case name, an IP address without brackets, *.NAME for subdomains, or * for any public address.
	Host string
	// Config is where the plugin's config holds a URL, host:port or host.
	Config ConfigPath
	// Port is 0 when the grant names none.
	Port int
}

// ParseNetworkGrant reads HOST[:PORT] or ${config.KEY}[:PORT].
func ParseNetworkGrant(grant string) (g NetworkGrant, err error) {
	if strings.Contains(grant, "/") {
		return g, errors.New("write HOST or HOST:PORT, with no scheme, path or address range")
	}
	host := grant
	if colon := strings.LastIndexByte(grant, ':'); colon > strings.LastIndexAny(grant, "]}") {
		host = grant[:colon]
		if strings.Contains(host, ":") && !strings.ContainsAny(host, "[{") {
			return g, errors.New("put an IPv6 address in brackets, as in [2001:db8::1]:443")
		}
		port, err := strconv.ParseUint(grant[colon+1:], 10, 16)
		if err != nil || port == 0 {
			return g, errors.New("the port must be a number from 1 to 65535")
		}
		g.Port = int(port)
	}
	if strings.Contains(host, "$") {
		g.Config, err = parseConfigReference(host)
	} else {
		g.Host, err = parseGrantedHost(host)
	}
	return g, err
}

// String gives the grant as a manifest has it.
func (g NetworkGrant) String() string {
	host := g.Host
	if g.Config != nil {
		host = "${config." + g.Config.String() + "}"
	} else if strings.Contains(host, ":") {
		host = strings.TrimSuffix(net.JoinHostPort(host, ""), ":")
	}
	if g.Port == 0 {
		return host
	}
	return host + ":" + strconv.Itoa(g.Port)
}

// Normal gives the one spelling of all grants that mean the same: a fixed host has its port.
func (g NetworkGrant) Normal() NetworkGrant {
	if g.Config == nil {
		g.Port = newHost(g.Host, g.Port).Port
	}
	return g
}

// Covers reports whether g reaches all that wanted does. A wildcard never covers a literal address
// or a setting, since those may lead to private addresses and a wildcard may not.
func (g NetworkGrant) Covers(wanted NetworkGrant) bool {
	if g.Config != nil || wanted.Config != nil {
		return g.String() == wanted.String()
	}
	wanted = wanted.Normal()
	if g.Host != wanted.Host && (isAddress(wanted.Host) || isLocal(wanted.Host)) {
		return false
	}
	return newHost(g.Host, g.Port).Matches(wanted.Host, wanted.Port)
}

// Describe says where the grant leads, to follow the words "can connect to".
func (g NetworkGrant) Describe() diag.Prose {
	var onPort diag.Prose
	if g.Port != 0 {
		onPort = diag.Sayf(" on port %d", g.Port)
	}
	switch {
	case g.Config != nil:
		return diag.Sayf("the address in its setting %s", g.Config) + onPort
	case g.Host == AnyHost:
		return "any public address" + onPort
	case strings.HasPrefix(g.Host, "*."):
		return diag.Sayf("%s, that is, every host under %s", g.Normal(), g.Host[2:])
	case isLocal(g.Host):
		return diag.Sayf("%s, on your own machine or network", g.Normal())
	}
	return diag.Sayf("%s", g.Normal())
}

func parseGrantedHost(host string) (string, error) {
	if inner, bracketed := strings.CutPrefix(host, "["); bracketed {
		inner, closed := strings.CutSuffix(inner, "]")
		address, err := netip.ParseAddr(inner)
		if err != nil || !closed || !address.Is6() || address.Zone() != "" {
			return "", errors.New("brackets must hold an IPv6 address, without a zone")
		}
		return address.Unmap().String(), nil
	}
	if host == AnyHost {
		return host, nil
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r > '~' }) {
		return "", errors.New("write an international host name in its ASCII form, which starts with xn--")
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	for label := range strings.SplitSeq(strings.TrimPrefix(host, "*."), ".") {
		if strings.Contains(label, "*") {
			return "", errors.New("* must stand alone, or first as in *.example.com")
		}
		if label == "" || len(label) > 63 || len(host) > 253 || strings.ContainsFunc(label, foreignToNames) {
			return "", errors.New("a host name has letters, digits and hyphens, with dots between its parts")
		}
	}
	// Resolvers read 127.1 and 0x7f000001 as addresses, though a reviewer might not.
	if looksNumeric(host) && !isAddress(host) {
		return "", errors.New("write an IPv4 address as four decimal numbers")
	}
	return host, nil
}

// AnyHost is the name that grants every public address.
const AnyHost = "*"

// Host is a place that a plugin may connect to.
type Host struct {
	// Name is a host as [CanonicalHost] spells it, "*." and a domain for its subdomains, or [AnyHost].
	Name string
	// Port is 0 for any port, which only [AnyHost] can have.
	Port int
	// Operator is set when the operator chose the host, and not the plugin or one of its defaults.
	Operator bool
	// Key is the dotted config key that holds the host, if one does.
	Key string
}

// Matches reports whether h allows a connection to this name and port. Consent and the sandbox both
// decide by it. The name must come from [CanonicalHost].
func (h Host) Matches(name string, port int) bool {
	return (h.Port == 0 || h.Port == port) && h.MatchesName(name)
}

// MatchesName is [Host.Matches] on any port, for a lookup.
func (h Host) MatchesName(name string) bool {
	if suffix, wild := strings.CutPrefix(h.Name, "*"); wild {
		return strings.HasSuffix(name, suffix)
	}
	return h.Name == name
}

// Grant gives the grant that names h.
func (h Host) Grant() NetworkGrant { return NetworkGrant{Host: h.Name, Port: h.Port} }

func newHost(name string, port int) Host {
	if name == AnyHost {
		return Host{Name: name, Port: port}
	}
	return Host{Name: name, Port: cmp.Or(port, 443)}
}
