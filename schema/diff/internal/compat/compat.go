// Package compat decides whether a new JSON Schema accepts all that an old one did, as
// jsoncheck reads them: defaults are added first, and the result is validated. Start at [Compare].
//
// It tries to prove that it does (prove.go for validation, defaults.go for the defaults). Each step
// that it cannot prove is a doubt, for which it looks for a witness (witness.go). So it may call a
// safe change possibly breaking, and does not call a breaking one safe.
//
// It makes one assumption: that nobody sent a key which the new schema declares to an object that
// listed its properties and said nothing of others. Without that, no open object could gain a property.
package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// Kind sorts findings.
type Kind int

// The kinds of finding. Those before PropertyAdded break callers.
const (
	RequiredAdded Kind = iota
	PropertyRemoved
	TypeNarrowed
	EnumNarrowed
	BoundNarrowed
	PatternNarrowed
	ObjectClosed
	AlternativesNarrowed
	OtherwiseNarrowed
	Undecided

	PropertyAdded
	Widened

	TextChanged
	DefaultChanged
	Rewritten
)

// Finding is one difference between two schemas.
type Finding struct {
	Kind Kind
	// Path leads into the new schema.
	Path []string
	// Place leads into the input, with * for any key or item.
	Place         []string
	Message       diag.Prose
	Before, After string
	Witness       json.RawMessage
}

// A document is one of the two schemas.
type document struct {
	tree      any
	parts     []*part
	validator *jsoncheck.Schema
}

func read(text json.RawMessage) (d document, err error) {
	if len(text) == 0 {
		text = []byte(`{"type":"object"}`)
	}
	if d.tree, err = jsoncheck.Decode(text); err != nil {
		return d, err
	}
	if d.parts, err = jsoncheck.Outline(d.tree); err != nil {
		return d, err
	}
	d.validator, err = jsoncheck.CompileTree(d.tree)
	return d, err
}

// readBoth reads two schemas for one proof, or gives the finding that it cannot.
func readBoth(prev, next json.RawMessage) (from, to document, unreadable []Finding) {
	from, errFrom := read(prev)
	to, errTo := read(next)
	if errFrom != nil || errTo != nil {
		return from, to, []Finding{{Kind: Undecided, Message: "one of the two schemas cannot be read"}}
	}
	// A set may hold parts of both, and is known by their indexes.
	for _, p := range to.parts {
		p.Index += len(from.parts)
	}
	return from, to, nil
}

// Compare lists what differs between two schemas of an object. What is not settled within the budget is undecided.
func Compare(prev, next json.RawMessage, budget *Budget) []Finding {
	if bytes.Equal(prev, next) {
		return nil
	}
	from, to, unreadable := readBoth(prev, next)
	if unreadable != nil {
		return unreadable
	}
	forward := newProver(from, to, budget)
	doubts, defaults := forward.run()
	var found []Finding
	said, places := map[string]bool{}, map[string]bool{}
	add := func(f Finding) {
		if id := pathID(f.Place) + string(f.Message); !said[id] {
			found, said[id], places[pathID(f.Place)] = append(found, f), true, true
		}
	}
	for _, d := range doubts {
		add(forward.settle(d))
	}
	for _, f := range forward.declarations() {
		add(f)
	}
	// What the proof fails at in the other direction is what the new schema adds.
	gains, _ := newProver(to, from, budget).run()
	for _, gain := range gains {
		if place := gain.place(); !places[pathID(place)] {
			add(Finding{Kind: Widened, Path: gain.oldPath(), Place: place, Message: gain.asGain("accept", "also accepts")})
		}
	}
	found = append(found, defaults...)
	found = append(found, changedTexts(from, to, found)...)
	if len(found) == 0 && !bytes.Equal(from.unordered(), to.unordered()) {
		add(Finding{Kind: Rewritten, Message: "the schema is written differently, and accepts the same"})
	}
	return found
}

// unordered sorts, in place, the lists whose order means nothing, and encodes the schema.
func (d document) unordered() []byte {
	for _, p := range slices.Backward(d.parts) {
		for _, keyword := range []string{"required", "enum", "type", "anyOf", "oneOf", "allOf"} {
			if items, ok := p.Written[keyword].([]any); ok {
				slices.SortFunc(items, func(a, b any) int { return strings.Compare(text(a), text(b)) })
			}
		}
	}
	return jsoncheck.Encode(d.tree)
}

// text gives a tree as JSON.
func text(tree any) string { return string(jsoncheck.Encode(tree)) }

// name is how messages speak of a place in the input.
func name(place []string) diag.Prose {
	if len(place) == 0 {
		return "the input"
	}
	return diag.Sayf("%s", `"`+strings.Join(place, ".")+`"`)
}

// pathID makes a map key of a path.
func pathID(path []string) string { return fmt.Sprintf("%q", path) }

func extend[T any](path []T, more ...T) []T { return slices.Concat(path, more) }
