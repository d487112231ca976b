package egress

import (
	"net/netip"
	"slices"
	"sync"
)

// standIns are the addresses that a plugin is given for names that only the proxy resolves. They never
// leave the host. The range is public, since servers refuse private ones, and is not in use on the internet.
var standIns = netip.PrefixFrom(netip.AddrFrom4([4]byte{11, 255}), 16)

// maxAnswers bounds what a plugin with a wildcard grant can make the host remember.
const maxAnswers = 8192

// answers remembers which names led the plugin to which addresses. It forgets the oldest.
type answers struct {
	mu sync.Mutex
	// given has the latest last.
	given       []answer
	lastStandIn uint16
}

type answer struct {
	name    string
	address netip.Addr
}

func (a *answers) remember(name string, address netip.Addr) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.add(answer{name, address})
}

func (a *answers) add(latest answer) {
	a.given = append(slices.DeleteFunc(a.given, func(old answer) bool { return old == latest }), latest)
	a.given = a.given[max(0, len(a.given)-maxAnswers):]
}

// standIn returns the address that stands for name.
func (a *answers) standIn(name string) netip.Addr {
	a.mu.Lock()
	defer a.mu.Unlock()
	var address netip.Addr
	if i := slices.IndexFunc(a.given, func(old answer) bool { return old.name == name && standIns.Contains(old.address) }); i >= 0 {
		address = a.given[i].address
	}
	for !address.IsValid() {
		a.lastStandIn++
		raw := standIns.Addr().As4()
		raw[2], raw[3] = byte(a.lastStandIn>>8), byte(a.lastStandIn)
		if next := netip.AddrFrom4(raw); !slices.ContainsFunc(a.given, func(old answer) bool { return old.address == next }) {
			address = next
		}
	}
	a.add(answer{name, address})
	return address
}

// names lists the names that led to address, the latest first.
func (a *answers) names(address netip.Addr) (names []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, given := range slices.Backward(a.given) {
		if given.address == address.Unmap() {
			names = append(names, given.name)
		}
	}
	return names
}
