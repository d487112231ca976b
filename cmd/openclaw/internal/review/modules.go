package review

import (
	"io/fs"
	"path"
	"strings"

	"golang.org/x/mod/modfile"
)

// A module is what go.mod and go.work say of where a folder's imports lead.
type module struct {
	// file is the nearest go.mod, or "".
	file string
	// folders maps the paths of the modules in this tree to their folders, and "" to that of vendored code.
	folders map[string]string
	// versions holds what is required of the others, and replaced what stands in for them from outside the tree.
	versions, replaced map[string]string
	// language is the go line, and debug the godebug lines.
	language, debug string
}

func (g *goTree) readModule(dir string) module {
	name := path.Join(dir, "go.mod")
	goMod, err := g.read(name)
	if err != nil && dir != "." {
		return g.module(path.Dir(dir))
	}
	m := module{versions: map[string]string{}, replaced: map[string]string{},
		folders: map[string]string{"": path.Join(dir, "vendor"), modfile.ModulePath(goMod): dir}}
	if err == nil {
		m.file = name
	}
	replace := func(from string, replacements []*modfile.Replace) {
		for _, r := range replacements {
			if folder := path.Join(from, r.New.Path); r.New.Version == "" && !path.IsAbs(r.New.Path) && fs.ValidPath(folder) {
				m.folders[r.Old.Path] = folder
			} else {
				m.replaced[r.Old.String()] = r.New.String()
			}
		}
	}
	if file, err := modfile.Parse("go.mod", goMod, nil); err == nil {
		replace(dir, file.Replace)
		if file.Go != nil {
			m.language = file.Go.Version
		}
		for _, setting := range file.Godebug {
			m.debug = strings.TrimSpace(m.debug + " " + setting.Key + "=" + setting.Value)
		}
		for _, r := range file.Require {
			m.versions[r.Mod.Path] = r.Mod.Version
		}
	}
	for above := range upFrom(dir) {
		data, _ := g.read(path.Join(above, "go.work"))
		if work, err := modfile.ParseWork("go.work", data, nil); err == nil {
			replace(above, work.Replace)
			for _, use := range work.Use {
				other, _ := g.read(path.Join(above, use.Path, "go.mod"))
				m.folders[modfile.ModulePath(other)] = path.Join(above, use.Path)
			}
		}
	}
	return m
}

// moduleOf gives the longest path of a known module that holds a package, or "".
func (m module) moduleOf(importPath string) string {
	for name := range upFrom(importPath) {
		_, inTree := m.folders[name]
		if _, required := m.versions[name]; inTree || required {
			return name
		}
	}
	return ""
}
