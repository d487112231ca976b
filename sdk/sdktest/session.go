package sdktest

import (
	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// Session is one agent session. Its calls pass the plugin's own hooks, and return once those that observe have run.
type Session struct {
	plugin *Plugin
	id     sdk.Session
}

// Session returns the session with this identity. An agent other than main must be in [Options.Agents].
func (p *Plugin) Session(id sdk.Session) *Session { return &Session{p, id} }

// Call calls a tool with args: a Go value, or a json.RawMessage. A tool's own error is a result with IsError set.
func (s *Session) Call(tool string, args any) sdk.Result {
	s.plugin.t.Helper()
	result, err := s.TryCall(tool, args)
	if err != nil {
		s.plugin.t.Fatal(err)
	}
	return result
}

// TryCall is Call for a call that the host may refuse, such as one with invalid arguments.
func (s *Session) TryCall(tool string, args any) (sdk.Result, error) {
	s.plugin.t.Helper()
	id := wire.TestSession{AgentID: s.id.AgentID, SessionKey: s.id.SessionKey, MessageChannel: s.id.MessageChannel}
	return request[sdk.Result](s.plugin, wire.OpTestCall, wire.TestCall{Session: id, Tool: tool, Args: encode(s.plugin.t, args)})
}

// Tools returns the sorted names of the tools that the session is offered.
func (s *Session) Tools() []string {
	s.plugin.t.Helper()
	return demand[[]string](s.plugin, wire.OpTestTools, s.id)
}

// End ends the session and releases its tools.
func (s *Session) End() {
	s.plugin.t.Helper()
	demand[wire.Nothing](s.plugin, wire.OpTestEnd, s.id)
}

// Call is [Session.Call] in the main session.
func (p *Plugin) Call(tool string, args any) sdk.Result {
	p.t.Helper()
	return p.Session(sdk.Session{}).Call(tool, args)
}

// TryCall is [Session.TryCall] in the main session.
func (p *Plugin) TryCall(tool string, args any) (sdk.Result, error) {
	p.t.Helper()
	return p.Session(sdk.Session{}).TryCall(tool, args)
}

// Tools is [Session.Tools] in the main session.
func (p *Plugin) Tools() []string {
	p.t.Helper()
	return p.Session(sdk.Session{}).Tools()
}
