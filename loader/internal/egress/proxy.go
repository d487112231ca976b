package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"golang.org/x/net/proxy"
)

const (
	// lookupTimeout is short because many networks with a proxy answer no query for an outside name.
	lookupTimeout  = 2 * time.Second
	maxProxyHeader = 64 << 10
)

// dialThrough asks the proxy for the name, since proxies filter by name and may be alone in resolving
// it.
func (d *Dialer) dialThrough(ctx context.Context, through *url.URL, target destination) (net.Conn, error) {
	if err := d.checkName(ctx, target); err != nil {
		return nil, err
	}
	conn, err := tunnel(ctx, through, target.address())
	if err != nil {
		// Only the proxy's host: its URL may hold a password.
		return nil, fmt.Errorf("connecting to %s through the proxy %s: %w", target.address(), through.Host, err)
	}
	return conn, nil
}

// checkName refuses a name that is known here to lead inside, by its addresses or by its form.
func (d *Dialer) checkName(ctx context.Context, target destination) error {
	// admit has checked a literal address.
	if _, err := netip.ParseAddr(target.name); err == nil || target.anywhere {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := d.lookup(ctx, "ip", target.name)
	for _, address := range addresses {
		if err := target.check(address); err != nil {
			return err
		}
	}
	if len(addresses) == 0 && isLocalName(target.name) {
		return &Denied{Address: target.address(), localName: true}
	}
	return nil
}

// halfCloser is a connection that can end its sending side alone.
type halfCloser interface {
	net.Conn
	CloseWrite() error
}

func tunnel(ctx context.Context, through *url.URL, address string) (net.Conn, error) {
	defaultPort := map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}[through.Scheme]
	if defaultPort == "" {
		return nil, errors.New("HTTPS_PROXY must start with http://, https:// or socks5://")
	}
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(through.Hostname(), cmp.Or(through.Port(), defaultPort)))
	if err != nil {
		return nil, err
	}
	conn := raw.(halfCloser)
	stop := context.AfterFunc(ctx, func() { raw.Close() })
	switch through.Scheme {
	case "http":
		conn, err = connect(conn, through.User, address)
	case "https":
		conn, err = connect(tls.Client(conn, &tls.Config{ServerName: through.Hostname()}), through.User, address)
	default:
		var socks proxy.Dialer
		if socks, err = proxy.FromURL(through, connected{conn}); err == nil {
			_, err = socks.Dial("tcp", address)
		}
	}
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		raw.Close()
		return nil, err
	}
	return conn, nil
}

// connected lends an open connection to the SOCKS client.
type connected struct{ conn net.Conn }

func (c connected) Dial(string, string) (net.Conn, error) { return c.conn, nil }

// connect opens an HTTP tunnel.
func connect(conn halfCloser, user *url.Userinfo, address string) (halfCloser, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	header := bufio.NewReader(io.LimitReader(conn, maxProxyHeader))
	response, err := http.ReadResponse(header, request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	// A server that speaks first may have been read along with the header.
	return &tunnelConn{conn, io.MultiReader(io.LimitReader(header, int64(header.Buffered())), conn)}, nil
}

type tunnelConn struct {
	halfCloser
	reader io.Reader
}

func (c *tunnelConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
