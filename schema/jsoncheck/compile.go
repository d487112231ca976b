package jsoncheck

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

type draft int

const (
	anyDraft  draft = 0 // no $schema: 2020-12, and the older spellings that do not clash with it
	draft7    draft = 7
	draft2019 draft = 2019
	draft2020 draft = 2020
)

// A compiler fills in the library's schema values from a tree, checking each keyword as it goes.
// The library's own compiler takes only RE2 patterns, stops at the first fault, can load files,
// and costs some twenty times as much, which is most of the work of validating a manifest.
type compiler struct {
	*program
	draft    draft
	problems Problems
	linker   linker
}

func compile(tree any) (*program, Problems) {
	c := &compiler{program: &program{}}
	if uri, found := Lookup(tree, "$schema"); found {
		c.readDraft(uri)
	}
	c.schema(&node{}, tree)
	c.link(tree)
	if len(c.problems) == 0 {
		c.dropNullDefaults()
	}
	return c.program, c.problems
}

func compileShape(tree any) (*program, Problems) {
	p, problems := compile(tree)
	if len(problems) > 0 {
		return p, problems
	}
	for _, n := range p.nodes {
		// A required property that has a default may still be left out, since the program fills it in.
		n.Required = slices.DeleteFunc(n.Required, func(name string) (defaulted bool) {
			if property := n.properties[name]; property != nil {
				_, defaulted = property.fallback()
			}
			return defaulted
		})
	}
	for _, n := range p.nodes {
		if n.hasDefault = false; n.extras != nil {
			n.extras.format = nil
		}
	}
	return p, nil
}

func (c *compiler) readDraft(uri any) {
	text, _ := uri.(string)
	_, text, _ = strings.Cut(strings.TrimSuffix(text, "#"), "://json-schema.org/")
	switch text {
	case "draft-06/schema", "draft-07/schema":
		c.draft = draft7
	case "draft/2019-09/schema":
		c.draft = draft2019
	case "draft/2020-12/schema", "schema":
		c.draft = draft2020
	default:
		c.fail(&node{}, "$schema", "must name draft 7, 2019-09 or 2020-12").Fix = "remove it, or write https://json-schema.org/draft/2020-12/schema"
	}
}

func (c *compiler) fail(n *node, keyword, format string, args ...any) *Problem {
	c.problems = append(c.problems, Problem{Path: n.path(keyword), Keyword: keyword, Message: fmt.Sprintf(format, args...)})
	return &c.problems[len(c.problems)-1]
}

func (c *compiler) schema(n *node, tree any) *node {
	n.Schema = unconstrained()
	n.Location = strconv.Itoa(len(c.nodes))
	c.nodes = append(c.nodes, n)
	if n.parent != nil {
		n.base = n.parent.base
	}
	switch v := tree.(type) {
	case bool:
		n.Always = &v
	case map[string]any:
		n.members, n.wrapsOwnSchema = spellNullable(v)
		c.keywords(n, n.members)
	default:
		c.problems = append(c.problems, Problem{Path: n.path(), Keyword: n.keyword,
			Message: "must be a schema (an object or a boolean), not " + withArticle(typeOf(tree))})
	}
	return n
}

func unconstrained() jsonschema.Schema {
	return jsonschema.Schema{MinProperties: -1, MaxProperties: -1, MinItems: -1, MaxItems: -1,
		MinContains: 1, MaxContains: -1, MinLength: -1, MaxLength: -1}
}

func (c *compiler) keywords(n *node, members map[string]any) {
	_, hasRef := members["$ref"]
	onlyRef := hasRef && c.draft == draft7 // that draft ignores what stands beside a reference
	if id, found := members["$id"]; found && !onlyRef {
		c.identify(keyword{c, n, "$id", id})
	}
	for name, value := range members {
		k := keyword{c, n, name, value}
		n.unscreened = n.unscreened || !screened(name)
		if c.knows(name) && !k.structural() && !onlyRef && !k.assertion() {
			k.applicator(members)
		}
	}
	if n.If == nil {
		n.Then, n.Else = nil, nil
	}
	if n.additional != nil && len(n.patterned) == 0 {
		n.AdditionalProperties = &n.additional.Schema
	}
}

// knows reports whether a keyword means anything in the schema's draft.
func (c *compiler) knows(keyword string) bool {
	switch keyword {
	case "$anchor", "$recursiveAnchor", "$recursiveRef",
		"dependentRequired", "dependentSchemas", "minContains", "maxContains", "unevaluatedItems", "unevaluatedProperties":
		return c.draft != draft7
	case "$dynamicAnchor", "$dynamicRef", "prefixItems":
		return c.draft == draft2020 || c.draft == anyDraft
	case "additionalItems":
		return c.draft != draft2020
	}
	return true
}

func (c *compiler) extend(n *node) *extras {
	if n.extras == nil {
		n.extras = &extras{node: n, meter: &c.meter}
		n.Extensions = map[string]jsonschema.ExtSchema{"extras": n.extras}
	}
	return n.extras
}

// A keyword is one member of a schema. Its methods read the value as some type, or report why not.
type keyword struct {
	c     *compiler
	n     *node
	name  string
	value any
}

func (k keyword) fail(format string, args ...any) *Problem {
	return k.c.fail(k.n, k.name, format, args...)
}

func as[T any](k keyword) T {
	value, ok := k.value.(T)
	if !ok {
		k.fail("must be %s, not %s", withArticle(typeOf(value)), withArticle(typeOf(k.value)))
	}
	return value
}

func (k keyword) number() *big.Rat {
	number := as[json.Number](k)
	if whole, err := number.Int64(); err == nil {
		return new(big.Rat).SetInt64(whole)
	}
	exact, _ := new(big.Rat).SetString(string(number))
	return exact
}

func (k keyword) count() int {
	number, _ := k.value.(json.Number)
	count, err := number.Float64()
	if err != nil || count < 0 || count != math.Trunc(count) {
		k.fail("must be a whole number, 0 or more")
	}
	return int(min(count, math.MaxInt32))
}

// names reads a list of distinct strings.
func (k keyword) names() []string {
	items, ok := k.value.([]any)
	names := make([]string, len(items))
	for i := 0; ok && i < len(items); i++ {
		names[i], ok = items[i].(string)
	}
	if !ok {
		k.fail("must be an array of strings")
		return nil
	}
	sorted := append(make([]string, 0, 8), names...)
	if slices.Sort(sorted); len(slices.Compact(sorted)) < len(names) {
		k.fail("must not name anything twice")
	}
	return names
}

func (k keyword) schema() *node {
	return k.c.schema(&node{parent: k.n, keyword: k.name}, k.value)
}

func (k keyword) schemaAt(key string, tree any) *node {
	return k.c.schema(&node{parent: k.n, keyword: k.name, key: key, keyed: true}, tree)
}

func (k keyword) schemaList() (nodes []*node, schemas []*jsonschema.Schema) {
	items := as[[]any](k)
	if items != nil && len(items) == 0 {
		k.fail("must not be empty")
	}
	for i, tree := range items {
		n := k.schemaAt(strconv.Itoa(i), tree)
		nodes, schemas = append(nodes, n), append(schemas, &n.Schema)
	}
	return nodes, schemas
}

func (k keyword) pattern(source string) *pattern {
	p, err := compilePattern(source)
	if err != nil {
		k.fail("is not a valid regular expression: %v", err)
		return nil
	}
	k.c.metered = k.c.metered || p.backtracking != nil
	return p
}
