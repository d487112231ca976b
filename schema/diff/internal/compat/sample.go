package compat

import (
	"encoding/json"
	"maps"
	"math/big"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// A sampler makes up values that a schema is likely to accept. Nothing rests on it: the validator has the last word.
type sampler struct {
	*prover
	// room is how many more values it may look for.
	room int
}

const (
	maxSamples     = 2000
	maxSampleDepth = 12
	// maxOptionalDepth is how deep it fills in what is not required. Validating against a recursive schema can take time exponential in that.
	maxOptionalDepth = 3
)

// samples lists values that may pass s, simplest first, with some near the limits of the parts in near.
func (sm *sampler) samples(s, near set, only kinds, depth int) (values []any) {
	if sm.room--; sm.room < 0 || depth > maxSampleDepth || sm.budget.spend(1+len(s)+len(near)) {
		return nil
	}
	for _, c := range s.cases() {
		if few, finite := c.values(); finite {
			values = append(values, few...)
			continue
		}
		for _, kind := range (c.kinds() & only).each() {
			values = append(values, sm.samplesOf(kind, c, near, depth)...)
		}
	}
	for _, p := range near {
		if named, finite := (set{p}).values(); finite {
			values = append(values, named...)
		}
	}
	return slices.DeleteFunc(values, func(value any) bool { return kindOf(value)&only == 0 })
}

func (sm *sampler) samplesOf(kind kinds, s, near set, depth int) (values []any) {
	switch kind {
	case strs:
		return stringSamples(s, near)
	case integers, fractions:
		return slices.DeleteFunc(numberSamples(slices.Concat(s, near)), func(value any) bool { return kindOf(value) != kind })
	case booleans:
		return []any{true, false}
	case arrays:
		for _, n := range sizes("Items", s, near) {
			items := sm.array(s, n, depth)
			if values = append(values, items); len(items) > 1 {
				values = append(values, slices.Repeat(items[:1], len(items)))
			}
		}
		return values
	case objects:
		values = []any{sm.object(s, nil, depth)}
		if len(near) == 0 || depth >= maxOptionalDepth {
			return values
		}
		all := map[string]any{}
		for _, key := range slices.Concat(s.names("properties"), near.names("properties"), near.required(), triggers(near), sm.otherKeys(s, near)) {
			if sm.room <= 0 {
				break
			}
			judges := sm.judges(s, step{key: key}, surely)
			for i, value := range sm.passing(judges, sm.judges(near, step{key: key}, surely).spread(), 4, depth+1) {
				if values = append(values, sm.object(s, map[string]any{key: value}, depth)); i == 0 {
					all[key] = value
				}
			}
		}
		return append(values, sm.object(s, all, depth))
	}
	return []any{nil}
}

// triggers lists the keys whose presence brings more rules to bear.
func triggers(s set) []string {
	keys := slices.Concat(s.names("dependentSchemas"), s.names("dependencies"))
	for _, p := range s {
		needs, _ := p.Checks["dependentRequired"].(map[string]any)
		keys = append(keys, sortedKeys(needs)...)
	}
	return keys
}

// passing gives up to n distinct values that pass s.
func (sm *sampler) passing(s, near set, n, depth int) (values []any) {
	tried := map[string]bool{}
	for _, kind := range s.kinds().each() {
		for _, value := range sm.samples(s, near, kind, depth) {
			encoded := text(value)
			if sm.budget.spend(1 + (len(encoded)+s.breadth())/perStep) {
				return values
			}
			if len(encoded) <= maxWitness && !tried[encoded] && jsoncheck.Fits(value, s, s) {
				if values = append(values, value); len(values) >= n {
					return values
				}
			}
			tried[encoded] = true
		}
	}
	return values
}

// object completes some members to the smallest object that may pass s.
func (sm *sampler) object(s set, members map[string]any, depth int) map[string]any {
	object := map[string]any{}
	maps.Copy(object, members)
	fill := func(key string) {
		if _, present := object[key]; !present {
			for _, value := range sm.passing(sm.judges(s, step{key: key}, surely), nil, 1, depth+1) {
				object[key] = value
			}
		}
	}
	required := s.required()
	sm.budget.spend(len(required))
	for _, key := range required {
		if s.defaults(key) == nil {
			fill(key)
		}
	}
	if least, _ := s.size("Properties"); least > len(required) {
		for _, key := range append(s.names("properties"), sm.otherKeys(s, nil)...) {
			if len(object) < least {
				fill(key)
			}
		}
	}
	return object
}

// array makes n items, distinct where it can, or fewer if s allows no more or they outgrow a witness.
func (sm *sampler) array(s set, n, depth int) []any {
	items := []any{}
	var values []any
	for i, size := 0, 0; i < n && size <= maxWitness; i++ {
		if i == 0 || s.any(func(p *part) bool { return i <= len(p.List["prefixItems"]) }) {
			values = sm.passing(sm.judges(s, step{kind: toItem, index: i}, surely), nil, n, depth+1)
		}
		if len(values) == 0 {
			break
		}
		items = append(items, values[i%len(values)])
		size += len(text(items[i])) + 1
	}
	return items
}

// otherKeys makes up keys that neither set declares.
func (sm *sampler) otherKeys(s, other set) (keys []string) {
	candidates := []any{"extra", "x", "0", "Extra key"}
	names := s.under("propertyNames")
	if len(names) > 0 {
		candidates = sm.samples(names, nil, strs, 0)
	}
	for _, key := range stringsOf(candidates) {
		if len(s.property(key))+len(other.property(key)) == 0 && names.mayAdmit(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// sizes lists small sizes within the bounds of s, and those just outside the bounds of near.
func sizes(measure string, s, near set) []int {
	least, most := s.size(measure)
	found := []int{least}
	if len(near) > 0 {
		found = append(found, least+1, least+2)
	}
	for _, p := range near {
		if limit, ok := p.Checks["max"+measure]; ok {
			found = append(found, count(limit)+1)
		}
	}
	return slices.DeleteFunc(found, func(n int) bool { return n > most || n > maxWitness })
}

func numberSamples(s set) (values []any) {
	one, half := big.NewRat(1, 1), big.NewRat(1, 2)
	anchors, strides := []*big.Rat{one}, []*big.Rat{one, half}
	for _, p := range s {
		for _, keyword := range sortedKeys(p.Checks) {
			if n := rational(p.Checks[keyword]); n != nil && keyword == "multipleOf" {
				strides = append(strides, n)
			} else if n != nil {
				anchors = append(anchors, n)
			}
		}
	}
	for _, anchor := range anchors[:min(len(anchors), 12)] {
		for _, stride := range strides[:min(len(strides), 6)] {
			below := edge{at: new(big.Rat).Quo(anchor, stride)}.whole(-1).at
			for _, offset := range []int64{0, 1, -1, 2, -2} {
				n := new(big.Rat).Add(below, big.NewRat(offset, 1))
				digits, _ := n.Mul(n, stride).FloatPrec()
				values = append(values, json.Number(n.FloatString(digits)))
			}
		}
	}
	return values
}

func stringSamples(s, near set) (values []any) {
	examples := map[string]string{
		"date-time": "2020-01-01T00:00:00Z", "date": "2020-01-01", "time": "00:00:00Z", "duration": "P1D", "email": "a@example.com",
		"hostname": "example.com", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "uri": "https://example.com", "iri": "https://example.com",
		"uuid": "00000000-0000-4000-8000-000000000000", "json-pointer": "/a",
	}
	lengths := sizes("Length", s, near)
	for _, p := range s {
		if format, _ := p.Checks["format"].(string); examples[format] != "" {
			values = append(values, examples[format])
		}
		if pattern, ok := p.Checks["pattern"].(string); ok {
			for _, n := range append([]int{1}, lengths...) {
				for _, match := range matches(pattern, n) {
					values = append(values, match)
				}
			}
		}
	}
	values = append(values, "a", "b", "c")
	for _, n := range lengths {
		for _, letter := range []string{"a", "A", "0", " "} {
			values = append(values, strings.Repeat(letter, n))
		}
	}
	return append(values, "other", "a b!")
}

// matches makes up a few strings that a pattern is likely to match, repeating what may repeat about n times.
func matches(pattern string, n int) (found []string) {
	re := jsoncheck.ParsePattern(pattern)
	if re == nil {
		return nil
	}
	for variant := range 6 {
		var out []rune
		writeMatch(&out, re, variant, n)
		found = append(found, string(out))
	}
	return slices.Compact(found)
}

func writeMatch(out *[]rune, re *syntax.Regexp, variant, n int) {
	times := 1
	switch re.Op {
	case syntax.OpLiteral:
		*out = append(*out, re.Rune...)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		var choices []rune
		for _, r := range "aA0z9-_ ./" {
			for i := 0; i < len(re.Rune); i += 2 {
				if re.Rune[i] <= r && r <= re.Rune[i+1] {
					choices = append(choices, r)
				}
			}
		}
		if choices == nil {
			choices = append(slices.Clone(re.Rune), 'a')
		}
		*out = append(*out, choices[variant%len(choices)])
	case syntax.OpAlternate:
		writeMatch(out, re.Sub[variant%len(re.Sub)], variant, n)
		return
	case syntax.OpQuest:
		times = variant % 2
	case syntax.OpStar:
		times = n
	case syntax.OpPlus:
		times = max(n, 1)
	case syntax.OpRepeat:
		if times = max(n, re.Min); re.Max >= 0 && (times > re.Max || variant%2 == 1) {
			times = re.Max
		}
	}
	for i := 0; i < times && len(*out) <= maxWitness; i++ {
		before := len(*out)
		for _, sub := range re.Sub {
			writeMatch(out, sub, variant, n)
		}
		if len(*out) == before {
			break
		}
	}
}
