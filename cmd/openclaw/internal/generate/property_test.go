package generate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

type object = map[string]any

// A sample is a random schema, with a maker of values that mostly fit it.
type sample struct {
	schema any
	value  func(depth int) any
}

type maker struct {
	*rand.Rand
	root, definition *sample
}

func pick[T any](m *maker, choices ...T) T { return choices[m.IntN(len(choices))] }

var (
	awkwardKeys = []string{"a", "b", "B", "user_id", "userId", "1st", "type", "extra", "MarshalJSON", "-", "a b", "名", "é", "$x"}
	someTexts   = []any{"", "a", "A", "a-b", "a b", "<&>", "\u2028", "日本", "+", "1", "\"`\\"}
	someNumbers = strings.Fields(`0 1 -1 2 1.0 1e2 -0 0.1 2.5e-7 1e300 1e-400 9007199254740993 9223372036854775807
		18446744073709551615 1e30 0.1234567890123456789`)
)

func (m *maker) number() any {
	return json.Number(pick(m, someNumbers[:pick(m, 7, 9, 9, len(someNumbers))]...))
}

func (m *maker) anything() any {
	return pick[any](m, nil, true, false, pick(m, someTexts...), m.number(), []any{nil, m.number()}, object{"k": m.number()})
}

func (m *maker) sample(depth int) sample {
	s := m.plain(depth)
	written, isObject := s.schema.(object)
	switch roll := m.IntN(10); {
	case !isObject:
	case roll == 0:
		written["default"] = s.value(5)
	case roll == 1:
		written["description"] = pick(m, "Two\nlines */", "+build ignore", "\ufeff\x00json.RawMessage `", "go:generate false")
	case roll == 2:
		written["nullable"] = true
		return sample{written, func(depth int) any { return pick(m, nil, s.value(depth)) }}
	}
	return s
}

func (m *maker) plain(depth int) sample {
	scalar := func(schema any, value func() any) sample { return sample{schema, func(int) any { return value() }} }
	text := func() any { return pick(m, someTexts...) }
	switch m.IntN(18 - 9*min(depth/3, 1)) {
	case 0:
		return scalar(pick(m, object{"type": "string"}, object{"type": "string", "minLength": json.Number("1")}), text)
	case 1:
		return scalar(object{"type": "boolean"}, func() any { return m.IntN(2) == 0 })
	case 2:
		unsigned := object{"type": "integer", "minimum": json.Number("0"), "maximum": json.Number("18446744073709551615")}
		return scalar(pick(m, object{"type": "integer"}, object{"type": "integer", "minimum": json.Number("1")}, unsigned), m.number)
	case 3:
		return scalar(object{"type": pick[any](m, "number", []any{"number", "null"})}, m.number)
	case 4:
		values := []any{text(), text(), pick(m, text(), text(), nil, m.number())}
		return scalar(object{"enum": values}, func() any { return pick(m, values...) })
	case 5:
		values := []any{m.number(), m.number()}
		return scalar(pick(m, object{"type": "integer", "enum": values}, object{"enum": values}), func() any { return pick(m, values...) })
	case 6:
		return scalar(pick[any](m, true, false, object{}, object{"type": "null"}, object{"type": []any{"string", "array"}}), m.anything)
	case 7:
		value := m.anything()
		return scalar(object{"const": value}, func() any { return value })
	case 8:
		reference, target := "#", m.root
		if m.IntN(3) > 0 {
			reference, target = "#/$defs/shared", m.definition
		}
		return sample{object{"$ref": reference}, func(depth int) any {
			if depth > 4 {
				return object{}
			}
			return target.value(depth + 1)
		}}
	case 9, 10:
		item := m.sample(depth + 1)
		schema := pick(m, object{"items": item.schema}, object{"items": item.schema}, object{"prefixItems": []any{item.schema}})
		schema["type"] = "array"
		return sample{schema, func(depth int) any { return []any{item.value(depth + 1), item.value(depth + 1)}[:m.IntN(3)] }}
	case 11, 12:
		one, other := m.sample(depth+1), pick(m, m.sample(depth+1), scalar(object{"type": "null"}, func() any { return nil }))
		return sample{object{pick(m, "anyOf", "oneOf"): []any{one.schema, other.schema}}, func(depth int) any {
			return pick(m, one, other).value(depth + 1)
		}}
	case 13:
		one, other := m.object(depth+1), m.object(depth+1)
		return sample{object{"allOf": []any{one.schema, other.schema}}, func(depth int) any { return pick(m, one, other).value(depth + 1) }}
	}
	return m.object(depth)
}

func (m *maker) object(depth int) sample {
	members, properties, required := map[string]sample{}, object{}, []any{}
	for range m.IntN(5) {
		key := pick(m, awkwardKeys...)
		if m.IntN(60) == 0 {
			key = pick(m, "", "a,b", `"`)
		}
		if properties[key] == nil {
			members[key] = m.sample(depth + 1)
			if properties[key] = members[key].schema; m.IntN(3) == 0 {
				required = append(required, key)
			}
		}
	}
	schema, other := object{"type": "object", "properties": properties, "required": required}, m.sample(depth+2)
	closed := false
	switch m.IntN(6) {
	case 0, 1, 2:
		schema["additionalProperties"], closed = false, true
	case 3:
		schema["additionalProperties"] = other.schema
	case 4:
		schema["patternProperties"], schema["additionalProperties"] = object{"^x": other.schema}, false
	}
	return sample{schema, func(depth int) any {
		value := object{}
		for _, key := range sortedKeys(members) {
			if strings.Contains(fmt.Sprint(required), key) || m.IntN(2) == 0 {
				value[key] = members[key].value(depth + 1)
			}
		}
		if !closed && m.IntN(2) == 0 {
			value[pick(m, "x", "x", "A", "Type")] = other.value(depth + 1)
		}
		return value
	}}
}

// root is a schema that a manifest may have.
func (m *maker) validRoot() (sample, *jsoncheck.Schema) {
	for {
		blank := sample{value: func(int) any { return nil }}
		m.root, m.definition = new(blank), new(blank)
		*m.definition = m.sample(1)
		*m.root = m.object(0)
		m.root.schema.(object)["$defs"] = object{"shared": m.definition.schema}
		if compiled, err := jsoncheck.Compile(jsoncheck.Encode(m.root.schema)); err == nil && compiled.BadDefaults() == nil {
			return *m.root, compiled
		}
	}
}

// roundTrip reads lines of a type's name and a value, and writes what comes of decoding and encoding each.
const roundTrip = `package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		name, text, _ := strings.Cut(lines.Text(), " ")
		value := types[name]()
		if err := json.Unmarshal([]byte(text), value); err != nil {
			fmt.Printf("refused: %q\n", err)
			continue
		}
		again, _ := json.Marshal(value)
		fmt.Println(string(again))
	}
}

var types = map[string]func() any{
`

// exact spells a value so that equal values have equal text.
func exact(t *testing.T, text []byte) string {
	m := schema.Manifest{ConfigSchema: text}
	if !json.Valid(text) {
		t.Fatalf("%q is not JSON", text)
	}
	return string(m.Canonical())
}

func TestGeneratedTypesKeepEveryValidValue(t *testing.T) {
	t.Parallel()
	seed, _ := strconv.ParseUint(os.Getenv("OPENCLAW_TEST_SEED"), 10, 64)
	m := &maker{Rand: rand.New(rand.NewPCG(seed, 17))}
	manifest := &schema.Manifest{Tools: map[string]schema.Tool{}}
	type trial struct{ typeName, schema, value string }
	var trials []trial
	program := roundTrip
	for i := range 80 {
		root, validator := m.validRoot()
		text := jsoncheck.Encode(root.schema)
		manifest.Tools[fmt.Sprint("t", i)] = schema.Tool{InputSchema: text, OutputSchema: text}
		names := []string{fmt.Sprint("T", i, "Output")}
		if !takesNothing(text) {
			names = append(names, fmt.Sprint("T", i, "Input"))
		}
		for _, name := range names {
			program += fmt.Sprintf("%q: func() any { return new(%[1]s) },\n", name)
			for range 30 {
				if accepted, err := validator.Check(jsoncheck.Encode(root.value(0))); err == nil {
					trials = append(trials, trial{name, string(text), string(accepted)})
				}
			}
		}
	}
	var input bytes.Buffer
	for _, trial := range trials {
		fmt.Fprintln(&input, trial.typeName, trial.value)
	}
	run := goCommand(t, manifest, program+"}\n", "run", "-gcflags=-N -l", ".")
	run.Stdin = &input
	output, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%.3000s", err, output)
	}
	refused := 0
	for i, got := range strings.Split(string(output), "\n")[:len(trials)] {
		trial := trials[i]
		if strings.HasPrefix(got, "refused") {
			// Only a number that Go's types cannot hold is a reason.
			if refused++; !strings.Contains(got, "number") {
				t.Errorf("%s: %s\nvalue  %s\nschema %s", trial.typeName, got, trial.value, trial.schema)
			}
		} else if exact(t, []byte(got)) != exact(t, []byte(trial.value)) {
			t.Fatalf("%s\nvalue  %s\nbecame %s\nschema %s", trial.typeName, trial.value, got, trial.schema)
		}
	}
	t.Logf("%d values, %d refused", len(trials), refused)
	if len(trials) < 1500 || refused == 0 || refused > len(trials)/10 {
		t.Error("that is too one-sided to show anything")
	}
}

// goCommand runs in a package of this module that exists only as an overlay: m's generated code and mainFile.
func goCommand(t *testing.T, m *schema.Manifest, mainFile, verb string, args ...string) *exec.Cmd {
	t.Helper()
	generated, err := Source(m)
	if err != nil {
		t.Fatal(err)
	}
	dir, replaced := t.TempDir(), map[string]string{}
	write := func(name string, content []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	for name, content := range map[string][]byte{File: generated, "main.go": []byte(mainFile)} {
		path, _ := filepath.Abs(filepath.Join("overlaid", name))
		replaced[path] = write(name, content)
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replaced})
	args[len(args)-1] = "./overlaid"
	return exec.Command("go", append([]string{verb, "-overlay", write("overlay.json", overlay)}, args...)...)
}
