// Package yamledit changes values in the text of a YAML file and leaves every other byte alone. Start at [New].
package yamledit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
)

const utf8BOM = "\ufeff"

// Editor changes values in the text of a config, leaving comments, order, layout and line ends as they are.
// An edit changes the one value that it names, even where anchors share that value with others.
type Editor struct {
	source
	file, bom, newline string
	original           []byte
}

// New returns an editor of data, which must be valid YAML. Errors name file.
func New(file string, data []byte) (*Editor, error) {
	text, err := yamlnode.DecodeText(data)
	if err != nil {
		return nil, err
	}
	e := &Editor{file: file, newline: "\n", original: text}
	if !bytes.Equal(text, data) {
		e.bom = utf8BOM
	}
	if at := bytes.IndexAny(text, "\r\n"); at >= 0 && text[at] == '\r' {
		e.newline = "\r"
		if bytes.HasPrefix(text[at:], []byte("\r\n")) {
			e.newline = "\r\n"
		}
	}
	return e, e.parse(text)
}

func (e *Editor) parse(text []byte) error {
	root, err := yamlnode.Parse(e.file, text)
	if err == nil {
		e.source = source{text: text, root: root, lines: yamlnode.LineStarts(text)}
	}
	return err
}

// Root is the top mapping as it now stands, or nil. Do not change it.
func (e *Editor) Root() *yaml.Node { return e.root }

// Has reports whether the config has a key at path.
func (e *Editor) Has(path ...string) bool { return yamlnode.Child(e.root, path...) != nil }

// Get is a copy of the value at path that stands alone, with aliases and merges expanded, or nil.
func (e *Editor) Get(path ...string) *yaml.Node { return expanded(yamlnode.Child(e.root, path...)) }

// Changed reports whether any edit made a difference.
func (e *Editor) Changed() bool { return !bytes.Equal(e.text, e.original) }

// Bytes is the edited file.
func (e *Editor) Bytes() []byte { return append([]byte(e.bom), e.text...) }

// Set puts a value, a *yaml.Node or anything that encoding/json can write, at path. A list's items go by index,
// and the index after the last one appends.
func (e *Editor) Set(path []string, value any) error {
	n, err := nodeOf(value)
	if err != nil {
		return err
	}
	return e.edit(path, n)
}

// Unset removes the key or list item at path, and reports whether it was there.
func (e *Editor) Unset(path ...string) (bool, error) {
	if !e.Has(path...) {
		return false, nil
	}
	return true, e.edit(path, nil)
}

// edit rewrites the text step by step until it means what it should. So a layout that the steps
// misjudge ends in an error and an unchanged file, never in a wrong one.
func (e *Editor) edit(path []string, value *yaml.Node) error {
	want, err := withValue(e.root, path, value)
	if err != nil {
		return fmt.Errorf("cannot change %s: %w", strings.Join(path, "."), err)
	}
	before := e.source
	for steps := 0; !sameValue(e.root, want); steps++ {
		splices := e.plan(path, value)
		if len(splices) == 0 || steps > maxSteps || e.parse(e.apply(splices)) != nil {
			e.source = before
			return fmt.Errorf("cannot change %s without disturbing the rest of %s; edit the file by hand", strings.Join(path, "."), e.file)
		}
	}
	return nil
}

// maxSteps is far more than the keys and anchors that one edit has to work around.
const maxSteps = 200

// splice replaces text[from:to].
type splice struct {
	from, to int
	with     string
}

func (e *Editor) apply(splices []splice) []byte {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.from - b.from })
	var out []byte
	at := 0
	for _, s := range splices {
		out = append(out, e.text[at:max(at, s.from)]...)
		out = append(out, bytes.ReplaceAll([]byte(s.with), []byte("\n"), []byte(e.newline))...)
		at = s.to
	}
	return append(out, e.text[at:]...)
}
