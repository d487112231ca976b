package compat

import (
	"fmt"
	"maps"
	"slices"

	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// A prover shows that what passes one schema passes another.
type prover struct {
	from, to document
	budget   *Budget
	steps    int
	// gaveUp voids the proof.
	gaveUp bool
	// granted holds the goals that are proved or being proved: meeting one of the latter again,
	// deeper in the input, is induction. order lists them, for taking back what rested on a goal that fails.
	granted map[string]bool
	order   []string
	// failed holds the doubts about each goal that has some, with trails that start at the goal.
	failed map[string][]doubt
	alike  map[[2]*part]bool
	scopes map[string]*scope
	// unions are known by their first branch.
	unions map[*part]*union
	texts  map[*part]string
}

func newProver(from, to document, budget *Budget) *prover {
	return &prover{from: from, to: to, budget: budget,
		granted: map[string]bool{}, failed: map[string][]doubt{}, alike: map[[2]*part]bool{},
		scopes: map[string]*scope{}, unions: map[*part]*union{}, texts: map[*part]string{}}
}

// A goal is to show that a value which passes old passes new.
type goal struct {
	old, new set
	// only narrows the value's types, beyond what old says.
	only kinds
	// filled is set where new's defaults apply: everywhere but in a branch.
	filled bool
	// Keys of which known says nothing are taken to be absent. With no scope, nothing is.
	known *scope
	// grouped is set below a step to many keys or items, where known also holds the parts of their neighbours.
	grouped bool
	// trail is the way here from the root of the input.
	trail []passage
}

// A passage is a step, with the goal that it was taken from.
type passage struct {
	step
	old, new set
}

func (g goal) kinds() kinds { return g.only & g.old.kinds() }

// exactly is a goal that is part of a larger argument, and so may assume nothing.
func exactly(from, to set) goal { return goal{old: from, new: to, only: allKinds} }

const tooIntricate = "%s has a schema too intricate to compare within the limits"

// run gives what stands in the way of the whole proof, and the defaults that differ.
func (pr *prover) run() ([]doubt, []Finding) {
	from, to := setOf(pr.from.parts[0]), setOf(pr.to.parts[0])
	root := goal{old: from, new: to, only: objects, filled: true, known: pr.scopeOf(from.spread())}
	doubts := pr.prove(root)
	for i, d := range doubts {
		doubts[i] = d.worded()
	}
	defaults := defaultsWalk{prover: pr, seen: map[string]bool{}}
	defaults.walk(root, root.old, root.new, "")
	doubts = append(doubts, defaults.doubts...)
	if pr.gaveUp {
		doubts = []doubt{root.doubt(Undecided, to[0], "", tooIntricate)}
	}
	return distinct(doubts), defaults.changed
}

func (pr *prover) holds(g goal) bool { return len(pr.prove(g)) == 0 }

// prove gives the doubts that remain about a goal; none is a proof.
func (pr *prover) prove(g goal) []doubt {
	id := fmt.Sprint(g.old.id(), "|", g.new.id(), "|", g.known.id(), "|", g.only, g.filled, g.grouped, len(g.trail) == 0)
	if g.kinds() == 0 || pr.granted[id] || pr.spent(len(g.old)*len(g.new)) {
		return nil
	}
	if pr.failed[id] == nil {
		mark := len(pr.order)
		pr.granted[id], pr.order = true, append(pr.order, id)
		doubts := distinct(pr.attempt(g))
		if len(doubts) == 0 {
			return nil
		}
		for _, rested := range pr.order[mark:] {
			delete(pr.granted, rested)
		}
		for i := range doubts {
			doubts[i].trail = doubts[i].trail[len(g.trail):]
		}
		pr.order, pr.failed[id] = pr.order[:mark], doubts
	}
	doubts := slices.Clone(pr.failed[id])
	for i := range doubts {
		doubts[i].trail = extend(g.trail, doubts[i].trail...)
	}
	return doubts
}

func (pr *prover) attempt(g goal) []doubt {
	demands := slices.DeleteFunc(slices.Clone(g.new), func(p *part) bool {
		return g.old.any(func(had *part) bool { return pr.same(had, p) })
	})
	if len(demands) == 0 {
		return nil
	}
	if values, finite := g.old.values(); finite {
		// The validator would try every branch of a union for each value.
		if demands.any(hasLargeUnion) {
			few := g
			few.only = 0
			for _, value := range values {
				few.only |= g.only & kindOf(value)
			}
			if len(pr.keywords(few, demands)) == 0 {
				return nil
			}
		}
		return pr.tryEach(g, values)
	}
	doubts := pr.keywords(g, demands)
	if choices := g.old.openChoice(); len(doubts) > 0 && choices != nil {
		doubts = nil
		for _, choice := range choices {
			narrowed := g
			narrowed.old = g.old.with(choice)
			doubts = append(doubts, pr.prove(narrowed)...)
		}
	}
	return doubts
}

// openChoice gives the branches of an anyOf or oneOf of which the set holds none yet.
func (s set) openChoice() []*part {
	for _, p := range s {
		for _, choices := range [][]*part{p.List["anyOf"], p.List["oneOf"]} {
			if len(choices) > 0 && !slices.ContainsFunc(choices, func(choice *part) bool { return slices.Contains(s, choice) }) {
				return choices
			}
		}
	}
	return nil
}

// tryEach asks the validator about each of the few values that old accepts.
func (pr *prover) tryEach(g goal, values []any) []doubt {
	var lost []any
	var judge *part
	for _, value := range values {
		if pr.spent(g.new.breadth()) || kindOf(value)&g.only == 0 {
			continue
		}
		i := slices.IndexFunc(g.new, func(p *part) bool { return p.Judge(value) != jsoncheck.Admitted })
		if i >= 0 && !pr.spent(g.old.breadth()) && g.old.mayAdmit(value) {
			lost, judge = append(lost, value), g.new[i]
		}
	}
	if lost == nil {
		return nil
	}
	d := g.doubt(EnumNarrowed, judge, "enum", "%s no longer accepts %s", listValues(lost))
	switch {
	case g.new.kinds() == 0:
		d = g.forbidden()
	case !slices.ContainsFunc(lost, func(value any) bool { return kindOf(value)&g.new.kinds() != 0 }):
		d.kind, d.keyword = TypeNarrowed, "type"
	case hasAny(judge, "anyOf", "oneOf"):
		d.kind = AlternativesNarrowed
	}
	d.try = lost
	return []doubt{d}
}

// keywords proves the goal one keyword of the new parts at a time.
func (pr *prover) keywords(g goal, demands set) (doubts []doubt) {
	if g.new.kinds() == 0 {
		return []doubt{g.forbidden()}
	}
	for _, p := range demands {
		if lost := g.kinds() &^ kindsOf(p); lost != 0 {
			doubts = append(doubts, g.doubt(TypeNarrowed, p, "type", "%s must now be of type %s", diag.Series(stringsOf(p.Checks["type"]), "or")))
			g.only &^= lost
		}
	}
	if g.kinds() == 0 {
		return doubts
	}
	for _, p := range demands {
		doubts = slices.Concat(doubts, g.limits(p), pr.objectKeywords(g, p), pr.alternatives(g, p), pr.conditions(g, p))
	}
	for _, to := range steps(slices.Concat(g.old, g.new), g.kinds()) {
		if len(pr.judges(g.new, to, possibly)) > 0 && !pr.unclaimed(g, to) {
			doubts = append(doubts, pr.prove(pr.descend(g, to))...)
		}
	}
	return doubts
}

// unclaimed reports whether a step leads to a key that callers are assumed not to have sent.
func (pr *prover) unclaimed(g goal, to step) bool {
	if to.kind != toProperty || g.known == nil {
		return false
	}
	// A schema that names a key only to forbid it expects that someone sends it.
	if declared := g.new.property(to.key); len(declared) == 0 || declared.kinds() == 0 || !pr.silentOn(g.known, to.key) {
		return false
	}
	// Below the root, an object that lists no properties is a map, and any key is fair.
	lists := func(p *part) bool { return hasAny(p, "properties") }
	if g.grouped {
		return g.old.spread().any(func(p *part) bool { return lists(p) && slices.Contains(g.known.set, p) })
	}
	return len(g.trail) == 0 || g.known.any(lists)
}

func (pr *prover) descend(g goal, to step) goal {
	inner := goal{
		old: pr.judges(g.old, to, surely), new: pr.judges(g.new, to, possibly), only: allKinds,
		filled: g.filled && !to.overlaps, trail: extend(g.trail, passage{to, g.old, g.new}),
		grouped: g.grouped || to.kind != toProperty && to.kind != toItem,
	}
	if g.known != nil {
		inner.known = pr.scopeBelow(g.known, to)
	}
	return inner
}

// objectKeywords proves what a part demands of an object's keys.
func (pr *prover) objectKeywords(g goal, p *part) (doubts []doubt) {
	if g.kinds()&objects == 0 {
		return nil
	}
	required := g.old.required()
	for _, key := range stringsOf(p.Checks["required"]) {
		if _, had := slices.BinarySearch(required, key); !had && (!g.filled || g.new.defaults(key) == nil) {
			doubts = append(doubts, g.missing(p, key))
		}
	}
	absent := func(key string) bool {
		return pr.judges(g.old, step{key: key}, surely).kinds() == 0 || pr.unclaimed(g, step{key: key})
	}
	needs, _ := p.Checks["dependentRequired"].(map[string]any)
	for _, trigger := range sortedKeys(needs) {
		given := append(slices.Clone(required), trigger)
		for _, had := range g.old {
			needed, _ := had.Checks["dependentRequired"].(map[string]any)
			given = append(given, stringsOf(needed[trigger])...)
		}
		for _, key := range stringsOf(needs[trigger]) {
			if !slices.Contains(given, key) && !absent(trigger) {
				doubts = append(doubts, g.doubt(RequiredAdded, p, "dependentRequired", "%s must now have %q whenever it has %q", key, trigger))
			}
		}
	}
	for _, keyword := range []string{"dependentSchemas", "dependencies"} {
		for _, trigger := range sortedKeys(p.Named[keyword]) {
			given := g.old
			for _, had := range g.old {
				given = given.with(had.Named[keyword][trigger])
			}
			if !absent(trigger) && !pr.holds(g.within(given, p.Named[keyword][trigger])) {
				doubts = append(doubts, g.doubt(OtherwiseNarrowed, p, keyword, "%s has new rules for when it has %q", trigger))
			}
		}
	}
	if names := p.One["propertyNames"]; names != nil {
		keys := exactly(g.old.under("propertyNames"), setOf(names))
		if keys.only = strs; !pr.holds(keys) {
			doubts = append(doubts, g.doubt(OtherwiseNarrowed, p, "propertyNames", "%s has new rules for the names of its keys"))
		}
	}
	return doubts
}

// same reports whether two parts judge alike because they are alike, all the way down.
func (pr *prover) same(a, b *part) bool {
	if known, ok := pr.alike[[2]*part{a, b}]; ok {
		return known
	}
	assumed := map[[2]*part]bool{}
	var same func(a, b *part) bool
	same = func(a, b *part) bool {
		pair := [2]*part{a, b}
		if known, ok := pr.alike[pair]; ok || assumed[pair] {
			return known || !ok
		}
		assumed[pair] = true
		if a.Never == b.Never && text(a.Checks) == text(b.Checks) && maps.EqualFunc(a.One, b.One, same) &&
			maps.EqualFunc(a.List, b.List, func(x, y []*part) bool { return slices.EqualFunc(x, y, same) }) &&
			maps.EqualFunc(a.Named, b.Named, func(x, y map[string]*part) bool { return maps.EqualFunc(x, y, same) }) {
			return true
		}
		pr.alike[pair] = false
		return false
	}
	if !same(a, b) {
		return false
	}
	maps.Copy(pr.alike, assumed)
	return true
}
