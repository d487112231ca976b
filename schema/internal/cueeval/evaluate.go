package cueeval

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// maxFindings keeps a loop from making millions of one mistake.
const maxFindings = 1000

// An evaluation is one request on its way to a result.
type evaluation struct {
	request Request
	Result
	// reported holds the CUE paths that have a finding.
	reported map[string]bool
}

func evaluate(request Request) (result Result) {
	e := &evaluation{request: request, reported: map[string]bool{}}
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case overLimit:
			e.JSON = nil
		default:
			e.JSON = nil
			e.report(token.NoPos, "cue", fmt.Sprintf("CUE could not evaluate this file: %v", stop), "")
		}
		if len(e.JSON) == 0 && len(e.Findings) == 0 {
			e.report(token.NoPos, "cue", "CUE could not evaluate this file", "")
		}
		result = e.Result
	}()
	file, err := parser.ParseFile(request.File, request.Text, parser.ParseComments)
	if err != nil {
		e.reportAll("syntax", err, cue.Value{})
		return
	}
	// A context keeps all that it has seen, so each manifest gets its own.
	context := cuecontext.New()
	var root cue.Value
	if readsOtherFiles(file) {
		var loaded bool
		if root, loaded = e.load(context, file); !loaded {
			return
		}
	} else {
		root = context.BuildFile(file)
	}
	if err := root.Validate(cue.Concrete(true)); err != nil {
		e.reportAll("cue", err, root)
	}
	e.export(root)
	return
}

// readsOtherFiles reports whether file embeds files or imports more than the standard library.
func readsOtherFiles(file *ast.File) bool {
	for spec := range file.ImportSpecs() {
		if first, _, _ := strings.Cut(spec.Path.Value, "/"); strings.Contains(first, ".") {
			return true
		}
	}
	return slices.ContainsFunc(file.Preamble(), func(d ast.Decl) bool {
		attribute, ok := d.(*ast.Attribute)
		return ok && strings.HasPrefix(attribute.Text, "@extern")
	})
}

func (e *evaluation) position(pos token.Pos) diag.Position {
	name := pos.Filename()
	if !pos.IsValid() || name == "" {
		return diag.Position{File: e.request.File, Line: 1, Column: 1}
	}
	if !filepath.IsAbs(name) { // an embedded file
		name = filepath.Join(filepath.Dir(e.request.File), name)
	}
	at := diag.Position{File: name, Line: pos.Line(), Column: pos.Column()}
	// CUE counts bytes, and a diag.Position characters.
	if text, end := e.request.Text, pos.Offset(); name == e.request.File && at.Column > 0 && at.Column <= end+1 && end <= len(text) {
		at.Column = utf8.RuneCount(text[end-at.Column+1:end]) + 1
	}
	return at
}

func (e *evaluation) report(pos token.Pos, rule, message, fix string) {
	if runes := []rune(message); len(runes) > 600 {
		message = string(runes[:600]) + "..."
	}
	if at := e.position(pos); len(e.Findings) < maxFindings && !slices.ContainsFunc(e.Findings, func(d diag.Diagnostic) bool { return d.Position == at && d.Message == message }) {
		e.Findings = append(e.Findings, diag.Diagnostic{Position: at, Rule: rule, Message: message, Fix: fix})
	}
}

// reportAll makes one finding of each value in error. CUE lists one error for every
// alternative that failed, and as its first position often gives the constraint, not the value.
func (e *evaluation) reportAll(rule string, err error, root cue.Value) {
	for _, failure := range errors.Errors(errors.Sanitize(errors.Promote(err, ""))) {
		path := strings.Join(failure.Path(), ".")
		message := strings.TrimPrefix(errors.String(failure), path+": ")
		if strings.Contains(message, "in empty disjunction") || path != "" && e.reported[path] && !strings.HasPrefix(message, "reference") {
			continue
		}
		e.reported[path] = true
		positions := errors.Positions(failure)
		if len(positions) == 0 && root.Exists() {
			positions = []token.Pos{root.LookupPath(cue.ParsePath(path)).Pos()}
		}
		blamed, others := e.blame(positions, strings.HasPrefix(message, "conflicting") || strings.HasPrefix(message, "invalid value"))
		own, fix := rule, ""
		switch {
		case strings.HasPrefix(message, "conflicting"):
			own, fix = "conflict", others
		case strings.Contains(message, "cannot get absolute path for FS"): // CUE finds these only on the real file system
			message, fix = "packages under cue.mod/pkg, cue.mod/gen and cue.mod/usr cannot be imported", "move the package to a folder of the module, and import it by that path"
		case strings.HasPrefix(message, "incomplete value"):
			own, fix = "incomplete", "give it a value, or mark a default with *"
		case strings.HasPrefix(message, "reference") && strings.HasSuffix(message, "not found"):
			fix = "text goes in double quotes"
			word, _, _ := strings.Cut(strings.TrimPrefix(message, `reference "`), `"`)
			if meant, near := diag.NearestWithin(1, word, []string{"bool", "false", "int", "null", "number", "string", "true"}); near {
				fix = "did you mean " + meant + "?"
			} else if meant := map[string]string{"array": "[...T]", "boolean": "bool", "integer": "int", "object": "{...}"}[word]; meant != "" {
				fix = fmt.Sprintf("the type is %s in CUE, and %q in a JSON Schema", meant, word)
			}
		case rule == "syntax" && bytes.Contains(e.request.Text, []byte("\r")) && !bytes.Contains(e.request.Text, []byte("\n")):
			fix = "CUE takes a carriage return alone for no line end, so save the file with LF or CRLF"
		case rule == "syntax" && e.hasHyphenatedName(blamed):
			fix = "a name with a hyphen goes in double quotes"
		}
		if path != "" {
			message = path + ": " + message
		}
		e.report(blamed, own, message, fix)
	}
}

// hasHyphenatedName reports whether the line of pos has a label like my-tool, which CUE reads as a subtraction.
func (e *evaluation) hasHyphenatedName(pos token.Pos) bool {
	lines := bytes.Split(e.request.Text, []byte("\n"))
	return pos.Filename() == e.request.File && pos.Line() >= 1 && pos.Line() <= len(lines) &&
		regexp.MustCompile(`^[^"]*\w-\w+\s*:`).Match(lines[pos.Line()-1])
}

// blame picks a position, in the manifest itself if there is one, and describes another.
func (e *evaluation) blame(positions []token.Pos, latest bool) (blamed token.Pos, other string) {
	if len(positions) == 0 {
		return token.NoPos, ""
	}
	blamed = positions[0]
	for _, pos := range positions[1:] {
		if pos.Filename() == e.request.File && (blamed.Filename() != e.request.File || latest && pos.Offset() > blamed.Offset()) {
			blamed = pos
		}
	}
	for _, pos := range positions {
		if pos.Filename() != blamed.Filename() || pos.Line() != blamed.Line() {
			at := e.position(pos)
			at.File, _ = filepath.Rel(filepath.Dir(blamed.Filename()), at.File)
			return blamed, "the other is at " + at.String()
		}
	}
	return blamed, ""
}
