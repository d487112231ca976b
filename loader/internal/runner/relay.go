package runner

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

// Past maxConnections a plugin's dials are refused. One that holds as many refused streams again is
// not using the SDK, and is ended: each stream can pin a window of the host's memory.
const maxConnections = 512

// relay carries the plugin's outbound connections until its wire closes.
func (i *Instance) relay() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var open atomic.Int64
	for {
		stream, err := i.streams.Accept()
		if err != nil {
			// Most likely the plugin is exiting, and its last replies are still to be read.
			// If not, it has garbled its streams, and only a new process will have any.
			select {
			case <-i.conn.Done():
			case <-time.After(exitGrace):
				i.conn.Fail(fmt.Errorf("%w: %w", wire.ErrProtocol, err))
			}
			return
		}
		count := open.Add(1)
		if count > 2*maxConnections {
			i.conn.Fail(fmt.Errorf("%w: it held more than %d streams", wire.ErrProtocol, 2*maxConnections))
			return
		}
		i.helpers.Go(func() {
			defer open.Add(-1)
			wire.Relay(ctx, stream.(*wire.Stream), func(address string) (net.Conn, error) {
				if count > maxConnections {
					return nil, fmt.Errorf("a plugin may have %d connections open", maxConnections)
				}
				i.body.busy()
				return i.dialer.Dial(ctx, address)
			})
		})
	}
}
