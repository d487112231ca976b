// Package specimen is the plugin that the host's tests run, compiled in and as a child process.
// It binds the entries that its manifest's name lists, such as "tool:echo hook:session_start",
// and notes what happens to it in a journal file that several specimens may share.
package specimen

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/openclaw-go/openclaw/sdk"
)

type specimen struct {
	api      *sdk.API
	greeting sync.WaitGroup
	// lingering counts the open calls that were told to linger.
	lingering atomic.Int64
	config    struct {
		Journal string
		// Mark is what a rewriting hook appends, and the text that a blocking one refuses.
		Mark  string
		Token string
		// Greeting is a message that the channel chat delivers as it starts.
		Greeting string
		// Fault names the entry that misbehaves, and how: "fail:poller", "hang:before_tool_call".
		Fault string
	}
}

// Register is the specimen's register function.
func Register(api *sdk.API) {
	s := &specimen{api: api}
	if err := api.Config.Decode(&s.config); err != nil {
		panic(err)
	}
	for _, entry := range strings.Fields(api.Name) {
		switch kind, name, _ := strings.Cut(entry, ":"); kind {
		case "tool", "optional":
			s.registerTool(name, kind == "optional")
		case "hook":
			api.RegisterHook(s.hook(name))
		case "route":
			api.RegisterHTTP(sdk.HTTPRegistration{Route: name, Handler: s.route(name)})
		case "service":
			u := unit{s, name}
			api.RegisterService(sdk.ServiceRegistration{ID: name, Start: u.Start, Stop: u.Stop})
		case "channel":
			api.RegisterChannel(sdk.ChannelRegistration{Plugin: unit{s, name}, Dock: sdk.ChannelDock{ID: name}})
		case "inbox":
			api.RegisterChannel(sdk.ChannelRegistration{Dock: sdk.ChannelDock{ID: name}})
		}
	}
}

func (s *specimen) note(format string, args ...any) {
	journal, err := os.OpenFile(s.config.Journal, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return // the binding check gives no config
	}
	defer journal.Close()
	fmt.Fprintln(journal, s.api.ID+" "+fmt.Sprintf(format, args...))
}

// fault misbehaves if the config says that entry should.
func (s *specimen) fault(ctx context.Context, entry string) error {
	switch s.config.Fault {
	case "fail:" + entry:
		return fmt.Errorf("%s is out of order", entry)
	case "hang:" + entry:
		<-ctx.Done()
		return ctx.Err()
	}
	return nil
}

// unit serves as a service and as a channel.
type unit struct {
	*specimen
	name string
}

func (u unit) Start(ctx context.Context) error {
	if err := u.fault(ctx, u.name); err != nil {
		return err
	}
	u.note("start %s %s", u.name, u.api.Version)
	if u.name == "chat" && u.config.Greeting != "" {
		u.greeting.Go(func() {
			fates, _ := u.deliver(ctx, []sdk.InboundMessage{{Channel: u.name, SenderID: "ada", Text: u.config.Greeting}})
			u.note("greeting %s", fates[0])
		})
	}
	return nil
}

func (u unit) Stop(ctx context.Context) error {
	u.greeting.Wait()
	u.note("stop %s %s", u.name, u.api.Version)
	return u.fault(ctx, "stop-"+u.name)
}

func (u unit) Send(_ context.Context, m sdk.OutboundMessage) error {
	u.note("send %s %s", m.ChatID, m.Text)
	return nil
}

func (u unit) Status(context.Context) []sdk.AccountStatus {
	return []sdk.AccountStatus{{Account: "bot", Connected: true}}
}
