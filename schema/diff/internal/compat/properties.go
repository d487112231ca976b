package compat

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// maxListed is how many properties [Properties] lists.
const maxListed = 100

// Properties describes each property of a schema, nested ones too, on a line of its own.
func Properties(schema json.RawMessage) diag.Prose {
	d, err := read(schema)
	if err != nil {
		return ""
	}
	var lines []string
	seen := map[*part]bool{}
	var walk func(s set, prefix string)
	walk = func(s set, prefix string) {
		all := slices.DeleteFunc(slices.Clone(s.spread()), func(p *part) bool { return seen[p] })
		for _, p := range all {
			seen[p] = true
		}
		for _, key := range all.names("properties") {
			if len(lines) > maxListed {
				return
			}
			required := s.requires(key) && s.defaults(key) == nil
			lines = append(lines, string(describeProperty(prefix+key, all.property(key), required)))
			walk(all.property(key), prefix+key+".")
		}
		if items := all.under("items"); len(items) > 0 {
			walk(items, prefix+"*.")
		}
	}
	walk(setOf(d.parts[0]), "")
	if len(lines) > maxListed {
		lines[maxListed] = "list cut short; the manifest has the rest"
	}
	return diag.Prose(strings.Join(lines, "\n"))
}

func describeProperty(name string, s set, required bool) diag.Prose {
	var types []diag.Prose
	var description []string
	for _, p := range s.spread() {
		// Only the seven names of types pass the validator, so they count as our own words.
		for _, typeName := range stringsOf(p.Checks["type"]) {
			if !slices.Contains(types, diag.Prose(typeName)) {
				types = append(types, diag.Prose(typeName))
			}
		}
		description = append(description, strings.Fields(note(p, "description"))...)
	}
	traits := diag.Series(types, "or")
	if traits == "" {
		traits = "any type"
	}
	if values, finite := s.values(); finite && s.kinds()&^(nulls|booleans) != 0 {
		traits = listValues(values)
	}
	if required {
		traits += ", required"
	}
	if len(s[0].Default) > 0 {
		traits += diag.Sayf(", by default %s", text(s[0].Default[0]))
	}
	line := diag.Sayf("%s (%s)", diag.Line(name), traits)
	if description != nil {
		line += diag.Sayf(": %s", strings.Join(description, " "))
	}
	return line
}
