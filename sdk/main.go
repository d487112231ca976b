package sdk

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

// relay is the way to the network in a plugin process, and nil in any other program.
var relay atomic.Pointer[wire.Streams]

// This cannot wait for Main: package-level variables may clone the default transport.
func init() {
	if transport, ok := http.DefaultTransport.(*http.Transport); ok && os.Getenv(wire.EnvVar) != "" {
		transport.DialContext = Dial
		transport.Proxy = nil // the host applies the proxy
	}
}

// Main runs the plugin until its host ends it. Call it as the whole of func main.
func Main(register func(*API)) {
	descriptors := os.Getenv(wire.EnvVar)
	if descriptors == "" {
		fmt.Fprint(os.Stderr, `This program is an openclaw plugin; a host runs it. In its source folder, try:
  openclaw run . TOOL key=value    call one tool
  openclaw dev .                   serve it, and rebuild on save
`)
		os.Exit(2)
	}
	_ = os.Unsetenv(wire.EnvVar)
	link, err := wire.Inherited(descriptors)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	p := newPlugin(link, os.Stderr, register)
	relay.Store(p.streams)
	p.serve(link)
	os.Exit(0)
}

// Dial opens a TCP connection to a host that the manifest's permissions.network declares.
// Name resolution happens in the host. The connection is plain TCP: a library that is given Dial may
// leave TLS to it, and then send in the clear. Libraries' own dialers work in the sandbox, so prefer them.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	streams := relay.Load()
	if streams == nil {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	if network != "tcp" && network != "tcp4" && network != "tcp6" {
		return nil, fmt.Errorf("dial %s %s: a plugin can open TCP connections only", network, address)
	}
	return streams.Dial(ctx, address)
}
