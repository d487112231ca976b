package runner

import (
	"github.com/openclaw-go/openclaw/loader/internal/egress"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/schema"
)

// grantNetwork makes the one dialer that judges both a confined plugin's sockets and its sdk.Dial.
// It returns nil if no host is granted: such a plugin gets no sockets at all.
func (i *Instance) grantNetwork(hosts []schema.Host) sandbox.Network {
	i.dialer = egress.New(hosts)
	i.dialer.OnDenial = func(denied *egress.Denied) { i.log.warn("connection refused", denied.Error()) }
	if len(hosts) == 0 {
		return nil
	}
	return i.dialer
}
