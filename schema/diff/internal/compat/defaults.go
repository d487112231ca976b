package compat

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// A defaultsWalk completes a proof. That showed that an input with the old defaults passes the
// new schema; this shows that it still does once the new defaults stand in their place.
type defaultsWalk struct {
	*prover
	seen    map[string]bool
	doubts  []doubt
	changed []Finding
}

// walk visits each place where defaults apply. They come from oldFill and newFill: the goal's two sides also hold
// sole branches, which judge a value and give it no default. watcher is a keyword further up whose verdict
// may depend on what is here.
func (w *defaultsWalk) walk(g goal, oldFill, newFill set, watcher string) {
	id := fmt.Sprintln(g.old.id(), g.new.id(), oldFill.id(), newFill.id(), g.known.id(), watcher, g.grouped, len(g.trail) == 0)
	if w.seen[id] || len(oldFill)+len(newFill) == 0 || w.spent(len(g.old)+len(g.new)) {
		return
	}
	w.seen[id] = true
	for _, kind := range (g.kinds() & (objects | arrays)).each() {
		g := g
		g.old, g.new = g.old.withSoleBranches(kind), g.new.withSoleBranches(kind)
		for _, to := range steps(slices.Concat(g.old, g.new), kind) {
			if to.kind == toProperty {
				w.compare(g, to, oldFill, newFill, watcher)
			}
			if to.overlaps {
				watcher = cmp.Or(watcher, "patternProperties")
			}
			inner := w.descend(g, to)
			if inner.kinds()&(objects|arrays) == 0 || w.unclaimed(g, to) {
				continue
			}
			// A key that one pattern matches gets the defaults of additionalProperties only if no other pattern does.
			for _, r := range [][2]reach{{surely, possibly}, {surely, surely}, {possibly, possibly}} {
				oldInner, newInner := w.judges(oldFill, to, r[0]), w.judges(newFill, to, r[1])
				w.walk(inner, oldInner, newInner, cmp.Or(watcher, watcherOf(g.new, to, false)))
			}
		}
	}
}

func (s set) withSoleBranches(kind kinds) set {
	for i := 0; i < len(s); i++ {
		s = s.with(soleBranch(s[i].List["anyOf"], kind), soleBranch(s[i].List["oneOf"], kind))
	}
	return s
}

func (w *defaultsWalk) compare(g goal, to step, oldFill, newFill set, watcher string) {
	before, after := oldFill.defaults(to.key), newFill.defaults(to.key)
	if before == nil && after == nil {
		return
	}
	inner, filling := w.descend(g, to), w.judges(newFill, to, possibly)
	doubt := func(format string, args ...any) {
		d := g.doubt(OtherwiseNarrowed, g.new.property(to.key).or(g.new).first(), "default", format, args...)
		d.key, d.part = []string{to.key}, nil
		w.doubts = append(w.doubts, d)
	}
	if slices.ContainsFunc(after, func(value any) bool { return !jsoncheck.Fits(value, filling, inner.new) }) {
		doubt("%s has a default that the schema refuses")
	}
	if text(before) == text(after) && len(after) <= 1 {
		return
	}
	if len(g.old.property(to.key)) > 0 && len(g.new.property(to.key)) > 0 && text(before) != text(after) {
		message := name(inner.place()) + " no longer has a default"
		if after != nil {
			message = diag.Sayf("%s now defaults to %s", name(inner.place()), text(after[0]))
		} else if g.new.defaults(to.key) != nil {
			message += ", since none is applied inside anyOf or oneOf"
		}
		if before != nil {
			message += diag.Sayf("; it was %s", text(before[0]))
		}
		w.changed = append(w.changed, Finding{Kind: DefaultChanged, Path: g.new.property(to.key).path("default"), Place: inner.place(), Message: message})
	}
	if i := slices.IndexFunc(g.new, func(p *part) bool { return set{p}.requires(to.key) }); i >= 0 && after == nil {
		w.doubts = append(w.doubts, g.missing(g.new[i], to.key))
	} else if watcher = cmp.Or(watcher, watcherOf(g.new, to, before == nil || after == nil)); watcher != "" {
		doubt("the default of %s differs, and the %s around it may then refuse the input", watcher)
	}
}

// watcherOf names a keyword, other than the member's own schema, whose verdict may depend on
// the member that a step leads to: on its value or, with presence set, on whether it is there.
func watcherOf(s set, to step, presence bool) string {
	whole := []string{"enum", "const", "unevaluatedProperties"}
	inBranch := []string{"additionalProperties", "patternProperties"}
	holder := objects
	switch {
	case to.intoArray():
		holder = arrays
		whole, inBranch = []string{"enum", "const", "unevaluatedItems", "uniqueItems", "contains"}, []string{"items", "prefixItems"}
	case to.kind != toProperty:
		inBranch = append(inBranch, "properties")
	case presence:
		whole = append(whole, "minProperties", "maxProperties", "propertyNames", "dependentRequired", "dependentSchemas", "dependencies")
	}
	for _, p := range s {
		if i := slices.IndexFunc(whole, func(keyword string) bool {
			return hasAny(p, keyword) && (keyword != "unevaluatedProperties" || to.kind != toProperty || len(setOf(p).property(to.key)) == 0)
		}); i >= 0 {
			return whole[i]
		}
		// A sole branch is in s already, and the others of its union have no say.
		others := conditionalParts(p)
		for _, choices := range [][]*part{p.List["anyOf"], p.List["oneOf"]} {
			if soleBranch(choices, holder) == nil {
				others = append(others, choices...)
			}
		}
		if setOf(others...).spread().any(func(branch *part) bool {
			return hasAny(branch, whole...) || hasAny(branch, inBranch...) || to.kind == toProperty && namesKey(branch, to.key)
		}) {
			keywords := []string{"anyOf", "oneOf", "not", "if", "dependentSchemas", "dependencies"}
			return keywords[slices.IndexFunc(keywords, func(keyword string) bool { return hasAny(p, keyword) })]
		}
	}
	return ""
}

func (s set) or(other set) set {
	if len(s) == 0 {
		return other
	}
	return s
}

func (s set) first() *part {
	if len(s) == 0 {
		return nil
	}
	return s[0]
}
