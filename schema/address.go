package schema

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/idna"
)

// CanonicalHost gives the one spelling of a host name or IP address. It refuses what is neither,
// and names such as 0x7f.1 that some resolvers take for an address.
func CanonicalHost(host string) (string, bool) {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().String(), !strings.ContainsFunc(address.Zone(), foreignToNames)
	}
	name := strings.ToLower(host)
	if strings.ContainsFunc(name, foreignToNames) {
		var err error
		if name, err = idna.Lookup.ToASCII(name); err != nil {
			return "", false
		}
	}
	name = strings.TrimSuffix(name, ".")
	wellFormed := len(name) <= 253 && !strings.Contains("."+name, "..") && !strings.ContainsFunc(name, foreignToNames)
	return name, wellFormed && !looksNumeric(name)
}

func looksNumeric(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	return strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x")
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

func isLocal(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && AddressRestriction(address) != ""
}

func foreignToNames(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789-_.", r)
}

// parseSettingHost reads a config value: a URL, HOST:PORT or a host. The port is the value's own, else the
// one written after the grant, else the URL scheme's.
func parseSettingHost(value string, grantPort int) (Host, bool) {
	name, portText, scheme := strings.TrimSpace(value), "", ""
	if !isAddress(name) {
		if !strings.Contains(name, "://") {
			name = "//" + name
		}
		parsed, err := url.Parse(name)
		if err != nil {
			return Host{}, false
		}
		name, portText, scheme = parsed.Hostname(), parsed.Port(), parsed.Scheme
	}
	port := cmp.Or(grantPort, schemePort(scheme))
	if portText != "" {
		number, err := strconv.ParseUint(portText, 10, 16)
		if port = int(number); err != nil || port == 0 {
			return Host{}, false
		}
	}
	if name == AnyHost {
		return newHost(name, port), true
	}
	domain, wild := strings.CutPrefix(name, "*.")
	name, ok := CanonicalHost(domain)
	if wild {
		name, ok = "*."+name, ok && !isAddress(name)
	}
	return newHost(name, port), ok
}

// schemePort is 0 for a scheme with no well-known port.
func schemePort(scheme string) int {
	return map[string]int{
		"http": 80, "https": 443, "ws": 80, "wss": 443, "ssh": 22, "sftp": 22,
		"smtp": 25, "smtps": 465, "imap": 143, "imaps": 993, "ldap": 389, "ldaps": 636,
		"postgres": 5432, "postgresql": 5432, "mysql": 3306, "mongodb": 27017, "redis": 6379, "rediss": 6379,
		"amqp": 5672, "amqps": 5671, "mqtt": 1883, "mqtts": 8883, "nats": 4222,
	}[scheme]
}

// reserved lists what is not public although [netip.Addr.IsGlobalUnicast] holds. Most of it is from
// IANA's registries of special-purpose addresses.
var reserved = sync.OnceValue(func() (prefixes []netip.Prefix) {
	for _, prefix := range []string{
		"0.0.0.0/8",        // this network
		"100.64.0.0/10",    // carrier-grade NAT, overlay networks
		"168.63.129.16/32", // Azure's platform services
		"192.0.0.0/24",     // protocol assignments
		"192.88.99.0/24",   // 6to4 relays
		"198.18.0.0/15",    // benchmarking
		"240.0.0.0/4",      // reserved
		"2001::/23",        // protocol assignments, Teredo
		"2002::/16",        // 6to4, which wraps any IPv4 address
		// Documentation.
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20",
		// All of IPv6 but 2000::/3.
		"::/3", "4000::/2", "8000::/1",
	} {
		prefixes = append(prefixes, netip.MustParsePrefix(prefix))
	}
	return prefixes
})

// AddressRestriction says what kind of address a is, or "" if it is public.
func AddressRestriction(a netip.Addr) string {
	a = a.Unmap().WithZone("")
	// NAT64 leads to the IPv4 address in the last four bytes.
	if raw := a.As16(); [12]byte(raw[:12]) == [12]byte{0, 0x64, 0xff, 0x9b} {
		a = netip.AddrFrom4([4]byte(raw[12:]))
	}
	switch {
	case a.IsLoopback():
		return "a loopback address"
	case a.IsPrivate():
		return "a private address"
	case a.IsLinkLocalUnicast():
		return "a link-local address"
	case !a.IsGlobalUnicast() || slices.ContainsFunc(reserved(), func(p netip.Prefix) bool { return p.Contains(a) }):
		return "a reserved address"
	}
	return ""
}
