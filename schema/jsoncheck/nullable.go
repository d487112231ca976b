package jsoncheck

import (
	"maps"
	"slices"
)

// spellNullable turns OpenAPI's nullable: true into the keywords of JSON Schema that allow null.
// It leaves members as they are. wrapped says that a reference or allOf has become the first branch of an anyOf.
func spellNullable(members map[string]any) (spelled map[string]any, wrapped bool) {
	if members["nullable"] != true {
		return members, false
	}
	spelled = maps.Clone(members)
	delete(spelled, "nullable")
	if name, ok := spelled["type"].(string); ok {
		spelled["type"] = []any{name}
	}
	if value, ok := spelled["const"]; ok && spelled["enum"] == nil {
		spelled["enum"] = []any{value}
		delete(spelled, "const")
	}
	for keyword, null := range map[string]any{"type": "null", "enum": nil} {
		if items, ok := spelled[keyword].([]any); ok && !slices.Contains(items, null) {
			spelled[keyword] = append(slices.Clip(items), null)
		}
	}
	inner := map[string]any{}
	for _, keyword := range []string{"$ref", "allOf", "oneOf"} {
		if value, ok := spelled[keyword]; ok {
			inner[keyword] = value
		}
	}
	branches, hasBranches := spelled["anyOf"].([]any)
	if wrapped = len(inner) > 0 && !hasBranches; wrapped {
		maps.DeleteFunc(spelled, func(keyword string, _ any) bool { return inner[keyword] != nil })
		branches = []any{inner}
	}
	if len(branches) > 0 {
		spelled["anyOf"] = append(slices.Clip(branches), map[string]any{"type": "null"})
	}
	return spelled, wrapped
}

// dropNullDefaults reads default: null as no default where null is not allowed.
// Pydantic writes that for an optional field.
func (p *program) dropNullDefaults() {
	for _, n := range p.nodes {
		if n.hasDefault && n.defaultValue == nil && n.Validate(nil) != nil {
			n.hasDefault = false
		}
	}
}
