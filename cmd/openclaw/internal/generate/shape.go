package generate

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

type part = jsoncheck.Part

// A shape is the subschemas that surely judge one value. A Go type that holds all that they allow
// holds every valid value, whatever else the schema asks.
type shape []*part

func outline(text json.RawMessage) (shape, error) {
	tree, err := jsoncheck.Decode(text)
	if err != nil {
		return nil, err
	}
	parts, err := jsoncheck.Outline(tree)
	if err != nil {
		return nil, err
	}
	return shape{}.with(parts[0]), nil
}

// with adds parts, and those that they bring through allOf and $ref.
func (s shape) with(parts ...*part) shape {
	for _, p := range parts {
		if p != nil && !slices.Contains(s, p) {
			s = append(slices.Clip(s), p).with(p.List["allOf"]...)
		}
	}
	return s
}

// kinds is a set of JSON types, in which integers and the other numbers are apart.
type kinds uint8

const (
	nulls kinds = 1 << iota
	booleans
	texts
	integers
	fractions
	arrays
	objects

	numbers  = integers | fractions
	anyKinds = objects<<1 - 1
)

var kindsByName = map[any]kinds{
	"null": nulls, "boolean": booleans, "string": texts, "integer": integers, "number": numbers,
	"array": arrays, "object": objects,
}

func kindOf(value any) kinds {
	switch value.(type) {
	case nil:
		return nulls
	case bool:
		return booleans
	case string:
		return texts
	case json.Number:
		return numbers // without the type integer, the host passes 1.0 on as it was written
	case []any:
		return arrays
	}
	return objects
}

// kinds gives the types that a value may have.
func (s shape) kinds() kinds {
	allowed := anyKinds
	for _, p := range s {
		if p.Never {
			return 0
		}
		switch named := p.Checks["type"].(type) {
		case string:
			allowed &= kindsByName[named]
		case []any:
			allowed &= union(named, func(name any) kinds { return kindsByName[name] })
		}
		if values := valuesOf(p); values != nil {
			allowed &= union(values, kindOf)
		}
		for _, branches := range choicesOf(p) {
			allowed &= union(branches, func(branch *part) kinds { return shape{}.with(branch).kinds() })
		}
	}
	return allowed
}

func union[T any](items []T, of func(T) kinds) (all kinds) {
	for _, item := range items {
		all |= of(item)
	}
	return all
}

func choicesOf(p *part) [][]*part {
	return slices.DeleteFunc([][]*part{p.List["anyOf"], p.List["oneOf"]}, func(list []*part) bool { return list == nil })
}

func valuesOf(p *part) []any {
	if value, fixed := p.Checks["const"]; fixed {
		return []any{value}
	}
	values, _ := p.Checks["enum"].([]any)
	return values
}

// narrowed adds each alternative that is the only one for a value of this kind, as in "an object or null".
// several reports that some choice is still open.
func (s shape) narrowed(kind kinds) (_ shape, several bool) {
	for i := 0; i < len(s); i++ {
		for _, branches := range choicesOf(s[i]) {
			branches = slices.DeleteFunc(slices.Clone(branches), func(p *part) bool { return shape{}.with(p).kinds()&kind == 0 })
			if len(branches) == 1 {
				s = s.with(branches[0])
			}
			several = several || len(branches) > 1
		}
	}
	return s, several
}

// values lists what an enum, a const or a choice of them allows. It is nil if there is no such list.
func (s shape) values() []any {
	for _, p := range s {
		if values := valuesOf(p); values != nil {
			return values
		}
		for _, branches := range choicesOf(p) {
			var all []any
			if !slices.ContainsFunc(branches, func(branch *part) bool {
				values := shape{}.with(branch).values()
				all = append(all, values...)
				return values == nil
			}) {
				return all
			}
		}
	}
	return nil
}

func (s shape) refuses(value any) bool {
	return slices.ContainsFunc(s, func(p *part) bool { return p.Judge(value) == jsoncheck.Refused })
}

func (s shape) description() string {
	for _, p := range s {
		if text, _ := p.Notes["description"].(string); text != "" {
			return text
		}
	}
	return ""
}

// under gives the subschemas that s holds under a keyword such as items.
func (s shape) under(keyword string) (found shape) {
	for _, p := range s {
		found = found.with(p.One[keyword])
	}
	return found
}

func (s shape) properties() []string {
	names := map[string]bool{}
	for _, p := range s {
		for name := range p.Named["properties"] {
			names[name] = true
		}
	}
	return sortedKeys(names)
}

func (s shape) property(key string) (found shape) {
	for _, p := range s {
		found = found.with(p.Named["properties"][key])
	}
	return found
}

func (s shape) requires(key string) bool {
	return slices.ContainsFunc(s, func(p *part) bool {
		required, _ := p.Checks["required"].([]any)
		return slices.Contains(required, any(key))
	})
}

// otherKeys judges the keys that are not properties. Parts with patterns are left out, which only allows more.
func (s shape) otherKeys() shape {
	plain := slices.DeleteFunc(slices.Clone(s), func(p *part) bool { return p.Named["patternProperties"] != nil })
	return plain.under("additionalProperties")
}

func (s shape) closed() bool { return s.otherKeys().kinds() == 0 }

func (s shape) isTuple() bool {
	return slices.ContainsFunc(s, func(p *part) bool { return p.List["prefixItems"] != nil })
}

// defaultValue is what the host puts in place of an absent property of this shape.
func (s shape) defaultValue() (value any, found bool) {
	for _, p := range s {
		if p.Default != nil {
			return p.Default[0], true
		}
	}
	return nil, false
}

// identity is the same for shapes that differ only in the references that lead to them.
func (s shape) identity() string {
	var indexes []int
	for _, p := range s {
		if len(p.Checks)+len(p.One)+len(p.Named) > 0 || p.List["prefixItems"] != nil || len(choicesOf(p)) > 1 {
			indexes = append(indexes, p.Index)
		}
	}
	slices.Sort(indexes)
	return fmt.Sprint(indexes)
}

// definition is the key under $defs that the shape comes from, if any.
func (s shape) definition() string {
	for _, p := range s {
		if len(p.Path) == 2 && (p.Path[0] == "$defs" || p.Path[0] == "definitions") {
			return p.Path[1]
		}
	}
	return ""
}
