package loader

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const leaseRetry = 250 * time.Millisecond

// lease is the right to run one plugin's services and channels, among the hosts of a state folder.
type lease struct {
	held *flock.Flock
	// wanted is held shared by each host that would run the plugin's channels. A host that leaves
	// them stopped gives way to those, or no host would run them.
	wanted   *flock.Flock
	givesWay bool
}

// underLease calls run whenever this host has the plugin's lease, until ctx ends. run must return
// when its context ends. waiting is called if the host has to stand by.
func underLease(ctx context.Context, p *plugin, options StartOptions, waiting func(), run func(context.Context)) error {
	folder := filepath.Join(p.config.StateDir, "leases")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	l := lease{held: flock.New(filepath.Join(folder, p.id+".lock")), wanted: flock.New(filepath.Join(folder, p.id+".channels"))}
	defer l.wanted.Close()
	defer l.held.Close()
	if len(p.grants.Channels) > 0 {
		if l.givesWay = options.NoChannels; !l.givesWay {
			if _, err := l.wanted.TryRLockContext(ctx, time.Millisecond); err != nil {
				return err
			}
		}
	}
	for announced := false; ctx.Err() == nil; {
		switch taken, err := l.take(); {
		case err != nil:
			return err
		case taken:
			l.keep(ctx, run)
			announced = false
		default:
			if !announced {
				p.log().Info("another host runs this plugin's services and channels; standing by")
				waiting()
			}
			announced = true
			pause(ctx, leaseRetry)
		}
	}
	return nil
}

func (l lease) take() (bool, error) {
	if l.mustGiveWay() {
		return false, nil
	}
	return l.held.TryLock()
}

// keep calls run until ctx ends or the host must give way, and then lets the lease go.
func (l lease) keep(ctx context.Context, run func(context.Context)) {
	defer l.held.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if l.givesWay {
		go func() {
			defer cancel()
			for ctx.Err() == nil && !l.mustGiveWay() {
				pause(ctx, leaseRetry)
			}
		}()
	}
	run(ctx)
}

func (l lease) mustGiveWay() bool {
	if !l.givesWay {
		return false
	}
	probe := flock.New(l.wanted.Path())
	defer probe.Close()
	// More than one try, since another host may be probing too.
	ctx, cancel := context.WithTimeout(context.Background(), leaseRetry/5)
	defer cancel()
	free, _ := probe.TryLockContext(ctx, leaseRetry/25)
	return !free
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
