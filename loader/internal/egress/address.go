package egress

import (
	"net/netip"
	"slices"
	"strings"
	"sync"
)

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

// restriction says what kind of address a is, or "" if it is public.
func restriction(a netip.Addr) string {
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

// isLocalName reports whether no public host can have this name: it has one label, or ends in one
// that is reserved for private networks or commonly used on them.
func isLocalName(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	return dot < 0 || slices.Contains([]string{"localhost", "localdomain", "local", "internal", "arpa", "lan", "home", "corp", "svc"}, name[dot+1:])
}
