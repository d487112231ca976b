package jsoncheck

import (
	"net/url"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// A program is a compiled schema: its nodes, the root first.
type program struct {
	nodes []*node
	// metered is set when references or backtracking can make a small input take very long.
	metered bool
	meter   meter
	// scoped is set when what a subschema means depends on the way to it.
	scoped bool
	// unknown are the keywords that no draft has.
	unknown []keyword

	defaultsOnce sync.Once
	defaults     []rootDefault
}

// A node is one subschema. The library validates it; the other fields serve what the library lacks.
type node struct {
	jsonschema.Schema // its Location is the node's index in the program

	parent *node
	// keyword and key lead here from parent; key is set under keywords that hold several schemas.
	keyword, key string
	keyed        bool
	base         *url.URL

	// members are the node's keywords, and wrapsOwnSchema is set if nullable put some of them in an anyOf.
	members        map[string]any
	wrapsOwnSchema bool

	hasDefault   bool
	defaultValue any
	description  string

	properties map[string]*node
	patterned  []patternedProperty
	// additional and unevaluated judge the keys that the above do not name.
	additional, unevaluated *node
	tuple                   []*node
	items                   *node
	// all applies to the same value as this node; some may, depending on the value.
	all, some []*node
	extras    *extras

	// unscreened is set when the node has a keyword that the screen does not know.
	unscreened bool

	// The rest is worked out on first use: most schemas are compiled only to be validated.
	closeOnce, sieveOnce, defaultsOnce sync.Once
	closure                            []applied
	sieved                             sieve
	defaulted                          []string
}

type patternedProperty struct {
	pattern *pattern
	schema  *node
}

// applied is a node that judges a value: surely, or only in some branch.
type applied struct {
	*node
	sure bool
}

// path leads from the root of the schema to n, and on through more.
func (n *node) path(more ...string) []string {
	if n.parent == nil {
		return more
	}
	if n.keyed {
		more = append([]string{n.key}, more...)
	}
	return n.parent.path(append([]string{n.keyword}, more...)...)
}

// applied lists n and every node that it brings to bear on the same value. Do not change the list.
func (n *node) applied() []applied {
	n.closeOnce.Do(func() {
		if len(n.all)+len(n.some) == 0 {
			n.closure = []applied{{n, true}}
			return
		}
		sure := map[*node]bool{}
		var visit func(*node, bool)
		visit = func(at *node, surely bool) {
			was, seen := sure[at]
			if seen && (was || !surely) {
				return
			}
			if sure[at] = surely; !seen {
				n.closure = append(n.closure, applied{node: at})
			}
			for _, next := range at.all {
				visit(next, surely)
			}
			for _, next := range at.some {
				visit(next, surely && at.wrapsOwnSchema && next.keyword == "anyOf" && next.key == "0")
			}
		}
		visit(n, true)
		for i, a := range n.closure {
			n.closure[i].sure = sure[a.node]
		}
		n.closure = slices.Clip(n.closure)
	})
	return n.closure
}

// fallback gives the default of the value that n judges.
func (n *node) fallback() (value any, found bool) {
	for _, source := range n.applied() {
		if source.sure && source.hasDefault {
			return source.defaultValue, true
		}
	}
	return nil, false
}

// defaultedProperties names the properties of n that have a default.
func (n *node) defaultedProperties() []string {
	n.defaultsOnce.Do(func() {
		for name, property := range n.properties {
			if _, found := property.fallback(); found {
				n.defaulted = append(n.defaulted, name)
			}
		}
	})
	return n.defaulted
}

func (n *node) takes(typeName string) bool {
	return len(n.Types) == 0 || slices.Contains(n.Types, typeName)
}

// join adds what n applies to set. The usual set, of one node's closure, costs no allocation.
func join(set []applied, n *node, sure bool) []applied {
	if n == nil {
		return set
	}
	if len(set) == 0 && sure {
		return slices.Clip(n.applied())
	}
	// A set with no room to spare may be a node's own, which is shared.
	if len(set) == cap(set) {
		set = slices.Grow(set, len(set)+1)
	}
	for _, a := range n.applied() {
		if i := slices.IndexFunc(set, func(b applied) bool { return b.node == a.node }); i >= 0 {
			set[i].sure = set[i].sure || a.sure && sure
		} else {
			set = append(set, applied{a.node, a.sure && sure})
		}
	}
	return set
}

// member gives the nodes that judge one key of an object which set judges,
// and whether any of set names the key as a property.
func member(set []applied, key string, m *meter) (judges []applied, declared bool) {
	for _, a := range set {
		property, named := a.properties[key]
		declared = declared || named
		judges = join(judges, property, a.sure)
		for _, p := range a.patterned {
			if p.pattern.match(key, m) {
				judges, named = join(judges, p.schema, a.sure), true
			}
		}
		if !named {
			judges = join(judges, a.additional, a.sure)
			judges = join(judges, a.unevaluated, false)
		}
	}
	return judges, declared
}

// item gives the nodes that judge one item of an array which set judges.
func item(set []applied, index int) (judges []applied) {
	for _, a := range set {
		if index < len(a.tuple) {
			judges = join(judges, a.tuple[index], a.sure)
		} else {
			judges = join(judges, a.items, a.sure)
		}
	}
	return judges
}
