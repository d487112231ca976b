package compat

import "slices"

// largeUnion is the number of branches from which it pays to look one up, and not to try each.
const largeUnion = 8

// A union indexes the branches of an anyOf or oneOf.
type union struct {
	// tag is the required key whose few values tell objects apart, or nil where the values themselves are few.
	tag      []string
	byTag    map[string][]*part
	untagged []*part
	// byText finds a branch by how it is written.
	byText map[string]*part
}

func (pr *prover) unionOf(choices []*part) *union {
	if u := pr.unions[choices[0]]; u != nil {
		return u
	}
	u := &union{tag: bestTag(choices), byTag: map[string][]*part{}, byText: map[string]*part{}}
	for _, choice := range choices {
		u.byText[pr.written(choice)] = choice
		values := tagValues(setOf(choice), u.tag, objects)
		for _, value := range values {
			u.byTag[value] = append(u.byTag[value], choice)
		}
		if values == nil {
			u.untagged = append(u.untagged, choice)
		}
	}
	pr.unions[choices[0]] = u
	return u
}

// bestTag finds the place at which the branches have the most values.
func bestTag(choices []*part) (best []string) {
	seen, counts := map[[2]string]bool{}, map[string]int{}
	for _, choice := range choices {
		s := setOf(choice)
		for _, tag := range slices.AppendSeq([][]string{nil}, slices.Chunk(s.required(), 1)) {
			id := pathID(tag)
			for _, value := range tagValues(s, tag, objects) {
				if !seen[[2]string{id, value}] {
					seen[[2]string{id, value}] = true
					counts[id]++
				}
			}
			if counts[id] > counts[pathID(best)] {
				best = tag
			}
		}
	}
	return best
}

// tagValues lists what a value of these kinds that passes s can have at the tag. It gives nil
// unless that is one of a few scalars.
func tagValues(s set, tag []string, only kinds) (texts []string) {
	if tag != nil {
		if only&s.kinds()&^objects != 0 || !s.requires(tag[0]) {
			return nil
		}
		s = s.property(tag[0])
	}
	values, finite := s.values()
	if !finite {
		return nil
	}
	for _, value := range values {
		switch kind := kindOf(value); {
		case kind&(objects|arrays) != 0:
			return nil
		case kind&numbers != 0:
			texts = append(texts, rational(value).String())
		default:
			texts = append(texts, text(value))
		}
	}
	return texts
}

// candidates leaves out of a union the branches that, by their tag, take nothing of the goal's old side.
func (pr *prover) candidates(g goal, choices []*part) []*part {
	if len(choices) < largeUnion {
		return choices
	}
	u := pr.unionOf(choices)
	values := tagValues(g.old, u.tag, g.only)
	if values == nil {
		return choices
	}
	found := slices.Clone(u.untagged)
	for _, value := range values {
		found = append(found, u.byTag[value]...)
	}
	slices.SortFunc(found, func(a, b *part) int { return a.Index - b.Index })
	return slices.Compact(found)
}

// keeps reports whether a large union has a branch just like one of the old parts.
func (pr *prover) keeps(old set, choices []*part) bool {
	return len(choices) >= largeUnion && old.any(func(had *part) bool {
		if hasLargeUnion(had) {
			return false // it is the old union itself, and long to look up
		}
		twin := pr.unionOf(choices).byText[pr.written(had)]
		return twin != nil && pr.same(had, twin)
	})
}

func (pr *prover) written(p *part) string {
	if pr.texts[p] == "" {
		pr.texts[p] = text(p.Written)
		pr.budget.spend(len(pr.texts[p]) / perStep)
	}
	return pr.texts[p]
}

func hasLargeUnion(p *part) bool {
	return max(len(p.List["anyOf"]), len(p.List["oneOf"])) >= largeUnion
}

// soleBranch gives the one branch of a union that takes values of these kinds, if there is just one.
// For such values the union is that branch, as when an object may also be null.
func soleBranch(choices []*part, k kinds) (sole *part) {
	for _, choice := range choices {
		if setOf(choice).kinds()&k == 0 {
			continue
		}
		if sole != nil {
			return nil
		}
		sole = choice
	}
	return sole
}
