package yamledit

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func editorOf(t *testing.T, text string) *Editor {
	t.Helper()
	e, err := New("openclaw.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// change sets the value at a path such as a/b from JSON, or unsets it for "".
func change(e *Editor, key, value string) error {
	path := strings.Split(key, "/")
	if value == "" {
		_, err := e.Unset(path...)
		return err
	}
	return e.Set(path, json.RawMessage(value))
}

func TestEditChangesOnlyWhatItNames(t *testing.T) {
	for _, c := range []struct{ name, before, key, value, after string }{
		{"value", "# top\na:   1   # one\n\n\nB: 'x'\n", "a", "2", "# top\na:   2   # one\n\n\nB: 'x'\n"},
		{"empty file", "", "a/b", "true", "a:\n  b: true\n"},
		{"only comments", "# nothing yet", "a", `"x"`, "# nothing yet\na: x\n"},
		{"empty section", "a: # later\nz: 1\n", "a/b/c", `"x"`, "a: # later\n  b:\n    c: x\nz: 1\n"},
		{"own indentation", "a:\n    b: 1 # b\n\n# z\nz: 1", "a/c/d", "1", "a:\n    b: 1 # b\n    c:\n        d: 1\n\n# z\nz: 1"},
		{"BOM and CRLF", "\ufeffa:\r\n  b: 1\r\n", "a/c", "2", "\ufeffa:\r\n  b: 1\r\n  c: 2\r\n"},
		{"flow", "a: {é: \"ü\", b: 1} # c\n", "a/b", `"${X}"`, "a: {é: \"ü\", b: \"${X}\"} # c\n"},
		{"empty flow", "a: {}\n", "a/b/c", "1", "a: {b: {c: 1}}\n"},
		{"text like a number", "a: x\n", "a", `"1.10"`, "a: \"1.10\"\n"},
		{"text like a switch", "a: x\n", "a", `"no"`, "a: \"no\"\n"},
		{"block text", "a: |\n  one\n  # two\nb: 1\n", "a", `"x"`, "a: x\nb: 1\n"},
		{"append to block list", "a:\n- x # x\nb: 1\n", "a/1", `"y"`, "a:\n- x # x\n- y\nb: 1\n"},
		{"append to flow list", "a: [x]\n", "a/1", `"y"`, "a: [x, y]\n"},
		{"remove item", "a:\n  - x # x\n  - y # y\n", "a/0", "", "a:\n  - y # y\n"},
		{"remove key", "a:\n  b:\n    c: 1\n  # about d\n  d: 2\n", "a/b", "", "a:\n  # about d\n  d: 2\n"},
		{"remove from flow", "a: {b: 1, c: 2, d: 3}\n", "a/d", "", "a: {b: 1, c: 2}\n"},
		{"dot in a key", "a: {}\n", "a/b.c", "1", "a: {b.c: 1}\n"},
		{"through an alias", "a: &d {x: 1}\nb: *d\n", "b/x", "2", "a: &d {x: 1}\nb: {<<: *d, x: 2}\n"},
		{"beside a merge", "a: &d {x: 1}\nb:\n  <<: *d\n", "b/x", "2", "a: &d {x: 1}\nb:\n  <<: *d\n  x: 2\n"},
		{"in a shared anchor", "a: &d # d\n  x: 1\nb: *d\n", "a/x", "2", "a:\n  <<: &d # d\n    x: 1\n  x: 2\nb: *d\n"},
		{"remove a shared anchor", "a: &d\n  x: 1\nb: *d\nc: *d\n", "a", "", "b: &d {x: 1}\nc: *d\n"},
		{"remove what is inherited", "a: &d {x: 1, y: 2}\nb:\n  <<: *d\n", "b/x", "", "a: &d {x: 1, y: 2}\nb:\n  y: 2\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := editorOf(t, c.before)
			if err := change(e, c.key, c.value); err != nil {
				t.Fatal(err)
			}
			if got := string(e.Bytes()); got != c.after {
				t.Errorf("got\n%q, want\n%q", got, c.after)
			}
		})
	}
}

const untidy = `---
# head
base: &base   # kept-1
    on: true
    inner: &inner {k: v, list: &list [1, 'it''s', "q\"]"]}   # kept-2
    word: &word plain text
        over two lines

copy: *base
merged:
    <<: [*base, *inner]
    own: *word
    blank:
    tagged: !!str 12
flow: { a: {b: [ ], c: {} },   # kept-3
        d: , e, "f g": *list,
      }
items:
- name: é
  deep: {x: 1}
-   - nested
    - *inner
-
- &last
  only: >-
    folded

    # text
tail:
    text: |
        literal
    again: *last
# kept-4
`

// The YAML library's own decoding is the judge: after any edit, the file must mean what it did with that one change.
func TestRandomEditsKeepEveryOtherValue(t *testing.T) {
	values := []string{"", "", `"x"`, `"a: b # c\n"`, "7", "false", "[]", `["p","q"]`, `{"m":{"n":1}}`, `""`}
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		newline := []string{"\n", "\r\n"}[seed%2]
		e := editorOf(t, strings.ReplaceAll(untidy, "\n", newline))
		for range 5 {
			before := e.Bytes()
			tree := decoded(t, before)
			path, value := randomPath(random, tree), values[random.IntN(len(values))]
			if err := change(e, strings.Join(path, "/"), value); err != nil {
				t.Fatalf("seed %d: value %s: %v\n%s", seed, value, err, before)
			}
			want := normal(edited(tree, path, value))
			if got := normal(decoded(t, e.Bytes())); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d: %v = %s\n%s\nbecame\n%s", seed, path, value, before, e.Bytes())
			}
			if !strings.Contains(string(e.Bytes()), "# head"+newline) || !strings.Contains(string(e.Bytes()), "# kept-4") {
				t.Fatalf("seed %d: %v = %s lost a comment:\n%s", seed, path, value, e.Bytes())
			}
			if newline == "\r\n" && regexp.MustCompile(`[^\r]\n`).Match(e.Bytes()) {
				t.Fatalf("seed %d: mixed line ends in %q", seed, e.Bytes())
			}
		}
	}
}

func decoded(t *testing.T, text []byte) (tree any) {
	t.Helper()
	if err := yaml.Unmarshal(text, &tree); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return tree
}

func randomPath(random *rand.Rand, tree any) (path []string) {
	for len(path) == 0 || random.IntN(5) > 0 {
		switch node := tree.(type) {
		case map[string]any:
			keys := []string{"new"}
			for key := range node {
				keys = append(keys, key)
			}
			slices.Sort(keys)
			key := keys[random.IntN(len(keys))]
			path, tree = append(path, key), node[key]
		case []any:
			i := random.IntN(len(node) + 1)
			path, tree = append(path, strconv.Itoa(i)), append(node, nil)[i]
		case nil:
			return append(path, "fresh")
		default:
			return path
		}
	}
	return path
}

func edited(tree any, path []string, value string) any {
	if len(path) == 0 {
		var v any
		_ = yaml.Unmarshal([]byte(value), &v)
		return v
	}
	remove := value == "" && len(path) == 1
	if list, ok := tree.([]any); ok {
		i, _ := strconv.Atoi(path[0])
		if i == len(list) && value == "" {
			return list
		} else if i == len(list) {
			list = append(list, nil)
		}
		if list[i] = edited(list[i], path[1:], value); remove {
			return slices.Delete(list, i, i+1)
		}
		return list
	}
	mapping, _ := tree.(map[string]any)
	if _, has := mapping[path[0]]; !has && value == "" {
		return tree
	} else if mapping == nil {
		mapping = map[string]any{}
	}
	if mapping[path[0]] = edited(mapping[path[0]], path[1:], value); remove {
		delete(mapping, path[0])
	}
	return mapping
}

// normal makes an empty mapping equal to an empty section.
func normal(tree any) any {
	switch node := tree.(type) {
	case map[string]any:
		if len(node) == 0 {
			return nil
		}
		for key, value := range node {
			node[key] = normal(value)
		}
	case []any:
		for i, value := range node {
			node[i] = normal(value)
		}
	}
	return tree
}

func TestRefusedEditChangesNothing(t *testing.T) {
	for key, want := range map[string]string{"a/b": "holds a single value", "list/5": "from 0 to 1"} {
		e := editorOf(t, "a: 1\nlist: [x]\n")
		if err := change(e, key, "1"); err == nil || !strings.Contains(err.Error(), want) || e.Changed() {
			t.Errorf("%s: error %v, changed %v", key, err, e.Changed())
		}
	}
}

// FuzzEdit holds that an edit of any file either fails and changes nothing, or leaves the value that was asked for.
func FuzzEdit(f *testing.F) {
	for _, key := range []string{"base/inner/k", "copy/on", "merged/word", "flow/e", "items/1/0", "items/3/only", "tail/text"} {
		f.Add(untidy, key, `{"m":["x: y"]}`)
		f.Add(untidy, key, "")
	}
	f.Add("\ufeffa:\r\n  - [b]\r\n", "a/0/1", `"c"`)
	f.Fuzz(func(t *testing.T, text, key, value string) {
		e, err := New("fuzz.yaml", []byte(text))
		if err != nil {
			return
		}
		if err := change(e, key, value); err != nil {
			if e.Changed() {
				t.Fatalf("the edit failed with %v, and left %q", err, e.Bytes())
			}
			return
		}
		saved, err := New("fuzz.yaml", e.Bytes())
		if err != nil {
			t.Fatalf("the edit left %q: %v", e.Bytes(), err)
		}
		if want, err := nodeOf(json.RawMessage(value)); err == nil && !sameValue(saved.Get(strings.Split(key, "/")...), want) {
			t.Fatalf("the edit left %q", e.Bytes())
		}
	})
}
