package jsoncheck

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// A Part is one subschema as the validator reads it: in the words of draft 2020-12, with references
// followed and without what its draft ignores. Parts are for reasoning about a schema, by one goroutine.
type Part struct {
	// Index is the part's place in its outline, and Path where it is written.
	Index int
	Path  []string
	// Written is the part's own tree, or nil for a boolean schema.
	Written map[string]any
	// Never marks the schema false.
	Never bool
	// Checks holds the keywords that judge a value without a subschema, such as type and required.
	Checks map[string]any
	// Notes holds the keywords that judge nothing, such as description.
	Notes map[string]any
	// Default has one item, or none.
	Default []any

	// One, List and Named hold subschemas by keyword. List["allOf"] includes the targets of references.
	One   map[string]*Part
	List  map[string][]*Part
	Named map[string]map[string]*Part

	node    *node
	program *program
}

const (
	checkKeywords = " type const enum format pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf " +
		"minItems maxItems minContains maxContains uniqueItems minProperties maxProperties required "
	frameKeywords = " $schema $id $ref $dynamicRef $recursiveRef $anchor $dynamicAnchor $recursiveAnchor $defs definitions default " +
		"allOf anyOf oneOf not if then else dependencies dependentRequired dependentSchemas properties patternProperties " +
		"additionalProperties unevaluatedProperties propertyNames prefixItems items additionalItems unevaluatedItems contains "
)

// Outline compiles a schema and lists its parts, the root first and the rest by path.
func Outline(schema any) ([]*Part, error) {
	p, problems := compile(schema)
	if len(problems) > 0 {
		return nil, problems.sorted()
	}
	dialect := &compiler{program: p}
	if uri, found := Lookup(schema, "$schema"); found {
		dialect.readDraft(uri)
	}
	parts := make([]*Part, len(p.nodes))
	for i, n := range p.nodes {
		parts[i] = &Part{Path: n.path(), Never: n.Always != nil && !*n.Always, node: n, program: p}
	}
	for _, part := range parts {
		written, _ := Lookup(schema, part.Path...)
		part.Written, _ = written.(map[string]any)
		part.readKeywords(dialect)
		part.readSubschemas(parts)
	}
	slices.SortFunc(parts, func(a, b *Part) int { return slices.Compare(a.Path, b.Path) })
	for i, part := range parts {
		part.Index = i
	}
	return parts, nil
}

func (p *Part) readKeywords(dialect *compiler) {
	p.Checks, p.Notes = map[string]any{}, map[string]any{}
	_, hasRef := p.node.members["$ref"]
	for name, value := range p.node.members {
		among := func(keywords string) bool { return slices.Contains(strings.Fields(keywords), name) }
		switch ignored := !dialect.knows(name) || hasRef && dialect.draft == draft7; {
		case among(checkKeywords) && !ignored && (name != "format" || p.node.extras.format != nil):
			p.Checks[name] = value
		case !among(frameKeywords):
			p.Notes[name] = value
		}
	}
	if p.node.hasDefault {
		p.Default = []any{p.node.defaultValue}
	}
	if len(p.node.DependentRequired) > 0 {
		needs := map[string]any{}
		for key, names := range p.node.DependentRequired {
			var items []any
			for _, name := range slices.Sorted(slices.Values(names)) {
				items = append(items, name)
			}
			needs[key] = items
		}
		p.Checks["dependentRequired"] = needs
	}
}

func (p *Part) readSubschemas(parts []*Part) {
	n := p.node
	part := func(s *jsonschema.Schema) *Part {
		i, _ := strconv.Atoi(s.Location)
		return parts[i]
	}
	p.One, p.List, p.Named = map[string]*Part{}, map[string][]*Part{}, map[string]map[string]*Part{}
	for keyword, s := range map[string]*jsonschema.Schema{"not": n.Not, "if": n.If, "then": n.Then, "else": n.Else,
		"propertyNames": n.PropertyNames, "items": n.Items2020, "contains": n.Contains,
		"unevaluatedProperties": n.UnevaluatedProperties, "unevaluatedItems": n.UnevaluatedItems} {
		if s != nil {
			p.One[keyword] = part(s)
		}
	}
	if n.additional != nil {
		p.One["additionalProperties"] = part(&n.additional.Schema)
	}
	for _, other := range n.all {
		p.List["allOf"] = append(p.List["allOf"], part(&other.Schema))
	}
	for keyword, list := range map[string][]*jsonschema.Schema{"anyOf": n.AnyOf, "oneOf": n.OneOf, "prefixItems": n.PrefixItems} {
		for _, s := range list {
			p.List[keyword] = append(p.List[keyword], part(s))
		}
	}
	named := map[string]map[string]*jsonschema.Schema{"properties": n.Properties, "dependentSchemas": n.DependentSchemas,
		"patternProperties": {}, "dependencies": {}}
	for _, patterned := range n.patterned {
		named["patternProperties"][patterned.pattern.source] = &patterned.schema.Schema
	}
	for key, s := range n.Dependencies {
		named["dependencies"][key] = s.(*jsonschema.Schema)
	}
	maps.DeleteFunc(named, func(_ string, members map[string]*jsonschema.Schema) bool { return len(members) == 0 })
	for keyword, members := range named {
		p.Named[keyword] = make(map[string]*Part, len(members))
		for key, s := range members {
			p.Named[keyword][key] = part(s)
		}
	}
}

// A Verdict is what the validator says of a value.
type Verdict int

// The verdicts. A check that runs out of time decides nothing.
const (
	Undecided Verdict = iota
	Admitted
	Refused
)

// Judge validates a tree against this part alone, adding no defaults.
func (p *Part) Judge(tree any) Verdict {
	return safely(func() Verdict {
		p.program.meter.start()
		if p.node.Validate(tree) != nil {
			return Refused
		}
		return Admitted
	})
}

// Member lists the subschemas of this part that judge one key of an object. It reports false if a pattern ran out of time.
func (p *Part) Member(key string) (judges []*Part, ok bool) {
	ok = safely(func() bool {
		if property := p.Named["properties"][key]; property != nil {
			judges = append(judges, property)
		}
		for _, patterned := range p.node.patterned {
			if patterned.pattern.match(key, &meter{}) {
				judges = append(judges, p.Named["patternProperties"][patterned.pattern.source])
			}
		}
		return true
	})
	if additional := p.One["additionalProperties"]; ok && judges == nil && additional != nil {
		judges = append(judges, additional)
	}
	return judges, ok
}

// Fits reports whether a tree, once given the defaults of filling, passes all of parts. They are of one outline.
func Fits(tree any, filling, parts []*Part) bool {
	return len(parts) == 0 || safely(func() bool {
		var set []applied
		for _, p := range filling {
			set = join(set, p.node, true)
		}
		walk := defaulter{meter: &parts[0].program.meter}
		walk.meter.start()
		tree = walk.applyDefaults(set, clone(tree), 0)
		return !slices.ContainsFunc(parts, func(p *Part) bool { return p.Judge(tree) != Admitted })
	})
}
