package compat

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// maxWitness is the length, in bytes, past which an input explains nothing.
const maxWitness = 8 << 10

// maxNear is how many parts of the new schema steer the search for a witness.
const maxNear = 64

// settle makes a finding of a doubt: of its own kind if the validator confirms a witness, and otherwise undecided.
func (pr *prover) settle(d doubt) Finding {
	f := Finding{Kind: d.kind, Path: d.path, Place: d.place(), Message: d.message(), Witness: pr.witness(d)}
	if f.Witness == nil && d.kind != PropertyRemoved {
		f.Kind = Undecided
	}
	return f
}

// witness tries values at the doubt's place, each inside the smallest input that holds it. Since
// other changes may refuse any input, it prefers one that the new schema refuses for the doubted keyword.
func (pr *prover) witness(d doubt) (witness json.RawMessage) {
	s := sampler{prover: pr, room: maxSamples}
	near := d.new.spread()
	for _, value := range slices.Concat(d.try, s.samples(d.old, near[:min(len(near), maxNear)], d.kinds(), 0)) {
		if pr.budget.spend(1 + len(pr.to.parts)/(16*perStep)) {
			break
		}
		if d.key != nil {
			members, isObject := value.(map[string]any)
			if !isObject {
				continue
			}
			members = maps.Clone(members)
			delete(members, d.key[0])
			value = members
		}
		if d.part != nil && d.part.Judge(value) != jsoncheck.Refused {
			continue
		}
		for _, input := range s.enclose(value, d.trail) {
			candidate := jsoncheck.Encode(input)
			pr.budget.spend(len(candidate) / perStep)
			problems := pr.refusal(candidate)
			if slices.ContainsFunc(problems, func(p jsoncheck.Problem) bool { return p.Keyword == d.keyword || d.keyword == "" }) {
				return candidate
			}
			if problems != nil && witness == nil {
				witness = candidate
			}
		}
	}
	return witness
}

// refusal gives the new schema's problems with an input that the old one takes, or nil.
func (pr *prover) refusal(input []byte) jsoncheck.Problems {
	if len(input) > maxWitness {
		return nil
	}
	if _, err := pr.from.validator.CheckArguments(input); err != nil {
		return nil
	}
	_, err := pr.to.validator.Check(input)
	problems, _ := errors.AsType[jsoncheck.Problems](err)
	return slices.DeleteFunc(problems, func(p jsoncheck.Problem) bool { return p.Keyword == "limit" })
}

// enclose builds a few inputs that hold the value at the end of the trail.
func (s *sampler) enclose(value any, trail []passage) []any {
	if len(trail) == 0 {
		return []any{value}
	}
	last := trail[len(trail)-1]
	var inputs []any
	s.room = maxSamples
	for _, holder := range s.holders(value, last) {
		if len(inputs) < 4 {
			inputs = append(inputs, s.enclose(holder, trail[:len(trail)-1])...)
		}
	}
	return inputs
}

// holders builds the objects or arrays that hold a value one step down.
func (s *sampler) holders(value any, p passage) (holders []any) {
	for _, old := range p.old.cases() {
		if p.intoArray() {
			least, _ := old.size("Items")
			items := s.array(old, max(least, p.index+1), 0)
			if len(items) > p.index {
				// Swapping keeps the items distinct, should the value be one of them.
				if i := slices.IndexFunc(items, func(item any) bool { return text(item) == text(value) }); i >= 0 {
					items[i] = items[p.index]
				}
				items[p.index] = value
				holders = append(holders, items)
			}
			continue
		}
		keys := []string{p.key}
		switch p.kind {
		case toPatterned:
			keys = matches(p.key, 1)
		case toOtherKeys:
			keys = s.otherKeys(old, p.new)
		}
		for _, key := range keys[:min(len(keys), 2)] {
			holders = append(holders, s.object(old, map[string]any{key: value}, 0))
		}
	}
	return holders
}

// cases gives the set once for each of a few ways through its anyOf and oneOf.
func (s set) cases() []set {
	const most = 16
	cases := []set{s}
	for i := 0; i < len(cases) && len(cases) < most; {
		var split []set
		for _, choice := range cases[i].openChoice() {
			split = append(split, cases[i].with(choice))
		}
		if split == nil {
			i++
		} else {
			cases = slices.Replace(cases, i, i+1, split...)
		}
	}
	return cases
}
