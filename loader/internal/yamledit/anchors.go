package yamledit

import (
	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
)

// firstAlias is the first reference to anchored from outside of within, or nil.
func (s *source) firstAlias(anchored, within *yaml.Node) *yaml.Node {
	if anchored.Anchor == "" {
		return nil
	}
	return yamlnode.Find(s.root, within, func(n *yaml.Node) bool { return n.Alias == anchored })
}

// unshare lets the collection in a slot be changed without changing what its aliases, or its anchor, mean.
func (s *source) unshare(at slot) []splice {
	n := at.value()
	from, to := s.start(n), s.end(n)
	switch {
	case n.Kind == yaml.AliasNode && yamlnode.IsMapping(n.Alias):
		return []splice{{from, from, "{<<: "}, {to, to, "}"}}
	case n.Kind == yaml.AliasNode:
		return []splice{{from, to, spellOut(n.Alias, inline)}}
	case !yamlnode.IsMapping(n) || !yamlnode.IsMapping(at.parent):
		return s.moveAnchor(n, n)
	case isFlow(n):
		return []splice{{from, from, "{<<: "}, {to, to, "}"}}
	}
	// The anchor moves down into a << key, and the block after it one step to the right.
	colon := s.skipBlanks(s.end(at.first()))
	splices := []splice{{colon + 1, from, "\n" + s.indent(n) + "<<: "}}
	for line := s.nextLine(from); line < to; line = s.nextLine(line) {
		if s.lineEnd(line) > line {
			splices = append(splices, splice{line, line, s.step()})
		}
	}
	return splices
}

// orMoveAnchor returns step, which deletes doomed, unless an anchor in there is needed elsewhere and has to move first.
func (s *source) orMoveAnchor(doomed *yaml.Node, step []splice) []splice {
	if needed := yamlnode.Find(doomed, nil, func(n *yaml.Node) bool { return s.firstAlias(n, doomed) != nil }); needed != nil {
		return s.moveAnchor(needed, doomed)
	}
	return step
}

// moveAnchor copies an anchored value to its first alias outside of within. The copy takes over
// the later aliases, since an alias means the nearest anchor of its name above it.
func (s *source) moveAnchor(anchored, within *yaml.Node) []splice {
	alias := s.firstAlias(anchored, within)
	return []splice{{s.start(alias), s.end(alias), "&" + anchored.Anchor + " " + spellOut(anchored, inline)}}
}

// stopInheriting takes one step towards a mapping that has copies of all it inherits but name, and no << key.
func (s *source) stopInheriting(mapping *yaml.Node, name string) []splice {
	for _, p := range yamlnode.Pairs(mapping) {
		if _, own := ownSlot(mapping, p.Key.Value); !own && p.Key.Value != name {
			return s.insert(mapping, p.Key.Value, p.Value)
		}
	}
	merge, _ := ownSlot(mapping, "<<")
	return s.orMoveAnchor(merge.value(), s.remove(merge))
}
