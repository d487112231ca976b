package sdktest

import (
	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

func fire[Answer any](p *Plugin, hook string, event any) (Answer, error) {
	p.t.Helper()
	return request[Answer](p, wire.OpTestHook, wire.TestHook{Name: hook, Event: encode(p.t, event)})
}

// BeforeToolCall fires the plugin's before_tool_call hook, whatever its tool filter.
// The error is the hook's own, or its timeout; in a host, either would block the call.
func (p *Plugin) BeforeToolCall(call sdk.ToolCall) (sdk.ToolCallVerdict, error) {
	p.t.Helper()
	return fire[sdk.ToolCallVerdict](p, "before_tool_call", call)
}

// MessageSending fires the plugin's message_sending hook.
func (p *Plugin) MessageSending(event sdk.MessageSending) (sdk.MessageVerdict, error) {
	p.t.Helper()
	return fire[sdk.MessageVerdict](p, "message_sending", event)
}

// BeforePromptBuild fires the plugin's before_prompt_build hook.
func (p *Plugin) BeforePromptBuild(event sdk.MessageReceived) (string, error) {
	p.t.Helper()
	return fire[string](p, "before_prompt_build", event)
}

// Observe fires one of the hooks that only observe, such as "after_tool_call" with an
// [sdk.ToolCallOutcome], and waits for it.
func (p *Plugin) Observe(hook string, event any) error {
	p.t.Helper()
	_, err := fire[wire.Nothing](p, hook, event)
	return err
}
