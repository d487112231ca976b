package yamlnode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// maxValues bounds a file once its aliases are expanded.
const maxValues = 1_000_000

const nbspMessage, nbspFix = "this line has a no-break space, which YAML does not take for a space", "type it again"

// nbspAsSpace finds a no-break space, as pasted from a web page, where YAML needs a real one.
var nbspAsSpace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(^ *-?|:)\x{a0}`) })

// DecodeText gives UTF-8 without a byte order mark.
func DecodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(xunicode.BOMOverride(transform.Nop), data)
	return text, err
}

// Parse gives the top mapping of a file, or nil for an empty one. Its error is a [diag.List].
// In the result no alias is circular and no mapping has a key twice.
func Parse(file string, text []byte) (*yaml.Node, error) {
	r := Report{File: file}
	if err := diag.ConflictMarker(file, text); err != nil {
		return nil, err
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, diag.List{syntaxError(file, text, err)}
		}
		switch top := document.Content[0]; {
		case IsBlank(top):
		case root != nil:
			r.Add(&document, "syntax", "a second YAML document starts here", "remove this --- line")
		case top.Kind != yaml.MappingNode:
			r.Add(top, "wrong-type", "the config must be a mapping of settings", "write each as `key: value`")
		default:
			root = top
		}
	}
	if root != nil && r.checkTree(root, map[*yaml.Node]int{}) > maxValues {
		r.Add(root, "too-large", fmt.Sprintf("with its aliases expanded, the config passes the limit of %d values", maxValues), "")
	}
	return root, r.Findings.Err()
}

// checkTree counts the values that n expands to. sizes holds the count of each anchor that is complete.
func (r *Report) checkTree(n *yaml.Node, sizes map[*yaml.Node]int) int {
	if n.Kind == yaml.AliasNode {
		size, complete := sizes[n.Alias]
		if !complete {
			r.Add(n, "syntax", "this alias is inside its own anchor", "")
		}
		return size
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		r.Add(n, "syntax", "a value that starts with ! is a YAML tag, and the config has none", "put the value in quotes")
	}
	if n.Style == 0 && strings.Contains(n.Value, "\u00a0") && nbspAsSpace().MatchString(n.Value) {
		r.Add(n, "syntax", nbspMessage, nbspFix)
	}
	if n.Kind == yaml.MappingNode {
		r.checkKeys(n)
	}
	size := 1
	for _, inner := range n.Content {
		size = min(size+r.checkTree(inner, sizes), maxValues+1)
	}
	if n.Anchor != "" {
		sizes[n] = size
	}
	return size
}

func (r *Report) checkKeys(mapping *yaml.Node) {
	lines := make(map[string]int, len(mapping.Content)/2)
	for key, value := range OwnPairs(mapping) {
		switch line, twice := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			r.Add(key, "syntax", "a key must be plain text", "put a value that starts with { or [ in quotes")
		case isMerge(key):
			for _, merged := range mergedBy(value) {
				if merged.Kind != yaml.MappingNode {
					r.Add(key, "syntax", "<< merges mappings only", "")
				}
			}
		case twice:
			r.Add(key, "duplicate-key", fmt.Sprintf("%q is already set on line %d", key.Value, line), "keep one of them")
		}
		lines[key.Value] = key.Line
	}
}

// syntaxError positions and rewords an error of the YAML library, which gives only text.
func syntaxError(file string, text []byte, err error) diag.Diagnostic {
	d := diag.Diagnostic{Position: diag.Position{File: file, Line: 1}, Rule: "syntax"}
	d.Message = strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(d.Message, "line %d:", &d.Line); err == nil {
		_, d.Message, _ = strings.Cut(d.Message, ": ")
	}
	lines := LineStarts(text)
	if name, ok := strings.CutPrefix(d.Message, "unknown anchor '"); ok {
		// The name stays out of the message: it may be a password that starts with *.
		d.Line = lines.At(bytes.Index(text, []byte("*"+strings.TrimSuffix(name, "' referenced"))))
		d.Message, d.Fix = "a value that starts with * is an alias, and no anchor has this name", "put the value in quotes"
		return d
	}
	if at := bytes.IndexFunc(text, isNotText); at >= 0 {
		d.Line = lines.At(at)
		d.Message, d.Fix = "this line holds a control character, or is not UTF-8", "save the file as UTF-8"
		return d
	}
	if at := nbspAsSpace().FindIndex(text); at != nil {
		d.Line = lines.At(at[1] - 1)
		d.Message, d.Fix = nbspMessage, nbspFix
		return d
	}
	// The library names either the line at fault or the one before it.
	near := text[lines.Start(d.Line, len(text)):lines.Start(d.Line+2, len(text))]
	switch {
	case bytes.HasPrefix(near, []byte("\t")) || bytes.Contains(near, []byte("\n\t")):
		d.Fix = "indent with spaces, not tabs"
	case bytes.Contains(near, []byte("```")):
		d.Fix = "remove the ``` lines that came with the paste"
	case bytes.Contains(near, []byte(" ${")), bytes.Contains(near, []byte("[${")):
		d.Fix = "inside { } or [ ], put a ${...} value in quotes"
	case bytes.Contains(near, []byte("*")), bytes.Contains(near, []byte(" @")), bytes.Contains(near, []byte(": >")):
		d.Fix = "put a value that starts with *, @ or > in quotes"
	}
	d.Message = "not valid YAML: " + d.Message
	return d
}

func isNotText(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r)
}

// Report collects the findings about one file.
type Report struct {
	File     string
	Findings diag.List
}

// Add notes a finding at n, which is nil for a value that did not come from the file.
func (r *Report) Add(n *yaml.Node, rule, message, fix string) {
	var at diag.Position
	if n != nil && n.Line > 0 {
		at = diag.Position{File: r.File, Line: n.Line, Column: n.Column}
	}
	r.Findings = append(r.Findings, diag.Diagnostic{Position: at, Rule: rule, Message: message, Fix: fix})
}
