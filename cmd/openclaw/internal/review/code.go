package review

import (
	"bytes"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// A goTree reads the Go packages of a tree. It ignores build constraints: a file for any platform is code.
type goTree struct {
	*tree
	pkg    func(dir string) goPackage
	module func(dir string) module
}

type goPackage struct {
	// files holds the source files that are no tests, and those that they embed.
	files   []string
	imports []string
	main    bool
}

func newGoTree(t *tree) *goTree {
	g := &goTree{tree: t}
	g.pkg, g.module = memo(g.readPackage), memo(g.readModule)
	return g
}

func isSource(name string) bool {
	return slices.Contains([]string{".go", ".s", ".h", ".syso"}, path.Ext(name)) && !isTest(name)
}

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

func (g *goTree) readPackage(dir string) (pkg goPackage) {
	pkg.main = true
	for _, name := range g.entries(dir, false) {
		if !isSource(name) {
			continue
		}
		pkg.files = append(pkg.files, path.Join(dir, name))
		if path.Ext(name) != ".go" {
			continue
		}
		data, _ := g.read(path.Join(dir, name))
		file, _ := parser.ParseFile(token.NewFileSet(), "", string(data), parser.ImportsOnly|parser.SkipObjectResolution)
		pkg.main = pkg.main && file.Name.Name == "main"
		for _, spec := range file.Imports {
			importPath, _ := strconv.Unquote(spec.Path.Value)
			pkg.imports = append(pkg.imports, importPath)
		}
		pkg.files = append(pkg.files, g.embedded(dir, data)...)
	}
	return pkg
}

// embedded lists the files that the go:embed lines of a source file name, but for manifests, which are
// compared by meaning, and tests, which a package that embeds its own source, as the SDK does, cannot leave out.
func (g *goTree) embedded(dir string, source []byte) (files []string) {
	for _, rest := range bytes.Split(source, []byte("//go:embed"))[1:] {
		line, _, _ := strings.Cut(string(rest), "\n")
		for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
			word, err := strconv.QuotedPrefix(line)
			pattern, _ := strconv.Unquote(word)
			if err != nil {
				word = strings.Fields(line)[0]
				pattern = word
			}
			line = line[len(word):]
			files = append(files, g.glob(dir, strings.Split(strings.TrimPrefix(pattern, "all:"), "/"))...)
		}
	}
	return slices.DeleteFunc(files, func(name string) bool { return isManifest(name) || isTest(name) })
}

// glob lists the files that a pattern matches, and all in the folders that it matches.
func (g *goTree) glob(dir string, pattern []string) (files []string) {
	for _, folders := range []bool{false, true} {
		for _, name := range g.entries(dir, folders) {
			if len(pattern) > 0 {
				if matched, _ := path.Match(pattern[0], name); !matched {
					continue
				}
			}
			if rest := pattern[min(1, len(pattern)):]; folders {
				files = append(files, g.glob(path.Join(dir, name), rest)...)
			} else if len(rest) == 0 {
				files = append(files, path.Join(dir, name))
			}
		}
	}
	return files
}

// packages gives the folders of a plugin's own packages and of those that they import from the tree. Each has
// a label that does not depend on where the plugin lies: its path within the plugin, or its import path.
func (g *goTree) packages(plugin, entry string) map[string]string {
	labels := map[string]string{}
	var queue []string
	var own func(dir, label string)
	own = func(dir, label string) {
		labels[dir], queue = label, append(queue, dir)
		for _, name := range g.entries(dir, true) {
			sub := path.Join(dir, name)
			// Another plugin or module, such as a copy of the SDK, counts only for what is imported from it.
			apart := slices.ContainsFunc([]string{schema.CUEFile, schema.JSONFile, "go.mod"}, func(marker string) bool { return g.has(path.Join(sub, marker)) })
			if searched(sub, dir) && !apart {
				own(sub, path.Join(label, name))
			}
		}
	}
	own(plugin, ".")
	modules := g.module(plugin).folders
	follow := func(importPath string) {
		for module, root := range modules {
			rest, found := strings.CutPrefix(importPath, module)
			dir := path.Join(root, rest)
			provided := module == "" && g.has(dir) || module != "" && within(importPath, module)
			if _, seen := labels[dir]; !seen && found && provided && fs.ValidPath(dir) {
				labels[dir], queue = importPath, append(queue, dir)
			}
		}
	}
	if dir := path.Join(plugin, entry); strings.HasPrefix(entry, ".") && labels[dir] == "" && fs.ValidPath(dir) {
		labels[dir], queue = entry, append(queue, dir)
	} else if entry != "" {
		follow(entry)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, importPath := range g.pkg(queue[0]).imports {
			follow(importPath)
		}
	}
	return labels
}

// goEntry is the Go package of an MCP server, if that is not the plugin's own folder.
func (p *plugin) goEntry() string {
	if m := p.manifest; m != nil && m.MCP != nil && !m.RunsOnNode() && m.MCP.Entry != "." {
		return m.MCP.Entry
	}
	return ""
}

func (p *plugin) packages() map[string]string { return p.code.packages(p.dir(), p.goEntry()) }

// touched gives a test of whether some changed files may be code of the plugin in a folder. It errs towards yes.
func (g *goTree) touched(changed []string) func(plugin string) bool {
	// shared holds the changed packages that others may import.
	below, shared := map[string]bool{}, map[string]bool{}
	// rerouted is set when an import path may lead to another folder than it did.
	rerouted := false
	for _, name := range changed {
		if isManifest(name) {
			continue
		}
		for dir := range upFrom(path.Dir(name)) {
			below[dir] = true
			pkg := g.pkg(dir)
			gone := !g.has(name) && (len(pkg.files) > 0 || isSource(name) && dir == path.Dir(name))
			if (gone || slices.Contains(pkg.files, name)) && (!pkg.main || len(pkg.files) == 0) {
				shared[dir] = true
			}
		}
		base := path.Base(name)
		rerouted = rerouted || g.list(path.Dir(name))[base]&fs.ModeSymlink != 0 || base == "go.mod" || base == "go.work"
	}
	return func(plugin string) bool {
		if below[plugin] || rerouted || len(shared) == 0 {
			return below[plugin] || rerouted
		}
		for dir := range g.packages(plugin, "") {
			if shared[dir] {
				return true
			}
		}
		return false
	}
}

// sources maps the label of each file that is a plugin's code to its name in the tree.
func (p *plugin) sources(packages map[string]string) map[string]string {
	if p.manifest.RunsOnNode() {
		return nodeSources(p)
	}
	files := map[string]string{}
	for dir, label := range packages {
		for _, name := range p.code.pkg(dir).files {
			files[path.Join(label, strings.TrimPrefix(name, dir+"/"))] = name
		}
	}
	return files
}

// codeChange compares the code of two plugins, if both have any to show.
func codeChange(prev, next *plugin) (change diff.Change, at diag.Position, changed bool) {
	if prev.code == nil || next.code == nil {
		return change, at, false
	}
	had, has := prev.packages(), next.packages()
	if prev.tree.root != "" && prev.tree.root != next.tree.root {
		// A plugin that was copied out of its repository has left its imports behind, and not changed them.
		keepCommon(prev.dir(), had, has)
		keepCommon(next.dir(), has, had)
	}
	before, after := prev.sources(had), next.sources(has)
	var differing []diag.Prose
	for _, label := range keysOf(before, after) {
		old, name := before[label], after[label]
		if old != "" && name != "" && bytes.Equal(prev.code.content(old), next.code.content(name)) {
			continue
		}
		if name == "" {
			differing = append(differing, diag.Sayf("%s (no longer used)", prev.tree.show(old)))
			continue
		}
		if differing = append(differing, diag.Sayf("%s", next.tree.show(name))); at.File == "" {
			at = next.tree.top(name)
		}
	}
	if at.File == "" {
		at = next.at()
	}
	return diff.CodeChanged("its code: " + some(differing)), at, differing != nil
}

// keepCommon drops the imported packages that the other side lacks.
func keepCommon(plugin string, packages, other map[string]string) {
	labels := slices.Collect(maps.Values(other))
	maps.DeleteFunc(packages, func(dir, label string) bool { return !within(dir, plugin) && !slices.Contains(labels, label) })
}
