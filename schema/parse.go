package schema

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/internal/cueeval"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// maxDepth is how deeply a manifest may nest.
const maxDepth = 64

// Parse validates a JSON manifest. What is wrong with it comes as a [diag.List].
func Parse(json []byte) (*Manifest, error) { return ParseFile(JSONFile, json) }

// ParseFile is [Parse] for the content of a CUE or JSON file of that name. It reads no other file.
func ParseFile(name string, data []byte) (*Manifest, error) {
	parse := parseJSON
	if extensionOf(name) == ".cue" {
		parse = func(name string, data []byte) (*Source, error) {
			return parseCUE(name, data, cueeval.Request{Alone: true})
		}
	}
	source, err := parse(name, data)
	if err != nil {
		return nil, err
	}
	return source.Manifest, nil
}

func decodeText(file string, data []byte) ([]byte, error) {
	if len(data) > MaxManifestBytes {
		return nil, finding(file, "limit", tooLarge, "")
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, finding(file, "syntax", err.Error(), "save the file as UTF-8")
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, finding(file, "syntax", "the file is empty", "a manifest needs apiVersion, id, version and description")
	}
	return text, nil
}

const tooLarge = "the manifest is larger than the limit of 1 MiB"

func parseJSON(file string, data []byte) (*Source, error) {
	text, err := decodeText(file, data)
	if err != nil {
		return nil, err
	}
	tree, err := jsoncheck.DecodeDepth(text, maxDepth)
	if syntax, ok := errors.AsType[*jsoncheck.SyntaxError](err); ok {
		if conflict := diag.ConflictMarker(file, text); conflict != nil {
			return nil, conflict
		}
		at := cursor{text: text, at: diag.Position{File: file, Line: 1, Column: 1}}
		return nil, diag.List{{Position: at.advance(syntax.Offset), Rule: syntax.Rule, Message: syntax.Message}}
	}
	source := &Source{File: file, Files: []string{file}}
	source.positions = sync.OnceValue(func() map[string]diag.Position { return jsonPositions(file, text) })
	var faults []fault
	source.Manifest, faults = check(tree)
	return source.unless(nil, faults)
}

// parseCUE evaluates a manifest. The request says which other files it may read.
func parseCUE(file string, data []byte, request cueeval.Request) (*Source, error) {
	text, err := decodeText(file, data)
	if err != nil {
		return nil, err
	}
	abs := absolute(file)
	request.File, request.Text, request.MaxBytes, request.MaxDepth = abs, text, MaxManifestBytes, maxDepth
	result, err := cueeval.Evaluate(request)
	if err != nil {
		return nil, err
	}
	asGiven := func(name string) string { // as the caller spelt file
		if relative, err := filepath.Rel(filepath.Dir(abs), name); err == nil {
			return filepath.Join(filepath.Dir(file), relative)
		}
		return name
	}
	for i := range result.Findings {
		result.Findings[i].File = asGiven(result.Findings[i].File)
	}
	if len(result.JSON) == 0 {
		if conflict := diag.ConflictMarker(file, text); conflict != nil {
			return nil, conflict
		}
		result.Findings.Sort()
		return nil, result.Findings
	}
	source := &Source{File: file, Files: []string{filepath.Clean(file)}}
	for _, name := range result.Files {
		source.Files = append(source.Files, asGiven(name))
	}
	source.Files = slices.Compact(slices.Sorted(slices.Values(source.Files)))
	// Positions are seldom wanted and slow to find, so they take an evaluation of their own.
	source.positions = sync.OnceValue(func() map[string]diag.Position {
		request.Positions = true
		again, _ := cueeval.Evaluate(request)
		for key, at := range again.Positions {
			at.File = asGiven(at.File)
			again.Positions[key] = at
		}
		return again.Positions
	})
	tree, err := jsoncheck.DecodeDepth(result.JSON, maxDepth)
	if syntax, ok := errors.AsType[*jsoncheck.SyntaxError](err); ok {
		return nil, finding(file, syntax.Rule, syntax.Message, "")
	}
	var faults []fault
	source.Manifest, faults = check(tree)
	faults = slices.DeleteFunc(faults, func(f fault) bool { // CUE has reported these already
		return slices.ContainsFunc(result.Broken, func(path []string) bool { return ConfigPath(path).Covers(f.Path) })
	})
	return source.unless(result.Findings, faults)
}

// unless returns s if nothing was found.
func (s *Source) unless(findings diag.List, faults []fault) (*Source, error) {
	for _, f := range faults {
		message := f.Message
		if len(f.Path) > 0 {
			message = fmt.Sprintf("%.300s: %s", f.Key(), message)
		}
		findings = append(findings, diag.Diagnostic{Position: s.Position(f.Path...), Rule: f.rule, Message: message, Fix: f.Fix})
	}
	if len(findings) == 0 {
		return s, nil
	}
	findings.Sort()
	return nil, slices.CompactFunc(findings, sameFinding)
}

// jsonPositions finds every key and item in valid JSON.
func jsonPositions(file string, text []byte) map[string]diag.Position {
	positions := map[string]diag.Position{}
	at := cursor{text: text, at: diag.Position{File: file, Line: 1, Column: 1}}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		start := len(text) - len(bytes.TrimLeft(text[tokens.InputOffset():], " \t\r\n,:"))
		if _, err := tokens.ReadToken(); err != nil {
			return positions
		}
		// A key comes before its value, and has the same pointer.
		if key := cueeval.PathKey(slices.Collect(tokens.StackPointer().Tokens())); positions[key].Line == 0 {
			positions[key] = at.advance(start)
		}
	}
}

// A cursor turns rising byte offsets into lines, and columns that count characters.
type cursor struct {
	text   []byte
	offset int
	at     diag.Position
}

func (c *cursor) advance(offset int) diag.Position {
	passed := c.text[c.offset:min(offset, len(c.text))]
	c.offset += len(passed)
	if lines := bytes.Count(passed, []byte("\n")); lines > 0 {
		c.at.Line, c.at.Column = c.at.Line+lines, 1
		passed = passed[bytes.LastIndexByte(passed, '\n')+1:]
	}
	c.at.Column += utf8.RuneCount(passed)
	return c.at
}
