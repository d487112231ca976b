package review

import (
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
type pair struct{ prev, next *plugin }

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
			pairs, taken[match] = append(pairs, pair{match, p}), true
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
	case next == nil:
		r.change(pluginRemoved, prev.manifest.ID, prev.at(), "is removed")
	case next.manifest == nil:
		r.add(next.problems...)
	case prev == nil || prev.manifest == nil:
		id := next.manifest.ID
		if prev == nil {
			r.add(addition(next))
		} else {
			r.problem(diag.Warning, baseInvalid, id, next.at(), "the old manifest is not valid, so there is nothing to compare with: "+prev.problems[0].String(), "")
		}
		r.manifestChanges(next, diff.Compare(nil, next.manifest))
	default:
		r.versions(prev, next)
	}
}

func addition(p *plugin) diag.Diagnostic {
	change := pluginAdded.Change(nil, "is new, at version %s", p.manifest.Version)
	change.After = p.manifest.Description
	return change.Diagnostic(p.manifest.ID, p.at("id"))
}

// versions compares two valid manifests of one plugin, and its code.
func (r *review) versions(prev, next *plugin) {
	id := next.manifest.ID
	changes := diff.Compare(prev.manifest, next.manifest)
	r.manifestChanges(next, changes)
	if prev.tree != nil && prev.tree.root == "" && prev.dir() != next.dir() {
		r.change(pluginMoved, id, next.at(), "moves from %s to %s", prev.dir(), next.dir())
	}
	if change, at, changed := codeChange(prev, next); changed {
		changes = append(changes, change)
		r.add(change.Diagnostic(id, at))
	}
	if modules := dependencyChanges(prev, next); modules != nil {
		change := dependencyChanged.Change(nil, "changes its dependencies: %s", some(modules))
		r.add(change.Diagnostic(id, next.tree.top(next.code.module(next.dir()).file)))
		if next.ownsModule() {
			changes = append(changes, change)
		}
	}
	if broken, ok := errors.AsType[*diff.VersionError](diff.CheckVersion(prev.manifest, next.manifest, changes)); ok {
		r.problem(diag.Error, versionRule, id, next.at("version"), broken.Problem, "use version "+broken.Use)
	}
}

func (r *review) manifestChanges(p *plugin, changes []diff.Change) {
	for _, change := range changes {
		r.add(change.Diagnostic(p.manifest.ID, p.at(change.Path...)))
	}
	if !p.unedited {
		r.invisibles(p)
	}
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
			r.problem(diag.Warning, folderName, p.manifest.ID, p.at("id"), "its folder is called "+folder, "rename the folder to "+p.manifest.ID)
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
			message := fmt.Sprintf("the %s %s is also declared by %s", kind, name, some(others))
			r.problem(diag.Warning, nameClash, p.manifest.ID, p.at(kind+"s", name), message, "rename one, or they cannot be installed together")
		}
	}
}

// some lists the first few items.
func some(items []string) string {
	const shown = 5
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
