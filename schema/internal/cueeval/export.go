package cueeval

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/internal/cueschema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// overLimit is the panic that abandons an export, once the limit has been reported.
type overLimit struct{}

// export writes root as JSON. CUE's own encoder has no limits, and gives up at the first error:
// this goes on, so that the rest of the manifest is checked in the same run.
func (e *evaluation) export(root cue.Value) {
	if e.request.Positions {
		e.Positions = map[string]diag.Position{}
	}
	e.write(root, nil)
	if len(e.Broken) > 0 && len(e.Broken[0]) == 0 {
		e.JSON = nil
	}
}

func (e *evaluation) write(v cue.Value, path []string) {
	e.note(v, path)
	if len(e.JSON) > e.request.MaxBytes {
		e.report(v.Pos(), "limit", fmt.Sprintf("the manifest evaluates to more than the limit of %d MiB", e.request.MaxBytes>>20), "")
		panic(overLimit{})
	}
	kind := v.Kind()
	if kind == cue.BottomKind {
		v, _ = v.Default()
		kind = v.Kind()
	}
	var err error
	switch kind {
	case cue.StringKind:
		var text string
		if text, err = v.String(); err == nil {
			e.JSON, _ = jsontext.AppendQuote(e.JSON, text)
		}
	case cue.ListKind:
		err = e.writeList(v, path)
	case cue.StructKind, cue.BottomKind: // a struct is in error when a field of it is
		err = e.writeStruct(v, path)
	case cue.BytesKind:
		e.report(v.Pos(), "type", strings.Join(path, ".")+": single quotes make bytes in CUE", "put text in double quotes")
		err = errors.ErrUnsupported
	default:
		var text []byte
		text, err = v.MarshalJSON()
		e.JSON = append(e.JSON, text...)
	}
	if err != nil {
		// Validating the whole says nothing of incomplete values while there is a conflict.
		if err := v.Validate(cue.Concrete(true)); err != nil {
			e.reportAll("cue", err, v)
		} else if len(e.Findings) == 0 {
			e.report(v.Pos(), "cue", strings.Join(path, ".")+": cannot be written as JSON", "")
		}
		e.JSON = append(e.JSON, "null"...)
		e.Broken = append(e.Broken, slices.Clone(path))
	}
}

func (e *evaluation) note(v cue.Value, path []string) {
	if e.Positions == nil || len(path) == 0 {
		return
	}
	if pos := v.Pos(); pos.IsValid() && pos.Filename() != "" {
		e.Positions[PathKey(path)] = e.position(pos)
	}
}

// open starts an array or object.
func (e *evaluation) open(bracket byte, v cue.Value, path []string) {
	if len(path) >= e.request.MaxDepth {
		e.report(v.Pos(), "limit", fmt.Sprintf("nested more than %d levels deep", e.request.MaxDepth), "")
		panic(overLimit{})
	}
	e.JSON = append(e.JSON, bracket)
}

// separate writes a comma unless an array or object has just begun.
func (e *evaluation) separate() {
	if last := e.JSON[len(e.JSON)-1]; last != '{' && last != '[' {
		e.JSON = append(e.JSON, ',')
	}
}

func (e *evaluation) writeKey(key string) {
	e.separate()
	e.JSON, _ = jsontext.AppendQuote(e.JSON, key)
	e.JSON = append(e.JSON, ':')
}

func (e *evaluation) writeList(v cue.Value, path []string) error {
	items, err := v.List()
	if err != nil {
		return err
	}
	e.open('[', v, path)
	for i := 0; items.Next(); i++ {
		e.separate()
		e.write(items.Value(), append(path, strconv.Itoa(i)))
	}
	e.JSON = append(e.JSON, ']')
	return nil
}

func (e *evaluation) writeStruct(v cue.Value, path []string) error {
	published := schemaDefinitions(path)
	fields, err := v.Fields(cue.Definitions(published != nil))
	if err != nil {
		return err
	}
	start := len(e.JSON)
	e.open('{', v, path)
	var definitions []cue.Selector
	var keys []string
	for fields.Next() {
		label := fields.Selector()
		if label.IsDefinition() {
			definitions = append(definitions, label)
		} else if label.Type() == cue.StringLabel {
			name := label.Unquoted()
			keys = append(keys, name)
			e.writeKey(name)
			e.write(fields.Value(), append(path, name))
		}
	}
	if len(keys) == 0 && v.Kind() == cue.BottomKind { // it may be a list or a scalar in error
		e.JSON = e.JSON[:start]
		return errors.New("the value is not concrete")
	}
	for _, schema := range published {
		e.writeDefinition(v, path, schema, definitions, slices.Contains(keys, schema.key))
	}
	e.JSON = append(e.JSON, '}')
	return nil
}

// A schemaDefinition is a CUE definition that is published as the JSON Schema under key.
type schemaDefinition struct {
	name, key string
	// slips are other words that an author may take for its name.
	slips []string
}

var (
	configDefinitions = []schemaDefinition{{"#config", "configSchema", nil}}
	toolDefinitions   = []schemaDefinition{
		{"#input", "inputSchema", []string{"#args", "#arguments", "#parameters", "#params", "#schema"}},
		{"#output", "outputSchema", nil},
	}
)

// schemaDefinitions lists those that the struct at path may have.
func schemaDefinitions(path []string) []schemaDefinition {
	switch {
	case len(path) == 0:
		return configDefinitions
	case len(path) == 2 && path[0] == "tools":
		return toolDefinitions
	}
	return nil
}

// writeDefinition writes the JSON Schema of v's #config, #input or #output, if it has that one.
func (e *evaluation) writeDefinition(v cue.Value, path []string, wanted schemaDefinition, definitions []cue.Selector, hasSchema bool) {
	name, key := wanted.name, wanted.key
	i := slices.IndexFunc(definitions, func(s cue.Selector) bool { return s.String() == name })
	if i < 0 {
		// A misspelt #input would leave the tool open to any arguments.
		for _, label := range definitions {
			if !hasSchema && wanted.misspeltAs(label.String()) {
				e.report(v.LookupPath(cue.MakePath(label)).Pos(), "unknown-key", label.String()+" is not published", diag.Suggest(name, []string{name}))
			}
		}
		return
	}
	definition := v.LookupPath(cue.MakePath(definitions[i]))
	if hasSchema {
		e.report(definition.Pos(), "conflict", fmt.Sprintf("%s and %s say the same thing", name, key), "keep one of them")
		return
	}
	path = append(path, key)
	e.note(definition, path)
	e.noteProperties(definition, path)
	schema, refusals := cueschema.Convert(definition)
	if len(e.Findings) == 0 || definition.Err() == nil {
		for _, refusal := range refusals {
			e.report(refusal.Pos, "cue-subset", fmt.Sprintf("%s cannot be published as JSON Schema: it has %s", name, refusal.Reason),
				"say it another way, or write "+key+" instead")
		}
	}
	if len(refusals) == 0 {
		e.writeKey(key)
		e.JSON = append(e.JSON, jsoncheck.Encode(schema)...)
	}
}

// misspeltAs reports whether a definition's label is a likely slip for d's name.
func (d schemaDefinition) misspeltAs(label string) bool {
	// #input and #output are close to each other, so the nearest of all names decides.
	meant, near := diag.Nearest(label, []string{"#input", "#inputSchema", "#output", "#outputSchema", d.name, "#" + d.key})
	return near && (meant == d.name || meant == "#"+d.key) || slices.Contains(d.slips, strings.ToLower(label))
}

// noteProperties gives the properties of a definition's schema the positions of its fields.
func (e *evaluation) noteProperties(definition cue.Value, path []string) {
	if e.Positions == nil || len(path) > e.request.MaxDepth/4 {
		return
	}
	fields, err := definition.Fields(cue.Optional(true))
	for err == nil && fields.Next() {
		property := append(slices.Clip(path), "properties", fields.Selector().Unquoted())
		e.note(fields.Value(), property)
		e.noteProperties(fields.Value(), property)
	}
}
