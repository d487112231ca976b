package compat

import "slices"

// A step leads from an object or an array to some of what it holds.
type step struct {
	kind stepKind
	// key is a property's name or a pattern, and index an item's.
	key   string
	index int
	// overlaps is set when a key that this step leads to may be reached by another step too.
	overlaps bool
}

type stepKind int

const (
	toProperty stepKind = iota
	toPatterned
	toOtherKeys
	toItem
	toOtherItems // from index on
)

func (s step) intoArray() bool { return s.kind >= toItem }

// steps divides the keys and items of a value into groups that these parts treat alike.
func steps(parts set, k kinds) (found []step) {
	if k&objects != 0 {
		for _, key := range parts.names("properties") {
			found = append(found, step{kind: toProperty, key: key})
		}
		patterns := parts.names("patternProperties")
		for _, pattern := range patterns {
			found = append(found, step{kind: toPatterned, key: pattern, overlaps: len(patterns) > 1})
		}
		if len(parts.under("additionalProperties")) > 0 {
			found = append(found, step{kind: toOtherKeys})
		}
	}
	if k&arrays != 0 {
		tuple := 0
		for _, p := range parts {
			tuple = max(tuple, len(p.List["prefixItems"]))
		}
		for i := range tuple {
			found = append(found, step{kind: toItem, index: i})
		}
		if len(parts.under("items")) > 0 {
			found = append(found, step{kind: toOtherItems, index: tuple})
		}
	}
	return found
}

// A reach says which judges to give where it is not known whether a key matches a pattern.
type reach bool

const (
	surely   reach = false // for what the old schema lets us assume
	possibly reach = true  // for what the new schema demands
)

// judges gives the parts that judge what a step leads to.
func (pr *prover) judges(s set, to step, r reach) set {
	var found builder
	for _, p := range s {
		patterns := p.Named["patternProperties"]
		switch {
		case to.kind == toProperty:
			judges, ok := p.Member(to.key)
			pr.gaveUp = pr.gaveUp || !ok
			found.add(judges...)
		case to.kind == toPatterned && patterns[to.key] != nil:
			found.add(patterns[to.key])
		case to.kind == toPatterned && len(patterns) > 0 && r == surely:
		case !to.intoArray():
			found.add(p.One["additionalProperties"])
		case to.index < len(p.List["prefixItems"]):
			found.add(p.List["prefixItems"][to.index])
		default:
			found.add(p.One["items"])
		}
	}
	return found.set
}

// mayJudge is judges for a set in which not every part applies, taking any key to match any pattern.
func (pr *prover) mayJudge(s set, to step) set {
	found := builder{set: pr.judges(s, to, possibly)}
	for _, p := range s {
		switch to.kind {
		case toPatterned, toOtherKeys:
			for _, keyword := range []string{"properties", "patternProperties"} {
				for _, key := range sortedKeys(p.Named[keyword]) {
					found.add(p.Named[keyword][key])
				}
			}
		case toOtherItems:
			found.add(p.List["prefixItems"]...)
		}
	}
	// The schema false says nothing of what lies below it, and each closed branch has one.
	return slices.DeleteFunc(found.set, func(p *part) bool { return p.Never }).spread()
}

// saysNothingOf reports whether no part names the key, or has a rule that it would fall under, even one that welcomes it.
func (pr *prover) saysNothingOf(s set, key string) bool {
	return len(pr.judges(s, step{key: key}, possibly)) == 0 && !s.any(func(p *part) bool {
		return namesKey(p, key) || p.Written["additionalProperties"] == true || hasAny(p, "enum", "const", "unevaluatedProperties", "propertyNames", "minProperties")
	})
}

func namesKey(p *part, key string) bool {
	needs, _ := p.Checks["dependentRequired"].(map[string]any)
	for trigger, needed := range needs {
		if trigger == key || slices.Contains(stringsOf(needed), key) {
			return true
		}
	}
	return p.Named["properties"][key] != nil || p.Named["dependentSchemas"][key] != nil || p.Named["dependencies"][key] != nil ||
		set{p}.requires(key)
}

func acceptsAll(p *part) bool {
	return !p.Never && len(p.Checks)+len(p.One)+len(p.List)+len(p.Named) == 0
}

func hasAny(p *part, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool {
		_, checked := p.Checks[keyword]
		return checked || p.One[keyword] != nil || p.List[keyword] != nil || p.Named[keyword] != nil
	})
}
