package compat

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func joined(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

func around(property string) []byte {
	return []byte(`{"type": "object", "properties": {"a": ` + property + `}}`)
}

func closedBranch(i, most int) string {
	return fmt.Sprintf(`{"type": "object", "additionalProperties": false, "required": ["kind", "v%d"],
		"properties": {"kind": {"const": "k%[1]d"}, "v%[1]d": {"type": "string", "maxLength": %d}}}`, i, most)
}

func unionOf(keyword string, n int, branch func(i int) string) []byte {
	return around(`{"` + keyword + `": [` + joined(n, branch) + `]}`)
}

// A growth is one kind of change, at any size.
type growth struct {
	name         string
	small, large int
	pair         func(n int) (prev, next []byte)
	// want is the gravest kind of finding.
	want Kind
}

func growths() (all []growth) {
	closed := func(i int) string { return closedBranch(i, 9) }
	constant := func(i int) string { return fmt.Sprintf(`{"const": %d}`, i) }
	for _, keyword := range []string{"anyOf", "oneOf"} {
		for name, branch := range map[string]func(int) string{"objects": closed, "constants": constant} {
			all = append(all, growth{keyword + " of " + name + " gains a branch", 100, 1000, func(n int) (_, _ []byte) {
				return unionOf(keyword, n, branch), unionOf(keyword, n+1, branch)
			}, PropertyAdded})
		}
		all = append(all, growth{keyword + " has a branch narrowed", 100, 1000, func(n int) (_, _ []byte) {
			return unionOf(keyword, n, closed), unionOf(keyword, n, func(i int) string { return closedBranch(i, 9-i/(n-1)) })
		}, BoundNarrowed})
	}
	properties := func(n, lastMost int) []byte {
		return []byte(`{"type": "object", "properties": {` + joined(n, func(i int) string {
			return fmt.Sprintf(`"p%d": {"maximum": %d}`, i, max(lastMost, 9*min(1, n-1-i)))
		}) + `}}`)
	}
	return append(all,
		growth{"a property is added", 2000, 20_000, func(n int) (_, _ []byte) { return properties(n, 9), properties(n+1, 9) }, PropertyAdded},
		growth{"a property is narrowed", 2000, 20_000, func(n int) (_, _ []byte) { return properties(n, 9), properties(n, 5) }, BoundNarrowed})
}

// allocated is the bytes that a comparison allocates, which unlike its time is the same on every run.
func allocated(prev, next []byte) (found []Finding, bytes float64) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	found = Compare(prev, next, new(Budget))
	runtime.ReadMemStats(&after)
	return found, float64(after.TotalAlloc - before.TotalAlloc)
}

func TestLargeSchemasAreDecidedWithLinearMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long under the race detector")
	}
	for _, g := range growths() {
		_, small := allocated(g.pair(g.small))
		found, large := allocated(g.pair(g.large))
		gravest := PropertyAdded
		for _, f := range found {
			gravest = min(gravest, f.Kind)
		}
		if len(found) == 0 || gravest != g.want || large > 15*small {
			t.Errorf("%s: ten times the size takes %.1f times the memory, and gives %v", g.name, large/small, found)
		}
	}
}

func BenchmarkGrowth(b *testing.B) {
	for _, g := range growths() {
		for _, n := range []int{g.small, g.large} {
			b.Run(fmt.Sprint(g.name, "/", n), func(b *testing.B) {
				prev, next := g.pair(n)
				b.ReportAllocs()
				for b.Loop() {
					Compare(prev, next, new(Budget))
				}
			})
		}
	}
}

func TestNoWitnessIsBuiltPastItsLimit(t *testing.T) {
	nested := func(most int) []byte {
		return around(fmt.Sprintf(`{"type": "array", "minItems": 1000, "items": {"type": "array", "minItems": 1000,
			"items": {"type": "string", "minLength": 1000, "maxLength": %d}}}`, most))
	}
	if found, bytes := allocated(nested(2000), nested(1999)); !hasKind(found, Undecided) || bytes > 32<<20 {
		t.Errorf("%.0f MiB for %v", bytes/(1<<20), found)
	}
}
