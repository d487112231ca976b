package config

import (
	"encoding/json"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

func (m *Model) finish(d *decoder, written yamlnode.Pair) {
	params := yamlnode.Child(written.Value, "params")
	if len(yamlnode.Pairs(params)) == 0 {
		return
	}
	for _, key := range []string{"model", "messages", "tools", "stream"} {
		if at := yamlnode.Member(params, key).Key; at != nil {
			d.Add(at, "bad-value", "a model's params cannot set "+key+", which the agent decides", "remove it")
		}
	}
	m.Params = json.RawMessage(jsoncheck.Encode(untypedTree(params)))
}

// untypedTree gives YAML that no schema describes as JSON.
func untypedTree(n *yaml.Node) any {
	switch {
	case yamlnode.IsNull(n):
		return nil
	case n.Kind == yaml.MappingNode:
		object := map[string]any{}
		for _, p := range yamlnode.Pairs(n) {
			object[p.Key.Value] = untypedTree(p.Value)
		}
		return object
	case n.Kind == yaml.SequenceNode:
		list := []any{}
		for _, item := range items(n) {
			list = append(list, untypedTree(item))
		}
		return list
	}
	anything, _ := jsoncheck.CompileTree(true)
	return typed(anything, nil, n.Value, isLiteral(n))
}
