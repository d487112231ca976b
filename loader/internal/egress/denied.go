package egress

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/schema"
)

// Denied is the error of a connection or lookup that the plugin's grants do not allow.
type Denied struct {
	// Address is the host and port that the plugin asked for, or for a lookup the name alone.
	Address string
	// Resolved is set when a grant names the host, and the host led to this address that is not public.
	Resolved netip.AddrPort
	// localName is set when a grant names the host, and only a proxy's own network could have that name.
	localName bool
	lookup    bool
}

const denialPrefix = "the sandbox denied a "

func (e *Denied) Error() string {
	const needs = "to allow it, the manifest needs permissions: network: "
	const setting = `["${config.KEY}"] with the operator setting KEY to that host`
	denied, resolved := denialPrefix+"connection to "+e.Address, e.Resolved.Addr()
	switch {
	case e.lookup:
		return fmt.Sprintf("%slookup of %s; %s[%q], with :PORT unless that is 443", denialPrefix, e.Address, needs, e.Address)
	case e.localName:
		return fmt.Sprintf("%s: that name is for private networks; %s%s", denied, needs, setting)
	case !e.Resolved.IsValid():
		return fmt.Sprintf("%s; %s[%q]", denied, needs, e.Address)
	case fakeIPRange.Contains(resolved) && e.Address != e.Resolved.String() && !isLocalName(hostOf(e.Address)):
		return fmt.Sprintf("%s: this machine's DNS answered %s, a reserved address, as a proxy in fake-IP mode does "+
			"(Clash, Surge); if you use one, set %s=true in the host's environment", denied, resolved, fakeIPVariable)
	}
	return fmt.Sprintf("%s: %s is %s; %s[%q], or %s",
		denied, resolved, schema.AddressRestriction(resolved), needs, e.Resolved, setting)
}

// Is makes a denial an [os.ErrPermission].
func (e *Denied) Is(target error) bool { return target == os.ErrPermission }

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}

// denials are the latest refusals, newest first. Through a socket, the plugin gets only an error number.
type denials struct {
	sync.Mutex
	latest []denial
}

type denial struct {
	*Denied
	// asked is the name or IP address that the plugin used, and that its own error will show.
	asked string
	when  time.Time
}

const (
	keptDenials = 32
	// repeatTime is how long the same refusal is not reported again: a resolver asks several times for one name.
	repeatTime = time.Second
	// blameTime is how long a refusal is taken for the cause of an error that names no host.
	blameTime = 5 * time.Second
)

func (d *Dialer) report(asked string, denied *Denied) {
	now := denial{denied, hostOf(asked), time.Now()}
	d.denials.Lock()
	repeated := slices.ContainsFunc(d.denials.latest, func(old denial) bool {
		return *old.Denied == *denied && old.asked == now.asked && now.when.Sub(old.when) < repeatTime
	})
	if !repeated {
		d.denials.latest = slices.Insert(d.denials.latest[:min(len(d.denials.latest), keptDenials-1)], 0, now)
	}
	d.denials.Unlock()
	if !repeated && d.OnDenial != nil {
		d.OnDenial(denied)
	}
}

// How Go and Node word a failed lookup or connect, and how fetch and gRPC do without naming the host.
var (
	failedLookup = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`lookup (\S+)(?: on \S+)?: no such host|ENOTFOUND ([\w.-]+)`)
	})
	failedConnect = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`dial tcp\d? \[?([^\s\]]+)\]?:(\d+): connect: permission denied|connect EACCES (\S+):(\d+)`)
	})
	namelessFailures = []string{"fetch failed", "AggregateError", "produced zero addresses"}
)

// Hint returns the refusal that caused text, an error or log line of the plugin, or "" if none did.
func (d *Dialer) Hint(text string) string {
	d.denials.Lock()
	latest := slices.Clone(d.denials.latest)
	d.denials.Unlock()
	if len(latest) == 0 || strings.Contains(text, denialPrefix) {
		return ""
	}
	caused := func(denial) bool { return false }
	if match := failedLookup().FindStringSubmatch(text); match != nil {
		name, _ := schema.CanonicalHost(match[1] + match[2])
		caused = func(r denial) bool { return r.lookup && r.asked == name }
	} else if match := failedConnect().FindStringSubmatch(text); match != nil {
		caused = func(r denial) bool {
			return r.asked == match[1]+match[3] && strings.HasSuffix(r.Address, ":"+match[2]+match[4])
		}
	} else if slices.ContainsFunc(namelessFailures, func(words string) bool { return strings.Contains(text, words) }) {
		caused = func(r denial) bool { return time.Since(r.when) < blameTime }
	}
	if i := slices.IndexFunc(latest, caused); i >= 0 {
		return latest[i].Error()
	}
	return ""
}
