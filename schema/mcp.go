package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// Server is a manifest's mcp block: how to start an MCP server that was not written with our SDK.
type Server struct {
	Runtime Runtime `json:"runtime"`
	// Entry is the script of a Node server, or the Go package of a native one. It is empty for the package ".".
	Entry string            `json:"entry,omitempty"`
	Args  []Argument        `json:"args,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	// Omit holds the names and patterns of the tools that a capture leaves out.
	Omit         []string `json:"omit,omitempty"`
	Instructions string   `json:"instructions,omitempty"`
}

// Runtime says what runs a server.
type Runtime string

// The runtimes.
const (
	RuntimeNode   Runtime = "node"
	RuntimeNative Runtime = "native"
)

// RunsOnNode reports whether the plugin's code is a tree of Node files, and not an executable.
func (m *Manifest) RunsOnNode() bool { return m.MCP != nil && m.MCP.Runtime == RuntimeNode }

// Omits reports whether a capture leaves the tool out.
func (s *Server) Omits(tool string) bool {
	return slices.ContainsFunc(s.Omit, func(pattern string) bool { return MatchName(pattern, tool) })
}

// Argument is an item of mcp.args: one word, or a list of words.
type Argument struct {
	Words []string
	// Optional is set for a list, which is left out whole when one of its settings is unset.
	Optional bool
}

// MarshalJSON writes the argument as a manifest has it.
func (a Argument) MarshalJSON() ([]byte, error) {
	if a.Optional || len(a.Words) != 1 {
		return json.Marshal(a.Words)
	}
	return json.Marshal(a.Words[0])
}

// UnmarshalJSON reads a string or a list of strings.
func (a *Argument) UnmarshalJSON(data []byte) error {
	if a.Optional = data[0] == '['; a.Optional {
		return json.Unmarshal(data, &a.Words)
	}
	a.Words = make([]string, 1)
	return json.Unmarshal(data, &a.Words[0])
}

// ServerValues are what the placeholders in a server's args and env stand for.
type ServerValues struct {
	// Config is the plugin's config as JSON, with its defaults applied.
	Config              []byte
	Workspace, StateDir string
}

// Expand fills in the server's arguments and its environment, whose entries are NAME=VALUE.
// No error quotes a setting's value.
func (s *Server) Expand(values ServerValues) (args, env []string, err error) {
	config, err := jsoncheck.Decode(values.Config)
	if err != nil {
		return nil, nil, err
	}
	fill := func(p placeholder) (string, error) {
		switch p.name {
		case workspacePlaceholder:
			return values.Workspace, nil
		case stateDirPlaceholder:
			return values.StateDir, nil
		}
		value, _ := jsoncheck.Lookup(config, p.setting...)
		if value == nil {
			return "", unsetError{p.setting}
		}
		return settingText(value), nil
	}
	for _, argument := range s.Args {
		words, err := argument.expand(config, fill)
		if _, unset := errors.AsType[unsetError](err); err != nil && (!unset || !argument.Optional) {
			return nil, nil, err
		}
		args = append(args, words...)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		value, err := replacePlaceholders(s.Env[name], fill)
		if err == nil {
			env = append(env, name+"="+value)
		} else if _, unset := errors.AsType[unsetError](err); !unset {
			return nil, nil, err
		}
	}
	if slices.ContainsFunc(slices.Concat(args, env), func(text string) bool { return strings.Contains(text, "\x00") }) {
		return nil, nil, errors.New("an argument or variable of its server holds a NUL character, which no program can be given")
	}
	return args, env, nil
}

func (a Argument) expand(config any, fill func(placeholder) (string, error)) (words []string, err error) {
	for _, word := range a.Words {
		// A word that is nothing but a list setting gives one argument for each item.
		if key, err := parseConfigReference(word); err == nil {
			value, _ := jsoncheck.Lookup(config, key...)
			if items, isList := value.([]any); isList {
				if len(items) == 0 && a.Optional {
					return nil, unsetError{key}
				}
				for _, item := range items {
					words = append(words, settingText(item))
				}
				continue
			}
		}
		if word, err = replacePlaceholders(word, fill); err != nil {
			return nil, err
		}
		words = append(words, word)
	}
	return words, nil
}

func settingText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(jsoncheck.Encode(value))
}

type unsetError struct{ setting ConfigPath }

func (e unsetError) Error() string {
	return fmt.Sprintf("its server's arguments need the setting %s, which is not set", e.setting)
}

// Settings lists the config keys that the server's args and env refer to, each once.
func (s Server) Settings() []ConfigPath {
	texts := slices.Collect(maps.Values(s.Env))
	for _, argument := range s.Args {
		texts = append(texts, argument.Words...)
	}
	var keys []ConfigPath
	for _, text := range texts {
		found, _ := placeholdersIn(text)
		for _, p := range found {
			if p.setting != nil {
				keys = append(keys, p.setting)
			}
		}
	}
	slices.SortFunc(keys, slices.Compare)
	return slices.CompactFunc(keys, slices.Equal)
}

const (
	workspacePlaceholder = "workspace"
	stateDirPlaceholder  = "stateDir"
)

// placeholder is one ${name}. Only ${config.KEY} has a setting.
type placeholder struct {
	name    string
	setting ConfigPath
}

func placeholdersIn(text string) (found []placeholder, err error) {
	_, err = replacePlaceholders(text, func(p placeholder) (string, error) {
		found = append(found, p)
		return "", nil
	})
	return found, err
}

// replacePlaceholders does not expand the values again. $${ stands for the characters ${.
func replacePlaceholders(text string, fill func(placeholder) (string, error)) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		if out.WriteString(before); !found {
			return out.String(), nil
		}
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			text = after
			continue
		}
		name, after, closed := strings.Cut(after, "}")
		p := placeholder{name: name}
		if key, isSetting := strings.CutPrefix(name, "config."); isSetting && !strings.Contains(key, "*") {
			p.setting, _ = parseConfigPath(key)
		}
		if !closed || p.setting == nil && name != workspacePlaceholder && name != stateDirPlaceholder {
			return "", fmt.Errorf("%.100q is not a placeholder", "${"+name+"}")
		}
		value, err := fill(p)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = after
	}
}
