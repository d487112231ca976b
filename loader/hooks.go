package loader

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// hooksOn yields, in order, the hooks of an event that have one power and cover one of its tool's names, if it has any.
func (g *generation) hooksOn(name schema.HookName, may schema.HookPower, toolNames ...string) iter.Seq[hookBinding] {
	return func(yield func(hookBinding) bool) {
		for _, b := range g.hooks[name] {
			if b.May == may && (len(b.Tools) == 0 || slices.ContainsFunc(toolNames, b.covers)) && !yield(b) {
				return
			}
		}
	}
}

func (b hookBinding) covers(tool string) bool { return len(b.Tools) == 0 || matchesAny(b.Tools, tool) }

// callEvents holds a call's before_tool_call events. A tool with a prefix has one for each of its two names,
// because a guard's rules may use either, and the guard need not know of prefixes.
type callEvents struct {
	call    sdk.ToolCall
	names   [2]string
	encoded [2]runner.Event
}

// ask shows the call to a hook under each name that the hook covers, until it blocks or rewrites.
func (e *callEvents) ask(ctx context.Context, v visit, b hookBinding) (verdict sdk.ToolCallVerdict, err error) {
	for i, name := range e.names {
		if i > 0 && name == e.names[0] || !b.covers(name) {
			continue
		}
		if e.encoded[i] == nil {
			call := e.call
			call.Tool = name
			e.encoded[i] = runner.EncodeEvent(call)
		}
		if verdict, err = ask[sdk.ToolCallVerdict](ctx, v, b, e.encoded[i]); err != nil || verdict.Block || verdict.Args != nil {
			break
		}
	}
	return verdict, err
}

// timeout is the manifest's, within the host's limit.
func (b hookBinding) timeout() time.Duration {
	limit := b.plugin.host.Config().Limits.HookTimeout
	if declared := b.Deadline(); declared > 0 {
		return min(declared, limit)
	}
	return limit
}

func (b hookBinding) timeoutSource() string {
	switch declared := b.Deadline(); {
	case declared == 0:
		return "limits.hookTimeout"
	case declared > b.timeout():
		return fmt.Sprintf("limits.hookTimeout caps the %v that the hook asks for", declared)
	}
	return "the hook's own timeout"
}

// secrets masks what the hook has answered. A plugin that has answered is prepared.
func (b hookBinding) secrets() *preparation { return b.plugin.prepared.Load() }

// ask fires a hook that the session waits for.
func ask[Answer any](ctx context.Context, v visit, b hookBinding, event runner.Event) (answer Answer, err error) {
	proc, err := v.session.process(ctx, b.plugin)
	if err == nil {
		err = b.declaredIn(proc.spec.Manifest)
	}
	if err != nil {
		return answer, err
	}
	if answer, err = runner.Hook[Answer](ctx, proc.Instance, b.name, event, b.timeout()); err == nil {
		proc.noteAnswer()
	} else if errors.Is(err, wire.ErrTimeout) {
		err = fmt.Errorf("%w (%s)", err, b.timeoutSource())
	}
	return answer, err
}

// ruling turns a blocking hook's answer into the error that stops its event, if any.
// A hook that fails, or does what its manifest does not declare, stops it too.
func (b hookBinding) ruling(ctx context.Context, subject string, err error, blocks, rewrites bool, reason string) error {
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err == nil && blocks && b.May == schema.MayRewrite:
		err = errors.New(`it tried to block, but its manifest says may: "rewrite"`)
	case err == nil && blocks && reason == "":
		return failure(ErrBlocked, "plugin %s blocked %s", b.plugin.id, subject)
	case err == nil && blocks:
		return failure(ErrBlocked, "plugin %s blocked %s: %s", b.plugin.id, subject, b.secrets().mask(reason))
	case err == nil && rewrites && b.May == schema.MayBlock:
		err = errors.New(`it tried to rewrite, but its manifest says may: "block"`)
	case err == nil:
		return nil
	}
	// Not wrapped: the cause's kind is not this error's.
	return failure(ErrBlocked, "%s is blocked, because the %s hook of plugin %s failed: %s", subject, b.name, b.plugin.id, err.Error())
}

// rewriteCall runs the before_tool_call hooks that may rewrite, each on the last one's result.
func (v visit) rewriteCall(ctx context.Context, call sdk.ToolCall, declared string, input *jsoncheck.Schema) (json.RawMessage, error) {
	// A hook rewrites a call once, so the name that it would know without the prefix goes first.
	events, checked := callEvents{call: call, names: [2]string{declared, call.Tool}}, false
	for b := range v.hooksOn(schema.BeforeToolCall, schema.MayRewrite, call.Tool, declared) {
		if !checked {
			if err := input.Unambiguous(call.Args); err != nil {
				return nil, invalidArguments(call.Tool, err)
			}
			checked = true
		}
		verdict, err := events.ask(ctx, v, b)
		if err == nil && verdict.Args != nil {
			before := call.Args
			call.Args = verdict.Args
			if err = errors.Join(v.checkSize(call), input.Unambiguous(call.Args)); err == nil {
				events = callEvents{call: call, names: events.names}
				// Masking would have the tool act on a value that nobody meant.
				if b.secrets().hasSecret(call.Args) && !b.secrets().hasSecret(before) {
					err = errors.New("it put one of its secrets into the arguments, where other plugins would see it")
				}
			}
		}
		if err := b.ruling(ctx, call.Tool, err, verdict.Block, verdict.Args != nil, verdict.Reason); err != nil {
			return nil, err
		}
	}
	return call.Args, nil
}

// judgeCall runs the before_tool_call hooks that may block.
func (v visit) judgeCall(ctx context.Context, call sdk.ToolCall, declared string) error {
	events := callEvents{call: call, names: [2]string{call.Tool, declared}}
	for b := range v.hooksOn(schema.BeforeToolCall, schema.MayBlock, call.Tool, declared) {
		verdict, err := events.ask(ctx, v, b)
		if err := b.ruling(ctx, call.Tool, err, verdict.Block, verdict.Args != nil, verdict.Reason); err != nil {
			return err
		}
	}
	return nil
}

// clearReply runs the message_sending hooks, those that may rewrite and then those that may block,
// and returns the text to send. Like a tool, a channel with a prefix is shown under both of its names.
func (v visit) clearReply(ctx context.Context, event sdk.MessageSending, declared string) (string, error) {
	for _, may := range []schema.HookPower{schema.MayRewrite, schema.MayBlock} {
		for b := range v.hooksOn(schema.MessageSending, may) {
			plain := event
			plain.MessageChannel, plain.Message.Channel = declared, declared
			verdict, err := ask[sdk.MessageVerdict](ctx, v, b, runner.EncodeEvent(plain))
			if declared != event.Message.Channel && err == nil && !verdict.Block && verdict.Text == nil {
				verdict, err = ask[sdk.MessageVerdict](ctx, v, b, runner.EncodeEvent(event))
			}
			if err := b.ruling(ctx, "the reply", err, verdict.Block, verdict.Text != nil, verdict.Reason); err != nil {
				return "", err
			}
			if verdict.Text != nil {
				event.Message.Text = b.secrets().mask(*verdict.Text)
			}
		}
	}
	return event.Message.Text, nil
}

// promptContext gathers what the before_prompt_build hooks add.
func (v visit) promptContext(ctx context.Context, event sdk.MessageReceived) []string {
	var added []string
	for b := range v.hooksOn(schema.BeforePromptBuild, "") {
		text, err := ask[string](ctx, v, b, runner.EncodeEvent(event))
		if err != nil {
			b.plugin.log().Warn("hook failed", "hook", b.name, "error", err)
		} else if text != "" {
			added = append(added, b.secrets().mask(text))
		}
	}
	return added
}

// declaredIn checks that the manifest, and not only the lock, has the hook as b describes it.
func (b hookBinding) declaredIn(m *schema.Manifest) error {
	if hook, ok := m.Hooks[b.name]; !ok || hook.May != b.May || len(hook.Tools) > 0 && len(b.Tools) == 0 {
		return fmt.Errorf("the lock's %s hook is not the manifest's; run: %s", b.name, diag.Command("install"))
	}
	return nil
}
