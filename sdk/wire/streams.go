package wire

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

// Streams opens and accepts byte streams. The host opens them for HTTP routes, the plugin for
// outbound connections. It is a [net.Listener].
type Streams struct{ session *yamux.Session }

// NewStreams takes over stream. One side must be the host and the other not.
func NewStreams(stream Duplex, host bool) *Streams {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false // a pipe says when its other end is gone
	config.LogOutput = io.Discard
	open := yamux.Client
	if host {
		open = yamux.Server
	}
	out := newGatherer(stream.Out)
	session, err := open(Duplex{stream.In, out}, config)
	if err != nil {
		panic(err) // only a bad config fails
	}
	go out.flushUntil(session.CloseChan())
	return &Streams{session}
}

// Open starts a stream to the other side.
func (s *Streams) Open() (*Stream, error) {
	stream, err := s.session.OpenStream()
	if err != nil {
		return nil, err
	}
	return &Stream{Conn: stream}, nil
}

// Accept waits for the other side to open a stream. The result is a *[Stream].
func (s *Streams) Accept() (net.Conn, error) {
	stream, err := s.session.AcceptStream()
	if err != nil {
		return nil, err
	}
	return &Stream{Conn: stream}, nil
}

// Addr is a placeholder.
func (s *Streams) Addr() net.Addr { return s.session.Addr() }

// Close ends every stream.
func (s *Streams) Close() error { return s.session.Close() }

// Stream closes as a socket does, where yamux alone would only stop writing:
// Close wakes a blocked Read, and once the other side has closed, Write fails.
type Stream struct {
	net.Conn
	closed atomic.Bool
}

var longAgo = time.Unix(1, 0)

func (s *Stream) Read(p []byte) (int, error) {
	if s.closed.Load() {
		return 0, net.ErrClosed
	}
	n, err := s.Conn.Read(p)
	if errors.Is(err, io.EOF) {
		_ = s.Conn.Close()
	} else if err != nil && s.closed.Load() {
		err = net.ErrClosed
	}
	return n, err
}

// Close closes both directions.
func (s *Stream) Close() error {
	s.closed.Store(true)
	_ = s.SetDeadline(longAgo)
	return s.Conn.Close()
}

// Dial asks the host for a TCP connection to address.
func (s *Streams) Dial(ctx context.Context, address string) (net.Conn, error) {
	stream, err := s.Open()
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = stream.Close() })
	var refusal string
	if err = writeText(stream, address); err == nil {
		refusal, err = readText(stream)
	}
	if !stop() {
		return nil, ctx.Err()
	}
	if err == nil && refusal != "" {
		err = Failure(refusal)
	}
	if err != nil {
		_ = stream.Close()
		return nil, err
	}
	return dialed{stream, address}, nil
}

// dialed is a connection whose peer can be dialled again, as database drivers do to cancel a query.
type dialed struct {
	*Stream
	address string
}

func (d dialed) RemoteAddr() net.Addr {
	if literal, err := netip.ParseAddrPort(d.address); err == nil {
		return net.TCPAddrFromAddrPort(literal)
	}
	return namedAddr(d.address)
}

// namedAddr is a host name and port. Only the host knows which IP address that led to.
type namedAddr string

func (namedAddr) Network() string  { return "tcp" }
func (a namedAddr) String() string { return string(a) }

// Relay is the host's side of [Streams.Dial]: it connects with dial and copies bytes both ways.
// It returns only when the plugin has let go of the stream, so that the caller can count those it holds.
func Relay(ctx context.Context, stream *Stream, dial func(address string) (net.Conn, error)) {
	raw := stream.Conn
	defer func() {
		_ = raw.Close()
		_, _ = io.Copy(io.Discard, raw)
	}()
	address, err := readText(raw)
	if err != nil {
		return
	}
	remote, err := dial(address)
	if err != nil {
		_ = writeText(raw, err.Error())
		return
	}
	defer remote.Close()
	defer context.AfterFunc(ctx, func() { _ = remote.Close() })()
	if writeText(raw, "") != nil {
		return
	}
	go func() {
		_, _ = io.Copy(raw, remote)
		_ = raw.Close()
	}()
	_, _ = io.Copy(remote, raw)
}

func writeText(w io.Writer, text string) error {
	text = text[:min(len(text), math.MaxUint16)]
	_, err := w.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(text))), text...))
	return err
}

func readText(r io.Reader) (string, error) {
	var size uint16
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return "", err
	}
	text := make([]byte, size)
	_, err := io.ReadFull(r, text)
	return string(text), err
}
