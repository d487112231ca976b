package review

import (
	"cmp"
	"go/version"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// dependencyChanges words how a plugin's code from outside the tree differs, and names the file that says so.
func (r *review) dependencyChanges(prev, next *plugin) (changes []diag.Prose, file string) {
	switch {
	case prev.code == nil || next.code == nil:
		return nil, ""
	case next.manifest.RunsOnNode():
		return npmChanges(prev, next), path.Join(next.dir(), npmLock)
	}
	return r.moduleChanges(prev, next), next.code.module(next.dir()).file
}

// A move is a dependency at another version.
type move struct{ name, from, to string }

// describeMoves puts downgrades first, since they may bring back a fault that was fixed.
func describeMoves(moves []move) []diag.Prose {
	var down, others []diag.Prose
	canonical := func(version string) string { return "v" + strings.TrimPrefix(version, "v") }
	for _, m := range moves {
		switch {
		case m.from == "":
			others = append(others, diag.Sayf("%s is added at %s", m.name, m.to))
		case m.to == "":
			others = append(others, diag.Sayf("%s is dropped", m.name))
		case semver.IsValid(canonical(m.to)) && semver.Compare(canonical(m.to), canonical(m.from)) < 0:
			down = append(down, diag.Sayf("%s is downgraded from %s to %s", m.name, m.from, m.to))
		default:
			others = append(others, diag.Sayf("%s goes from %s to %s", m.name, m.from, m.to))
		}
	}
	return append(down, others...)
}

const npmLock = "package-lock.json"

// npmChanges only names packages. That the lock differs at all is a change of code.
func npmChanges(prev, next *plugin) []diag.Prose {
	versions := func(p *plugin) map[string][]string {
		text, _ := p.tree.read(path.Join(p.dir(), npmLock))
		lock, err := registry.ParseNpmLock(text)
		if err != nil {
			return nil
		}
		return lock.Versions()
	}
	before, after := versions(prev), versions(next)
	var moves []move
	for _, name := range keysOf(before, after) {
		from, to := missingFrom(after[name], before[name]), missingFrom(before[name], after[name])
		if len(to) > 0 || len(after[name]) == 0 {
			moves = append(moves, move{name, strings.Join(from, ", "), strings.Join(to, ", ")})
		}
	}
	return describeMoves(moves)
}

// moduleChanges leaves out a module that is only added or dropped: it serves tests, or comes with a change
// that is reported anyway.
func (r *review) moduleChanges(prev, next *plugin) []diag.Prose {
	before, after := prev.code.module(prev.dir()), next.code.module(next.dir())
	if before.file == "" || after.file == "" {
		return nil
	}
	var moves []move
	for _, name := range keysOf(after.versions) {
		if had := before.versions[name]; had != "" && had != after.versions[name] && r.mayLink(next, name) {
			moves = append(moves, move{name, had, after.versions[name]})
		}
	}
	// The language version and the debug settings are part of every executable.
	if from, to := version.Lang("go"+before.language), version.Lang("go"+after.language); from != to && next.hasGo() {
		moves = append(moves, move{"go", cmp.Or(before.language, "none"), cmp.Or(after.language, "none")})
	}
	changes := describeMoves(moves)
	if before.debug != after.debug && next.hasGo() {
		changes = append(changes, diag.Sayf("%s is now %q", "godebug", after.debug))
	}
	for _, name := range keysOf(before.replaced, after.replaced) {
		module, _, _ := strings.Cut(name, "@")
		switch now := after.replaced[name]; {
		case now == before.replaced[name] || !r.mayLink(next, module):
		case now == "":
			changes = append(changes, diag.Sayf("%s is no longer replaced by %s", name, before.replaced[name]))
		default:
			changes = append(changes, diag.Sayf("%s is replaced by %s", name, now))
		}
	}
	return changes
}

func (p *plugin) hasGo() bool { return p.goEntry() != "" || len(p.code.pkg(p.dir()).files) > 0 }

// mayLink reports whether a module may be part of a plugin's executable. Where that cannot be told, it may.
func (r *review) mayLink(p *plugin, name string) bool {
	m := p.code.module(p.dir())
	if path.Dir(m.file) == p.dir() || p.goEntry() != "" {
		return true
	}
	provides := func(importPath string) bool { return m.moduleOf(importPath) == name }
	hasDependencies := false
	for dir := range p.packages() {
		for _, importPath := range p.code.pkg(dir).imports {
			if provides(importPath) {
				return true
			}
			first, _, _ := strings.Cut(importPath, "/")
			_, inTree := m.folders[m.moduleOf(importPath)]
			hasDependencies = hasDependencies || strings.Contains(first, ".") && (!inTree || m.moduleOf(importPath) == "")
		}
	}
	if !hasDependencies {
		return false
	}
	// What a dependency imports in turn is not in the tree.
	linked, known := r.imports(p.tree.path(path.Dir(m.file)))[p.tree.path(p.dir())]
	return !known || slices.ContainsFunc(linked, provides)
}
