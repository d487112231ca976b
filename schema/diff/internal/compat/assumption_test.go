package compat

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// This file reads the manual's one assumption from a schema as it is written, and shares nothing with the prover.

type written = map[string]any

// mayApply adds to some schemas every one that they bring to bear on the same value.
func mayApply(root any, schemas []any) (all []written) {
	followed := map[any]bool{}
	for ; len(schemas) > 0; schemas = schemas[1:] {
		s, isObject := schemas[0].(written)
		if !isObject {
			continue
		}
		all, schemas = append(all, s), append(schemas, s["not"])
		if s["if"] != nil {
			schemas = append(schemas, s["if"], s["then"], s["else"])
		}
		for _, keyword := range []string{"allOf", "anyOf", "oneOf", "dependentSchemas"} {
			jsoncheck.Select(s, []string{keyword, "*"}, func(_ []string, inner any) { schemas = append(schemas, inner) })
		}
		if ref, refers := s["$ref"].(string); refers && !followed[ref] {
			target, _ := jsoncheck.Lookup(root, strings.Split(ref, "/")[1:]...)
			schemas, followed[ref] = append(schemas, target), true
		}
	}
	return all
}

// underKey gives the subschemas of s for one key of an object.
func underKey(s written, key string) (found []any) {
	if named, has := jsoncheck.Lookup(s, "properties", key); has {
		found = append(found, named)
	}
	jsoncheck.Select(s, []string{"patternProperties", "*"}, func(path []string, inner any) {
		if regexp.MustCompile(path[1]).MatchString(key) {
			found = append(found, inner)
		}
	})
	if found == nil && s["additionalProperties"] != nil {
		return []any{s["additionalProperties"]}
	}
	return found
}

// saidNothing reports whether a schema neither names nor invites the key of the object at a path of an input.
func saidNothing(root any, path []string, key string) bool {
	schemas := mayApply(root, []any{root})
	for _, step := range path {
		var inner []any
		for _, s := range schemas {
			if _, err := strconv.Atoi(step); err != nil {
				inner = append(inner, underKey(s, step)...)
			} else if item, inTuple := jsoncheck.Lookup(s, "prefixItems", step); inTuple {
				inner = append(inner, item)
			} else {
				inner = append(inner, s["items"])
			}
		}
		schemas = mayApply(root, inner)
	}
	listsProperties := slices.ContainsFunc(schemas, func(s written) bool { return s["properties"] != nil })
	return (len(path) == 0 || listsProperties) && !slices.ContainsFunc(schemas, func(s written) bool {
		required, _ := s["required"].([]any)
		return underKey(s, key) != nil || slices.Contains(required, any(key)) || s["propertyNames"] != nil || s["minProperties"] != nil
	})
}
