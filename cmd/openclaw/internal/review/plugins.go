package review

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// A plugin is one side of a comparison.
type plugin struct {
	// file is the manifest's name in tree or, with no tree, a registry reference.
	tree *tree
	file string
	// code is nil where there is no source to compare.
	code *goTree
	// unedited is set when only the files around the manifest may have changed.
	unedited bool

	// Loading sets manifest or problems.
	manifest *schema.Manifest
	problems diag.List
	// position finds a place in the manifest, and files names what was read for it.
	position func(path ...string) diag.Position
	files    []string
}

// load evaluates the manifest from files, which are those of p's tree or a copy of them.
func (p *plugin) load(files *tree) {
	named := func(at diag.Position) diag.Position {
		if name, inside := files.name(at.File); inside {
			at.File = p.tree.show(name)
		}
		return at
	}
	source, err := schema.LoadIn(files.root, files.path(p.file))
	if err != nil {
		p.problems = asFindings(err, files.path(p.file))
		for i, d := range p.problems {
			p.problems[i].Position, p.problems[i].Message = named(d.Position), strings.ReplaceAll(d.Message, files.root+string(filepath.Separator), "")
		}
		return
	}
	p.manifest = source.Manifest
	p.position = func(path ...string) diag.Position { return named(source.Position(path...)) }
	for _, file := range source.Files {
		name, _ := files.name(file)
		p.files = append(p.files, name)
	}
}

// parse evaluates the manifest by itself. It leaves p unloaded if that fails.
func (p *plugin) parse() {
	if data, err := p.tree.read(p.file); err == nil {
		p.manifest, _ = schema.ParseFile(p.file, data)
	}
}

func (p *plugin) dir() string { return path.Dir(p.file) }

func (p *plugin) at(path ...string) diag.Position {
	switch {
	case p.position != nil:
		return p.position(path...)
	case p.tree == nil:
		return diag.Position{File: p.file}
	}
	return p.tree.top(p.file)
}

// asFindings gives the findings in an error about a file.
func asFindings(err error, file string) diag.List {
	if findings, ok := errors.AsType[diag.List](err); ok {
		return findings
	}
	return diag.List{{Position: diag.Position{File: file, Line: 1, Column: 1}, Rule: "file", Message: strings.TrimPrefix(err.Error(), file+": ")}}
}

// A pair is one plugin before and after. Either side may be nil.
type pair struct {
	prev, next *plugin
	// tip is the plugin as the branch that the change will join has it now, if that has moved on.
	tip *plugin
}

// pairUp matches plugins that kept both id and folder, then those that kept their id, then their folder.
func pairUp(prev, next []*plugin) (pairs []pair) {
	id := func(p *plugin) string {
		if p.manifest == nil {
			return fmt.Sprintf("%p", p)
		}
		return p.manifest.ID
	}
	prev, next = slices.Clone(prev), slices.Clone(next)
	for _, key := range []func(*plugin) string{func(p *plugin) string { return id(p) + "/" + p.dir() }, id, (*plugin).dir} {
		waiting, taken := map[string]*plugin{}, map[*plugin]bool{}
		for _, p := range prev {
			waiting[key(p)] = p
		}
		next = slices.DeleteFunc(next, func(p *plugin) bool {
			match := waiting[key(p)]
			if match == nil || taken[match] {
				return false
			}
			pairs, taken[match] = append(pairs, pair{prev: match, next: p}), true
			return true
		})
		prev = slices.DeleteFunc(prev, func(p *plugin) bool { return taken[p] })
	}
	for _, p := range prev {
		pairs = append(pairs, pair{prev: p})
	}
	for _, p := range next {
		pairs = append(pairs, pair{next: p})
	}
	return pairs
}

func (r *review) compare(p pair) {
	prev, next := p.prev, p.next
	switch {
	case next == nil && prev.manifest == nil:
		return
	case next == nil:
		r.noteVersions(diag.Plugin{ID: prev.manifest.ID, File: prev.at().File, Before: prev.manifest.Version})
		r.change(pluginRemoved, prev.manifest.ID, prev.at(), "is removed")
		return
	case next.manifest == nil:
		r.add(next.problems...)
		return
	}
	id := next.manifest.ID
	versions := diag.Plugin{ID: id, File: next.at().File, After: next.manifest.Version}
	var changes []diff.Change
	switch {
	case prev == nil:
		change := pluginAdded.Change(nil, "is new, at version %s", next.manifest.Version)
		change.After = next.manifest.Description
		changes = append(changes, change)
		r.add(change.Diagnostic(id, next.at("id")))
	case prev.manifest == nil:
		r.problem(diag.Warning, baseInvalid, id, next.at(),
			diag.Sayf("the old manifest is not valid, so there is nothing to compare with: %s", prev.problems[0]), "")
		prev = nil
	default:
		versions.Before = prev.manifest.Version
		if prev.tree != nil && prev.tree.root == "" && prev.dir() != next.dir() {
			r.change(pluginMoved, id, next.at(), "moves from %s to %s", prev.dir(), next.dir())
		}
	}
	r.noteVersions(versions)
	shared, alone := sharedCauses(prev, next)
	for _, found := range r.differences(prev, next) {
		changes = append(changes, found.Change)
		finding := found.Diagnostic(id, found.at)
		if slices.Contains(shared, found.at.File) {
			finding.From = found.at.File
		} else if alone && found.Class != diag.Code {
			finding.From = strings.Join(shared, ", ")
		}
		r.add(finding)
	}
	if !next.unedited {
		r.invisibles(next)
	}
	r.checkVersion(p, changes)
}

// A difference is a change, and where it is written.
type difference struct {
	diff.Change
	at diag.Position
}

// differences compares two valid manifests of one plugin, and its code. With no prev, all of next is new.
func (r *review) differences(prev, next *plugin) (found []difference) {
	prev = cmp.Or(prev, &plugin{})
	for _, change := range diff.Compare(prev.manifest, next.manifest) {
		found = append(found, difference{change, next.at(change.Path...)})
	}
	if change, at, changed := codeChange(prev, next); changed {
		found = append(found, difference{change, at})
	}
	if moves, file := r.dependencyChanges(prev, next); len(moves) > 0 {
		change := dependencyChanged.Change(nil, "changes its dependencies: %s", some(moves))
		found = append(found, difference{change, next.tree.top(file)})
	}
	return found
}

// sharedCauses lists the imported or embedded files that differ. With alone, the manifest's own text has
// no change but its version, so each change to its value came from them.
func sharedCauses(prev, next *plugin) (files []string, alone bool) {
	if prev == nil || prev.tree == nil || next.tree == nil {
		return nil, false
	}
	for _, name := range set(slices.Concat(prev.files, next.files)) {
		if name != next.file && name != prev.file && !bytes.Equal(prev.tree.content(name), next.tree.content(name)) {
			files = append(files, next.tree.show(name))
		}
	}
	withoutVersion := func(p *plugin) []byte {
		return bytes.Replace(p.tree.content(p.file), []byte(`"`+p.manifest.Version+`"`), nil, 1)
	}
	return files, files != nil && bytes.Equal(withoutVersion(prev), withoutVersion(next))
}

// folder checks what must hold across plugins. It blames a clash on the plugin that comes first.
func (r *review) folder(plugins []*plugin) {
	holders := map[[2]string][]*plugin{}
	for _, p := range plugins {
		if p.manifest == nil {
			continue
		}
		hold := func(kind, name string) { holders[[2]string{kind, name}] = append(holders[[2]string{kind, name}], p) }
		hold("id", p.manifest.ID)
		for name := range p.manifest.Tools {
			hold("tool", name)
		}
		for name := range p.manifest.Channels {
			hold("channel", name)
		}
		if folder := path.Base(p.dir()); folder != "." && folder != p.manifest.ID {
			r.problem(diag.Warning, folderName, p.manifest.ID, p.at("id"), diag.Sayf("its folder is called %s", folder), "rename the folder to "+p.manifest.ID)
		}
	}
	for key, all := range holders {
		if len(all) == 1 {
			continue
		}
		var others []string
		for _, other := range all[1:] {
			others = append(others, other.tree.show(other.file))
		}
		kind, name, p := key[0], key[1], all[0]
		if kind == "id" {
			r.problem(diag.Error, duplicateID, name, p.at("id"), "has the same id as "+some(others), "give each plugin an id of its own")
		} else {
			message := diag.Sayf("the %s %s is also declared by %s", diag.Prose(kind), name, some(others))
			r.problem(diag.Warning, nameClash, p.manifest.ID, p.at(kind+"s", name), message, "rename one, or they cannot be installed together")
		}
	}
}

// some lists the first few items, and quotes those that are not prose.
func some[T ~string](items []T) diag.Prose {
	const shown = 5
	var list []string
	for _, item := range items[:min(len(items), shown)] {
		list = append(list, string(diag.Sayf("%s", item)))
	}
	if len(items) > shown {
		return diag.Sayf("%s and %d more", diag.Prose(strings.Join(list, ", ")), len(items)-shown)
	}
	return diag.Prose(strings.Join(list, ", "))
}
