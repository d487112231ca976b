package jsoncheck

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxNestedDefaults bounds what one default may grow to through the defaults inside it.
const maxNestedDefaults = 10_000

// A defaulter prepares a tree for validation. It adds defaults, respells integers,
// and finds keys that only look like a declared property.
//
// Defaults come from the schemas that surely apply (through properties, items, $ref and allOf),
// never from a branch such as anyOf, and an absent object is not made up for the sake of its members.
type defaulter struct {
	meter     *meter
	exactCase bool
	changed   bool
	problems  Problems
	// inDefault is set below a value that came from a default, and nested counts the defaults added there.
	inDefault bool
	nested    int
}

func (s *defaulter) applyDefaults(set []applied, value any, depth int) any {
	if len(set) == 0 {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		s.applyToMembers(set, v, depth+1)
		s.addDefaults(set, v, depth+1)
	case []any:
		for i := range v {
			before := len(s.problems)
			if v[i] = s.applyDefaults(item(set, i), v[i], depth+1); len(s.problems) > before {
				s.nest(before, strconv.Itoa(i))
			}
		}
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") && slices.ContainsFunc(set, func(a applied) bool { return slices.Contains(a.Types, "integer") }) {
			if plain := CanonicalNumber(v); !strings.ContainsAny(string(plain), ".e") {
				s.changed = true
				return plain
			}
		}
	}
	return value
}

func (s *defaulter) applyToMembers(set []applied, members map[string]any, depth int) {
	for key, value := range members {
		judges, declared := member(set, key, s.meter)
		before := len(s.problems)
		if s.exactCase && !declared {
			s.checkCase(set, key)
		}
		settled := s.applyDefaults(judges, value, depth)
		if number, ok := settled.(json.Number); ok && number != value {
			members[key] = settled
		}
		s.nest(before, key)
	}
}

// nest puts step before the path of each problem from this index on.
func (s *defaulter) nest(from int, step string) {
	for i := from; i < len(s.problems); i++ {
		s.problems[i].Path = slices.Insert(s.problems[i].Path, 0, strings.Clone(step))
	}
}

func (s *defaulter) checkCase(set []applied, key string) {
	var meant []string
	for _, a := range set {
		for name := range a.properties {
			if strings.EqualFold(name, key) {
				meant = append(meant, name)
			}
		}
	}
	if len(meant) > 0 {
		s.problems = append(s.problems, unknownKey(nil, fmt.Sprintf("did you mean %q?", slices.Min(meant))))
	}
}

func (s *defaulter) addDefaults(set []applied, members map[string]any, depth int) {
	for _, a := range set {
		if !a.sure {
			continue
		}
		for _, name := range a.defaultedProperties() {
			if _, present := members[name]; !present {
				value, _ := a.properties[name].fallback()
				judges, _ := member(set, name, s.meter)
				members[name] = s.applyInDefault(judges, value, depth)
			}
		}
	}
}

func (s *defaulter) applyInDefault(judges []applied, value any, depth int) any {
	s.meter.tick()
	outer := s.inDefault
	if s.nested++; !outer {
		s.nested = 0
	}
	if s.nested > maxNestedDefaults || depth > MaxDepth {
		panic(overLimit(fmt.Sprintf("the schema's defaults nest past the limit of %d levels or %d values", MaxDepth, maxNestedDefaults)))
	}
	s.changed, s.inDefault = true, true
	value = s.applyDefaults(judges, clone(value), depth)
	s.inDefault = outer
	return value
}
