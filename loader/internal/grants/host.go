package grants

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// AnyHost is the name that grants every public address.
const AnyHost = "*"

// Host is a place that a plugin may connect to.
type Host struct {
	// Name is a host as [CanonicalName] spells it, "*." and a domain for its subdomains, or [AnyHost].
	Name string
	// Port is 0 for any port, which only [AnyHost] can have.
	Port int
	// Operator is set when the operator chose the host, and not the plugin or one of its defaults.
	Operator bool
	// Key is the dotted config key that holds the host, if one does.
	Key string
}

// Matches reports whether h names this port and this host, which [CanonicalName] has spelt.
func (h Host) Matches(name string, port int) bool {
	if h.Port != 0 && h.Port != port {
		return false
	}
	if suffix, wild := strings.CutPrefix(h.Name, "*"); wild {
		return strings.HasSuffix(name, suffix)
	}
	return h.Name == name
}

func newHost(name string, port int) Host {
	if name == AnyHost {
		return Host{Name: name, Port: port}
	}
	if canonical, ok := CanonicalName(name); ok {
		name = canonical
	}
	return Host{Name: name, Port: cmp.Or(port, schemePort("https"))}
}

// CanonicalName gives the one spelling of a host name or IP address. It refuses what is neither,
// and names such as 0x7f.1 that some resolvers take for an address.
func CanonicalName(host string) (string, bool) {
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
	last := name[strings.LastIndexByte(name, '.')+1:]
	numeric := strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x")
	return name, !numeric && len(name) <= 253 && !strings.Contains("."+name, "..") && !strings.ContainsFunc(name, foreignToNames)
}

func foreignToNames(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789-_.", r)
}

// parseHost reads a config value: a URL, HOST:PORT or a host. The port is the value's own, else the
// one written after the grant, else the URL scheme's.
func parseHost(value string, grantPort int) (Host, bool) {
	name, portText, scheme := strings.TrimSpace(value), "", ""
	if _, err := netip.ParseAddr(name); err != nil {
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
	name, ok := CanonicalName(domain)
	if wild {
		name, ok = "*."+name, ok && net.ParseIP(name) == nil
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
