package registry

import (
	"slices"
	"strings"
)

// Relevance says how well the entry answers a query: 0 unless it has every word, in any case.
// A word counts most in the id, then in the name, in a tool or channel, and in the description.
func (e CatalogEntry) Relevance(query string) int {
	fields := []string{e.Description, strings.Join(slices.Concat(e.Tools, e.Channels), " "), e.Name, e.ID}
	for i, field := range fields {
		fields[i] = strings.ToLower(field)
	}
	total := 1
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		best := 0
		for i, field := range fields {
			if strings.Contains(field, word) {
				best = i + 1
			}
		}
		if best == 0 {
			return 0
		}
		if word == e.ID {
			best *= 2
		}
		total += best
	}
	return total
}
