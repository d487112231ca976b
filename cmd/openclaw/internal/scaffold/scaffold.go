// Package scaffold writes a new plugin that builds, binds and passes its test as it stands. Start at [Create].
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/generate"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry/atomicfile"
	"github.com/openclaw-go/openclaw/schema"
)

// Kinds are the entries that a scaffold can have an example of, beside its tool.
var Kinds = []string{"hook", "route", "service", "channel"}

// Options say what to write.
type Options struct {
	Dir string
	// With lists some of Kinds.
	With []string
	// JSON asks for plugin.json in place of plugin.cue.
	JSON bool
	// Ported, if set, is the manifest to write, with code that binds it and does nothing yet.
	Ported *schema.Manifest
	// Commit is the commit of openclaw that the workflows build; empty leaves it to the author.
	Commit string
	// CI is the service to write a pipeline for; empty is the one that the repository seems to use.
	CI CI
}

// Result says what was written.
type Result struct {
	ID  string `json:"id"`
	Dir string `json:"dir"`
	// Files were created or, like the go.mod of a module that was joined, changed. The SDK's copy counts as one.
	Files []string `json:"files"`
	// Notes are what the author still has to do.
	Notes []string `json:"notes,omitempty"`
	// ToSet is what the pipeline still needs.
	ToSet []string `json:"toSet,omitempty"`
}

// plan holds every file by absolute path, so that nothing is written unless all can be.
type plan struct {
	create, change      map[string][]byte
	remove, notes, todo []string
	// sdkCopy is the folder of the SDK's copy, if there is one.
	sdkCopy string
	// inCheckout is set for a plugin in openclaw's own module, which has the SDK and its workflows.
	inCheckout bool
}

// Create writes the plugin, in a module of its own unless Dir lies in one. It overwrites nothing
// but an older copy of the SDK.
func Create(options Options) (*Result, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; give init a new or empty folder, and a manifest to port with --from", options.Dir)
	}
	id, err := idFor(dir, options.Ported)
	if err != nil {
		return nil, err
	}
	p := &plan{create: map[string][]byte{}, change: map[string][]byte{}}
	if err := p.addPlugin(dir, id, options); err != nil {
		return nil, err
	}
	root, err := p.addModule(dir, id)
	if err != nil {
		return nil, err
	}
	if !p.inCheckout {
		if err := p.addPipeline(repositoryOf(root), options); err != nil {
			return nil, err
		}
	}
	if err := p.checkFree(dir); err != nil {
		return nil, err
	}
	if err := p.write(); err != nil {
		return nil, err
	}
	return &Result{ID: id, Dir: options.Dir, Files: p.list(), Notes: p.notes, ToSet: p.todo}, nil
}

func idFor(dir string, ported *schema.Manifest) (string, error) {
	if ported != nil {
		return ported.ID, nil
	}
	name := filepath.Base(dir)
	id := strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(name), "-"), "-")
	if schema.CheckID(id) != nil {
		return "", fmt.Errorf("the folder's name %q gives no plugin id; name it with up to 64 letters a to z, digits and hyphens", name)
	}
	return id, nil
}

//go:embed templates
var templates embed.FS

// view is what the templates see.
type view struct {
	ID string
	// Source is the URL of the git repository, if that is known.
	Source string
	With   map[string]bool
	// Binding has the Go names of the entries.
	Binding *generate.Binding
	// NeedsConfig is set for a ported plugin that has required settings.
	NeedsConfig bool
}

func (p *plan) addPlugin(dir, id string, options Options) error {
	v := view{ID: id, Source: originOf(dir).url(), With: map[string]bool{}}
	sources := map[string]string{"main.go": "main.go", "main_test.go": "main_test.go"}
	for _, kind := range options.With {
		v.With[kind], sources[kind+".go"], sources[kind+"_test.go"] = true, kind+".go", kind+"_test.go"
	}
	name := schema.CUEFile
	if options.JSON {
		name = schema.JSONFile
	}
	manifest := render(name, v)
	if m := options.Ported; m != nil {
		m.Source = cmp.Or(m.Source, v.Source)
		_, unconfigured := config.Resolve(m, nil)
		v.NeedsConfig = unconfigured != nil
		sources = map[string]string{"main.go": "ported.go", "main_test.go": "ported_test.go"}
		var err error
		if manifest, err = writeManifest(m, options.JSON); err != nil {
			return err
		}
	}
	p.create[filepath.Join(dir, name)] = manifest
	var err error
	m := options.Ported
	if m == nil {
		// Both forms say the same, and JSON needs no file to be read from.
		if m, err = schema.Parse(render(schema.JSONFile, v)); err != nil {
			return err
		}
	}
	if v.Binding, err = generate.Describe(m); err != nil {
		return err
	}
	if p.create[filepath.Join(dir, generate.File)], err = generate.Source(m); err != nil {
		return err
	}
	for file, from := range sources {
		formatted, err := format.Source(render(from, v))
		if err != nil {
			return err
		}
		p.create[filepath.Join(dir, file)] = formatted
	}
	return nil
}

// render cannot fail but by a fault in a template, which the tests would show. The delimiters
// differ from the usual because Go literals are full of braces.
func render(name string, data any) []byte {
	var out bytes.Buffer
	name += ".tmpl"
	if err := template.Must(template.New(name).Delims("<<", ">>").ParseFS(templates, "templates/"+name)).Execute(&out, data); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// repositoryOf gives the folder for a module's workflows: GitHub reads them only at the top of a repository.
// One at the top of the user's home holds dotfiles, not this plugin.
func repositoryOf(module string) string {
	home, _ := os.UserHomeDir()
	if top := build.Enclosing(module, ".git"); top != "" && top != filepath.Clean(home) {
		return top
	}
	return module
}

func (p *plan) checkFree(dir string) error {
	taken := slices.Collect(maps.Keys(p.create))
	otherGo, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	taken = append(append(taken, otherGo...), filepath.Join(dir, schema.CUEFile), filepath.Join(dir, schema.JSONFile))
	slices.Sort(taken)
	if i := slices.IndexFunc(taken, exists); i >= 0 {
		return fmt.Errorf("%s is there already; give init a new or empty folder", taken[i])
	}
	return nil
}

func (p *plan) write() error {
	for _, files := range []map[string][]byte{p.create, p.change} {
		for file, content := range files {
			if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
				return err
			}
			if err := atomicfile.Write(file, content, 0o644); err != nil {
				return err
			}
		}
	}
	for _, file := range p.remove {
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) list() []string {
	here, _ := os.Getwd()
	copied := p.sdkCopy + string(filepath.Separator)
	var files []string
	for _, file := range slices.Concat(slices.Collect(maps.Keys(p.create)), slices.Collect(maps.Keys(p.change))) {
		if p.sdkCopy != "" && strings.HasPrefix(file, copied) {
			file = copied
		}
		if relative, err := filepath.Rel(here, file); err == nil {
			file = relative
		}
		files = append(files, file)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
