package compat

import (
	"math"
	"math/big"
)

// limits proves the keywords of p that judge a value by itself.
func (g goal) limits(p *part) (doubts []doubt) {
	k := g.kinds()
	add := func(kind Kind, keyword, format string) {
		doubts = append(doubts, g.doubt(kind, p, keyword, format, text(p.Checks[keyword])))
	}
	had := func(keyword string, test func(value any) bool) bool {
		return g.old.any(func(old *part) bool { return old.Checks[keyword] != nil && test(old.Checks[keyword]) })
	}
	for _, keyword := range sortedKeys(p.Checks) {
		value := p.Checks[keyword]
		switch keyword {
		case "enum":
			add(EnumNarrowed, keyword, "%s must now be one of %s")
		case "const":
			add(EnumNarrowed, keyword, "%s must now be %s")
		case "pattern", "format":
			if k&strs != 0 && !had(keyword, func(old any) bool { return implies(keyword, old, value) }) {
				add(PatternNarrowed, keyword, "%s must now match the "+keyword+" %s")
			}
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
			if k&numbers != 0 && !g.old.interval(k).within(keyword, rational(value)) {
				words := map[string]string{"minimum": "at least", "maximum": "at most", "exclusiveMinimum": "above", "exclusiveMaximum": "below"}
				add(BoundNarrowed, keyword, "%s must now be "+words[keyword]+" %s")
			}
		case "multipleOf":
			divides := func(n *big.Rat) bool { return new(big.Rat).Quo(n, rational(value)).IsInt() }
			if k&numbers != 0 && (k&fractions != 0 || !divides(big.NewRat(1, 1))) && !had(keyword, func(old any) bool { return divides(rational(old)) }) {
				add(BoundNarrowed, keyword, "%s must now be a multiple of %s")
			}
		case "uniqueItems":
			if k&arrays != 0 && value == true && !had(keyword, func(old any) bool { return old == true }) {
				add(BoundNarrowed, keyword, "%s may no longer repeat an item%.0s")
			}
		case "minLength", "minItems", "minProperties":
			measure, kind, unit := measureOf(keyword)
			if least, _ := g.old.size(measure); k&kind != 0 && least < count(value) {
				add(BoundNarrowed, keyword, "%s must now have at least %s "+unit)
			}
		case "maxLength", "maxItems", "maxProperties":
			measure, kind, unit := measureOf(keyword)
			if _, most := g.old.size(measure); k&kind != 0 && most > count(value) {
				add(BoundNarrowed, keyword, "%s may now have at most %s "+unit)
			}
		}
	}
	return doubts
}

// implies reports whether a string that meets one pattern or format surely meets another.
func implies(keyword string, old, now any) bool {
	return old == now || keyword == "pattern" && widensPattern(old.(string), now.(string))
}

// measureOf takes a keyword such as minLength apart.
func measureOf(keyword string) (measure string, of kinds, unit string) {
	switch measure = keyword[len("min"):]; measure {
	case "Length":
		return measure, strs, "character(s)"
	case "Items":
		return measure, arrays, "item(s)"
	}
	return measure, objects, "key(s)"
}

// size gives the set's bounds on a measure: Length, Items or Properties.
func (s set) size(measure string) (least, most int) {
	most = math.MaxInt
	for _, p := range s {
		if value, ok := p.Checks["min"+measure]; ok {
			least = max(least, count(value))
		}
		if value, ok := p.Checks["max"+measure]; ok {
			most = min(most, count(value))
		}
	}
	if measure == "Properties" {
		least = max(least, len(s.required()))
	}
	return least, most
}

func count(value any) int {
	n, _ := rational(value).Float64()
	return int(min(n, math.MaxInt32))
}

// An interval is the numbers between two edges.
type interval struct{ low, high edge }

// An edge with no number is infinitely far.
type edge struct {
	at   *big.Rat
	open bool
}

// beyond reports whether e lies at least as far as limit in a direction, 1 for up and -1 for down.
func (e edge) beyond(limit edge, direction int) bool {
	if e.at == nil || limit.at == nil {
		return limit.at == nil
	}
	order := e.at.Cmp(limit.at) * direction
	return order > 0 || order == 0 && (e.open || !limit.open)
}

// whole moves the edge in a direction to the first integer that it admits.
func (e edge) whole(direction int) edge {
	if e.at == nil || e.at.IsInt() && !e.open {
		return e
	}
	n := new(big.Int).Div(e.at.Num(), e.at.Denom()) // rounds down
	if direction > 0 || e.at.IsInt() {
		n.Add(n, big.NewInt(int64(direction)))
	}
	return edge{at: new(big.Rat).SetInt(n)}
}

func (s set) interval(k kinds) (in interval) {
	for _, p := range s {
		for _, e := range []edge{{rational(p.Checks["minimum"]), false}, {rational(p.Checks["exclusiveMinimum"]), true}} {
			if !in.low.beyond(e, 1) {
				in.low = e
			}
		}
		for _, e := range []edge{{rational(p.Checks["maximum"]), false}, {rational(p.Checks["exclusiveMaximum"]), true}} {
			if !in.high.beyond(e, -1) {
				in.high = e
			}
		}
	}
	if k&fractions == 0 {
		return interval{in.low.whole(1), in.high.whole(-1)}
	}
	return in
}

// within reports whether every number in the interval meets a bound such as minimum.
func (in interval) within(keyword string, bound *big.Rat) bool {
	if keyword == "minimum" || keyword == "exclusiveMinimum" {
		return in.low.beyond(edge{bound, keyword != "minimum"}, 1)
	}
	return in.high.beyond(edge{bound, keyword != "maximum"}, -1)
}

func (in interval) empty() bool {
	return in.high.at != nil && in.low.beyond(edge{in.high.at, !in.high.open}, 1)
}
