// Command telegram is a channel on Telegram's Bot API.
//
// Telegram confirms updates only in order, so waiting for one chat's answer before confirming would
// hold up every other chat. Instead poll.go stores each batch in an [sdk.Journal], and only then confirms it.
// The journal has the agent answer, and hands the replies to send.go.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/openclaw-go/openclaw/sdk"
)

// defaultAccount names the bot of the top-level botToken.
const defaultAccount = "default"

func main() {
	sdk.Main(Bind(func(api *sdk.API, config Config) Plugin { return &channel{api: api, config: config} }))
}

// bots returns a client for each account that has a token.
func (c Config) bots() (map[string]bot, error) {
	accounts := map[string]ConfigAccountsValue{}
	maps.Copy(accounts, c.Accounts)
	if token := sdk.Value(c.BotToken); token != "" {
		if _, taken := accounts[defaultAccount]; taken {
			return nil, errors.New("botToken and accounts.default name the same account; remove or rename one")
		}
		accounts[defaultAccount] = ConfigAccountsValue{BotToken: token}
	}
	bots, names := map[string]bot{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(accounts)) {
		b := bot{baseURL: c.BaseURL, token: accounts[name].BotToken}
		if b.token == "" {
			continue
		}
		if other, taken := names[b.key()]; taken {
			return nil, fmt.Errorf("the accounts %q and %q are the same bot, and Telegram allows a bot one reader; remove one", other, name)
		}
		bots[name], names[b.key()] = b, name
	}
	return bots, nil
}

type channel struct {
	api    *sdk.API
	config Config

	mu       sync.Mutex
	accounts []*account
}

func (c *channel) TelegramChannel() sdk.ChannelPlugin { return c }

func (c *channel) running() []*account {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.accounts
}

func (c *channel) Start(ctx context.Context) error {
	bots, err := c.config.bots()
	if err != nil {
		return err
	}
	var accounts []*account
	for _, name := range slices.Sorted(maps.Keys(bots)) {
		a, err := openAccount(c.api, name, bots[name])
		if err != nil {
			return err
		}
		accounts = append(accounts, a)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.accounts = accounts
	for _, a := range accounts {
		if err := a.start(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *channel) Stop(ctx context.Context) (err error) {
	for _, a := range c.running() {
		err = errors.Join(err, a.wait(ctx))
	}
	return err
}

// Send takes the message into the account's queue, which outlasts rate limits, outages and restarts.
func (c *channel) Send(ctx context.Context, message sdk.OutboundMessage) error {
	if _, err := parseDestination(message.ChatID); err != nil {
		return err
	}
	for _, a := range c.running() {
		if a.name == message.Account || a.name == defaultAccount && message.Account == "" {
			return a.journal.Send(ctx, message)
		}
	}
	return fmt.Errorf("the account %q is not running; is its botToken set?", message.Account)
}

func (c *channel) Status(context.Context) []sdk.AccountStatus {
	var statuses []sdk.AccountStatus
	for _, a := range c.running() {
		statuses = append(statuses, *a.status.Load())
	}
	return statuses
}
