package wire

import "encoding/json"

// Package sdktest drives the openclaw binary over a [Conn] on the standard input and output of its hidden command
// TestHostCommand. The command's argument is TestHostVersion, which the binary must speak.
const (
	TestHostCommand = "test-host"
	TestHostVersion = "1"
)

// The operations of that connection. All but OpTestTurn go from the test to the host.
const (
	OpTestOpen    Op = iota + 1 // TestOpen -> TestOpened
	OpTestCheck                 // nothing -> TestFindings
	OpTestCall                  // TestCall -> sdk.Result
	OpTestTools                 // sdk.Session -> []string
	OpTestEnd                   // sdk.Session -> nothing
	OpTestHook                  // TestHook -> its answer
	OpTestServe                 // nothing -> nothing
	OpTestSend                  // sdk.OutboundMessage -> nothing
	OpTestStatus                // a channel's id -> []sdk.AccountStatus
	OpTestRestart               // nothing -> nothing
	OpTestKill                  // nothing -> nothing
	OpTestTurn                  // sdk.MessageReceived -> the agent's reply
)

// TestOpen builds the plugin in Dir and opens a host for it, with all state under Scratch.
type TestOpen struct {
	Dir       string          `json:"dir"`
	Scratch   string          `json:"scratch"`
	Config    json.RawMessage `json:"config"`
	Workspace string          `json:"workspace"`
	Agents    []string        `json:"agents"`
	AllowFrom []string        `json:"allowFrom"`
	NoSandbox bool            `json:"noSandbox,omitempty"`
	// CoverMode, if set, is the -covermode to build with, and CoverDir the folder for the counters.
	CoverMode string `json:"coverMode,omitempty"`
	CoverDir  string `json:"coverDir,omitempty"`
}

// TestOpened answers TestOpen.
type TestOpened struct {
	// URL is where the plugin's routes begin.
	URL      string `json:"url"`
	StateDir string `json:"stateDir"`
	// Files are the manifest and what it imports.
	Files []string `json:"files"`
}

// TestFindings answers OpTestCheck.
type TestFindings struct {
	Drift []string `json:"drift"`
	// Unchecked are the tools that no factory offered under the config given.
	Unchecked []string `json:"unchecked"`
}

// TestCall calls a tool.
type TestCall struct {
	Session TestSession `json:"session"`
	Tool    string      `json:"tool"`
	// Args is bytes, so that a test can send what is not JSON.
	Args []byte `json:"args"`
}

// TestSession is sdk.Session, which this package cannot import.
type TestSession struct {
	AgentID        string `json:"agentId"`
	SessionKey     string `json:"sessionKey"`
	MessageChannel string `json:"messageChannel,omitempty"`
}

// TestHook fires one hook.
type TestHook struct {
	Name  string          `json:"name"`
	Event json.RawMessage `json:"event"`
}
