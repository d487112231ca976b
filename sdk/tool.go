package sdk

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

// ToolRegistration binds declared tools to the factory that makes them.
type ToolRegistration struct {
	Names []string
	// Optional must agree with the manifest, for each name.
	Optional bool
	// OptionalNames are more names, of optional tools, for a factory that makes both kinds.
	OptionalNames []string
	// Factory runs once per agent session, when the session first lists tools or calls one
	// of Names. It returns none, some or all of them. After an error, it runs again on next need.
	Factory func(ToolContext) ([]Tool, error)
}

// ToolContext describes the agent session that a factory makes tools for.
type ToolContext struct {
	Config Config `json:"-"`
	// WorkspaceDir is the agent's workspace. Opening it takes permissions.workspace.
	WorkspaceDir string `json:"workspaceDir"`
	// AgentDir is this plugin's private folder for this agent. Several processes
	// of the plugin may use it at once; see [LockFile].
	AgentDir   string `json:"agentDir"`
	AgentID    string `json:"agentId"`
	SessionKey string `json:"sessionKey"`
	// MessageChannel is the channel that the session's messages come from, if any.
	MessageChannel string `json:"messageChannel"`
	// Sandboxed is the agent's own mode, for the factory to act on.
	// The plugin's process is confined whatever it says.
	Sandboxed bool `json:"sandboxed"`
}

// RegisterTool binds the tools that r names.
func (a *API) RegisterTool(r ToolRegistration) {
	required := len(r.Names)
	r.Names = slices.Concat(r.Names, r.OptionalNames)
	a.bind("tool "+strings.Join(r.Names, ", "), r.Factory != nil, func(b *wire.Bindings) {
		for i, name := range r.Names {
			b.Tools = append(b.Tools, wire.ToolBinding{Name: name, Optional: r.Optional || i >= required})
			a.plugin.factories[name] = &r
		}
	})
}

// Tool is one tool of one session. Make it with [NewTool].
type Tool struct {
	name    string
	input   reflect.Type
	run     func(ctx context.Context, args []byte) (wire.ResultForm, []byte, error)
	release func()
}

// NewTool makes a tool of run, which may be called concurrently. The arguments have passed the
// manifest's inputSchema, defaults applied, and are decoded into In as [json.Unmarshal] does.
// A string Out becomes text, a [Result] passes as it is, and anything else becomes JSON.
// An error becomes a result with IsError set. When ctx ends, run must return.
func NewTool[In, Out any](name string, run func(context.Context, In) (Out, error)) Tool {
	return Tool{name: name, input: reflect.TypeFor[In](), run: func(ctx context.Context, args []byte) (wire.ResultForm, []byte, error) {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return 0, nil, fmt.Errorf("the arguments do not fit the tool's Go type: %w", err)
		}
		out, err := run(ctx, in)
		if err != nil {
			return 0, nil, err
		}
		return encodeResult(out)
	}}
}

// OnRelease returns the tool with a function that runs when its session ends.
func (t Tool) OnRelease(release func()) Tool {
	t.release = release
	return t
}

func encodeResult(out any) (wire.ResultForm, []byte, error) {
	form := wire.FormJSON
	switch out := out.(type) {
	case string:
		return wire.FormText, []byte(out), nil
	case Result, *Result:
		form = wire.FormResult
	}
	body, err := marshal(out)
	return form, body, err
}

// marshal leaves <, > and & as they are: models and people read this text.
func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}
