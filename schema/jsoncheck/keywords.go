package jsoncheck

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// structural compiles references, their targets and annotations. It reports whether k is such a keyword.
func (k keyword) structural() bool {
	n := k.n
	switch k.name {
	case "$ref", "$dynamicRef", "$recursiveRef":
		k.c.refer(k)
	case "$anchor", "$dynamicAnchor":
		k.c.anchor(k, as[string](k))
	case "$recursiveAnchor":
		n.RecursiveAnchor = as[bool](k)
	case "$defs", "definitions":
		for name, tree := range as[map[string]any](k) {
			k.schemaAt(name, tree)
		}
	case "default":
		n.hasDefault, n.defaultValue = true, k.value
	case "description":
		n.description = as[string](k)
	case "title", "$comment", "$schema", "contentEncoding", "contentMediaType":
		as[string](k)
	case "readOnly", "writeOnly", "deprecated":
		as[bool](k)
	case "examples":
		as[[]any](k)
	default:
		return false
	}
	return true
}

// assertion compiles the keywords that judge a value by themselves. It reports whether k is one.
func (k keyword) assertion() bool {
	n := k.n
	switch k.name {
	case "type":
		n.Types = k.types()
	case "const":
		n.Constant = []any{k.value}
	case "enum":
		// The library's own failure for this has no text unless its compiler wrote one, and is then lost.
		enum := unconstrained()
		if enum.Enum = as[[]any](k); enum.Enum != nil && len(enum.Enum) == 0 {
			k.fail("must not be empty")
		}
		k.c.extend(n).enum = &enum
	case "format":
		n.Format = as[string](k)
		k.c.extend(n).format = formatCheck(n.Format)
	case "pattern":
		k.c.extend(n).pattern = k.pattern(as[string](k))
	case "minLength":
		n.MinLength = k.count()
	case "maxLength":
		n.MaxLength = k.count()
	case "minimum":
		n.Minimum = k.number()
	case "maximum":
		n.Maximum = k.number()
	case "exclusiveMinimum":
		n.ExclusiveMinimum = k.number()
	case "exclusiveMaximum":
		n.ExclusiveMaximum = k.number()
	case "multipleOf":
		if n.MultipleOf = k.number(); n.MultipleOf != nil && n.MultipleOf.Sign() <= 0 {
			k.fail("must be greater than 0")
		}
	case "minItems":
		n.MinItems = k.count()
	case "maxItems":
		n.MaxItems = k.count()
	case "minContains":
		n.MinContains = k.count()
	case "maxContains":
		n.MaxContains = k.count()
	case "uniqueItems":
		n.UniqueItems = as[bool](k)
	case "minProperties":
		n.MinProperties = k.count()
	case "maxProperties":
		n.MaxProperties = k.count()
	case "required":
		n.Required = k.names()
	default:
		return false
	}
	return true
}

var typeNames = []string{"array", "boolean", "integer", "null", "number", "object", "string"}

func (k keyword) types() (types []string) {
	if name, ok := k.value.(string); ok {
		types = []string{name}
	} else if items, _ := k.value.([]any); len(items) > 0 {
		types = k.names()
	} else {
		k.fail("must be the name of a type, or an array of them")
	}
	for _, name := range types {
		if !slices.Contains(typeNames, name) {
			k.fail("%s is not a JSON Schema type", quoteKey(name)).Fix = diag.Suggest(name, typeNames)
		}
	}
	return types
}

// applicator compiles the keywords that hold subschemas, and ignores unknown ones, as every draft says to.
func (k keyword) applicator(siblings map[string]any) {
	n := k.n
	var nodes []*node
	switch k.name {
	case "allOf":
		nodes, n.AllOf = k.schemaList()
		n.all = append(n.all, nodes...)
	case "anyOf":
		nodes, n.AnyOf = k.schemaList()
		n.some = append(n.some, nodes...)
	case "oneOf":
		nodes, n.OneOf = k.schemaList()
		n.some = append(n.some, nodes...)
	case "not":
		n.Not = n.branch(k.schema())
	case "if":
		n.If = n.branch(k.schema())
	case "then":
		n.Then = n.branch(k.schema())
	case "else":
		n.Else = n.branch(k.schema())
	case "dependencies", "dependentRequired", "dependentSchemas":
		k.dependencies()
	case "properties":
		members := as[map[string]any](k)
		n.properties, n.Properties = make(map[string]*node, len(members)), make(map[string]*jsonschema.Schema, len(members))
		for name, tree := range members {
			property := k.schemaAt(name, tree)
			n.properties[name], n.Properties[name] = property, &property.Schema
		}
	case "patternProperties":
		members := as[map[string]any](k)
		for _, source := range slices.Sorted(maps.Keys(members)) {
			n.patterned = append(n.patterned, patternedProperty{k.pattern(source), k.schemaAt(source, members[source])})
		}
		k.c.extend(n)
	case "additionalProperties":
		n.additional = k.schema()
	case "unevaluatedProperties":
		n.unevaluated = k.schema()
		n.UnevaluatedProperties = &n.unevaluated.Schema
	case "propertyNames":
		n.PropertyNames = &k.schema().Schema
	case "prefixItems":
		n.tuple, n.PrefixItems = k.schemaList()
	case "items", "additionalItems":
		k.items(siblings)
	case "unevaluatedItems":
		n.UnevaluatedItems = &k.schema().Schema
	case "contains":
		n.Contains, n.ContainsEval = &k.schema().Schema, k.c.draft != draft2019
	case "$id": // read before the others
	default:
		k.c.unknown = append(k.c.unknown, k)
	}
}

func (n *node) branch(child *node) *jsonschema.Schema {
	n.some = append(n.some, child)
	return &child.Schema
}

// items reads the older drafts' tuples as 2020-12's prefixItems and items.
func (k keyword) items(siblings map[string]any) {
	_, tuple := siblings["items"].([]any)
	_, prefixed := siblings["prefixItems"]
	switch {
	case k.name == "items" && tuple && (k.c.draft == draft2020 || prefixed && k.c.draft == anyDraft):
		k.fail("must be one schema in draft 2020-12").Fix = "put a tuple's schemas in prefixItems"
	case k.name == "items" && tuple:
		k.n.tuple, k.n.PrefixItems = k.schemaList()
	case k.name == "items" || tuple:
		k.n.items = k.schema()
		k.n.Items2020 = &k.n.items.Schema
	default:
		k.schema() // additionalItems without a tuple judges nothing
	}
}

// dependencies reads the three keywords that ask more of an object once it has some key.
func (k keyword) dependencies() {
	n := k.n
	for name, value := range as[map[string]any](k) {
		if _, isList := value.([]any); k.name == "dependentRequired" || isList && k.name == "dependencies" {
			if n.DependentRequired == nil {
				n.DependentRequired = map[string][]string{}
			}
			n.DependentRequired[name] = append(n.DependentRequired[name], keyword{k.c, n, k.name, value}.names()...)
			continue
		}
		if n.Dependencies == nil {
			n.Dependencies, n.DependentSchemas = map[string]any{}, map[string]*jsonschema.Schema{}
		}
		if schema := n.branch(k.schemaAt(name, value)); k.name == "dependencies" {
			n.Dependencies[name] = schema
		} else {
			n.DependentSchemas[name] = schema
		}
	}
}
