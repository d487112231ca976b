package jsoncheck

import (
	"errors"
	"slices"
)

// decodeArguments parses arguments strictly. Keys that differ only in case are refused, since Go would read them into
// one field of a struct. They pass in a nested object that the schema describes as a map, where there is no struct.
func (p *program) decodeArguments(args []byte) (any, error) {
	tree, err := decode(args, MaxDepth, true)
	if syntax, ok := errors.AsType[*SyntaxError](err); !ok || !syntax.differInCase {
		return tree, err
	}
	tree, otherErr := decode(args, MaxDepth, false)
	if otherErr != nil {
		return nil, otherErr
	}
	_, isObject := tree.(map[string]any)
	if !isObject || !safely(func() bool { return p.casingIsClear(p.nodes[0].applied(), tree, true) }) {
		return nil, err
	}
	return tree, nil
}

func (p *program) casingIsClear(set []applied, value any, isRoot bool) bool {
	switch v := value.(type) {
	case []any:
		for i, inner := range v {
			if !p.casingIsClear(item(set, i), inner, false) {
				return false
			}
		}
	case map[string]any:
		anyCase, folded := !isRoot && describesMap(set), map[string]bool{}
		for key, inner := range v {
			judges, _ := member(set, key, &p.meter)
			if !anyCase && folded[fold(key)] || !p.casingIsClear(judges, inner, false) {
				return false
			}
			folded[fold(key)] = true
		}
	}
	return true
}

// describesMap reports whether set has a schema under additionalProperties, and no properties in any branch.
func describesMap(set []applied) bool {
	return slices.ContainsFunc(set, func(a applied) bool { return a.additional != nil && a.additional.Always == nil }) &&
		!slices.ContainsFunc(set, func(a applied) bool { return len(a.properties) > 0 })
}
