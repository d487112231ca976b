package lock

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Parse reads the bytes of a lock that is named file. A newer format, or damage, gives a [diag.List].
func Parse(file string, data []byte) (*File, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return missing(), nil
	}
	in := input{file, text}
	var f File
	err = json.Unmarshal(text, &f, json.RejectUnknownMembers(true))
	if err != nil {
		// A newer format may differ in any other way, so its version is looked for apart.
		var header struct {
			Version int `json:"version"`
		}
		_ = json.Unmarshal(text, &header)
		f.Version = header.Version
	}
	switch {
	case f.Version > formatVersion:
		message := fmt.Sprintf("this lock has format version %d, newer than the %d that this openclaw reads", f.Version, formatVersion)
		return nil, diag.List{{Position: in.locate("version"), Rule: "format-version", Message: message, Fix: "upgrade openclaw"}}
	case err != nil:
		return nil, in.explain(err)
	case f.Version < 1:
		return nil, diag.List{damage(in.locate("version"), "it has no format version")}
	case f.Plugins == nil:
		f.Plugins = map[string]Entry{}
	}
	if err := in.check(&f); err != nil {
		return nil, err
	}
	return &f, nil
}

// input is the text of a lock, kept to position its faults.
type input struct {
	file string
	text []byte
}

// check refuses what would be unsafe as part of a path: a lock may come from a pull request.
func (in input) check(f *File) error {
	for id, entry := range f.Plugins {
		if err := schema.CheckID(id); err != nil {
			return diag.List{damage(in.locate("plugins", id), err.Error())}
		}
		if field := entry.badField(); field != "" {
			return diag.List{damage(in.locate("plugins", id, field), fmt.Sprintf("%s has no valid %s", id, field))}
		}
		if entry.Previous != nil && entry.Previous.badField() != "" {
			return diag.List{damage(in.locate("plugins", id, "previous"), fmt.Sprintf("the previous release of %s has no valid %s", id, entry.Previous.badField()))}
		}
	}
	for id, p := range f.Pending {
		if e := p.Then; schema.CheckID(id) != nil || e != nil && (e.badField() != "" || e.Previous != nil && e.Previous.badField() != "") {
			return diag.List{damage(in.locate("pending", id), "a pending entry is not valid")}
		}
	}
	return nil
}

func (r *Release) badField() string {
	switch {
	case r.Plugin != "" && schema.CheckID(r.Plugin) != nil:
		return "plugin"
	case r.Source == "":
		return "source"
	case r.Version == "":
		return "version"
	case !isDigest(r.Digest):
		return "digest"
	case r.Signer == "" && r.Signature != "":
		return "signer"
	case r.Signer != "" && !isDigest(r.Signature):
		return "signature"
	}
	return ""
}

func isDigest(text string) bool {
	sum, ok := strings.CutPrefix(text, "sha256:")
	return ok && len(sum) == 64 && strings.Trim(sum, "0123456789abcdef") == ""
}

func (in input) explain(err error) error {
	if report, ok := errors.AsType[diag.List](diag.ConflictMarker(in.file, in.text)); ok {
		return in.conflict(report)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return diag.List{damage(in.at(syntax.ByteOffset), fmt.Sprintf("it is not JSON (%v)", syntax.Err))}
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		key := strings.Join(slices.Collect(semantic.JSONPointer.Tokens()), ".")
		if errors.Is(err, json.ErrUnknownName) {
			return diag.List{damage(in.at(semantic.ByteOffset), "unknown key "+key)}
		}
		return diag.List{damage(in.at(semantic.ByteOffset), strings.TrimSpace(key+" is of the wrong type"))}
	}
	return fmt.Errorf("%s: %w", in.file, err)
}

func damage(at diag.Position, what string) diag.Diagnostic {
	fix := "restore the lock from version control, or delete it and run `" + diag.Command("install") + "`"
	return diag.Diagnostic{Position: at, Rule: "bad-lock", Message: "the lock is damaged: " + what, Fix: fix}
}

// locate finds the key at path, or else the nearest one above it.
func (in input) locate(path ...string) diag.Position {
	var offset int64
	for tokens, depth := jsontext.NewDecoder(bytes.NewReader(in.text)), 0; depth < len(path); {
		if _, err := tokens.ReadToken(); err != nil {
			break
		}
		if tokens.StackDepth() == depth+1 && slices.Equal(slices.Collect(tokens.StackPointer().Tokens()), path[:depth+1]) {
			offset = tokens.InputOffset() - int64(len(path[depth])+len(`""`))
			depth++
		}
	}
	return in.at(offset)
}

func (in input) at(offset int64) diag.Position {
	before := in.text[:min(max(offset, 0), int64(len(in.text)))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return diag.Position{File: in.file, Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(line) + 1}
}
