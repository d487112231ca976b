package diff

import (
	"encoding/json"
	"strings"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// ServerGrant is how an MCP server is started. Nobody can tell what a flag of someone else's program
// does, so any difference is a permission.
type ServerGrant struct {
	Runtime schema.Runtime    `json:"runtime"`
	Entry   string            `json:"entry,omitempty"`
	Args    []schema.Argument `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

func (g *Grants) noteServer(m *schema.Manifest) {
	if s := m.MCP; s != nil {
		g.Server = &ServerGrant{s.Runtime, s.Entry, s.Args, s.Env}
		for _, setting := range s.Settings() {
			g.noteDefaults(m, setting)
		}
	}
}

func (s *ServerGrant) name() string {
	if s.Runtime == schema.RuntimeNode {
		return "node " + s.Entry
	}
	return s.Entry
}

func (s *ServerGrant) arguments() string {
	if len(s.Args) == 0 {
		return "[]"
	}
	encoded, _ := json.Marshal(s.Args)
	tree, _ := jsoncheck.Decode(encoded)
	return string(jsoncheck.Encode(tree)) // which leaves <, > and & as they are
}

func (cs *changes) server(granted, wanted Grants) {
	had, s := granted.Server, wanted.Server
	changed := serverChanged
	switch {
	case s == nil && had != nil:
		cs.add(serverChanged, at("mcp"), "is no longer an MCP server, so one process has the files of every agent")
		return
	case s == nil:
		return
	case had == nil:
		had, changed = &ServerGrant{}, serverAdded
	}
	switch {
	case had.Runtime == s.Runtime && had.Entry == s.Entry:
	case s.Entry == "":
		cs.add(changed, at("mcp", "entry"), "runs the MCP server in its executable")
	default:
		cs.add(changed, at("mcp", "entry"), "runs the MCP server %s", s.name())
	}
	if before, after := had.arguments(), s.arguments(); before != after && changed == serverAdded {
		cs.add(changed, at("mcp", "args"), "starts its server with the arguments %s", after)
	} else if before != after {
		cs.add(changed, at("mcp", "args"), "starts its server with the arguments %s, in place of %s", after, before)
	}
	for _, name := range sortedKeys(s.Env) {
		if before, set := had.Env[name]; !set || before != s.Env[name] {
			cs.add(changed, at("mcp", "env", name), "starts its server with the variable %s", name+"="+s.Env[name])
		}
	}
	for _, name := range without(sortedKeys(had.Env), sortedKeys(s.Env)) {
		cs.add(changed, at("mcp", "env"), "no longer starts its server with the variable %s", name+"="+had.Env[name])
	}
	// A setting's default reaches the server just as an argument does.
	for _, setting := range (&schema.Server{Args: s.Args, Env: s.Env}).Settings() {
		key := setting.String()
		switch before, after := strings.Join(granted.Defaults[key], " or "), strings.Join(wanted.Defaults[key], " or "); {
		case before == after:
		case after == "":
			cs.add(changed, defaultPath(setting), "no longer gives its server %s as the default of its setting %s", before, key)
		default:
			cs.add(changed, defaultPath(setting), "gives its server %s as the default of its setting %s", after, key)
		}
	}
}

// serverDetails reports the keys of mcp that are no permission.
func (cs *changes) serverDetails(prev, next *schema.Manifest) {
	var had, has schema.Server
	if prev != nil && prev.MCP != nil {
		had = *prev.MCP
	}
	if next.MCP != nil {
		has = *next.MCP
	}
	cs.text(serverDescribed, at("mcp", "instructions"), "its server's instructions for the model", had.Instructions, has.Instructions)
	cs.text(detailChanged, at("mcp", "omit"), "which of its server's tools are left out",
		strings.Join(sortedSet(had.Omit), ", "), strings.Join(sortedSet(has.Omit), ", "))
}
