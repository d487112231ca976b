package budget

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const mib = 1 << 20

func newBudget() *Budget {
	return &Budget{Limits: func() (int, time.Duration) { return 64, time.Minute }}
}

func reserve(t *testing.T, b *Budget, size int) *Lease {
	t.Helper()
	l, err := b.Reserve(t.Context(), size/copies)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestLargeCallsWaitAndAreThenRefusedWhileSmallOnesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, start := newBudget(), time.Now()
		alone := reserve(t, b, 100*mib)
		go func() {
			_, err := b.Reserve(t.Context(), mib)
			if !errors.Is(err, ErrFull) || !strings.Contains(err.Error(), "limits.inFlightMiB") || time.Since(start) != time.Minute {
				t.Errorf("after %v: %v", time.Since(start), err)
			}
		}()
		synctest.Wait()
		if reserve(t, b, 100).Release(); time.Since(start) != 0 {
			t.Error("a small call waited")
		}
		time.Sleep(90 * time.Second)
		time.AfterFunc(time.Second, alone.Release)
		reserve(t, b, mib).Release()
	})
}

func TestOnlyCallersThatHoldUpOthersAreCutOff(t *testing.T) {
	for name, c := range map[string]struct {
		pause, earliest, latest time.Duration
	}{"stalled": {time.Hour, 0, 0}, "slow": {stallTime / 2, resultWait, resultWait + time.Second}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBudget()
				reading, waiting := reserve(t, b, 0), reserve(t, b, 0)
				_ = reading.AddResult(t.Context(), 50*mib/copies)
				open, cut := context.WithCancel(t.Context())
				transfer := reading.BeginTransfer(cut)
				go func() {
					defer reading.Release()
					defer transfer.End()
					for open.Err() == nil {
						select {
						case <-open.Done():
						case <-time.After(c.pause):
							_, _ = transfer.Write(nil)
						}
					}
				}()
				if time.Sleep(time.Minute); open.Err() != nil {
					t.Error("it was cut off although nobody waited")
				}
				start := time.Now()
				err := waiting.AddResult(t.Context(), 50*mib/copies)
				if took := time.Since(start); err != nil || took < c.earliest || took > c.latest {
					t.Errorf("after %v: %v", took, err)
				}
			})
		})
	}
}

// All results come through one reader, as from one plugin.
func TestAnyMixOfCallsEndsAndStaysWithinTheRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, random := newBudget(), rand.New(rand.NewPCG(1, 2))
		size := func() int { return random.IntN(16*mib) >> (8 * random.IntN(3)) }
		reader := make(chan struct{}, 1)
		var calls sync.WaitGroup
		for range 500 {
			args, result, pause := size(), size(), time.Duration(random.IntN(20))*time.Millisecond
			calls.Go(func() {
				l, err := b.Reserve(t.Context(), args/copies)
				if err != nil {
					t.Error(err)
					return
				}
				defer l.Release()
				reader <- struct{}{}
				err = l.AddResult(t.Context(), result/copies)
				<-reader
				b.mu.Lock()
				// The one result that always fits may come on top.
				if held := b.small + b.large; err != nil || held > (64+16)*mib {
					t.Errorf("%d MiB are held: %v", held/mib, err)
				}
				b.mu.Unlock()
				time.Sleep(pause)
			})
		}
		if calls.Wait(); b.small != 0 || b.large != 0 || b.answered != 0 || len(b.queue) != 0 {
			t.Errorf("left: %d, %d, %d and %d", b.small, b.large, b.answered, len(b.queue))
		}
	})
}
