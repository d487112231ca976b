package compat

import (
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// declarations lists the properties that only one schema declares, in any branch. An open object
// still accepts a removed property, but the plugin no longer acts on it.
func (pr *prover) declarations() (found []Finding) {
	seen := map[string]bool{}
	var walk func(g goal)
	walk = func(g goal) {
		g.old, g.new = g.old.spread(), g.new.spread()
		id := g.old.id() + "|" + g.new.id()
		if seen[id] || pr.spent(len(g.old)+len(g.new)) {
			return
		}
		seen[id] = true
		oldFor, newFor := g.old.byKey(), g.new.byKey()
		for _, to := range steps(slices.Concat(g.old, g.new), objects|arrays) {
			near := g
			if to.kind == toProperty {
				near.old, near.new = oldFor(to.key), newFor(to.key)
			}
			if pr.spent(len(near.old) + len(near.new)) {
				return
			}
			inner := pr.descend(near, to)
			before, after := near.old.property(to.key), near.new.property(to.key)
			switch place := inner.place(); {
			case to.kind != toProperty || len(before) > 0 && len(after) > 0:
				walk(inner)
			case len(after) == 0:
				found = append(found, Finding{Kind: PropertyRemoved, Path: g.new.path("properties"), Place: place, Message: diag.Sayf(removedFormat, name(place))})
			case after.kinds() != 0:
				description, _ := after[0].Notes["description"].(string)
				found = append(found, Finding{Kind: PropertyAdded, Path: after.path(), Place: place, Message: name(place) + " is a new property", After: description})
			}
		}
	}
	walk(exactly(setOf(pr.from.parts[0]), setOf(pr.to.parts[0])))
	if pr.gaveUp {
		return []Finding{{Kind: Undecided, Message: diag.Sayf(tooIntricate, name(nil))}}
	}
	return found
}

// byKey gives a way to find the parts of a large set that may say what lies under a key.
func (s set) byKey() func(key string) set {
	declaring, general := map[string]set{}, set{}
	for _, p := range s {
		if rest := p.One["additionalProperties"]; rest != nil && !rest.Never || hasAny(p, "patternProperties") {
			general = append(general, p)
			continue
		}
		for key := range p.Named["properties"] {
			declaring[key] = append(declaring[key], p)
		}
	}
	return func(key string) set { return slices.Concat(declaring[key], general) }
}

// changedTexts lists the annotations that differ, but for those that only moved and those that known shows already.
// It goes by where they are written, used or not, since a model is given the whole schema.
func changedTexts(from, to document, known []Finding) (found []Finding) {
	earlier, texts := map[string]*part{}, map[string]bool{}
	for _, p := range from.parts {
		earlier[pathID(p.Path)] = p
		for keyword := range p.Notes {
			texts[keyword+note(p, keyword)] = true
		}
	}
	later, shown := map[string]bool{}, map[string]bool{}
	for _, f := range known {
		shown[pathID(f.Path)+f.After] = true
	}
	for _, p := range to.parts {
		for keyword := range p.Notes {
			later[keyword+note(p, keyword)] = true
		}
	}
	for _, p := range to.parts {
		was := earlier[pathID(p.Path)]
		keywords := sortedKeys(p.Notes)
		if was != nil {
			keywords = append(keywords, sortedKeys(was.Notes)...)
			slices.Sort(keywords)
		}
		for _, keyword := range slices.Compact(keywords) {
			before, after := note(was, keyword), note(p, keyword)
			moved := before == "" && texts[keyword+after] || after == "" && later[keyword+before]
			if before != after && !moved && (after == "" || !shown[pathID(p.Path)+after]) {
				path := extend(p.Path, keyword)
				found = append(found, Finding{Kind: TextChanged, Path: path, Message: diag.Sayf("the text at %s differs", strings.Join(path, ".")), Before: before, After: after})
			}
		}
	}
	return found
}

func note(p *part, keyword string) string {
	if p == nil {
		return ""
	}
	value, written := p.Notes[keyword]
	if s, isString := value.(string); isString || !written {
		return s
	}
	return text(value)
}
