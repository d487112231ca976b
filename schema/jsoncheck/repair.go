package jsoncheck

import "slices"

// Repair corrects two slips that models make in arguments, wherever the schema would refuse them: null for an optional
// property that is meant to be absent, and JSON inside a string, such as "40", where no string is allowed.
// It returns args itself if it finds neither. The result is still to be checked.
func (s *Schema) Repair(args []byte) []byte {
	release, err := s.reserveTree(args)
	if err != nil {
		return args
	}
	defer release()
	tree, err := Decode(args)
	members, isObject := tree.(map[string]any)
	if err != nil || !isObject {
		return args
	}
	p := s.borrow()
	defer s.giveBack(p)
	r := repairer{meter: &p.meter}
	repair := func() bool {
		root := p.nodes[0].applied()
		// What one alternative refuses may be right for another, so that is touched only if the rest is not enough.
		if r.members(root, members, 0); !mayAccept(root, members) {
			r.inAlternatives = true
			r.members(root, members, 0)
		}
		return r.changed
	}
	if !safely(repair) {
		return args
	}
	return Encode(members)
}

type repairer struct {
	meter *meter
	// inAlternatives also repairs the values that only some branch of a choice judges.
	inAlternatives bool
	changed        bool
}

func (r *repairer) reaches(set []applied) bool {
	return slices.ContainsFunc(set, func(a applied) bool { return a.sure || r.inAlternatives })
}

func (r *repairer) value(set []applied, value any, depth int) any {
	if !r.reaches(set) || depth > MaxDepth {
		return value
	}
	switch v := value.(type) {
	case string:
		types := typesOf(set)
		if len(types) == 0 || slices.Contains(types, "string") || mayAccept(set, v) {
			break
		}
		inner, err := Decode([]byte(v))
		kind := typeOf(inner)
		if err == nil && (slices.Contains(types, kind) || kind == "number" && slices.Contains(types, "integer")) {
			r.changed = true
			return r.value(set, inner, depth)
		}
	case []any:
		for i := range v {
			v[i] = r.value(item(set, i), v[i], depth+1)
		}
	case map[string]any:
		r.members(set, v, depth)
	}
	return value
}

func (r *repairer) members(set []applied, members map[string]any, depth int) {
	for key, value := range members {
		judges, declared := member(set, key, r.meter)
		if !r.reaches(judges) {
			continue
		}
		required := slices.ContainsFunc(set, func(a applied) bool { return a.sure && slices.Contains(a.Required, key) })
		if value == nil && declared && !required && !mayAccept(judges, nil) {
			delete(members, key)
			r.changed = true
		} else {
			members[key] = r.value(judges, value, depth+1)
		}
	}
}

// mayAccept reports whether a value passes the nodes that surely judge it or, if there are none, any that may.
func mayAccept(set []applied, value any) bool {
	accepts := func(a applied) bool { return a.Validate(value) == nil }
	if !slices.ContainsFunc(set, func(a applied) bool { return a.sure }) {
		return slices.ContainsFunc(set, accepts)
	}
	return !slices.ContainsFunc(set, func(a applied) bool { return a.sure && !accepts(a) })
}
