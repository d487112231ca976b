package sdk

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// The types and functions here let generated code hold all that a schema allows, and change none of it.

// Float is a JSON number. Decoding refuses one that has more digits than a float64 holds, and never rounds it.
type Float float64

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Float) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*float64)(f)); err != nil || string(data) == "null" {
		return err
	}
	if significantDigits(string(data)) != significantDigits(strconv.FormatFloat(float64(*f), 'e', -1, 64)) {
		return fmt.Errorf("the number %.40s does not fit a 64-bit float; round it to 15 digits", data)
	}
	return nil
}

func significantDigits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}

// Value gives what an optional property holds, or the zero value if it is absent.
func Value[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}

// Nullable is a property that may be absent, null or a value. Tag its field omitzero.
type Nullable[T any] struct {
	// Value is nil unless the property has a value.
	Value *T
	// Null tells null from absent.
	Null bool
}

// MarshalJSON implements [json.Marshaler].
func (n Nullable[T]) MarshalJSON() ([]byte, error) { return marshal(n.Value) }

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Nullable[T]) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, &n.Value)
	n.Null = n.Value == nil
	return err
}

// List is a slice that is written as [] when it is nil, since its schema does not allow null.
type List[T any] []T

// MarshalJSON implements [json.Marshaler].
func (l List[T]) MarshalJSON() ([]byte, error) {
	if l == nil {
		return []byte("[]"), nil
	}
	return marshal([]T(l))
}

// Map is a map that is written as {} when it is nil, since its schema does not allow null.
type Map[T any] map[string]T

// MarshalJSON implements [json.Marshaler].
func (m Map[T]) MarshalJSON() ([]byte, error) {
	if m == nil {
		return []byte("{}"), nil
	}
	return marshal(map[string]T(m))
}

// UnmarshalOpen decodes an object that may have keys beside its properties. It fills each field of
// the struct at target from the key that is exactly the name in its json tag, and extra from the other keys.
func UnmarshalOpen[T any](data []byte, target any, extra *map[string]T) error {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return err
	}
	for field, value := range reflect.ValueOf(target).Elem().Fields() {
		tag := field.Tag.Get("json")
		key, _, _ := strings.Cut(tag, ",")
		if member, present := members[key]; present && tag != "-" {
			delete(members, key)
			if err := json.Unmarshal(member, value.Addr().Interface()); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	for key, member := range members {
		var value T
		if err := json.Unmarshal(member, &value); err != nil {
			return fmt.Errorf("%.100q: %w", key, err)
		}
		if *extra == nil {
			*extra = map[string]T{}
		}
		(*extra)[key] = value
	}
	return nil
}

// MarshalOpen undoes [UnmarshalOpen]. fields is the struct, as a type without a MarshalJSON method.
func MarshalOpen[T any](fields any, extra map[string]T) ([]byte, error) {
	object, err := marshal(fields)
	if err != nil || len(extra) == 0 {
		return object, err
	}
	others, err := marshal(extra)
	if err != nil || string(object) == "{}" {
		return others, err
	}
	object[len(object)-1] = ','
	return append(object, others[1:]...), nil
}
