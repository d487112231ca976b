// Package cueschema turns a CUE definition into a JSON Schema that accepts the same values and
// has the same defaults. It converts the subset that docs/reference/manifest.md states and refuses the rest,
// where CUE's own generator would drop a constraint in silence. Start at [Convert].
package cueschema

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// maxDepth stops a definition that holds itself.
const maxDepth = 30

// object is a JSON Schema, as a tree of jsoncheck.
type object = map[string]any

// Refusal is a part of a definition that has no equal in JSON Schema.
type Refusal struct {
	Pos    token.Pos
	Reason string
}

// Convert gives the schema of a definition, or every reason why there is none.
func Convert(definition cue.Value) (map[string]any, []Refusal) {
	c := converter{scanned: map[ast.Node]bool{}}
	schema := c.convert(definition, 0)
	return schema, c.refusals
}

type converter struct {
	refusals []Refusal
	scanned  map[ast.Node]bool
	// at is the position of the field in hand, for values that have none.
	at token.Pos
}

func (c *converter) refuse(pos token.Pos, format string, args ...any) object {
	if !pos.IsValid() || pos.Filename() == "" {
		pos = c.at
	}
	c.refusals = append(c.refusals, Refusal{pos, fmt.Sprintf(format, args...)})
	return object{}
}

// parts is a value taken apart at each &, with references followed.
type parts struct {
	structs, lists, choices, scalars []cue.Value
	doc                              string
}

func (c *converter) convert(v cue.Value, depth int) object {
	if pos := v.Pos(); pos.IsValid() {
		defer func(outer token.Pos) { c.at = outer }(c.at)
		c.at = pos
	}
	if depth > maxDepth {
		return c.refuse(v.Pos(), "a definition that holds itself, or nests more than %d levels deep", maxDepth)
	}
	var p parts
	before := len(c.refusals)
	if c.split(v, &p, 0); len(c.refusals) > before {
		return object{}
	}
	schema := c.join(v, p, depth)
	if p.doc != "" {
		schema["description"] = p.doc
	}
	return schema
}

func (c *converter) split(v cue.Value, p *parts, depth int) {
	c.scan(v.Source())
	if p.doc == "" {
		p.doc = docOf(v)
	}
	op, args := v.Expr()
	marked, defaulted := v.Default()
	switch {
	case defaulted && !v.IsConcrete() && (op == cue.NoOp || op == cue.OrOp) && fillsFields(marked, args):
		c.refuse(v.Pos(), "a default that sets fields of a struct, where each field should have its own")
	case depth > 1000:
		c.refuse(v.Pos(), "a definition that refers to itself")
	case isScalar(v) && op != cue.AndOp && op != cue.OrOp && op != cue.SelectorOp:
		p.scalars = append(p.scalars, v)
	case op == cue.AndOp:
		for _, arg := range args {
			c.split(arg, p, depth+1)
		}
	case op == cue.OrOp:
		p.choices = append(p.choices, v)
	case op == cue.SelectorOp && builtinName(v) == "":
		root, path := v.ReferencePath()
		c.split(root.LookupPath(path), p, depth+1)
	case op == cue.NoOp && defaulted && len(args) == 1 && !v.IsConcrete() && args[0].Source() != v.Source():
		c.split(args[0], p, depth+1) // what is left of T | *default, when T covers the default
	case op == cue.NoOp && v.IncompleteKind() == cue.StructKind:
		p.structs = append(p.structs, v)
	case op == cue.NoOp && v.IncompleteKind() == cue.ListKind:
		p.lists = append(p.lists, v)
	default:
		p.scalars = append(p.scalars, v)
	}
}

// fillsFields reports whether a default holds fields and is not among the alternatives that CUE lists.
// CUE completes a partial input from such a default, and JSON Schema would not.
func fillsFields(marked cue.Value, alternatives []cue.Value) bool {
	fallback, _ := data(marked)
	return holdsFields(fallback) && !slices.ContainsFunc(alternatives, func(alternative cue.Value) bool {
		value, _ := data(alternative)
		return reflect.DeepEqual(value, fallback)
	})
}

func (c *converter) join(v cue.Value, p parts, depth int) object {
	// A choice can evaluate to one constant while another alternative only waits for input.
	if isScalar(v) && len(p.choices) == 0 {
		return c.constant(v)
	}
	var schemas []object
	switch {
	case len(p.structs) > 0 && len(p.lists) > 0, len(p.lists) > 1:
		return c.refuse(v.Pos(), "two list types joined by &")
	case len(p.structs) > 0:
		schemas = append(schemas, c.structure(v, p.structs, depth))
	case len(p.lists) > 0:
		schemas = append(schemas, c.list(p.lists[0], depth))
	}
	for _, choice := range p.choices {
		if choice.IncompleteKind()&(cue.StructKind|cue.ListKind) != 0 && len(p.choices)+len(p.structs)+len(p.lists) > 1 {
			return c.refuse(choice.Pos(), "alternatives with a struct or list among them, joined by & to another struct, list or choice")
		}
		schemas = append(schemas, c.choice(choice, depth))
	}
	for _, scalar := range p.scalars {
		schemas = append(schemas, c.constraint(scalar))
	}
	return intersect(schemas)
}

// scan refuses what makes one part of a value depend on another, which JSON Schema cannot say.
// All that passes is the same for every input, so it may be evaluated now.
func (c *converter) scan(source ast.Node) {
	if source == nil {
		return
	}
	ast.Walk(source, func(n ast.Node) bool {
		if c.scanned[n] {
			return false
		}
		c.scanned[n] = true
		switch n := n.(type) {
		case *ast.Comprehension:
			c.refuse(n.Pos(), "an if or for clause")
			return false
		case *ast.Ident:
			_, topLevel := n.Scope.(*ast.File)
			if _, isLet := n.Node.(*ast.LetClause); isLet {
				c.refuse(n.Pos(), "the let name %s, where a definition would do", n.Name)
			} else if n.Scope != nil && !topLevel && !strings.HasPrefix(n.Name, "#") && !strings.HasPrefix(n.Name, "_") {
				c.refuse(n.Pos(), "a reference to the field %s", n.Name)
			}
		}
		return true
	}, nil)
}

func docOf(v cue.Value) string {
	var texts []string
	for _, group := range v.Doc() {
		texts = append(texts, strings.Join(strings.Fields(group.Text()), " "))
	}
	return strings.Join(texts, " ")
}

func isScalar(v cue.Value) bool {
	return v.IsConcrete() && v.Kind()&(cue.NullKind|cue.BoolKind|cue.NumberKind|cue.StringKind) != 0
}

// data gives a value that is complete once its defaults are taken.
func data(v cue.Value) (tree any, complete bool) {
	if v.Validate(cue.Concrete(true)) != nil {
		return nil, false
	}
	text, err := v.MarshalJSON()
	if err == nil {
		tree, err = jsoncheck.Decode(text)
	}
	return tree, err == nil
}

func (c *converter) constant(v cue.Value) object {
	value, ok := data(v)
	if !ok {
		return c.refuse(v.Pos(), "a value that JSON cannot hold")
	}
	return object{"type": typeName(v.Kind()), "const": value}
}

// intersect joins schemas into one, using allOf only for keywords that clash.
func intersect(schemas []object) object {
	joined := object{}
	var clashes []any
	for _, schema := range schemas {
		for _, keyword := range slices.Sorted(maps.Keys(schema)) {
			value := schema[keyword]
			existing, taken := joined[keyword]
			switch {
			case !taken, keyword == "type" && existing == "number" && value == "integer":
				joined[keyword] = value
			case keyword == "type" && existing == "integer" && value == "number":
			case string(jsoncheck.Encode(existing)) != string(jsoncheck.Encode(value)):
				clashes = append(clashes, object{keyword: value})
			}
		}
	}
	if len(clashes) > 0 {
		existing, _ := joined["allOf"].([]any)
		joined["allOf"] = append(existing, clashes...)
	}
	return joined
}
