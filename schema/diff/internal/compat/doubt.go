package compat

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// A doubt is a step of a proof that failed.
type doubt struct {
	goal
	kind Kind
	// part and keyword are what could not be met, and path is where they are written.
	part    *part
	keyword string
	path    []string
	// key, if any, is the member of the goal's value that the doubt is about.
	key []string
	// format words the doubt: its first argument is the name of the place.
	format string
	args   []any
	// try holds values that are likely to bear it out.
	try []any
	// avoidable is set on a doubt about one branch, where a value could meet another instead.
	avoidable bool
}

func (g goal) doubt(kind Kind, p *part, keyword, format string, args ...any) doubt {
	d := doubt{goal: g, kind: kind, part: p, keyword: keyword, format: format, args: args}
	if p != nil {
		d.path = extend(p.Path, keyword)
	}
	return d
}

func (g goal) missing(p *part, key string) doubt {
	d := g.doubt(RequiredAdded, p, "required", "%s is now required")
	d.key = []string{key}
	d.path = extend(d.path, strconv.Itoa(slices.Index(stringsOf(p.Checks["required"]), key)))
	return d
}

const removedFormat, forbiddenFormat = "%s is no longer a property", "%s is no longer allowed"

// forbidden is the doubt about a place where the new schema accepts nothing.
func (g goal) forbidden() doubt {
	d := g.doubt(TypeNarrowed, g.new[max(0, slices.IndexFunc(g.new, func(p *part) bool { return p.Never }))], "", forbiddenFormat)
	d.path = d.part.Path
	return d
}

// worded says better what it means that a place is forbidden, once the whole way to it is known.
func (d doubt) worded() doubt {
	if d.format != forbiddenFormat || len(d.trail) == 0 {
		return d
	}
	switch last := d.trail[len(d.trail)-1]; {
	case last.kind == toProperty && len(last.old.property(last.key)) > 0:
		d.kind, d.format = PropertyRemoved, removedFormat
	case last.kind == toProperty && len(last.new.property(last.key)) > 0: // forbidden by name
	case !last.intoArray():
		d.kind, d.format = ObjectClosed, "%.0s%s no longer takes keys that it does not declare"
		d.args = []any{name(d.place()[:len(d.trail)-1])}
	}
	return d
}

// place is where in the input the goal's value lies.
func (g goal) place() (place []string) {
	for _, p := range g.trail {
		switch p.kind {
		case toProperty:
			place = append(place, p.key)
		case toItem:
			place = append(place, strconv.Itoa(p.index))
		default:
			place = append(place, "*")
		}
	}
	return place
}

func (d doubt) place() []string { return extend(d.goal.place(), d.key...) }

func (d doubt) message() diag.Prose {
	message := diag.Sayf(d.format, extend([]any{name(d.place())}, d.args...)...)
	if d.avoidable {
		message += ", unless another alternative is met"
	}
	return message
}

// distinct keeps the shallowest of the doubts that a recursive schema repeats at every depth.
func distinct(doubts []doubt) []doubt {
	slices.SortStableFunc(doubts, func(a, b doubt) int { return len(a.trail) - len(b.trail) })
	seen := map[string]bool{}
	return slices.DeleteFunc(doubts, func(d doubt) bool {
		place := d.place()
		id := fmt.Sprintf("%q %q %q", d.path, place[max(len(place)-1, 0):], fmt.Sprint(d.format, d.args))
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

// oldPath is where the goal's old side is written, or the nearest thing above it.
func (d doubt) oldPath() []string {
	nearest := d.old
	for _, p := range slices.Backward(d.trail) {
		nearest = nearest.or(p.old)
	}
	return nearest.path()
}

// asGain words a doubt of the backward proof, from the new schema to the old, with these two verbs.
func (d doubt) asGain(accept, alsoAccepts diag.Prose) diag.Prose {
	place := name(d.place())
	switch {
	case d.kind == RequiredAdded && d.key != nil:
		return place + " is no longer required"
	case d.kind == ObjectClosed:
		return diag.Sayf("%s now takes keys that it does not declare", d.args[0])
	case d.try != nil:
		return place + " now " + alsoAccepts + " " + listValues(d.try)
	case d.kind == TypeNarrowed:
		return place + " " + accept + "s more types"
	case d.kind == BoundNarrowed || d.kind == EnumNarrowed || d.kind == PatternNarrowed:
		return diag.Sayf("%s is no longer held to %s %s", place, diag.Prose(d.keyword), d.args[0])
	}
	return place + " may " + accept + " more than it did"
}

func listValues(values []any) diag.Prose {
	const shown = 8
	var texts []diag.Prose
	for _, value := range values[:min(len(values), shown)] {
		texts = append(texts, diag.Sayf("%s", text(value)))
	}
	if len(values) > shown {
		texts = append(texts, diag.Sayf("%d more", len(values)-shown))
	}
	return diag.Series(texts, "or")
}
