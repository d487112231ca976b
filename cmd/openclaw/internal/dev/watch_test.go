package dev

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/fsnotify/fsnotify"
)

func TestWhichChangesRebuildANodePlugin(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"plugin.json": `{"apiVersion": "openclaw.plugin/v1", "id": "own", "version": "1.0.0", "description": "A server.",
			"mcp": {"runtime": "node", "entry": "index.js"}}`,
		"index.js": "", "prompt.txt": "", "dev.log": "",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	w, err := newWatcher()
	if err != nil {
		t.Fatal(err)
	}
	defer w.close()
	w.follow(sourceFiles(t.Context(), dir))
	for name, want := range map[string]bool{
		"index.js": true, "prompt.txt": true, "new.mjs": true, "package-lock.json": true, "dev.log": false, "index.js~": false,
	} {
		if got := w.matters(fsnotify.Event{Name: filepath.Join(dir, name), Op: fsnotify.Write}); got != want {
			t.Errorf("a change to %s rebuilds: %v", name, got)
		}
	}
}
