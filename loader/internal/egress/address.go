package egress

import (
	"net/netip"
	"slices"
	"strings"
)

// Proxies that capture a machine's traffic, such as Clash and Surge, answer every lookup from fakeIPRange.
// Some networks use that range for private hosts, so it takes the operator's word. That is a fact about
// one machine, so it is a variable and no key of the shared config.
const fakeIPVariable = "OPENCLAW_PLUGINS_FAKE_IP"

var fakeIPRange = netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 18}), 15)

// isLocalName reports whether no public host can have this name: it has one label, or ends in one
// that is reserved for private networks or commonly used on them.
func isLocalName(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	return dot < 0 || slices.Contains([]string{"localhost", "localdomain", "local", "internal", "arpa", "lan", "home", "corp", "svc"}, name[dot+1:])
}
