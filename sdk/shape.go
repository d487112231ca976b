package sdk

import (
	"cmp"
	"context"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

// configTypes has the type of each value that [Config.Decode] has been given.
var configTypes sync.Map

// describe gives the input shape of each tool that a session has, and the shapes that the config was decoded into.
func (p *plugin) describe(_ context.Context, id uint64) (map[string]wire.Shape, error) {
	shapes := map[string]wire.Shape{}
	for t := range configTypes.Range {
		if t, ok := t.(reflect.Type); ok {
			shapes[wire.ConfigShapePrefix+strconv.Itoa(len(shapes))] = shapeOf(t, nil)
		}
	}
	if found, ok := p.sessions.Load(id); ok {
		s := found.(*session)
		s.mu.RLock()
		defer s.mu.RUnlock()
		for name, tool := range s.tools {
			shapes[name] = shapeOf(tool.input, nil)
		}
	}
	return shapes, nil
}

// shapeOf follows encoding/json's rules. outer are the types that t lies within, which ends recursion.
func shapeOf(t reflect.Type, outer []reflect.Type) wire.Shape {
	switch pointer := reflect.PointerTo(t); {
	case slices.Contains(outer, t) || pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) || t == reflect.TypeFor[json.Number]():
		return wire.Shape{}
	case pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return wire.Shape{Type: "string"}
	}
	outer = append(outer, t)
	switch value := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return shapeOf(t.Elem(), outer)
	case t.Kind() == reflect.Bool:
		return wire.Shape{Type: "boolean"}
	case t.Kind() == reflect.String:
		return wire.Shape{Type: "string"}
	case value.CanInt() || value.CanUint():
		return wire.Shape{Type: "integer"}
	case value.CanFloat():
		return wire.Shape{Type: "number"}
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return wire.Shape{Type: "array", Item: new(shapeOf(t.Elem(), outer))}
	case t.Kind() == reflect.Map:
		return wire.Shape{Type: "object", Item: new(shapeOf(t.Elem(), outer))}
	case t.Kind() == reflect.Struct:
		return wire.Shape{Type: "object", Struct: true, Fields: fieldShapes(t, outer)}
	}
	return wire.Shape{}
}

func fieldShapes(t reflect.Type, outer []reflect.Type) map[string]wire.Shape {
	fields := map[string]wire.Shape{}
	for field := range t.Fields() {
		tag := field.Tag.Get("json")
		if tag == "-" || !field.IsExported() && !field.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(tag, ",")
		shape := shapeOf(field.Type, outer)
		if slices.Contains(strings.Split(options, ","), "string") {
			shape = wire.Shape{Type: "string"}
		}
		if !field.Anonymous || name != "" || !shape.Struct {
			fields[cmp.Or(name, field.Name)] = shape
			continue
		}
		for promoted, inner := range shape.Fields {
			if _, shadowed := fields[promoted]; !shadowed {
				fields[promoted] = inner
			}
		}
	}
	return fields
}
