package config

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// keywordNoSecret marks the problem of a setting whose ${secret:NAME} has no value yet.
const keywordNoSecret = "no-secret"

// settingsReader turns one plugin's YAML into the JSON tree that its schema expects.
type settingsReader struct {
	config   *Config
	manifest *schema.Manifest
	schema   *jsoncheck.Schema

	secrets, files []string
	problems       jsoncheck.Problems
}

func (r *settingsReader) value(n *yaml.Node, path []string) any {
	switch n.Kind {
	case yaml.MappingNode:
		object := map[string]any{}
		for _, p := range yamlnode.Pairs(n) {
			inner := slices.Concat(path, []string{p.Key.Value})
			// A key with nothing after it is not set, but an empty section is there: `accounts: {work: }`.
			if !yamlnode.IsBlank(p.Value) {
				object[p.Key.Value] = r.value(p.Value, inner)
			} else if slices.Contains(r.schema.Types(inner), "object") {
				object[p.Key.Value] = map[string]any{}
			}
		}
		return object
	case yaml.SequenceNode:
		list := []any{}
		for _, item := range items(n) {
			if !yamlnode.IsBlank(item) {
				list = append(list, r.value(item, append(path, strconv.Itoa(len(list)))))
			}
		}
		return list
	}
	if yamlnode.IsNull(n) && (n.Value != "~" || !r.isGrantedPath(path)) {
		return nil
	}
	return typed(r.schema, path, r.expand(n.Value, path), isLiteral(n))
}

// isLiteral reports a scalar that YAML takes for a number or a boolean.
func isLiteral(n *yaml.Node) bool { return n.Tag == "!!int" || n.Tag == "!!float" || n.Tag == "!!bool" }

// typed reads a scalar as the schema wants it: 007 as text for a string, and "8080" as a number for an integer.
// Text stays text wherever it may, unless it is a literal. What fits no type is left for validation to name.
func typed(s *jsoncheck.Schema, path []string, text string, literal bool) any {
	types := s.Types(path)
	takesText := len(types) == 0 || slices.Contains(types, "string")
	if !literal && takesText {
		return text
	}
	if on, isSwitch := yamlnode.ParseSwitch(text); isSwitch && (len(types) == 0 || slices.Contains(types, "boolean")) {
		return on
	}
	// One text is a list of one, but several with commas between them are not guessed at.
	if takesText || !strings.Contains(text, ",") || json.Valid([]byte(text)) {
		if value, err := s.ParseValue(path, text); err == nil {
			tree, _ := jsoncheck.Decode(value)
			return tree
		}
	}
	var number any
	if literal && yaml.Unmarshal([]byte(text), &number) == nil {
		if value, err := json.Marshal(number); err == nil { // 0x1F, 1_000
			tree, _ := jsoncheck.Decode(value)
			return tree
		}
	}
	return text
}

func (r *settingsReader) expand(text string, path []string) string {
	expanded, secrets, err := r.config.expandWithSecrets(Template(text), IsSecret(r.manifest.Secrets, path))
	r.secrets, r.files = append(r.secrets, secrets...), append(r.files, r.config.filesOf(Template(text))...)
	if err != nil {
		problem := jsoncheck.Problem{Path: slices.Clone(path), Keyword: ruleUnresolved, Message: err.Error()}
		if errors.Is(err, errNoSecret) {
			problem.Keyword = keywordNoSecret
		}
		r.problems = append(r.problems, problem)
	}
	return expanded
}

func (r *settingsReader) isGrantedPath(path []string) bool {
	return slices.ContainsFunc(r.manifest.Permissions.Files, func(grant schema.FileGrant) bool {
		setting, err := schema.ParseFileGrant(grant.Path)
		return err == nil && setting.Covers(path)
	})
}

func (r *settingsReader) resolve(tree any) (Resolved, jsoncheck.Problems) {
	operator := jsoncheck.Encode(r.scanValues(tree, nil))
	problems := r.problems
	for _, p := range r.schema.CheckTree(tree) {
		// A value that could not be expanded has been reported already.
		if !slices.ContainsFunc(r.problems, func(known jsoncheck.Problem) bool { return slices.Equal(known.Path, p.Path) }) {
			problems = append(problems, p)
		}
	}
	return Resolved{Operator: operator, Effective: jsoncheck.Encode(tree), Secrets: sortedSet(r.secrets), Files: sortedSet(r.files)}, problems
}

// scanValues notes the secrets in a tree, and makes its granted paths absolute, in place.
func (r *settingsReader) scanValues(tree any, path []string) any {
	switch value := tree.(type) {
	case map[string]any:
		for key, inner := range value {
			value[key] = r.scanValues(inner, append(path, key))
		}
	case []any:
		for i, inner := range value {
			value[i] = r.scanValues(inner, append(path, strconv.Itoa(i)))
		}
	case json.Number:
		if IsSecret(r.manifest.Secrets, path) {
			r.secrets = append(r.secrets, value.String())
		}
	case string:
		if r.isGrantedPath(path) {
			value = r.config.absolute(value)
		}
		if IsSecret(r.manifest.Secrets, path) {
			r.secrets = append(r.secrets, value)
		}
		return value
	}
	return tree
}

func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.DeleteFunc(slices.Compact(texts), func(text string) bool { return text == "" })
}
