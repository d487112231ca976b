package yamledit

import (
	"fmt"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
)

// withValue gives what n means once path holds value, or, for a nil value, is gone. It leaves n alone.
func withValue(n *yaml.Node, path []string, value *yaml.Node) (*yaml.Node, error) {
	if len(path) == 0 {
		return value, nil
	}
	inner, err := withValue(yamlnode.Child(n, path[0]), path[1:], value)
	if err != nil {
		return nil, err
	}
	if n != nil && n.Kind == yaml.SequenceNode {
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i > len(n.Content) {
			return nil, fmt.Errorf("%s stands for a list's item, so it must be a number from 0 to %d", path[0], len(n.Content))
		}
		list := slices.Delete(slices.Clone(n.Content), i, min(i+1, len(n.Content)))
		if inner != nil {
			list = slices.Insert(list, i, inner)
		}
		return &yaml.Node{Kind: yaml.SequenceNode, Content: list}, nil
	}
	if !yamlnode.IsNull(n) && !yamlnode.IsMapping(n) {
		return nil, fmt.Errorf("line %d holds a single value, which has no key %q; unset it first", n.Line, path[0])
	}
	changed := mappingNode()
	for _, p := range yamlnode.Pairs(n) {
		if p.Key.Value != path[0] {
			changed.Content = append(changed.Content, p.Key, p.Value)
		}
	}
	if inner != nil {
		changed.Content = append(changed.Content, textNode(path[0]), inner)
	}
	return changed, nil
}

// expanded copies what n means, without its anchors, comments and position.
func expanded(n *yaml.Node) *yaml.Node {
	if n = yamlnode.Resolve(n); n == nil {
		return nil
	}
	plain := &yaml.Node{Kind: n.Kind, Tag: n.ShortTag(), Value: n.Value}
	for _, p := range yamlnode.Pairs(n) {
		plain.Content = append(plain.Content, textNode(p.Key.Value), expanded(p.Value))
	}
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			plain.Content = append(plain.Content, expanded(item))
		}
	}
	return plain
}

// sameValue compares meanings, in which an empty section is an empty mapping and key order is nothing.
func sameValue(a, b *yaml.Node) bool {
	a, b = yamlnode.Resolve(a), yamlnode.Resolve(b)
	switch {
	case isEmpty(a) || isEmpty(b):
		return isEmpty(a) && isEmpty(b)
	case a.Kind != b.Kind:
		return false
	case a.Kind == yaml.SequenceNode:
		return slices.EqualFunc(a.Content, b.Content, sameValue)
	case a.Kind == yaml.ScalarNode:
		return a.Value == b.Value && (a.Tag == "!!str") == (b.Tag == "!!str")
	}
	inA, inB := yamlnode.Pairs(a), yamlnode.Pairs(b)
	values := make(map[string]*yaml.Node, len(inA))
	for _, p := range inA {
		values[p.Key.Value] = p.Value
	}
	return len(inA) == len(inB) && !slices.ContainsFunc(inB, func(p yamlnode.Pair) bool {
		value, ok := values[p.Key.Value]
		return !ok || !sameValue(value, p.Value)
	})
}

func isEmpty(n *yaml.Node) bool {
	return yamlnode.IsBlank(n) || yamlnode.IsMapping(n) && len(yamlnode.Pairs(n)) == 0
}
