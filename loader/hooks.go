package loader

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
	"github.com/openclaw-go/openclaw/sdk"
)

// hooksOn yields, in order, the hooks of an event that have one power and cover tool, if the event has one.
func (g *generation) hooksOn(name schema.HookName, may schema.HookPower, tool string) iter.Seq[hookBinding] {
	return func(yield func(hookBinding) bool) {
		for _, b := range g.hooks[name] {
			if b.May == may && (len(b.Tools) == 0 || matchesAny(b.Tools, tool)) && !yield(b) {
				return
			}
		}
	}
}

// timeout is the manifest's, within the host's limit.
func (b hookBinding) timeout() time.Duration {
	limit := b.plugin.host.Config().Limits.HookTimeout
	if declared := b.Deadline(); declared > 0 {
		return min(declared, limit)
	}
	return limit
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
func (v visit) rewriteCall(ctx context.Context, call sdk.ToolCall) (json.RawMessage, error) {
	var event runner.Event
	for b := range v.hooksOn(schema.BeforeToolCall, schema.MayRewrite, call.Tool) {
		if event == nil {
			if err := jsoncheck.Unambiguous(call.Args); err != nil {
				return nil, invalidArguments(call.Tool, err)
			}
			event = runner.EncodeEvent(call)
		}
		verdict, err := ask[sdk.ToolCallVerdict](ctx, v, b, event)
		if err == nil && verdict.Args != nil {
			before := call.Args
			call.Args = verdict.Args
			if err = errors.Join(v.checkSize(call), jsoncheck.Unambiguous(call.Args)); err == nil {
				event = runner.EncodeEvent(call)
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
func (v visit) judgeCall(ctx context.Context, call sdk.ToolCall) error {
	var event runner.Event
	for b := range v.hooksOn(schema.BeforeToolCall, schema.MayBlock, call.Tool) {
		if event == nil {
			event = runner.EncodeEvent(call)
		}
		verdict, err := ask[sdk.ToolCallVerdict](ctx, v, b, event)
		if err := b.ruling(ctx, call.Tool, err, verdict.Block, verdict.Args != nil, verdict.Reason); err != nil {
			return err
		}
	}
	return nil
}

// clearReply runs the message_sending hooks, those that may rewrite and then those that may block,
// and returns the text to send.
func (v visit) clearReply(ctx context.Context, event sdk.MessageSending) (string, error) {
	for _, may := range []schema.HookPower{schema.MayRewrite, schema.MayBlock} {
		for b := range v.hooksOn(schema.MessageSending, may, "") {
			verdict, err := ask[sdk.MessageVerdict](ctx, v, b, runner.EncodeEvent(event))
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
	for b := range v.hooksOn(schema.BeforePromptBuild, "", "") {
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
