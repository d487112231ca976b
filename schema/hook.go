package schema

import (
	"slices"
	"time"
)

// HookName names an event that the host fires.
type HookName string

// The events that a plugin can hook.
const (
	BeforeToolCall    HookName = "before_tool_call"
	AfterToolCall     HookName = "after_tool_call"
	MessageReceived   HookName = "message_received"
	MessageSending    HookName = "message_sending"
	MessageSent       HookName = "message_sent"
	BeforePromptBuild HookName = "before_prompt_build"
	AgentEnd          HookName = "agent_end"
	SessionStart      HookName = "session_start"
	SessionEnd        HookName = "session_end"
	GatewayStart      HookName = "gateway_start"
	GatewayStop       HookName = "gateway_stop"
)

// Exists reports whether the manifest format has this event.
func (n HookName) Exists() bool { return slices.Contains(format().Keys([]string{"hooks"}), string(n)) }

// BlockingHooks lists the events that wait for a hook's verdict, and are stopped when the hook fails.
// A test holds it to manifest.cue.
func BlockingHooks() []HookName { return []HookName{BeforeToolCall, MessageSending} }

// Blocking reports whether the event is one of [BlockingHooks].
func (n HookName) Blocking() bool { return slices.Contains(BlockingHooks(), n) }

// HookPower is what a blocking hook may do to its event.
type HookPower string

// The powers of a blocking hook.
const (
	MayBlock   HookPower = "block"
	MayRewrite HookPower = "rewrite"
)

// Hook is a subscription to one event.
type Hook struct {
	// May is set on blocking hooks only.
	May HookPower `json:"may,omitempty"`
	// Priority orders the hooks of one event, highest first.
	Priority int `json:"priority"`
	// Tools limits a tool hook to the names that match, with * for any run of characters; empty is every tool.
	Tools []string `json:"tools,omitempty"`
	// Timeout is a Go duration; empty is the host's limit.
	Timeout string `json:"timeout,omitempty"`
}

// Deadline is Timeout as a duration, and 0 when the hook declares none.
func (h Hook) Deadline() time.Duration {
	timeout, _ := time.ParseDuration(h.Timeout)
	return timeout
}
