package generate

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

const (
	rawJSON = "json.RawMessage"
	// maxTypes bounds the types of one schema, which references and allOf can multiply.
	maxTypes = 1000
)

// declarations collects the named types of a manifest.
type declarations struct {
	names scope
	texts []string
}

// A goType is how one value is held.
type goType struct {
	text string
	// why says why the type is, or holds, raw JSON.
	why string
	// nullable is set if null is allowed beside the values of the type.
	nullable bool
	// nilable types have a nil that no decoded value gives. zero is the JSON of a scalar type's zero value.
	nilable bool
	zero    any
	// unfinished is a struct that the value lies within.
	unfinished bool
}

func raw(why string) goType { return goType{text: rawJSON, why: why, nilable: true} }

// A place is where in a schema a type is wanted.
type place struct {
	// name is what a new type is called, and role the start of its comment.
	name, role string
	// isRoot says that name is already taken, for this type.
	isRoot bool
	// defaulted says that the host adds defaults here. Inside an alternative, it does not.
	defaulted bool
}

func (at place) inner(name, role string) place {
	return place{name: at.name + name, role: role, defaulted: at.defaulted}
}

// A converter turns the shapes of one schema into Go types.
type converter struct {
	*declarations
	rootName string
	// isResult is set for a schema that the plugin writes to, and does not read.
	isResult bool
	// known has the named types by the identity of their shape. open has the shapes that are being converted.
	known map[string]string
	open  map[string]bool
}

// root declares name as the type of a whole schema.
func (d *declarations) root(name, role string, text json.RawMessage, isResult bool) (string, error) {
	s, err := outline(text)
	if err != nil {
		return "", err
	}
	c := converter{declarations: d, rootName: name, isResult: isResult, known: map[string]string{}, open: map[string]bool{}}
	if t := c.convert(s, place{name: name, role: role, isRoot: true, defaulted: true}); t.text != name {
		doc := comment(name + " " + role + ". " + s.description() + explain(t))
		d.texts = append(d.texts, fmt.Sprintf("%stype %s = %s", doc, name, c.neverNull(t)))
	}
	return name, nil
}

func explain(t goType) string {
	if t.why == "" {
		return ""
	}
	return " It uses raw JSON, since " + t.why + "."
}

func (c *converter) convert(s shape, at place) goType {
	allowed := s.kinds()
	kind := allowed &^ nulls
	narrowed, several := s.narrowed(kind)
	at.defaulted = at.defaulted && len(narrowed) == len(s)
	var t goType
	switch kind {
	case booleans:
		t = goType{text: "bool", zero: false}
	case texts:
		t = c.enum(narrowed, at, goType{text: "string", zero: ""})
	case integers:
		t = c.enum(narrowed, at, goType{text: integerType(narrowed), zero: json.Number("0")})
	case numbers:
		t = goType{text: "sdk.Float", zero: json.Number("0")}
	case arrays, objects:
		t = c.composite(narrowed, at, kind, several)
	case anyKinds &^ nulls:
		t = raw("the schema allows any value")
	case 0:
		t = raw("the schema allows no value but null")
	default:
		t = raw("the schema allows several types")
	}
	t.nullable = allowed&nulls != 0 && t.text != rawJSON && !at.isRoot
	return t
}

// integerType is uint64 for a range that needs it. An integer that does not fit its type is refused when it is decoded.
func integerType(s shape) string {
	limited := slices.ContainsFunc(s, func(p *part) bool { return p.Checks["maximum"] != nil })
	aboveInt := json.Number(strconv.FormatUint(math.MaxInt64+1, 10))
	if limited && s.refuses(json.Number("-1")) && !s.refuses(aboveInt) {
		return "uint64"
	}
	return "int"
}

// declare names a new type, and keeps its place in the file ahead of the types inside it.
func (c *converter) declare(s shape, at place, id string) (name string, write func(body string)) {
	if definition := s.definition(); definition != "" && !at.isRoot {
		at.name, at.role = c.rootName+camel(definition), "is the definition "+definition
	}
	if name = at.name; !at.isRoot {
		name = c.names.take(name)
	}
	c.known[id] = name
	index := len(c.texts)
	c.texts = append(c.texts, "")
	return name, func(body string) {
		c.texts[index] = comment(name+" "+at.role+". "+s.description()) + "type " + name + " " + body
	}
}

// enum gives base a name and constants if the shape lists its values.
func (c *converter) enum(s shape, at place, base goType) goType {
	var texts []string
	for _, value := range s.values() {
		text, fits := "", false
		switch value := value.(type) {
		case string:
			text, fits = value, true
		case json.Number:
			if whole, err := strconv.ParseInt(string(jsoncheck.CanonicalNumber(value)), 10, 32); err == nil {
				text, fits = strconv.FormatInt(whole, 10), true
			}
		}
		if fits && kindOf(value) == kindOf(base.zero) && !s.refuses(value) && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	if texts == nil {
		return base
	}
	id := fmt.Sprintf("%s %s %q", s.identity(), base.text, texts)
	if c.known[id] == "" {
		name, write := c.declare(s, at, id)
		body := base.text + "\n\n// The values of " + name + ".\nconst (\n"
		names := distinct(texts, valueName)
		for _, text := range texts {
			literal := text
			if base.text == "string" {
				literal = strconv.Quote(text)
			}
			body += fmt.Sprintf("%s %s = %s\n", c.names.take(name+names[text]), name, literal)
		}
		write(body + ")")
	}
	return goType{text: c.known[id], zero: base.zero}
}

func (c *converter) composite(s shape, at place, kind kinds, several bool) goType {
	id, keys := fmt.Sprint(s.identity(), kind, at.defaulted), s.properties()
	switch {
	case c.known[id] != "":
		return goType{text: c.known[id], unfinished: c.open[id]}
	case c.open[id]:
		return raw("it holds itself, with no struct between")
	case len(c.known)+len(c.open) >= maxTypes:
		return raw("the schema has too many shapes")
	}
	c.open[id] = true
	defer delete(c.open, id)
	switch {
	case kind == arrays && s.isTuple():
		return goType{text: "[]" + rawJSON, why: "each item has a type of its own", nilable: true}
	case kind == arrays && several && s.under("items") == nil, kind == objects && several && len(keys) == 0:
		return raw("the schema allows several shapes")
	case kind == arrays:
		return c.collection("[]", s.under("items"), at.inner("Item", "is an item of "+at.name))
	case len(keys) == 0 && !s.closed():
		return c.collection("map[string]", s.otherKeys(), at.inner("Value", "is a value of "+at.name))
	}
	if i := slices.IndexFunc(keys, func(key string) bool { return !fitsTag(key) }); i >= 0 {
		return raw(fmt.Sprintf("no struct tag can hold the key %q", keys[i]))
	}
	name, write := c.declare(s, at, id)
	at.name = name
	write(c.structBody(s, at))
	return goType{text: name}
}

func (c *converter) collection(prefix string, element shape, at place) goType {
	t := c.convert(element, at)
	return goType{text: prefix + c.alwaysPresent(t), why: t.why, nilable: true}
}

// alwaysPresent is the type of a value that cannot be absent.
func (c *converter) alwaysPresent(t goType) string {
	switch {
	case t.nullable && t.nilable:
		return t.text
	case t.nullable:
		return "*" + t.text
	}
	return c.neverNull(t)
}

// neverNull keeps a nil slice or map in a result from being written as null.
func (c *converter) neverNull(t goType) string {
	if item, isList := strings.CutPrefix(t.text, "[]"); isList && c.isResult {
		return "sdk.List[" + item + "]"
	}
	if value, isMap := strings.CutPrefix(t.text, "map[string]"); isMap && c.isResult {
		return "sdk.Map[" + value + "]"
	}
	return t.text
}

func (c *converter) structBody(s shape, at place) string {
	body, fields := "struct {\n", newScope("MarshalJSON", "UnmarshalJSON")
	keys := s.properties()
	names := distinct(keys, exported)
	for _, key := range keys {
		if property := s.property(key); property.kinds() != 0 {
			body += c.field(fields.take(names[key]), key, property, s.requires(key), at)
		}
	}
	if s.closed() {
		return body + "}"
	}
	other := c.convert(s.otherKeys(), at.inner("Extra", "is the value of any other key of "+at.name))
	return body + fmt.Sprintf(`// %[1]s has the keys that the schema allows and does not declare.
		%[1]s map[string]%[2]s `+"`json:\"-\"`"+`
		}

		// UnmarshalJSON keeps the other keys in %[1]s.
		func (v *%[3]s) UnmarshalJSON(data []byte) error { return sdk.UnmarshalOpen(data, v, &v.%[1]s) }

		// MarshalJSON adds the keys in %[1]s.
		func (v %[3]s) MarshalJSON() ([]byte, error) {
			type fields %[3]s
			return sdk.MarshalOpen(fields(v), v.%[1]s)
		}`, fields.take("Extra"), c.alwaysPresent(other), at.name)
}

func (c *converter) field(name, key string, s shape, required bool, within place) string {
	t := c.convert(s, within.inner(name, "is the property "+key+" of "+within.name))
	fallback, defaulted := s.defaultValue()
	// Nothing adds a default to a result, but Go's zero value can stand for one that is the same.
	if c.isResult {
		defaulted = defaulted && isZero(t, fallback)
	}
	text, options := t.text, ",omitzero"
	switch {
	case (required || defaulted && within.defaulted) && t.unfinished:
		text, options = "*"+text, ""
	case required || defaulted && within.defaulted:
		text, options = c.alwaysPresent(t), ""
	case t.nullable:
		text = "sdk.Nullable[" + c.neverNull(t) + "]"
	case t.nilable, t.zero != nil && s.refuses(t.zero):
		// The zero value is no valid value, so it can mean absent.
	default:
		text = "*" + text
	}
	if key == "-" && options == "" {
		options = ","
	}
	return fmt.Sprintf("%s%s %s `json:\"%s%s\"`\n", comment(s.description()+explain(t)), name, text, key, options)
}

func isZero(t goType, value any) bool {
	if items, isList := value.([]any); isList {
		return len(items) == 0 && t.text != rawJSON && !t.nullable
	}
	return t.zero != nil && !t.nullable && kindOf(value) == kindOf(t.zero) && value == t.zero
}
