package compat

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

var pairs = flag.Int("pairs", 4000, "how many random schema pairs to compare")

// A dice draws schemas and inputs from one small world, so that they often meet. It shares nothing with the sampler.
type dice struct {
	*rand.Rand
	// Each seed keeps to a few keys and kinds of keyword, so that the same ones meet within a schema too.
	keys                  []string
	keywords, applicators []int
}

func newDice(seed uint64) dice {
	r := rand.New(rand.NewPCG(seed, 4))
	keys := [][]string{{"a", "xa"}, {"a", "b", "xa"}, {"a", "b", "c", "xa", "xb"}}[r.IntN(3)]
	return dice{r, keys, r.Perm(14)[:1+r.IntN(4)], r.Perm(12)[:1+r.IntN(4)]}
}

func pick[T any](d dice, items ...T) T { return items[d.IntN(len(items))] }

func (d dice) key() string { return pick(d, d.keys...) }

// The patterns overlap: xa matches two.
func (d dice) pattern() string { return pick(d, "^x", "^x", "a", "b") }

func (d dice) number(from, to int) any { return json.Number(strconv.Itoa(from + d.IntN(to-from+1))) }

func (d dice) scalar() any {
	return pick(d, d.number(-1, 4), d.number(0, 2), any(pick(d, "", "a", "b", "ab", "xa", "abc")), pick[any](d, true, false, nil, json.Number("1.5")))
}

func (d dice) value(depth int) any {
	switch roll := d.IntN(10); {
	case depth > 0 && roll < 3:
		return d.object(depth - 1)
	case depth > 0 && roll < 5:
		items := []any{}
		for range d.IntN(4) {
			items = append(items, d.value(depth-1))
		}
		return items
	}
	return d.scalar()
}

func (d dice) object(depth int) map[string]any {
	members := map[string]any{}
	for range d.IntN(4) {
		members[d.key()] = d.value(depth)
	}
	return members
}

func (d dice) schema(depth int) any {
	if d.IntN(15) == 0 {
		return d.IntN(2) == 0
	}
	s := map[string]any{}
	for range 1 + d.IntN(3) {
		d.addKeyword(s, depth)
	}
	return s
}

const referenceKeyword = 12

func (d dice) addKeyword(s map[string]any, depth int) {
	if depth > 0 && d.IntN(2) == 0 {
		d.addApplicator(s, depth-1)
		return
	}
	types := []any{"string", "integer", "number", "boolean", "object", "array", "null"}
	switch pick(d, d.keywords...) {
	case 0, 1, 2:
		s["type"] = pick(d, types...)
	case 3:
		s["type"] = []any{pick(d, types[:3]...), pick(d, types[3:]...)}
	case 4:
		s["enum"] = []any{d.scalar(), d.scalar(), d.value(1)}
	case 5:
		s[pick(d, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")] = pick(d, d.number(0, 3), any(json.Number("1.5")))
	case 6:
		s[pick(d, "min", "max")+pick(d, "Length", "Items", "Properties")] = d.number(0, 2)
	case 7:
		s["pattern"] = pick(d, "^a", "b$", "^[ab]+$")
	case 8, 9:
		s["required"] = []any{d.key()}
	case 10, 11:
		s["default"] = d.value(1)
	case referenceKeyword:
		s["$ref"] = pick(d, "#/$defs/shared", "#/$defs/shared", "#")
	default:
		keyword := pick(d, "const", "multipleOf", "uniqueItems", "dependentRequired")
		s[keyword] = map[string]any{"const": d.scalar(), "multipleOf": d.number(1, 4), "uniqueItems": true,
			"dependentRequired": map[string]any{d.key(): []any{d.key()}}}[keyword]
	}
}

func (d dice) addApplicator(s map[string]any, depth int) {
	switch pick(d, d.applicators...) {
	case 0, 1, 2, 3:
		members(s, "properties")[d.key()] = d.schema(depth)
	case 4:
		s[pick(d, "additionalProperties", "additionalProperties", "unevaluatedProperties")] = pick(d, false, d.schema(depth))
	case 5, 6, 7:
		s[pick(d, "anyOf", "oneOf", "allOf", "prefixItems")] = []any{d.schema(depth), d.schema(depth)}
	case 8:
		s["items"] = d.schema(depth)
	case 9:
		s[pick(d, "not", "contains", "propertyNames", "unevaluatedProperties", "unevaluatedItems")] = d.schema(depth)
	case 10:
		s["if"], s[pick(d, "then", "else")] = d.schema(depth), d.schema(depth)
	default:
		if d.IntN(2) == 0 {
			s["additionalProperties"] = d.schema(depth)
		}
		named := members(s, pick(d, "patternProperties", "patternProperties", "patternProperties", "dependentSchemas"))
		for range 1 + d.IntN(2) {
			named[d.pattern()] = d.schema(depth)
		}
	}
}

func members(s map[string]any, keyword string) map[string]any {
	if s[keyword] == nil {
		s[keyword] = map[string]any{}
	}
	return s[keyword].(map[string]any)
}

// edit adds or drops a keyword, or drops or copies one member of a keyword such as properties.
func (d dice) edit(s map[string]any) {
	if len(s) == 0 || d.IntN(2) == 0 {
		d.addKeyword(s, 1+d.IntN(2))
		return
	}
	keyword := pick(d, sortedKeys(s)...)
	named, _ := s[keyword].(map[string]any)
	if len(named) == 0 || keyword != "properties" && keyword != "patternProperties" || d.IntN(4) == 0 {
		delete(s, keyword)
		return
	}
	key := pick(d, sortedKeys(named)...)
	if d.IntN(2) == 0 {
		delete(named, key)
		return
	}
	copied, _ := jsoncheck.Decode(jsoncheck.Encode(pick(d, named[key], s["additionalProperties"])))
	if copied != nil {
		members(s, "patternProperties")[d.pattern()] = copied
	}
}

// input is a random object or, as often, a thin one, which a strict schema is likelier to take.
func (d dice) input() map[string]any {
	if d.IntN(2) == 0 {
		return d.object(2)
	}
	return map[string]any{d.key(): pick(d, d.scalar(), d.value(1), any(map[string]any{}), any(map[string]any{d.key(): d.scalar()}))}
}

// pair gives a schema and the same after an edit or two, if both are fit for a manifest.
func (d dice) pair() (prev, next []byte, ok bool) {
	root := map[string]any{"type": "object", "properties": map[string]any{d.key(): d.schema(d.IntN(3))}}
	if slices.Contains(d.keywords, referenceKeyword) {
		root["$defs"] = map[string]any{"shared": d.schema(1)}
	}
	for range d.IntN(3) {
		d.addApplicator(root, d.IntN(3))
	}
	prev = jsoncheck.Encode(root)
	for range 1 + d.IntN(2) {
		parts, err := jsoncheck.Outline(root)
		if err != nil {
			return nil, nil, false
		}
		if s := pick(d, parts[0], pick(d, parts...), pick(d, parts...)).Written; s != nil {
			d.edit(s)
		}
	}
	return fit(prev, jsoncheck.Encode(root))
}

// keyPair gives two schemas that differ only in which subschemas judge a key: by name, by one of two
// overlapping patterns, or as any other. Schemas drawn freely seldom have these all meet.
func (d dice) keyPair() (prev, next []byte, ok bool) {
	judges := []string{`true`, `false`, `{"type": "string"}`, `{"type": "integer"}`, `{"required": ["k"]}`, `{"maxProperties": 0}`,
		`{"properties": {"k": {}}}`, `{"properties": {"k": {"default": 1}}}`, `{"properties": {"k": {"type": "string"}}}`}
	judges = []string{pick(d, judges...), pick(d, judges...), pick(d, judges...)}
	root := map[string]any{"type": "object"}
	if d.IntN(4) == 0 {
		root["required"] = []any{"xa"}
	}
	draw := func(slot int) {
		holder, key := root, []string{"additionalProperties", "xa", "^x", "a"}[slot]
		if slot > 0 {
			holder = members(root, []string{1: "properties", "patternProperties", "patternProperties"}[slot])
		}
		if delete(holder, key); d.IntN(3) > 0 {
			holder[key], _ = jsoncheck.Decode([]byte(pick(d, judges...)))
		}
	}
	for slot := range 4 {
		draw(slot)
	}
	prev = jsoncheck.Encode(root)
	draw(d.IntN(4))
	return fit(prev, jsoncheck.Encode(root))
}

// keyInputs is an input for each way in which the schemas of keyPair can judge one key.
func keyInputs() (inputs []any) {
	for _, key := range []string{"x", "a", "xa", "xxa", "c"} {
		for _, value := range []string{`"s"`, `1`, `{}`, `{"k": 1}`, `{"k": "s"}`} {
			input, _ := jsoncheck.Decode([]byte(`{"` + key + `": ` + value + `}`))
			inputs = append(inputs, input)
		}
	}
	return inputs
}

func (d dice) tag() any {
	return pick(d, d.number(0, 12), d.number(0, 12), any(json.Number("1.0")), any("a"))
}

// branch is mostly an object that a tag tells from others, and at times lacks something that the tag needs.
func (d dice) branch(tag any) any {
	s := map[string]any{"type": "object", "required": []any{"k"}, "properties": map[string]any{"k": map[string]any{"const": tag}}}
	switch d.IntN(40) {
	case 0:
		delete(s, "type")
	case 1:
		delete(s, "required")
	case 2:
		members(s, "properties")["k"] = map[string]any{"enum": []any{tag, d.tag()}}
	case 3:
		return d.schema(1)
	case 4, 5, 6, 7, 8:
		members(s, "properties")[d.key()] = d.schema(0)
	}
	return s
}

// unionPair gives a union that is large enough to be indexed, and the same with a branch more, less or other.
func (d dice) unionPair() (prev, next []byte, ok bool) {
	branch := pick(d, d.branch, d.branch, func(tag any) any { return map[string]any{"const": tag} })
	var branches []any
	for i := range largeUnion + d.IntN(2) {
		branches = append(branches, branch(d.number(i, i)))
	}
	keyword := pick(d, "anyOf", "oneOf")
	prev = around(text(map[string]any{keyword: branches}))
	switch i := d.IntN(len(branches)); d.IntN(6) {
	case 0:
		branches = slices.Delete(branches, i, i+1)
	case 1:
		branches[i] = branch(d.number(i, i))
	case 2:
		keyword = pick(d, "anyOf", "oneOf")
	default:
		branches = append(branches, branch(d.tag()))
	}
	return fit(prev, around(text(map[string]any{keyword: branches})))
}

func (d dice) unionInputs() (inputs []any) {
	for range 30 {
		tagged := d.object(1)
		tagged["k"] = d.tag()
		inputs = append(inputs, map[string]any{"a": pick[any](d, tagged, tagged, d.object(1), d.tag(), d.value(1))})
	}
	return inputs
}

// nullablePair gives an object with a default inside, and the same as a branch of a union; or the other way round.
func (d dice) nullablePair() (prev, next []byte, ok bool) {
	inner := map[string]any{"default": pick(d, d.scalar(), any(map[string]any{}))}
	s := map[string]any{"type": "object", "properties": map[string]any{d.key(): inner}}
	for range d.IntN(3) {
		d.addKeyword(pick(d, s, s, inner), 1)
	}
	other := pick(d, any(map[string]any{"type": "null"}), any(map[string]any{"type": "null"}), d.schema(0))
	prev, next = around(text(s)), around(text(map[string]any{pick(d, "anyOf", "oneOf"): []any{s, other}}))
	if d.IntN(4) == 0 {
		prev, next = next, prev
	}
	return fit(prev, next)
}

func fit(prev, next []byte) (_, _ []byte, ok bool) {
	for _, text := range [][]byte{prev, next} {
		if s, err := jsoncheck.Compile(text); err != nil || len(s.BadDefaults()) > 0 {
			return nil, nil, false
		}
	}
	return prev, next, !slices.Equal(prev, next)
}

// dropIgnored removes the keys at a place of which the old schema said nothing, and that made no difference to it.
// A recursive schema repeats a place at any depth, and reports it once.
func dropIgnored(old, tree any, at, place []string, recursive bool, passesOld func() bool) {
	above, key := place[:len(place)-1], place[len(place)-1]
	if recursive {
		above = nil
		jsoncheck.Select(tree, []string{"*"}, func(step []string, inner any) {
			dropIgnored(old, inner, slices.Concat(at, step), place, true, passesOld)
		})
	}
	jsoncheck.Select(tree, above, func(path []string, holder any) {
		object, _ := holder.(map[string]any)
		sent, has := object[key]
		if !has || !saidNothing(old, slices.Concat(at, path), key) {
			return
		}
		for _, other := range []any{"other", json.Number("-7.5"), json.Number("70"), []any{"other"}, map[string]any{"other": true}} {
			if object[key] = other; !passesOld() {
				object[key] = sent
				return
			}
		}
		if delete(object, key); !passesOld() {
			object[key] = sent
		}
	})
}

func TestCompatibleMeansCompatibleAndWitnessesAreTrue(t *testing.T) {
	t.Run("any keyword", func(t *testing.T) {
		checkPairs(t, *pairs, dice.pair, func(d dice) (inputs []any) {
			for range 80 {
				inputs = append(inputs, d.input())
			}
			return inputs
		})
	})
	t.Run("overlapping keys", func(t *testing.T) { checkPairs(t, *pairs, dice.keyPair, func(dice) []any { return keyInputs() }) })
	t.Run("patterns", func(t *testing.T) {
		checkPairs(t, *pairs/4, dice.patternPair, func(dice) []any { return shortStrings() })
	})
	t.Run("unions", func(t *testing.T) { checkPairs(t, *pairs/8, dice.unionPair, dice.unionInputs) })
	t.Run("nullable objects", func(t *testing.T) { checkPairs(t, *pairs/4, dice.nullablePair, dice.unionInputs) })
}

func checkPairs(t *testing.T, count int, pair func(dice) (prev, next []byte, ok bool), inputs func(dice) []any) {
	var compatible, witnessed, undecided, tried, excused int
	for seed := range uint64(count) {
		d := newDice(seed)
		prev, next, ok := pair(d)
		if !ok {
			continue
		}
		before, _ := jsoncheck.Compile(prev)
		after, _ := jsoncheck.Compile(next)
		passes := func(s *jsoncheck.Schema, input []byte) bool { _, err := s.Check(input); return err == nil }

		var added [][]string
		broken, shown := false, false
		for _, f := range Compare(prev, next, new(Budget)) {
			broken, shown = broken || f.Kind < PropertyAdded, shown || f.Witness != nil
			if f.Kind == PropertyAdded {
				added = append(added, f.Place)
			}
			if f.Witness != nil && (!passes(before, f.Witness) || passes(after, f.Witness)) {
				t.Fatalf("seed %d: false witness %s\nold %s\nnew %s", seed, f.Witness, prev, next)
			}
		}
		switch {
		case shown:
			witnessed++
			continue
		case broken:
			undecided++
			continue
		}
		compatible++
		old, _ := jsoncheck.Decode(prev)
		recursive := bytes.Contains(next, []byte(`"$ref"`))
		for _, tree := range inputs(d) {
			input := jsoncheck.Encode(tree)
			if !passes(before, input) {
				continue
			}
			if tried++; passes(after, input) {
				continue
			}
			// The one assumption excuses only a key that the old schema ignored, at a place reported as a new property.
			passesOld := func() bool { return passes(before, jsoncheck.Encode(tree)) }
			for _, place := range added {
				dropIgnored(old, tree, nil, place, recursive, passesOld)
			}
			if excused++; !passes(after, jsoncheck.Encode(tree)) {
				t.Fatalf("seed %d: called compatible, but %s is now refused\nold %s\nnew %s", seed, input, prev, next)
			}
		}
	}
	t.Logf("%d compatible (%d inputs, %d excused by a new property), %d with a witness, %d breaking without one", compatible, tried, excused, witnessed, undecided)
	if compatible < count/6 || witnessed < count/30 {
		t.Error("too few pairs were decided for this test to mean much")
	}
}
