package jsoncheck

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// Problem is one way in which JSON fails its schema, or a schema is broken.
type Problem struct {
	// Path leads to the value at fault. For a missing or unknown key it ends in that key.
	Path []string
	// Keyword is the JSON Schema keyword that failed. Every unknown key has "additionalProperties".
	Keyword string
	// Message reads on from the key, as in "must be a string". It never holds the value.
	Message string
	// Fix is the next step, where one is known.
	Fix string
	// Description is what the schema says of the value, or of the keys that it would take.
	Description string

	// among is the object schema in which an unknown key's Fix is yet to be looked for.
	among *node
}

// Key gives the path in dotted form.
func (p Problem) Key() string {
	steps := make([]string, len(p.Path))
	for i, step := range p.Path {
		steps[i] = step
		if step == "" || strings.ContainsFunc(step, func(r rune) bool { return r == '.' || r == '"' || r == ' ' || !unicode.IsPrint(r) }) {
			steps[i] = strconv.Quote(step)
		}
	}
	return strings.Join(steps, ".")
}

func (p Problem) String() string {
	text := p.Message
	if len(p.Path) > 0 {
		text = shorten(p.Key()) + ": " + text
	}
	if p.Fix != "" {
		text += " (" + p.Fix + ")"
	}
	return text
}

// Problems is all that one check found, ordered by path.
type Problems []Problem

func (ps Problems) Error() string {
	const shown = 20
	var texts []string
	for _, p := range ps[:min(len(ps), shown)] {
		texts = append(texts, p.String())
	}
	if len(ps) > shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(ps)-shown))
	}
	return strings.Join(texts, "; ")
}

// maxSuggestions bounds the search for what was meant, which is slow beside the rest of a check.
const maxSuggestions = 100

func (ps Problems) sorted() Problems {
	order := func(a, b Problem) int {
		return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	}
	slices.SortStableFunc(ps, order)
	ps = slices.CompactFunc(ps, func(a, b Problem) bool { return order(a, b) == 0 })
	for i, p := range ps[:min(len(ps), maxSuggestions)] {
		if p.among != nil {
			ps[i].Fix, ps[i].among = diag.Suggest(p.Path[len(p.Path)-1], propertyNames(p.among.applied())), nil
		}
	}
	return ps
}

// explain words the library's failure anew: its own text quotes values, and comes in map order.
func (p *program) explain(failure *jsonschema.ValidationError, tree any) (problems Problems) {
	location, rest, _ := strings.Cut(failure.AbsoluteKeywordLocation, "/")
	keyword, _, _ := strings.Cut(rest, "/")
	index, _ := strconv.Atoi(location)
	n, path := p.nodes[index], splitPointer(failure.InstanceLocation)
	value, _ := Lookup(tree, path...)
	switch {
	case len(failure.Causes) > 0 && (keyword == "anyOf" || keyword == "oneOf"):
		return p.explainBranches(failure, keyword, path, tree)
	case len(failure.Causes) > 0 && keyword != "minContains":
		for _, cause := range failure.Causes {
			problems = append(problems, p.explain(cause, tree)...)
		}
		return problems
	case keyword == "required" || keyword == "dependentRequired":
		if problems = n.missing(keyword, path, value); len(problems) > 0 {
			return problems
		}
	case n.Always != nil && (n.keyword == "additionalProperties" || n.keyword == "unevaluatedProperties") && len(path) > 0:
		return Problems{n.parent.unknown(path)}
	}
	problem := Problem{Path: path, Keyword: keyword, Message: n.demand(keyword), Description: n.description}
	if strings.HasSuffix(failure.KeywordLocation, "/propertyNames/"+keyword) {
		problem.Message = "the key " + problem.Message
	} else if keyword == "type" {
		problem.Message += ", not " + withArticle(typeOf(value))
	}
	return Problems{problem}
}

// explainBranches speaks only of the alternatives that are for the value's type.
func (p *program) explainBranches(failure *jsonschema.ValidationError, keyword string, path []string, tree any) Problems {
	var near []Problems
	var demands []string
	for _, cause := range failure.Causes {
		branch := p.explain(cause, tree).sorted()
		if first := branch[0]; first.Keyword == "type" && len(first.Path) == len(path) {
			wanted, _, _ := strings.Cut(strings.TrimPrefix(first.Message, "must be "), ", not ")
			demands = append(demands, wanted)
		} else {
			near = append(near, branch)
		}
	}
	switch len(near) {
	case 0:
		value, _ := Lookup(tree, path...)
		return Problems{{Path: path, Keyword: "type", Message: "must be " + either(slices.Compact(demands)) + ", not " + withArticle(typeOf(value))}}
	case 1:
		return near[0]
	}
	demands = nil
	for _, branch := range near {
		first := branch[0]
		first.Path = first.Path[len(path):]
		demands = append(demands, shorten(first.String()))
	}
	return Problems{{Path: path, Keyword: keyword, Message: "fits none of its allowed forms (" + strings.Join(demands[:min(len(demands), 10)], " | ") + ")"}}
}

func (n *node) missing(keyword string, path []string, object any) (problems Problems) {
	need := func(names []string, message string) {
		for _, name := range names {
			if _, present := Lookup(object, name); !present {
				problems = append(problems, Problem{Path: append(slices.Clip(path), name), Keyword: "required", Message: message})
			}
		}
	}
	if keyword == "required" {
		need(n.Required, "is required")
		return problems
	}
	for name, others := range n.DependentRequired {
		if _, present := Lookup(object, name); present {
			need(others, "is required when "+quoteKey(name)+" is set")
		}
	}
	return problems
}

// unknown explains a key that the object under n may not have.
func (n *node) unknown(path []string) Problem {
	if len(n.properties) == 0 && len(n.patterned) == 1 {
		return Problem{Path: path, Keyword: "patternProperties", Message: "the key must match " + n.patterned[0].pattern.source, Description: n.description}
	}
	problem := unknownKey(path, "")
	problem.among = n
	return problem
}

func unknownKey(path []string, fix string) Problem {
	return Problem{Path: path, Keyword: "additionalProperties", Message: "unknown key", Fix: fix}
}

// demand says what one keyword of n asks for.
func (n *node) demand(keyword string) string {
	switch keyword {
	case "type":
		return "must be " + describeTypes(n.Types)
	case "const":
		return "must be " + shorten(string(Encode(n.Constant[0])))
	case "enum":
		var values []string
		for _, value := range n.extras.enum.Enum {
			values = append(values, string(Encode(value)))
		}
		return "must be " + shorten(either(values))
	case "format":
		if example := formatExamples[n.Format]; example != "" {
			return "must be a valid " + n.Format + ", such as " + example
		}
		return "must be a valid " + n.Format
	case "pattern":
		return "must match " + n.extras.pattern.source
	case "minLength":
		return bound("least", n.MinLength, "character")
	case "maxLength":
		return bound("most", n.MaxLength, "character")
	case "minItems":
		return bound("least", n.MinItems, "item")
	case "maxItems":
		return bound("most", n.MaxItems, "item")
	case "minContains":
		return bound("least", n.MinContains, "matching item")
	case "maxContains":
		return bound("most", n.MaxContains, "matching item")
	case "minProperties":
		return bound("least", n.MinProperties, "key")
	case "maxProperties":
		return bound("most", n.MaxProperties, "key")
	case "minimum":
		return "must be at least " + decimal(n.Minimum)
	case "maximum":
		return "must be at most " + decimal(n.Maximum)
	case "exclusiveMinimum":
		return "must be greater than " + decimal(n.ExclusiveMinimum)
	case "exclusiveMaximum":
		return "must be less than " + decimal(n.ExclusiveMaximum)
	case "multipleOf":
		return "must be a multiple of " + decimal(n.MultipleOf)
	case "uniqueItems":
		return "must not hold the same item twice"
	case "oneOf":
		return "fits more than one of its allowed forms"
	case "not":
		return "has a form that the schema rules out"
	}
	return "is not allowed"
}

func bound(side string, count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("must have at %s %d %s", side, count, noun)
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}

func describeTypes(types []string) string {
	names := make([]string, len(types))
	for i, name := range types {
		names[i] = withArticle(name)
	}
	return either(names)
}

func withArticle(typeName string) string {
	switch typeName {
	case "null":
		return typeName
	case "array", "integer", "object":
		return "an " + typeName
	}
	return "a " + typeName
}

func either(choices []string) string {
	last := len(choices) - 1
	if last < 1 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

func quoteKey(key string) string { return strconv.Quote(shorten(key)) }

func shorten(text string) string {
	const most = 300
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
