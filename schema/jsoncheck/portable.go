package jsoncheck

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxShownBound is the largest length or count that clients are shown. llama.cpp writes
// a rule of its grammar for each repeat, and refuses the request at 2,000.
const maxShownBound = 1000

// Portable respells a tool's schema for models and MCP clients, many of which refuse a whole request or list over one
// schema that they cannot read. The result allows all that schema does, and a little more where it must.
// Calls are still checked against schema itself.
func Portable(schema json.RawMessage) json.RawMessage {
	tree, _ := Decode(schema)
	root, isObject := tree.(map[string]any)
	if !isObject {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	before := Encode(root)
	r := respeller{references: strings.Join(referencesIn(root), "\n")}
	root = r.schema(root, true)
	if root["type"] = "object"; root["properties"] == nil {
		root["properties"] = map[string]any{}
	}
	if after := Encode(root); !bytes.Equal(before, after) {
		return after
	}
	return schema
}

func referencesIn(tree any) (found []string) {
	if reference, _ := Lookup(tree, "$ref"); typeOf(reference) == "string" {
		found = append(found, reference.(string))
	}
	Select(tree, []string{"*"}, func(_ []string, inner any) { found = append(found, referencesIn(inner)...) })
	return found
}

type respeller struct {
	// references are all those of the schema. What one may point into stays where it is.
	references string
	// loosened counts the places that now allow more.
	loosened int
}

func (r *respeller) subschema(tree any) any {
	switch v := tree.(type) {
	case map[string]any:
		return r.schema(v, false)
	case bool:
		if v {
			return map[string]any{}
		}
		return map[string]any{"not": map[string]any{}}
	}
	return tree
}

func (r *respeller) schema(members map[string]any, isRoot bool) map[string]any {
	members, _ = spellNullable(members)
	// A header would have to be compared with the argument that it repeats, and the host does not do that.
	delete(members, "x-mcp-header")
	if value, has := members["default"]; has && value == nil && members["type"] != nil && !hasType(members, "null") {
		delete(members, "default")
	}
	if reference, ok := members["$ref"].(string); ok && strings.Contains(reference, "/items/") {
		members["$ref"] = regexp.MustCompile(`/items/(\d+)`).ReplaceAllString(reference, "/prefixItems/$1")
	}
	r.dropLargeBounds(members)
	r.describePattern(members)
	r.array(members)
	for _, keyword := range slices.Sorted(maps.Keys(members)) {
		r.descend(members, keyword)
	}
	if !isRoot && hasType(members, "object") && !hasAny(members, "properties", "$ref", "allOf", "anyOf", "oneOf") {
		// Some readers take an object that lists its properties for closed, unless it says otherwise.
		if members["properties"] = map[string]any{}; !hasAny(members, "additionalProperties", "unevaluatedProperties") {
			members["additionalProperties"] = true
		}
	}
	return members
}

func (r *respeller) dropLargeBounds(members map[string]any) {
	for _, keyword := range []string{"minLength", "maxLength", "minItems", "maxItems"} {
		number, _ := members[keyword].(json.Number)
		if bound, _ := number.Float64(); bound > maxShownBound {
			delete(members, keyword)
			r.loosened++
		}
	}
}

// plainPattern matches the patterns that llama.cpp can turn into a grammar: anchored, with plain groups,
// repeats below 1,000, and escapes only of punctuation outside a class.
var plainPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		literal = `[^\\^$()\[\]{}"\x00-\x1f]|\\[.^$|()\[\]{}*+?]`
		class   = `\[[^\\\]\x00-\x1f]+\]`
		repeat  = `\{\d{1,3}(,\d{0,3})?\}`
	)
	return regexp.MustCompile(`^\^(` + literal + `|` + class + `|` + repeat + `|[()])*\$$`)
})

// describePattern moves any other pattern into the description, where a model still reads it.
func (r *respeller) describePattern(members map[string]any) {
	pattern, ok := members["pattern"].(string)
	if !ok || plainPattern().MatchString(pattern) && !strings.Contains(pattern, "(?") {
		return
	}
	description, _ := members["description"].(string)
	members["description"] = strings.TrimSpace(description + " Must match the regular expression " + pattern)
	delete(members, "pattern")
	r.loosened++
}

// descend respells the subschemas under one keyword.
func (r *respeller) descend(members map[string]any, keyword string) {
	before := r.loosened
	switch keyword {
	case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas":
		named, _ := members[keyword].(map[string]any)
		for name, inner := range named {
			named[name] = r.subschema(inner)
		}
	case "allOf", "anyOf", "oneOf":
		list, _ := members[keyword].([]any)
		for i, inner := range list {
			list[i] = r.subschema(inner)
		}
		// Branches that allow more may now overlap.
		if keyword == "oneOf" && r.loosened > before && members["anyOf"] == nil && !strings.Contains(r.references, "/oneOf/") {
			members["anyOf"] = list
			delete(members, keyword)
		}
	case "additionalProperties", "unevaluatedProperties":
		if inner, ok := members[keyword].(map[string]any); ok {
			members[keyword] = r.schema(inner, false)
		}
	case "then", "else", "propertyNames":
		members[keyword] = r.subschema(members[keyword])
	}
}

// array gives an array one schema under items. For a tuple that is the choice of its items' schemas,
// which readers of any draft can apply to every item.
func (r *respeller) array(members map[string]any) {
	tuple, _ := members["prefixItems"].([]any)
	rest, hasRest := members["items"]
	if old, isTuple := rest.([]any); isTuple {
		tuple = old
		rest, hasRest = members["additionalItems"]
	}
	if !hasRest && tuple == nil && !hasType(members, "array") {
		return
	}
	delete(members, "additionalItems")
	delete(members, "prefixItems")
	var choices []any
	for i := range tuple {
		tuple[i] = r.subschema(tuple[i])
		choices = appendNew(choices, tuple[i])
	}
	switch {
	case rest == false:
		if !isFull(members, len(tuple)) {
			members["maxItems"] = json.Number(strconv.Itoa(len(tuple)))
		}
	case hasRest && rest != true:
		choices = appendNew(choices, r.subschema(rest))
	case !isFull(members, len(tuple)):
		choices = nil
	}
	if len(tuple) > 0 && (len(choices) != 1 || strings.Contains(strings.ToLower(r.references), "items/")) {
		members["prefixItems"] = tuple
		r.loosened++
	}
	switch len(choices) {
	case 0:
		members["items"] = map[string]any{}
	case 1:
		members["items"] = choices[0]
	default:
		members["items"] = map[string]any{"anyOf": choices}
	}
}

// isFull reports whether maxItems leaves no room after a tuple of this length.
func isFull(members map[string]any, length int) bool {
	limit, _ := members["maxItems"].(json.Number)
	most, err := limit.Int64()
	return err == nil && most <= int64(length)
}

func appendNew(schemas []any, schema any) []any {
	if slices.ContainsFunc(schemas, func(other any) bool { return bytes.Equal(Encode(other), Encode(schema)) }) {
		return schemas
	}
	return append(schemas, schema)
}

func hasType(members map[string]any, name string) bool {
	names, _ := members["type"].([]any)
	return members["type"] == name || slices.Contains(names, any(name))
}

func hasAny(members map[string]any, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return members[keyword] != nil })
}
