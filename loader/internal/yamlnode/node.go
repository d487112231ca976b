// Package yamlnode parses a YAML file that a person wrote, with positioned errors, and reads its nodes
// through their aliases and merge keys. Start at [Parse].
package yamlnode

import (
	"iter"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Resolve looks through an alias.
func Resolve(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// IsNull reports a value that is absent or null.
func IsNull(n *yaml.Node) bool { return n == nil || n.Tag == "!!null" }

// IsBlank reports a key with nothing after its colon.
func IsBlank(n *yaml.Node) bool { return n == nil || IsNull(n) && n.Value == "" }

// IsMapping reports a mapping. n may be nil.
func IsMapping(n *yaml.Node) bool { return n != nil && n.Kind == yaml.MappingNode }

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

// mergedBy lists the mappings that the value of a << key brings in, strongest first.
func mergedBy(value *yaml.Node) []*yaml.Node {
	if value.Kind != yaml.SequenceNode {
		return []*yaml.Node{Resolve(value)}
	}
	merged := make([]*yaml.Node, len(value.Content))
	for i, n := range value.Content {
		merged[i] = Resolve(n)
	}
	return merged
}

// OwnPairs yields a mapping's keys and values as they are written.
func OwnPairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; i+1 < len(mapping.Content) && yield(mapping.Content[i], mapping.Content[i+1]); i += 2 {
			continue
		}
	}
}

// Pair is a key and its value as they are meant, with aliases resolved.
type Pair struct{ Key, Value *yaml.Node }

// Pairs lists a mapping's own keys, then those that it inherits through <<. Anything else has none.
func Pairs(mapping *yaml.Node) []Pair {
	if !IsMapping(mapping) {
		return nil
	}
	all := make([]Pair, 0, len(mapping.Content)/2)
	var merged []*yaml.Node
	for key, value := range OwnPairs(mapping) {
		if isMerge(key) {
			merged = append(merged, mergedBy(value)...)
		} else {
			all = append(all, Pair{key, Resolve(value)})
		}
	}
	if merged == nil {
		return all
	}
	taken := map[string]bool{}
	for _, p := range all {
		taken[p.Key.Value] = true
	}
	for _, source := range merged {
		for _, p := range Pairs(source) {
			if !taken[p.Key.Value] {
				taken[p.Key.Value] = true
				all = append(all, p)
			}
		}
	}
	return all
}

// Member finds a mapping's key, or a list's item by its index. An item is its own key.
func Member(n *yaml.Node, name string) Pair {
	if n != nil && n.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(n.Content) {
			return Pair{n.Content[i], Resolve(n.Content[i])}
		}
	}
	for _, p := range Pairs(n) {
		if p.Key.Value == name {
			return p
		}
	}
	return Pair{}
}

// Child is the value at path, or nil.
func Child(n *yaml.Node, path ...string) *yaml.Node {
	for _, name := range path {
		n = Member(n, name).Value
	}
	return n
}

// Walk visits n and every value under it, as they are meant. visit must not keep the path.
func Walk(n *yaml.Node, path []string, visit func(n *yaml.Node, path []string)) {
	if n == nil {
		return
	}
	visit(n, path)
	for _, p := range Pairs(n) {
		Walk(p.Value, append(path, p.Key.Value), visit)
	}
	if n.Kind == yaml.SequenceNode {
		for i, item := range n.Content {
			Walk(Resolve(item), append(path, strconv.Itoa(i)), visit)
		}
	}
}

// Find gives the first node under n, in the order of the text, that is wanted. It does not enter skip.
func Find(n, skip *yaml.Node, wanted func(*yaml.Node) bool) *yaml.Node {
	if n == skip {
		return nil
	}
	if wanted(n) {
		return n
	}
	for _, inner := range n.Content {
		if found := Find(inner, skip, wanted); found != nil {
			return found
		}
	}
	return nil
}

// ParseSwitch reads true and false, also as yes and no or on and off, in any case.
func ParseSwitch(text string) (on, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}
