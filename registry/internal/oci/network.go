package oci

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

const defaultStallTimeout = 15 * time.Second

// Network reaches registries. Its repositories share one ping, one credential look-up and one
// pool of connections for each host.
type Network struct {
	// Insecure lists the hosts, besides loopback, that may speak plain HTTP.
	Insecure []string
	// CertDir holds a folder of CA certificates for each host that needs them.
	CertDir string
	// StallTimeout is how long a transfer may stand still before it is tried again.
	StallTimeout time.Duration
	Warn         func(string)

	mu    sync.Mutex
	hosts map[string]*host
}

// host is one registry.
type host struct {
	name    name.Registry
	network *Network
	// mayBePlain allows plain HTTP to the registry, and to where it redirects.
	mayBePlain bool
	greeting   lazy[greeting]
	pool       *http.Transport
	queue      rateQueue
}

// greeting is what the first contact with a host settles.
type greeting struct {
	wire        http.RoundTripper
	challenge   *transport.Challenge
	credentials authn.Authenticator
}

// lazy is sync.OnceValues, but for a failure that comes of the caller's giving up.
type lazy[T any] struct {
	mu    sync.Mutex
	done  bool
	value T
	err   error
}

func (l *lazy[T]) get(ctx context.Context, compute func(context.Context) (T, error)) (T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.done {
		l.value, l.err = compute(ctx)
		l.done = ctx.Err() == nil
	}
	return l.value, l.err
}

func (n *Network) host(address string) (*host, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if h := n.hosts[address]; h != nil {
		return h, nil
	}
	hostname := (&url.URL{Host: address}).Hostname()
	h := &host{network: n, mayBePlain: isLoopback(hostname) || slices.ContainsFunc(n.Insecure, func(listed string) bool {
		return strings.EqualFold(listed, address) || strings.EqualFold(listed, hostname)
	})}
	options := []name.Option{name.StrictValidation}
	if h.mayBePlain {
		options = append(options, name.Insecure)
	}
	var err error
	if h.name, err = name.NewRegistry(address, options...); err != nil {
		return nil, err
	}
	h.pool = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{}).DialContext,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
		// A compressed answer could not be resumed by offset.
		DisableCompression: true,
	}
	if n.hosts == nil {
		n.hosts = map[string]*host{}
	}
	n.hosts[address] = h
	return h, nil
}

// Close drops the idle connections.
func (n *Network) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, h := range n.hosts {
		h.pool.CloseIdleConnections()
	}
}

func (n *Network) warnf(format string, args ...any) {
	if n.Warn != nil {
		n.Warn(fmt.Sprintf(format, args...))
	}
}

func (n *Network) stallTimeout() time.Duration { return cmp.Or(n.StallTimeout, defaultStallTimeout) }

func isLoopback(hostname string) bool {
	ip, err := netip.ParseAddr(hostname)
	return strings.EqualFold(hostname, "localhost") || err == nil && ip.IsLoopback()
}

func (h *host) greet(ctx context.Context) (g greeting, err error) {
	if h.pool.TLSClientConfig == nil {
		if h.pool.TLSClientConfig, err = h.privateCAs(); err != nil {
			return g, err
		}
	}
	credentials := make(chan authn.Authenticator, 1)
	go func() { credentials <- h.lookUpCredentials(ctx) }()

	patient := &persistent{next: &watchdog{next: h.pool, limit: h.network.stallTimeout()}, host: h}
	g.challenge, err = transport.Ping(ctx, h.name, &schemeGuard{next: patient, host: h})
	if err != nil {
		return g, err
	}
	guard := &schemeGuard{next: patient, host: h, scheme: "https"}
	if g.challenge.Insecure {
		guard.scheme = "http"
	}
	g.wire, g.credentials = transport.NewUserAgent(guard, "openclaw"), <-credentials
	return g, nil
}

// certDirs are the folders where a host's private CA may lie: ours, then Docker's.
func (h *host) certDirs() []string {
	var dirs []string
	for _, parent := range []string{h.network.CertDir, filepath.Join(dockerConfigDir(), "certs.d"), "/etc/docker/certs.d"} {
		if parent != "" {
			dirs = append(dirs, filepath.Join(parent, h.name.RegistryStr()))
		}
	}
	return dirs
}

// privateCAs trusts the host's own CAs beside the system's. It is nil where there are none.
func (h *host) privateCAs() (*tls.Config, error) {
	var roots *x509.CertPool
	for _, dir := range h.certDirs() {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ".crt" {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			content, err := os.ReadFile(path)
			if err == nil && roots == nil {
				roots, err = x509.SystemCertPool()
			}
			if err != nil {
				return nil, err
			}
			if !roots.AppendCertsFromPEM(content) {
				return nil, fmt.Errorf("%s holds no PEM certificate", path)
			}
		}
	}
	if roots == nil {
		return nil, nil
	}
	return &tls.Config{RootCAs: roots}, nil
}

var errPlainHTTP = errors.New("plain HTTP is not allowed")

// schemeGuard holds the library to our rule on plain HTTP: left alone, it falls back to that for
// every private address, and assumes it for loopback.
type schemeGuard struct {
	next http.RoundTripper
	host *host
	// scheme is what the registry speaks; it is empty during the ping that finds out.
	scheme string
}

func (g *schemeGuard) RoundTrip(req *http.Request) (*http.Response, error) {
	if g.scheme != "" && req.URL.Host == g.host.name.RegistryStr() && req.URL.Scheme != g.scheme {
		req = req.Clone(req.Context())
		req.URL.Scheme = g.scheme
	}
	if req.URL.Scheme != "https" && !g.host.mayBePlain {
		return nil, errPlainHTTP
	}
	return g.next.RoundTrip(req)
}

// checkRedirect keeps a registry elsewhere from steering requests at this machine or its link.
// Other private addresses are fair: a company's blob storage often has one.
func checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return finalError("it redirects in a circle")
	}
	// GHCR sends a request for referrers on to a web page. This is its answer, not an address to follow.
	if strings.Contains(via[0].URL.Path, "/referrers/sha256:") && !strings.Contains(req.URL.Path, "/referrers/") {
		return errNotAList
	}
	from, to := via[0].URL.Hostname(), req.URL.Hostname()
	ip, _ := netip.ParseAddr(to)
	if to != from && (isLoopback(to) && !isLoopback(from) || ip.IsLinkLocalUnicast() || ip.Unmap().IsUnspecified()) {
		return finalError("refusing its redirect to the local address " + to)
	}
	return nil
}
