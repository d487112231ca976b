package dev

import (
	"context"
	"maps"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/generate"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
)

// An editor's save, or a formatter after it, touches files several times in a row.
const quietPeriod = 50 * time.Millisecond

// watcher follows folders, not files, because editors replace a file to save it.
type watcher struct {
	events *fsnotify.Watcher
	// named are the files given to follow. Any other that is not code, such as a log, is no reason to build.
	named map[string]bool
}

func newWatcher() (*watcher, error) {
	events, err := fsnotify.NewWatcher()
	return &watcher{events, map[string]bool{}}, err
}

func (w *watcher) close() { _ = w.events.Close() }

// follow watches the folder of each file.
func (w *watcher) follow(files []string) {
	for _, file := range files {
		if file, err := filepath.Abs(file); err == nil {
			w.named[file] = true
			_ = w.events.Add(filepath.Dir(file))
		}
	}
}

func (w *watcher) matters(event fsnotify.Event) bool {
	name := filepath.Base(event.Name)
	// The loop writes the generated file itself.
	if event.Op == fsnotify.Chmod || name == generate.File || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "_test.go") {
		return false
	}
	code := []string{".go", ".cue", ".mod", ".sum", ".js", ".mjs", ".cjs", ".ts"}
	return w.named[event.Name] || name == "package.json" || slices.Contains(registry.NpmLockNames, name) ||
		slices.Contains(code, filepath.Ext(name))
}

// awaitChange returns once a source file has changed and all has been quiet for a moment, or ctx ends.
func (w *watcher) awaitChange(ctx context.Context) {
	var quiet <-chan time.Time
	for {
		select {
		case event := <-w.events.Events:
			if w.matters(event) {
				quiet = time.After(quietPeriod)
			}
		case <-w.events.Errors: // events were lost
			quiet = time.After(quietPeriod)
		case <-quiet:
			return
		case <-ctx.Done():
			return
		}
	}
}

// sourceFiles names a file in each folder that the plugin is built from and the author can edit, and each embedded file.
func sourceFiles(ctx context.Context, dir string) []string {
	if source, err := schema.Load(dir); err == nil && source.Manifest.RunsOnNode() {
		files, _ := build.NodeFiles(ctx, dir, path.Clean(source.Manifest.MCP.Entry))
		// A log of dev itself would make each build start the next.
		maps.DeleteFunc(files, func(name, _ string) bool { return path.Ext(name) == ".log" })
		return append(slices.Collect(maps.Values(files)), source.File)
	}
	const local = `{{with .Module}}{{if or .Main (and .Replace (not .Replace.Version))}}{{.GoMod}}
{{$.Dir}}/doc.go
{{range $.EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}{{end}}{{end}}`
	list := exec.CommandContext(ctx, "go", "list", "-e", "-deps", "-f", local)
	list.Dir = dir
	listed, _ := list.Output() // the build says what is wrong
	return append(strings.FieldsFunc(string(listed), func(r rune) bool { return r == '\n' }), filepath.Join(dir, schema.JSONFile))
}
