package compat

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

type part = jsoncheck.Part

// A set is the parts that judge one value. The empty set accepts anything.
type set []*part

// with adds parts, and those that they bring with them through allOf and $ref.
func (s set) with(parts ...*part) set {
	b := builder{set: slices.Clip(s)}
	b.add(parts...)
	return b.set
}

// A builder grows a set, in linear time however large it gets.
type builder struct {
	set  set
	seen map[*part]bool
}

func (b *builder) add(parts ...*part) {
	const searched = 32
	for _, p := range parts {
		if b.seen == nil && len(b.set) > searched && p != nil {
			b.seen = map[*part]bool{}
			for _, had := range b.set {
				b.seen[had] = true
			}
		}
		if p == nil || b.seen[p] || b.seen == nil && slices.Contains(b.set, p) {
			continue
		}
		if b.set = append(b.set, p); b.seen != nil {
			b.seen[p] = true
		}
		b.add(p.List["allOf"]...)
	}
}

func setOf(parts ...*part) set { return set{}.with(parts...) }

// spread adds the parts that apply in some branch only.
func (s set) spread() set {
	b := builder{set: slices.Clip(s)}
	for i := 0; i < len(b.set); i++ {
		p := b.set[i]
		b.add(slices.Concat(p.List["anyOf"], p.List["oneOf"], conditionalParts(p))...)
	}
	return b.set
}

// breadth is about how many things the validator looks at to judge a value by the set.
func (s set) breadth() (n int) {
	for _, p := range s {
		values, _ := p.Checks["enum"].([]any)
		n += len(values)/8 + 8*(1+len(p.List["anyOf"])+len(p.List["oneOf"]))
	}
	return n
}

func conditionalParts(p *part) []*part {
	found := []*part{p.One["not"], p.One["if"], p.One["then"], p.One["else"]}
	for _, keyword := range []string{"dependentSchemas", "dependencies"} {
		for _, key := range sortedKeys(p.Named[keyword]) {
			found = append(found, p.Named[keyword][key])
		}
	}
	return found
}

// under gives the parts that the set holds under a keyword with one subschema.
func (s set) under(keyword string) set {
	var found builder
	for _, p := range s {
		found.add(p.One[keyword])
	}
	return found.set
}

func (s set) any(test func(*part) bool) bool { return slices.ContainsFunc(s, test) }

func (s set) id() string {
	var id []byte
	for _, p := range s {
		id = append(strconv.AppendInt(id, int64(p.Index), 36), ',')
	}
	return string(id)
}

// path is where the set's first part is written.
func (s set) path(more ...string) []string {
	if len(s) == 0 {
		return nil
	}
	return extend(s[0].Path, more...)
}

// names lists, sorted, the keys that the set holds under a keyword such as properties.
func (s set) names(keyword string) (names []string) {
	for _, p := range s {
		names = slices.AppendSeq(names, maps.Keys(p.Named[keyword]))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// property gives the subschemas that declare a key by name.
func (s set) property(key string) set {
	var found builder
	for _, p := range s {
		found.add(p.Named["properties"][key])
	}
	return found.set
}

func (s set) required() (keys []string) {
	for _, p := range s {
		keys = append(keys, stringsOf(p.Checks["required"])...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (s set) requires(key string) bool {
	return s.any(func(p *part) bool {
		keys, _ := p.Checks["required"].([]any)
		return slices.Contains(keys, any(key))
	})
}

// defaults lists the distinct values that may be filled in for an absent key.
func (s set) defaults(key string) (values []any) {
	for _, p := range s.property(key) {
		if len(p.Default) > 0 && !containsValue(values, p.Default[0]) {
			values = append(values, p.Default[0])
		}
	}
	return values
}

// values lists a superset of what the set accepts, if an enum, a const or its types make that finite.
func (s set) values() (values []any, finite bool) {
	for _, p := range s {
		if value, ok := p.Checks["const"]; ok {
			return []any{value}, true
		}
		if items, ok := p.Checks["enum"].([]any); ok {
			return items, true
		}
	}
	return []any{nil, true, false}, s.kinds()&^(nulls|booleans) == 0
}

// mayAdmit reports whether no part refuses the value.
func (s set) mayAdmit(value any) bool {
	return !s.any(func(p *part) bool { return p.Judge(value) == jsoncheck.Refused })
}

// kinds is a set of JSON types, in which integers and the other numbers are apart.
type kinds uint8

const (
	strs kinds = 1 << iota
	integers
	fractions
	booleans
	objects
	arrays
	nulls

	numbers  = integers | fractions
	allKinds = nulls<<1 - 1
)

func kindsNamed(typeName string) kinds {
	if typeName == "number" {
		return numbers
	}
	return 1 << slices.Index([]string{"string", "integer", "", "boolean", "object", "array", "null"}, typeName)
}

func kindsOf(p *part) (k kinds) {
	types, typed := p.Checks["type"]
	if !typed && !p.Never {
		return allKinds
	}
	for _, typeName := range stringsOf(types) {
		k |= kindsNamed(typeName)
	}
	return k
}

func (s set) kinds() kinds {
	k := allKinds
	for _, p := range s {
		k &= kindsOf(p)
	}
	return k
}

func kindOf(value any) kinds {
	switch v := value.(type) {
	case string:
		return strs
	case json.Number:
		if rational(v).IsInt() {
			return integers
		}
		return fractions
	case bool:
		return booleans
	case map[string]any:
		return objects
	case []any:
		return arrays
	}
	return nulls
}

func (k kinds) each() (single []kinds) {
	for bit := strs; bit <= nulls; bit <<= 1 {
		if k&bit != 0 {
			single = append(single, bit)
		}
	}
	return single
}

// rational reads a JSON number, and gives nil for anything else.
func rational(value any) *big.Rat {
	number, _ := value.(json.Number)
	exact, _ := new(big.Rat).SetString(string(number))
	return exact
}

// stringsOf reads a string, or a list of them.
func stringsOf(value any) (texts []string) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if s, ok := item.(string); ok {
			texts = append(texts, s)
		}
	}
	return texts
}

func containsValue(values []any, value any) bool {
	wanted := text(value)
	return slices.ContainsFunc(values, func(v any) bool { return text(v) == wanted })
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
