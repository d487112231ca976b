package compat

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// lattice has few parts, and two to the power of depth ways through them.
func lattice(depth int, leaf string) []byte {
	defs := []string{fmt.Sprintf(`"d%d": %s`, depth, leaf)}
	for i := range depth {
		defs = append(defs, fmt.Sprintf(`"d%d": {"properties": {"a": {"$ref": "#/$defs/d%d"}, "b": {"$ref": "#/$defs/d%[2]d"}}}`, i, i+1))
	}
	return []byte(`{"type": "object", "$ref": "#/$defs/d0", "$defs": {` + strings.Join(defs, ",") + `}}`)
}

func hasKind(found []Finding, kind Kind) bool {
	return slices.ContainsFunc(found, func(f Finding) bool { return f.Kind == kind })
}

func TestSharedDefinitionsAreComparedOnce(t *testing.T) {
	wide, narrow, budget := lattice(40, `{"type": "number"}`), lattice(40, `{"type": "integer"}`), new(Budget)
	if found := Compare(wide, narrow, budget); !hasKind(found, TypeNarrowed) {
		t.Errorf("narrowing: got %v", found)
	}
	if found := Compare(narrow, wide, budget); !hasKind(found, Widened) || hasKind(found, Undecided) {
		t.Errorf("widening: got %v", found)
	}
}

func TestWhatOutgrowsALimitIsNotCalledSafe(t *testing.T) {
	found := Compare(lattice(1, `{"type": "integer"}`), lattice(1, `{"type": "number"}`), &Budget{used: maxTotalSteps})
	if !hasKind(found, Undecided) {
		t.Errorf("got %v", found)
	}
}

func TestLosingADefaultThatAnotherPatternNeedsIsBreaking(t *testing.T) {
	const filling = `{"properties": {"k": {"default": 1}}}`
	with := func(pattern string) []byte {
		return []byte(`{"type": "object", "additionalProperties": ` + filling +
			`, "patternProperties": {` + pattern + `"^x": {"required": ["k"]}}}`)
	}
	// {"xa": {}} passed, by the default of the pattern that is gone.
	found := Compare(with(`"a": `+filling+`, `), with(""), new(Budget))
	if !slices.ContainsFunc(found, func(f Finding) bool { return f.Kind < PropertyAdded }) {
		t.Errorf("got %v", found)
	}
}
