package compat

import (
	"slices"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// within is the goal of meeting one branch of the new schema, given some old parts.
func (g goal) within(given set, branch *part) goal {
	g.old, g.new, g.filled = given, setOf(branch), false
	return g
}

// alternatives proves a part's anyOf and oneOf. Each type of value may go to another branch.
func (pr *prover) alternatives(g goal, p *part) (doubts []doubt) {
	for _, keyword := range []string{"anyOf", "oneOf"} {
		choices := p.List[keyword]
		if choices == nil || g.old.any(func(had *part) bool { return slices.EqualFunc(had.List[keyword], choices, pr.same) }) {
			continue
		}
		for _, kind := range g.kinds().each() {
			one := g
			one.only = kind
			doubts = append(doubts, pr.choose(one, p, keyword)...)
		}
	}
	return doubts
}

// choose looks for the branch that takes all of old. Failing that, it gives the doubts about the nearest.
func (pr *prover) choose(g goal, p *part, keyword string) []doubt {
	doubtAbout := func(kind Kind, format string, args ...any) []doubt {
		return []doubt{g.doubt(kind, p, keyword, format, args...)}
	}
	const noBranch = "%s no longer has an alternative for some of what it accepted"
	if keyword == "anyOf" && pr.keeps(g.old, p.List[keyword]) {
		return nil
	}
	if len(p.List[keyword]) >= largeUnion && g.old.openChoice() != nil {
		return doubtAbout(AlternativesNarrowed, noBranch) // the proof goes on with each of old's branches in turn
	}
	choices := pr.candidates(g, p.List[keyword])
	var failures [][]doubt
	for _, choice := range choices {
		if pr.disjoint(g.old, setOf(choice), g.only, maxDisjointDepth) {
			continue
		}
		doubts := pr.prove(g.within(g.old, choice))
		overlaps := func(other *part) bool { return other != choice && !pr.misses(g, other) }
		if len(doubts) == 0 && keyword == "oneOf" && slices.ContainsFunc(choices, overlaps) {
			return doubtAbout(AlternativesNarrowed, "%s can now match more than one alternative of its oneOf")
		}
		if len(doubts) == 0 {
			return nil
		}
		failures = append(failures, doubts)
	}
	if failures == nil {
		return doubtAbout(AlternativesNarrowed, noBranch)
	}
	if keys := missingKeys(g, failures); len(keys) > 1 {
		return doubtAbout(RequiredAdded, "%s must now have %s", diag.Series(keys, "or"))
	}
	nearest := slices.MinFunc(failures, func(a, b []doubt) int { return len(a) - len(b) })
	for i := range nearest {
		nearest[i].avoidable = nearest[i].avoidable || len(failures) > 1
	}
	return nearest
}

// missingKeys words what each branch demands, if all that they demand is keys of the goal's object.
func missingKeys(g goal, failures [][]doubt) (alternatives []diag.Prose) {
	for _, doubts := range failures {
		var keys []diag.Prose
		for _, d := range doubts {
			if d.keyword != "required" || d.avoidable || len(d.trail) != len(g.trail) {
				return nil
			}
			keys = append(keys, name(d.key))
		}
		alternative := diag.Series(keys, "and")
		if len(keys) > 1 {
			alternative = "(" + alternative + ")"
		}
		alternatives = append(alternatives, alternative)
	}
	return alternatives
}

// misses proves that nothing that passes old passes the part.
func (pr *prover) misses(g goal, p *part) bool {
	if pr.disjoint(g.old, setOf(p), g.only, maxDisjointDepth) {
		return true
	}
	for _, had := range g.old {
		failed := []*part{had.One["not"]}
		choices := had.List["oneOf"]
		if taken := slices.IndexFunc(choices, func(choice *part) bool { return slices.Contains(g.old, choice) }); taken >= 0 {
			failed = slices.Concat(failed, choices[:taken], choices[taken+1:])
		}
		for _, other := range failed {
			within := exactly(setOf(p), setOf(other))
			if within.only = g.kinds(); other != nil && pr.holds(within) {
				return true
			}
		}
	}
	return false
}

// maxDisjointDepth is how far into an object to look for the property that tells two schemas apart.
const maxDisjointDepth = 3

// disjoint proves that no value of these kinds passes both sets.
func (pr *prover) disjoint(a, b set, only kinds, depth int) bool {
	both := a.with(b...)
	only &= both.kinds()
	if only == 0 || pr.spent(len(both)) {
		return true
	}
	if values, finite := both.values(); finite {
		// A large union is slow to ask, and without it the sets only seem to share more.
		both = slices.DeleteFunc(slices.Clone(both), hasLargeUnion)
		return !slices.ContainsFunc(values, func(value any) bool {
			return !pr.spent(both.breadth()) && kindOf(value)&only != 0 && both.mayAdmit(value)
		})
	}
	if only&^numbers == 0 {
		return both.interval(only).empty()
	}
	return only == objects && depth > 0 && slices.ContainsFunc(both.required(), func(key string) bool {
		return pr.disjoint(pr.judges(both, step{key: key}, surely), nil, allKinds, depth-1)
	})
}

// conditions proves not, if and the keywords that it can only recognise as unchanged.
func (pr *prover) conditions(g goal, p *part) (doubts []doubt) {
	doubt := func(keyword string) {
		doubts = append(doubts, g.doubt(OtherwiseNarrowed, p, keyword, "%s has a new or changed %q", keyword))
	}
	if not := p.One["not"]; not != nil && !pr.misses(g, not) {
		doubt("not")
	}
	if condition := p.One["if"]; condition != nil {
		whenMet, whenNot := g.old.with(condition), g.old
		for _, had := range g.old {
			if had.One["if"] != nil && pr.same(had.One["if"], condition) {
				whenMet, whenNot = whenMet.with(had.One["then"]), whenNot.with(had.One["else"])
			}
		}
		if !pr.misses(g, condition) && !pr.holds(g.within(whenMet, p.One["then"])) {
			doubt("then")
		}
		if !pr.holds(g.within(whenNot, p.One["else"])) {
			doubt("else")
		}
	}
	if wanted := p.One["contains"]; wanted != nil && g.kinds()&arrays != 0 && !g.old.any(func(had *part) bool {
		return had.One["contains"] != nil && pr.same(had.One["contains"], wanted) &&
			had.Checks["minContains"] == p.Checks["minContains"] && had.Checks["maxContains"] == p.Checks["maxContains"]
	}) {
		doubt("contains")
	}
	// What these two judge depends on every other keyword around them.
	if rest := p.One["unevaluatedProperties"]; rest != nil && !acceptsAll(rest) && g.kinds()&objects != 0 && !g.old.closedTo(setOf(p).names("properties")) {
		doubt("unevaluatedProperties")
	}
	if rest := p.One["unevaluatedItems"]; rest != nil && !acceptsAll(rest) && g.kinds()&arrays != 0 {
		doubt("unevaluatedItems")
	}
	return doubts
}

// closedTo reports whether unevaluatedProperties: false leaves an object no keys but these.
func (s set) closedTo(keys []string) bool {
	return s.any(func(p *part) bool {
		rest, evaluators := p.One["unevaluatedProperties"], setOf(p).spread()
		return rest != nil && rest.Never && !evaluators.any(func(other *part) bool {
			return hasAny(other, "additionalProperties", "patternProperties") || other != p && hasAny(other, "unevaluatedProperties") ||
				slices.ContainsFunc(sortedKeys(other.Named["properties"]), func(key string) bool { return !slices.Contains(keys, key) })
		})
	})
}
