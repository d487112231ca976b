package loader

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// Tool describes a declared tool, as one session sees it.
type Tool struct {
	Name         string          `json:"name"`
	Plugin       string          `json:"plugin"`
	Title        string          `json:"title,omitempty"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	Optional     bool            `json:"optional"`
	ReadOnly     bool            `json:"readOnly"`
	// Destructive says that the tool may delete or overwrite things.
	Destructive bool `json:"destructive"`
	// Absent says why the session does not have the tool. It is empty for one that it has.
	Absent string `json:"absent,omitempty"`
}

// Tools lists the tools that the session can call, by name. It starts their plugins, but for
// MCP servers, and runs their factories.
func (s *Session) Tools(ctx context.Context) ([]Tool, error) {
	tools, err := s.DeclaredTools(ctx)
	return slices.DeleteFunc(tools, func(t Tool) bool { return t.Absent != "" }), err
}

// DeclaredTools is [Session.Tools] with the absent ones too.
// Either fails if the host has too few descriptors to start every plugin.
func (s *Session) DeclaredTools(ctx context.Context) ([]Tool, error) {
	v, err := s.enter()
	if err != nil {
		return nil, err
	}
	defer v.leave()
	byPlugin := make([][]Tool, len(v.plugins))
	var listing errgroup.Group
	listing.SetLimit(16)
	for i, p := range v.plugins {
		listing.Go(func() (err error) {
			if byPlugin[i], err = v.toolsOf(ctx, p); !errors.Is(err, errFileLimit) {
				return nil
			}
			return err
		})
	}
	incomplete := listing.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	tools := append([]Tool{}, slices.Concat(byPlugin...)...)
	slices.SortFunc(tools, func(a, b Tool) int { return cmp.Compare(a.Name, b.Name) })
	return tools, incomplete
}

// toolsOf lists a plugin's tools even if it cannot run, and then also returns the cause.
func (v visit) toolsOf(ctx context.Context, p *plugin) ([]Tool, error) {
	var tools []Tool
	var wanted []string
	for declared, grant := range p.grants.Tools {
		name := p.prefix + declared
		if v.tools[name] != p {
			continue
		}
		tool := Tool{Name: name, Plugin: p.id, Optional: grant.Optional, ReadOnly: grant.ReadOnly, Destructive: !grant.ReadOnly}
		if _, err := v.lookUp(name); err != nil {
			tool.Absent = err.Error()
		} else {
			wanted = append(wanted, declared)
		}
		tools = append(tools, tool)
	}
	if len(wanted) == 0 {
		return tools, nil
	}
	ready, absent, err := v.offered(ctx, p, wanted)
	for i := range tools {
		tool := &tools[i]
		if why := cmp.Or(err, absent[p.declared(tool.Name)]); why != nil && tool.Absent == "" {
			tool.Absent = why.Error()
		}
		if ready != nil {
			declared := ready.spec.Manifest.Tools[p.declared(tool.Name)]
			tool.Title, tool.Description, tool.Destructive = declared.Title, declared.Description, declared.MayDestroy()
			tool.InputSchema, tool.OutputSchema = declared.InputSchema, declared.OutputSchema
		}
	}
	return tools, err
}

// offered says which of a plugin's tools the session does not get, and why. It starts no MCP server.
func (v visit) offered(ctx context.Context, p *plugin, tools []string) (_ *preparation, absent map[string]error, _ error) {
	if p.isServer() {
		ready, err := p.prepare()
		if err != nil {
			return nil, nil, cannotRun(p.id, nameFileLimit(err))
		}
		return ready, nil, nil
	}
	proc, err := v.session.process(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	// A listing waits for every plugin, so one slow factory gets less time than a call would give it.
	absent, err = v.session.offer(ctx, proc, v.config.Limits.HookTimeout, tools...)
	return proc.preparation, absent, err
}

// Instructions joins the instructions that are pinned in the manifests of the MCP servers whose tools the
// session can call. It starts no plugin.
func (s *Session) Instructions() string {
	g := s.host.acquire()
	if g == nil {
		return ""
	}
	defer g.release()
	// The session need not begin for this: only its identity is looked at.
	v := visit{g, &liveSession{id: s.id}}
	var texts []string
	for _, p := range g.plugins {
		if !p.isServer() || !v.hasToolOf(p) {
			continue
		}
		if ready, err := p.prepare(); err == nil && ready.spec.Manifest.MCP.Instructions != "" {
			about := "About the tools of " + p.id
			if p.prefix != "" {
				about += ", whose names here start with " + p.prefix
			}
			texts = append(texts, about+":\n"+ready.spec.Manifest.MCP.Instructions)
		}
	}
	return strings.Join(texts, "\n\n")
}

func (v visit) hasToolOf(p *plugin) bool {
	for name := range p.grants.Tools {
		if owner, _ := v.lookUp(p.prefix + name); owner == p {
			return true
		}
	}
	return false
}

// lookUp returns the plugin of a tool that the config lets this session have.
func (v visit) lookUp(tool string) (*plugin, error) {
	p, id := v.tools[tool], v.session.id
	if allowed := v.config.Agents[id.AgentID].Tools; allowed != nil && !matchesAny(allowed, tool) {
		return nil, failure(ErrNotFound, "agent %s has no tool %.100q; it has only those under agents.%[1]s.tools", id.AgentID, tool)
	}
	if id.fromChannel && !matchesAny(v.config.Channels[id.MessageChannel].Tools, tool) {
		return nil, failure(ErrNotFound, "channel %s has no tool %q; it has only those under channels.%[1]s.tools", id.MessageChannel, tool)
	}
	if p == nil {
		return nil, v.noSuchTool(tool)
	}
	if !p.enabled {
		return nil, failure(ErrNotFound, "%s belongs to the disabled plugin %s; run: %s", tool, p.id, diag.Command("enable", p.id))
	}
	if declared := p.declared(tool); !installed.ToolOn(v.config.Tools, p.prefix, declared, p.grants.Tools[declared]) {
		return nil, failure(ErrNotFound, "%s is disabled; run: %s", tool, diag.Command("enable", tool))
	}
	return p, nil
}

func (g *generation) noSuchTool(tool string) error {
	for _, p := range g.plugins {
		if p.enabled && p.entry != nil && p.entry.Locked == nil {
			return failure(ErrNotFound, "no installed plugin has a tool %.100q, and %s is not installed; run: %s",
				tool, p.id, diag.Command("install"))
		}
	}
	return failure(ErrNotFound, "no plugin has a tool %.100q; see: %s", tool, diag.Command("tools"))
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return schema.MatchName(pattern, name) })
}

func (ready *preparation) input(tool string) (*jsoncheck.Schema, error) {
	compile := ready.contracts[tool].input
	if compile == nil {
		return nil, failure(ErrNotFound, "the lock has a tool %s that plugin %s does not declare", tool, ready.spec.Manifest.ID)
	}
	input, err := compile()
	if err != nil {
		return nil, failure(ErrUnavailable, "the inputSchema of %s: %w", tool, err)
	}
	return input, nil
}

// ParseArguments turns key=value pairs into a tool's arguments, typing each value by its input schema.
func (s *Session) ParseArguments(tool string, pairs []string) (json.RawMessage, error) {
	v, err := s.enter()
	if err != nil {
		return nil, err
	}
	defer v.leave()
	p, err := v.lookUp(tool)
	if err != nil {
		return nil, err
	}
	ready, err := p.prepare()
	if err != nil {
		return nil, cannotRun(p.id, err)
	}
	input, err := ready.input(p.declared(tool))
	if err != nil {
		return nil, err
	}
	args, err := input.ParsePairs(pairs)
	if err != nil {
		return nil, invalidArguments(tool, err)
	}
	return args, nil
}
