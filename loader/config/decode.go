package config

import (
	"reflect"
	"strconv"

	"github.com/openclaw-go/openclaw/loader/internal/configfile"
	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Position is where the config sets path, or else the nearest key above it. List items go by index.
func (c *Config) Position(path ...string) diag.Position {
	at, n := diag.Position{File: c.File}, c.root
	for _, name := range path {
		p := yamlnode.Member(n, name)
		if p.Key == nil {
			break
		}
		at.Line, at.Column, n = p.Key.Line, p.Key.Column, p.Value
	}
	return at
}

// The rules that a value can break by what is absent, and not by what it is.
const (
	ruleMissingKey = "missing-key"
	ruleUnresolved = "unresolved-reference"
)

// decoder fills a Config from YAML nodes.
type decoder struct {
	yamlnode.Report
	// overrides is nil where only the file counts.
	overrides *overrides
}

// A finisher is a section with rules of its own. finish runs once the section's fields are filled.
type finisher interface {
	finish(d *decoder, written yamlnode.Pair)
}

// decode gives nil if the YAML does not parse. Otherwise it takes what it can, whatever the findings.
// It leaves paths as they are written.
func decode(file string, data []byte, overrides *overrides) (*Config, error) {
	text, err := yamlnode.DecodeText(data)
	if err != nil {
		return nil, diag.List{{Position: diag.Position{File: file}, Rule: "syntax", Message: err.Error()}}
	}
	root, err := yamlnode.Parse(file, text)
	if err == nil {
		err = configfile.CheckVersion(file, root)
	}
	if err != nil {
		return nil, err
	}
	c, d := &Config{Paths: pathsOf("", file), root: root}, decoder{yamlnode.Report{File: file}, overrides}
	checkShape(&d.Report, root, format(), nil)
	d.fill(reflect.ValueOf(c).Elem(), format(), yamlnode.Pair{Value: root}, nil)
	return c, d.Findings.Err()
}

// fill sets v from what is written at path. A value of the wrong type has been reported, and counts as not set.
func (d *decoder) fill(v reflect.Value, s *shape, written yamlnode.Pair, path []string) {
	n := written.Value
	if s.env != "" && d.overrides != nil {
		n = d.overrides.apply(&d.Report, s, FormatKey(path), n)
	}
	switch {
	case s.kind == PluginSetting:
	case v.Kind() == reflect.Pointer:
		if !yamlnode.IsNull(n) {
			v.Set(reflect.New(v.Type().Elem()))
			d.fill(v.Elem(), s, written, path)
		}
	case v.Kind() == reflect.Map:
		entries := yamlnode.Pairs(n)
		v.Set(reflect.MakeMapWithSize(v.Type(), len(entries)))
		for _, p := range entries {
			entry := reflect.New(v.Type().Elem()).Elem()
			d.fill(entry, s.each, p, append(path, p.Key.Value))
			v.SetMapIndex(reflect.ValueOf(p.Key.Value), entry)
		}
	case s.kind == Section:
		for key, inner := range s.keys {
			d.fill(inner.in(v), inner, yamlnode.Member(n, key), append(path, key))
		}
		if section, ok := v.Addr().Interface().(finisher); ok && s.field != noField {
			section.finish(d, written)
		}
	case s.kind == SectionList:
		for i, item := range items(n) {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			d.fill(v.Index(i), s.each, yamlnode.Pair{Key: item, Value: item}, append(path, strconv.Itoa(i)))
		}
	case s.kind == TextList:
		if !yamlnode.IsNull(n) {
			v.Set(reflect.ValueOf(textsOf(n)))
		}
	default:
		text := textOf(n)
		if text == "" || s.kind.refuses(text) != "" {
			text = s.fallback
		}
		v.Set(reflect.ValueOf(s.kind.parse(text)).Convert(v.Type()))
	}
}

// resolvePaths rewrites every path at or under v.
func resolvePaths(v reflect.Value, s *shape, is string, from registry.Resolver) {
	if s.kind == PluginSetting {
		return
	}
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.String:
		v.SetString(resolvePath(v.String(), is, from))
	case reflect.Slice:
		for i := range v.Len() {
			resolvePaths(v.Index(i), s.each, is, from)
		}
	case reflect.Map:
		entry := reflect.New(v.Type().Elem()).Elem()
		for key, value := range v.Seq2() {
			entry.Set(value)
			resolvePaths(entry, s.each, is, from)
			v.SetMapIndex(key, entry)
		}
	case reflect.Struct:
		for _, inner := range s.keys {
			resolvePaths(inner.in(v), inner, inner.is, from)
		}
	}
}

// resolvePath makes a path, or the folder of an oci:DIR, absolute. It leaves other text alone.
func resolvePath(written, is string, from registry.Resolver) string {
	switch {
	case is == "place":
		return from.Prefix(written)
	case is == "path" && written != "":
		return from.Path(written)
	}
	return written
}
