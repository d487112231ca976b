package schema

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

//go:generate go test -run TestJSONSchemaIsCurrent -update

var (
	//go:embed manifest.cue
	definition string
	//go:embed manifest.schema.json
	jsonSchema string
)

// Definition gives the manifest format as CUE, in which #Manifest is a manifest.
func Definition() []byte { return []byte(definition) }

// JSONSchema gives the manifest format as JSON Schema, for editors.
func JSONSchema() []byte { return []byte(jsonSchema) }

var format = sync.OnceValue(func() *jsoncheck.Schema {
	compiled, err := jsoncheck.Compile(JSONSchema())
	if err != nil {
		panic(fmt.Sprintf("schema: manifest.schema.json: %v", err))
	}
	return compiled
})

// CheckID reports whether a plugin may have this id.
// Every command asks this of every installed plugin, so it does not compile the format to answer.
func CheckID(id string) error {
	foreign := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' }
	if id == "" || len(id) > 64 || strings.Trim(id, "-") != id || strings.ContainsFunc(id, foreign) {
		return fmt.Errorf("%q is not a plugin id: an id has up to 64 lower-case letters, digits and hyphens, and no hyphen first or last", id)
	}
	return nil
}

// A fault is a finding that has a path, and as yet no position.
type fault struct {
	jsoncheck.Problem
	rule string
}

// check validates a decoded manifest, which it changes.
func check(tree any) (*Manifest, []fault) {
	// Under another version every other finding could be wrong.
	if version, ok := text(tree, "apiVersion"); ok && version != APIVersion {
		return nil, []fault{unknownVersion(version)}
	}
	r := rules{tree: tree}
	for _, problem := range format().CheckTree(tree) {
		r.faults = append(r.faults, formatFault(problem, tree))
	}
	// The rules could take long over what is past a limit.
	if !slices.ContainsFunc(r.faults, func(f fault) bool { return f.rule == "limit" }) {
		r.checkAll()
	}
	if len(r.faults) > 0 {
		return nil, r.faults
	}
	encoded := jsoncheck.Encode(respellNumbers(tree))
	m, err := Decode(encoded)
	if err != nil {
		return nil, []fault{{jsoncheck.Problem{Message: errors.Unwrap(err).Error()}, "invalid-value"}}
	}
	m.Name = cmp.Or(m.Name, m.ID)
	for name, tool := range m.Tools {
		m.Tools[name] = tool.withoutDefaults()
	}
	for name, channel := range m.Channels {
		channel.Label = cmp.Or(channel.Label, name)
		m.Channels[name] = channel
	}
	// What is published must pass when it is pulled. Only names and labels were added since encoded.
	if len(encoded) > MaxManifestBytes/2 && len(m.Canonical()) > MaxManifestBytes {
		return nil, []fault{{jsoncheck.Problem{Message: tooLarge + " once its defaults are written out"}, "limit"}}
	}
	return m, nil
}

func unknownVersion(version string) fault {
	f := fault{jsoncheck.Problem{Path: []string{"apiVersion"}, Fix: fmt.Sprintf("write %q", APIVersion)}, "api-version"}
	f.Message = fmt.Sprintf("%.100q is not a manifest format", version)
	if number, ours := strings.CutPrefix(version, "openclaw.plugin/v"); ours && number > "1" && number[0] <= '9' {
		f.Message = fmt.Sprintf("%.100q is newer than %q, which this release reads", version, APIVersion)
		f.Fix = "upgrade openclaw"
	}
	return f
}

// formatFault gives a failure against the format its rule, and an author's words where the schema's are poor.
func formatFault(p jsoncheck.Problem, tree any) fault {
	value, _ := jsoncheck.Lookup(tree, p.Path...)
	last := ""
	if len(p.Path) > 0 {
		last = p.Path[len(p.Path)-1]
	}
	rule := "invalid-value"
	switch p.Keyword {
	case "additionalProperties":
		rule = "unknown-key"
		if len(p.Path) == 3 && p.Path[0] == "hooks" && (last == "may" || last == "tools") {
			p.Message, p.Fix = p.Path[1]+" takes no "+last, "only "+hooksWith(last)+" do"
		}
		if len(p.Path) == 1 && last == "config" || len(p.Path) == 3 && p.Path[0] == "tools" && (last == "input" || last == "output") {
			p.Fix = fmt.Sprintf("write %sSchema for a JSON Schema or, in CUE, #%[1]s", last)
		}
	case "required":
		rule = "missing-key"
		if last == "apiVersion" {
			p.Fix = fmt.Sprintf("its value is %q", APIVersion)
		}
	case "type":
		if rule = "type"; len(p.Path) == 0 {
			p.Message = "a manifest " + p.Message
		}
		if len(p.Path) == 3 && p.Path[0] == "permissions" && p.Path[1] == "files" {
			p.Fix = `write {"path": "${config.KEY}", "access": "read"}: only the operator chooses paths`
		}
	case "maxProperties", "maxItems", "maxLength":
		rule = "limit"
	case "patternProperties":
		p.Message, p.Fix = "is not a valid name", asClause(p.Description)
	case "pattern":
		p.Message, p.Fix = fmt.Sprintf("%.100q is not valid", value), asClause(p.Description)
	}
	if len(p.Path) > 1 && last == "type" && strings.HasSuffix(p.Path[len(p.Path)-2], "Schema") {
		rule, p.Message = "invalid-schema", `must be "object"`
		p.Fix = "config, arguments and structured results are always objects, so make the value one of its properties"
	}
	return fault{p, rule}
}

// hooksWith names the hooks that take a key.
func hooksWith(key string) string {
	hooks := slices.DeleteFunc(format().Keys([]string{"hooks"}), func(hook string) bool {
		return !format().Allows([]string{"hooks", hook, key})
	})
	return strings.Join(hooks, " and ")
}

// asClause makes a sentence of manifest.cue's fit into a message.
func asClause(sentence string) string {
	if sentence == "" {
		return ""
	}
	return string(unicode.ToLower(rune(sentence[0]))) + strings.TrimSuffix(sentence[1:], ".")
}

func text(tree any, path ...string) (string, bool) {
	value, _ := jsoncheck.Lookup(tree, path...)
	s, ok := value.(string)
	return s, ok
}
