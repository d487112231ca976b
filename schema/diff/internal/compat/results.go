package compat

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// CompareResults lists what differs between two schemas of a tool's result. The proof runs the other
// way from that of [Compare]: every result that next allows must be one that prev allowed. A finding of a
// breaking kind is a promise that was dropped, and its witness is a result that only next allows.
// Widened stands for a new promise.
//
// It assumes that readers pass over keys which they do not know, so a closed object may gain a property.
func CompareResults(prev, next json.RawMessage, budget *Budget) []Finding {
	if bytes.Equal(prev, next) {
		return nil
	}
	from, to, unreadable := readBoth(prev, next)
	if unreadable != nil {
		return unreadable
	}
	found := newProver(from, to, budget).declarations()
	promised, offered, unreadable := readBoth(asPromise(prev, found), asPromise(next, nil))
	if unreadable != nil {
		return unreadable
	}

	add := func(f Finding) {
		if !slices.ContainsFunc(found, func(g Finding) bool { return g.Kind != PropertyAdded && slices.Equal(g.Place, f.Place) }) {
			f.Message = diag.Prose(strings.Replace(string(f.Message), string(name(nil)), "it", 1))
			found = append(found, f)
		}
	}
	proof := newProver(offered, promised, budget)
	doubts, _ := proof.run()
	for _, d := range doubts {
		f := Finding{Kind: OtherwiseNarrowed, Path: d.oldPath(), Place: d.place(), Witness: proof.witness(d)}
		if f.Message = d.asGain("allow", "may be"); f.Witness == nil {
			f.Kind = Undecided
		}
		add(f)
	}
	gains, _ := newProver(promised, offered, budget).run()
	for _, gain := range gains {
		if !slices.ContainsFunc(found, func(f Finding) bool { return slices.Equal(f.Place, gain.place()) }) {
			add(Finding{Kind: Widened, Path: gain.path, Place: gain.place(), Message: gain.message()})
		}
	}
	found = append(found, changedTexts(from, to, found)...)
	if len(found) == 0 && !bytes.Equal(from.unordered(), to.unordered()) {
		add(Finding{Kind: Rewritten, Message: "the schema is written differently, and promises the same"})
	}
	return found
}

// asPromise gives a result's schema without its defaults, which no host adds to a result.
// Its closed objects take the properties that declared lists as added.
func asPromise(text json.RawMessage, declared []Finding) json.RawMessage {
	d, _ := read(text) // it has been read once; this copy is for editing
	for _, p := range d.parts {
		delete(p.Written, "default")
	}
	for _, f := range declared {
		if f.Kind != PropertyAdded {
			continue
		}
		last := len(f.Place) - 1
		for _, p := range setOf(d.parts[0]).at(f.Place[:last]) {
			if p.Written["additionalProperties"] != false && p.Written["unevaluatedProperties"] != false {
				continue
			}
			properties, _ := p.Written["properties"].(map[string]any)
			if properties == nil {
				properties = map[string]any{}
			}
			p.Written["properties"], properties[f.Place[last]] = properties, true
		}
	}
	return jsoncheck.Encode(d.tree)
}

// at gives the parts that may judge the value at a place.
func (s set) at(place []string) set {
	s = s.spread()
	for _, key := range place {
		inner := s.property(key)
		if len(inner) == 0 {
			inner = s.under("items").with(s.under("additionalProperties")...)
			for _, p := range s {
				inner = inner.with(p.List["prefixItems"]...)
				for _, pattern := range sortedKeys(p.Named["patternProperties"]) {
					inner = inner.with(p.Named["patternProperties"][pattern])
				}
			}
		}
		s = inner.spread()
	}
	return s
}
