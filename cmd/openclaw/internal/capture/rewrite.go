package capture

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"
	cuejson "cuelang.org/go/encoding/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openclaw-go/openclaw/registry/atomicfile"
	"github.com/openclaw-go/openclaw/schema"
)

func folderOf(source *schema.Source) string { return filepath.Dir(source.File) }

// Pin rewrites tools and mcp.instructions in the manifest's file, and leaves the rest of its text as it is.
// It reports whether there was anything to change.
func (r *Result) Pin(source *schema.Source) (changed bool, err error) {
	if bytes.Equal(r.Manifest.Canonical(), source.Manifest.Canonical()) {
		return false, nil
	}
	original, err := os.ReadFile(source.File)
	if err != nil {
		return false, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), original)
	if err != nil {
		return false, err
	}
	file := manifestText{text, strings.EqualFold(filepath.Ext(source.File), ".cue")}
	if instructions := r.Manifest.MCP.Instructions; instructions != source.Manifest.MCP.Instructions {
		err = file.set(instructions, "mcp", "instructions")
	}
	if err := cmp.Or(err, file.set(r.written, "tools")); err != nil {
		return false, fmt.Errorf("%s: %w", source.File, err)
	}
	if mark := []byte("\uFEFF"); bytes.HasPrefix(original, mark) {
		file.text = append(mark, file.text...)
	}
	if err := atomicfile.Write(source.File, file.text, 0o644); err != nil {
		return false, err
	}
	// In CUE, something elsewhere may add to the tools or contradict them. Only evaluating the file shows that.
	written, err := schema.Load(source.File)
	if err == nil && !bytes.Equal(written.Manifest.Canonical(), r.Manifest.Canonical()) {
		err = errors.New("other declarations change the tools; declare them only in a plain tools field")
	}
	if err != nil {
		err = fmt.Errorf("%s was left as it is, since the captured tools do not fit into it: %w", source.File, firstFinding(err))
		return false, errors.Join(err, atomicfile.Write(source.File, original, 0o644))
	}
	return true, nil
}

// manifestText edits JSON and CUE alike, since CUE's parser reads both.
type manifestText struct {
	text  []byte
	isCUE bool
}

// set replaces the value at a path of keys, or adds it.
func (m *manifestText) set(value any, path ...string) error {
	// A JSON string may hold a byte order mark, and CUE's parser refuses one. Its stand-in keeps the offsets.
	file, err := parser.ParseFile("", bytes.ReplaceAll(m.text, []byte("\uFEFF"), []byte("   ")))
	if err != nil {
		return err
	}
	top := file.Decls
	if embedded, ok := top[len(top)-1].(*ast.EmbedDecl); ok {
		if object, ok := embedded.Expr.(*ast.StructLit); ok {
			top = object.Elts
		}
	}
	if fields := fieldsAt(top, path); len(fields) > 0 {
		// CUE lets a field be declared many times. The later ones go, from the end, so that offsets hold.
		for _, field := range slices.Backward(fields[1:]) {
			m.replace(field.Value.Pos().Offset(), field.Value.End().Offset(), "_")
		}
		first := fields[0]
		written, err := m.format(value, m.indentAt(first.Pos().Offset()))
		m.replace(first.Value.Pos().Offset(), first.Value.End().Offset(), written)
		return err
	}
	if m.isCUE {
		written, err := m.format(value, "")
		m.text = bytes.TrimRight(m.text, "\r\n")
		m.replace(len(m.text), len(m.text), "\n\n"+strings.Join(path, ": ")+": "+written+"\n")
		return err
	}
	siblings := top
	if len(path) > 1 {
		siblings = fieldsAt(top, path[:len(path)-1])[0].Value.(*ast.StructLit).Elts
	}
	last := siblings[len(siblings)-1]
	indent, end := m.indentAt(last.Pos().Offset()), last.End().Offset()
	written, err := m.format(value, indent)
	m.replace(end, end, fmt.Sprintf(",\n%s%q: %s", indent, path[len(path)-1], written))
	return err
}

func fieldsAt(declarations []ast.Decl, path []string) (found []*ast.Field) {
	for _, declaration := range declarations {
		field, ok := declaration.(*ast.Field)
		if !ok {
			continue
		}
		if name, _, _ := ast.LabelName(field.Label); name != path[0] {
			continue
		}
		if len(path) == 1 {
			found = append(found, field)
		} else if object, ok := field.Value.(*ast.StructLit); ok {
			found = append(found, fieldsAt(object.Elts, path[1:])...)
		}
	}
	return found
}

func (m *manifestText) indentAt(offset int) string {
	line := m.text[bytes.LastIndexByte(m.text[:offset], '\n')+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// format gives a value as text that goes on from a line with this indent.
func (m *manifestText) format(value any, indent string) (string, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", cmp.Or(indent, "  "))
	err := encoder.Encode(value)
	text := bytes.ReplaceAll(out.Bytes(), []byte("\uFEFF"), []byte(`\ufeff`))
	if m.isCUE && err == nil {
		var expression ast.Expr
		if expression, err = cuejson.Extract("", text); err == nil {
			text, err = format.Node(expression, format.Simplify())
		}
	}
	return strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "\n"+indent), err
}

// replace keeps the file's kind of line end.
func (m *manifestText) replace(from, to int, text string) {
	if bytes.Contains(m.text, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	m.text = slices.Concat(m.text[:from], []byte(text), m.text[to:])
}
