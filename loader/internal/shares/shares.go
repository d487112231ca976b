// Package shares decides whose session makes room in a full table, so that no caller can end
// the sessions of another by opening many of its own.
package shares

import "slices"

// Count is how many sessions each caller has. The zero value is empty. It is not safe for concurrent use.
type Count struct{ byCaller map[string]int }

// Add changes a caller's count by n.
func (c *Count) Add(caller string, n int) {
	if c.byCaller == nil {
		c.byCaller = map[string]int{}
	}
	if c.byCaller[caller] += n; c.byCaller[caller] == 0 {
		delete(c.byCaller, caller)
	}
}

// Yielding lists, in order, the callers whose idle session may end for a new one of asking:
// those that would otherwise keep more than it has, the largest first, and then asking itself.
func (c *Count) Yielding(asking string) (callers []string) {
	for caller, n := range c.byCaller {
		if n > c.byCaller[asking]+1 {
			callers = append(callers, caller)
		}
	}
	slices.SortFunc(callers, func(a, b string) int { return c.byCaller[b] - c.byCaller[a] })
	return append(callers, asking)
}
