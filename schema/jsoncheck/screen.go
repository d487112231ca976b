package jsoncheck

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Most arguments are valid, lack at most some top-level defaults, and meet a schema that is mostly
// types and properties. The screen proves that in one pass over the tokens, building no tree.
// It never refuses: when in doubt it gives up, and the full check decides.
// Any subschema beyond the keywords below gets the full check, on its own value alone.

// screened reports whether the screen knows all that a keyword asks.
func screened(keyword string) bool {
	switch keyword {
	case "type", "properties", "required", "additionalProperties", "items", "minItems", "maxItems",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength",
		"default", "description", "title", "examples", "$comment", "$schema", "$defs", "definitions":
		return true
	}
	return false
}

// A sieve is a node as the screen reads it.
type sieve struct {
	usable bool
	// lowest and highest bound the integers that surely pass.
	lowest, highest int64
	// fields numbers the properties; expected has a bit for each that is required or has a default.
	fields   map[string]field
	expected uint64
	// folded has the folded names of the properties, and other judges all further keys.
	folded map[string]bool
	other  *node
}

type field struct {
	node *node
	bit  uint64
}

func (n *node) sieve() *sieve {
	n.sieveOnce.Do(func() {
		s := &n.sieved
		s.lowest = max(integerBound(n.Minimum, 0, math.MinInt64), integerBound(n.ExclusiveMinimum, 1, math.MinInt64))
		s.highest = min(integerBound(n.Maximum, 0, math.MaxInt64), integerBound(n.ExclusiveMaximum, -1, math.MaxInt64))
		s.fields = make(map[string]field, len(n.properties))
		s.folded, s.other = map[string]bool{}, n.additional
		for name, property := range n.properties {
			bit := uint64(1) << len(s.fields)
			s.fields[name], s.folded[fold(name)] = field{property, bit}, true
			if _, defaulted := property.fallback(); defaulted || slices.Contains(n.Required, name) {
				s.expected |= bit
			}
		}
		s.usable = !n.unscreened && n.Always == nil && len(n.tuple) == 0 && len(s.folded) == len(s.fields) && len(s.fields) <= 64 &&
			!slices.ContainsFunc(n.Required, func(name string) bool { return n.properties[name] == nil })
	})
	return &n.sieved
}

// integerBound gives limit+step, none if there is no limit, and a bound that nothing meets for an awkward one.
func integerBound(limit *big.Rat, step, none int64) int64 {
	switch {
	case limit == nil:
		return none
	case limit.IsInt() && limit.Num().BitLen() < 63:
		return limit.Num().Int64() + step
	}
	return ^none
}

// screen returns what the full check would make of arguments, key order aside, or nil if it cannot tell.
func (p *program) screen(args []byte) []byte {
	root := p.nodes[0]
	if p.scoped || !root.sieve().usable || !root.takes("object") {
		return nil
	}
	d := newDecoder(args, MaxDepth, true)
	defer d.release()
	seen, ok := p.screenObject(d, &root.sieved, 1)
	switch {
	case !ok || d.trailing(args) > 0:
		return nil
	case root.sieved.expected&^seen == 0:
		return args
	}
	out := append(make([]byte, 0, len(args)+128), args[:d.tokens.InputOffset()-1]...)
	for _, f := range p.rootDefaults() {
		if seen&f.bit == 0 {
			if !bytes.HasSuffix(bytes.TrimRight(out, jsonSpace), []byte("{")) {
				out = append(out, ',')
			}
			out, seen = append(out, f.member...), seen|f.bit
		}
	}
	if root.sieved.expected&^seen != 0 {
		return nil
	}
	return append(out, '}')
}

// A rootDefault is a top-level default that has passed the full check, written as "key":value.
type rootDefault struct {
	bit    uint64
	member []byte
}

func (p *program) rootDefaults() []rootDefault {
	p.defaultsOnce.Do(func() {
		for _, name := range slices.Sorted(slices.Values(p.nodes[0].defaultedProperties())) {
			f := p.nodes[0].sieved.fields[name]
			value, _ := f.node.fallback()
			value = clone(value)
			if _, problems := p.run(f.node, &value, true); len(problems) == 0 {
				p.defaults = append(p.defaults, rootDefault{f.bit, appendTree(append(appendQuoted(nil, name), ':'), value)})
			}
		}
	})
	return p.defaults
}

func (p *program) screenValue(d *decoder, n *node, depth int) bool {
	kind := d.tokens.PeekKind()
	if n == nil || n.Always != nil {
		_, err := d.small(depth, true)
		return err == nil && (n == nil || *n.Always)
	}
	if !n.sieve().usable || depth >= MaxDepth {
		value, err := d.small(depth, false)
		return err == nil && p.passes(n, value)
	}
	switch kind {
	case '{':
		seen, ok := p.screenObject(d, &n.sieved, depth+1)
		return ok && n.sieved.expected&^seen == 0 && n.takes("object")
	case '[':
		return n.takes("array") && p.screenArray(d, n, depth+1)
	}
	raw, err := d.tokens.ReadValue()
	if err != nil {
		return false
	}
	switch kind {
	case '"':
		return n.takes("string") && lengthWithin(raw, n.MinLength, n.MaxLength)
	case '0':
		if len(raw) <= 18 && !slices.ContainsFunc(raw, func(c byte) bool { return c == '.' || c > '9' }) {
			whole, _ := strconv.ParseInt(view(raw), 10, 64)
			if n.sieved.lowest <= whole && whole <= n.sieved.highest {
				return n.takes("integer") || n.takes("number")
			}
		}
		number, err := d.number(raw)
		unbounded := n.sieved.lowest == math.MinInt64 && n.sieved.highest == math.MaxInt64
		return err == nil && (unbounded && n.takes("number") && !slices.Contains(n.Types, "integer") || p.passes(n, number))
	case 'n':
		return n.takes("null")
	}
	return n.takes("boolean")
}

func (p *program) passes(n *node, value any) bool {
	changed, problems := p.run(n, &value, true)
	return !changed && len(problems) == 0
}

// screenObject passes an object's members, and says which it has.
func (p *program) screenObject(d *decoder, s *sieve, depth int) (seen uint64, ok bool) {
	if d.tokens.PeekKind() != '{' || !d.skip() {
		return 0, false
	}
	var others map[string]bool
	for d.tokens.PeekKind() != '}' {
		key, err := d.tokens.ReadValue()
		if err != nil {
			return 0, false
		}
		f, declared := s.fields[unquote(key)]
		if !declared {
			folded := fold(unquote(key))
			if s.folded[folded] || others[folded] || len(others) >= screenRoom {
				return 0, false
			}
			if others == nil {
				others = map[string]bool{}
			}
			others[folded], f.node = true, s.other
		}
		if seen&f.bit != 0 || !p.screenValue(d, f.node, depth) {
			return 0, false
		}
		seen |= f.bit
	}
	return seen, d.skip()
}

func (p *program) screenArray(d *decoder, n *node, depth int) bool {
	count, ok := 0, d.skip()
	for ; ok && d.tokens.PeekKind() != ']'; count++ {
		ok = p.screenValue(d, n.items, depth)
	}
	return ok && d.skip() && within(count, n.MinItems, n.MaxItems)
}

func (d *decoder) skip() bool {
	_, err := d.tokens.ReadToken()
	return err == nil
}

// lengthWithin counts the characters of a JSON string only if its size in bytes leaves the answer open.
func lengthWithin(quoted []byte, least, most int) bool {
	const longestCharacter = len(`\ud83d\ude00`)
	size := len(quoted) - len(`""`)
	return within(size, least, most) && within(size/longestCharacter, least, most) ||
		within(utf8.RuneCountInString(unquote(quoted)), least, most)
}

func within(count, least, most int) bool { return count >= least && (most < 0 || count <= most) }
