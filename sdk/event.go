package sdk

import (
	"encoding/json"
	"time"
)

// Session identifies the agent session in which an event happens.
type Session struct {
	AgentID        string `json:"agentId"`
	SessionKey     string `json:"sessionKey"`
	MessageChannel string `json:"messageChannel,omitempty"`
	// Caller is the name under gateway.callers whose token opened the session. It is empty for the operator.
	Caller string `json:"caller,omitempty"`
}

// ToolCall is the event of before_tool_call.
type ToolCall struct {
	Session
	Tool string `json:"tool"`
	// Args is a JSON object. A hook that may block sees exactly what the tool will get;
	// one that may rewrite sees it before defaults and validation.
	Args json.RawMessage `json:"args"`
}

// restore puts back what travelled beside the event's JSON.
func (c *ToolCall) restore(parts [][]byte) { c.Args = parts[0] }

// ToolCallVerdict answers before_tool_call. The zero value lets the call through.
type ToolCallVerdict struct {
	// Block stops the call, with Reason shown to the caller.
	Block  bool   `json:"block,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Args replaces the arguments. It needs may: "rewrite".
	Args json.RawMessage `json:"args,omitempty"`
}

// ToolCallOutcome is the event of after_tool_call.
type ToolCallOutcome struct {
	ToolCall
	Result Result `json:"result"`
	// Error is set if the tool failed, timed out or was cancelled.
	Error    string        `json:"error,omitempty"`
	Duration time.Duration `json:"duration"`
}

func (o *ToolCallOutcome) restore(parts [][]byte) {
	if o.Args = parts[0]; len(parts[1]) > 0 {
		o.Result.StructuredContent = parts[1]
	}
	for i, text := range parts[2:] {
		o.Result.Content[i].Text = string(text)
	}
}

// MessageReceived is the event of message_received and before_prompt_build.
type MessageReceived struct {
	Session
	Message InboundMessage `json:"message"`
}

// AgentEnd is the event of agent_end.
type AgentEnd struct {
	Session
	Reply    string        `json:"reply"`
	Error    string        `json:"error,omitempty"`
	Duration time.Duration `json:"duration"`
}

// MessageSending is the event of message_sending.
type MessageSending struct {
	Session
	Message OutboundMessage `json:"message"`
}

// MessageVerdict answers message_sending. The zero value lets the message through.
type MessageVerdict struct {
	// Block holds the message back, with Reason written to the log.
	Block  bool   `json:"block,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Text, unless nil, replaces the text. It needs may: "rewrite".
	Text *string `json:"text,omitempty"`
}

// MessageSent is the event of message_sent.
type MessageSent struct {
	MessageSending
	// Error is set if the channel could not send all of it.
	Error string `json:"error,omitempty"`
}

// Gateway is the event of gateway_start and gateway_stop.
type Gateway struct {
	// Address is where the host listens, if it does.
	Address string `json:"address,omitempty"`
}
