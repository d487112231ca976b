package testhost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

func (t *testHost) session(id sdk.Session) *loader.Session {
	return t.host.Load().Session(loader.SessionOptions{AgentID: id.AgentID, Key: id.SessionKey, Channel: id.MessageChannel})
}

func (t *testHost) call(ctx context.Context, call wire.TestCall) (sdk.Result, error) {
	id := sdk.Session{AgentID: call.Session.AgentID, SessionKey: call.Session.SessionKey, MessageChannel: call.Session.MessageChannel}
	result, err := t.session(id).Call(ctx, call.Tool, call.Args)
	return result, errors.Join(err, t.host.Load().Settle(ctx))
}

func (t *testHost) tools(ctx context.Context, id sdk.Session) (names []string, err error) {
	tools, err := t.session(id).Tools(ctx)
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names, err
}

func (t *testHost) end(ctx context.Context, id sdk.Session) (wire.Nothing, error) {
	t.session(id).End()
	return wire.Nothing{}, t.host.Load().Settle(ctx)
}

// attached gives an operation the plugin's process.
func attached[Request, Reply any](t *testHost, operate func(context.Context, *runner.Instance, Request) (Reply, error)) func(context.Context, Request) (Reply, error) {
	return func(ctx context.Context, request Request) (reply Reply, err error) {
		plugin, detach, err := t.host.Load().Attach(ctx, t.manifest.ID)
		if err != nil {
			return reply, err
		}
		defer detach()
		return operate(ctx, plugin, request)
	}
}

func (t *testHost) hook(ctx context.Context, plugin *runner.Instance, hook wire.TestHook) (json.RawMessage, error) {
	declared, ok := t.manifest.Hooks[schema.HookName(hook.Name)]
	if !ok {
		return nil, fmt.Errorf("the manifest declares no hook %s", hook.Name)
	}
	timeout := cmp.Or(declared.Deadline(), t.options.Config.Limits.HookTimeout)
	return runner.Hook[json.RawMessage](ctx, plugin, schema.HookName(hook.Name), runner.EncodeEvent(hook.Event), timeout)
}

func (t *testHost) send(ctx context.Context, plugin *runner.Instance, message sdk.OutboundMessage) (wire.Nothing, error) {
	if _, ok := t.manifest.Channels[message.Channel]; !ok {
		return wire.Nothing{}, fmt.Errorf("the manifest declares no channel %q", message.Channel)
	}
	return wire.Nothing{}, plugin.Send(ctx, message, t.options.Config.Limits.ToolTimeout)
}

func (t *testHost) status(ctx context.Context, plugin *runner.Instance, channel string) ([]sdk.AccountStatus, error) {
	return plugin.ChannelStatus(ctx, channel, t.options.Config.Limits.HookTimeout)
}

func kill(_ context.Context, plugin *runner.Instance, _ wire.Nothing) (wire.Nothing, error) {
	process, err := os.FindProcess(plugin.PID)
	if err == nil {
		err = errors.Join(process.Kill(), process.Release())
	}
	if err == nil {
		<-plugin.Exited()
	}
	return wire.Nothing{}, err
}
