package main

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/openclaw-go/openclaw/sdk"
)

// account is one bot at work: a poller that fills its journal, and the sender of that journal's replies.
type account struct {
	name    string
	log     *slog.Logger
	bot     bot
	journal *sdk.Journal
	status  atomic.Pointer[sdk.AccountStatus]
	// running ends when the channel stops.
	running context.Context
	polling sync.WaitGroup

	mu sync.Mutex
	// serverErrors counts, by chat, the answers of 500 to the reply that is first in line.
	serverErrors map[string]int
}

func openAccount(api *sdk.API, name string, b bot) (*account, error) {
	a := &account{name: name, log: api.Logger.With("account", name), bot: b, serverErrors: map[string]int{}}
	a.status.Store(&sdk.AccountStatus{Account: name, Detail: "connecting"})
	a.journal = api.NewJournal(sdk.JournalOptions{Name: "bot-" + b.key(), Account: name, Transmit: a.transmit})
	return a, a.journal.Load()
}

func (a *account) start(ctx context.Context) error {
	if err := a.journal.Start(ctx); err != nil {
		return err
	}
	a.running = ctx
	a.polling.Go(a.poll)
	return nil
}

// wait returns once a stopped account has written its last to the journal.
func (a *account) wait(ctx context.Context) error {
	a.polling.Wait()
	return a.journal.Stop(ctx)
}
