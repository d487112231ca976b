// Package schema is the plugin manifest: its format, its Go types, and how one is read and checked.
//
// Start at [Load], which reads a plugin.cue or plugin.json, or at [Parse] for JSON in memory.
// manifest.cue is the one statement of the format. Both kinds of file become JSON, are checked
// against the JSON Schema generated from it, and then for what a schema cannot say (rules.go).
package schema

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/internal/cueeval"
)

// Source is a manifest with the files that it came from.
type Source struct {
	File string
	// Files is every file that was read, sorted: File, and what it imports or embeds.
	// They are relative if File is.
	Files    []string
	Manifest *Manifest

	positions func() map[string]diag.Position
}

// Position gives the place of the value at a path of keys and item indexes or,
// if the user did not write that value, of the nearest one around it.
func (s *Source) Position(path ...string) diag.Position {
	if s.positions != nil && len(path) > 0 {
		for positions := s.positions(); len(path) > 0; path = path[:len(path)-1] {
			if at, found := positions[cueeval.PathKey(path)]; found {
				return at
			}
		}
	}
	return diag.Position{File: s.File, Line: 1, Column: 1}
}

// Load reads and validates a manifest file, or the one in a plugin's folder. What is wrong with it
// comes as a [diag.List]. A CUE manifest reads nothing outside its CUE module, and no network.
func Load(path string) (*Source, error) { return LoadIn("", path) }

// LoadIn is [Load] for a stranger's files: it reads nothing outside the folder root, in which path lies.
func LoadIn(root, path string) (*Source, error) {
	file, err := manifestIn(path)
	if err != nil {
		return nil, err
	}
	return loadFile(root, file)
}

// Validate checks manifest files on all cores, and returns every finding, sorted.
// Each of more is given the manifests that are valid.
func Validate(files []string, more ...func(*Source) diag.List) diag.List {
	found := make([]diag.List, len(files))
	var next atomic.Int64
	var workers sync.WaitGroup
	// One more than there are cores, which would else lie idle while a CUE worker wakes.
	for range min(runtime.GOMAXPROCS(0)+1, len(files)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(files)); i = next.Add(1) - 1 {
				source, err := loadFile("", files[i])
				if findings, ok := errors.AsType[diag.List](err); ok {
					found[i] = findings
				} else if err != nil {
					found[i] = finding(files[i], "file", strings.TrimPrefix(err.Error(), files[i]+": "), "")
				} else {
					found[i] = source.clientWarnings()
					for _, check := range more {
						found[i] = append(found[i], check(source)...)
					}
				}
			}
		})
	}
	workers.Wait()
	all := slices.Concat(found...)
	all.Sort()
	return slices.CompactFunc(all, sameFinding)
}

func sameFinding(a, b diag.Diagnostic) bool {
	return a.Position == b.Position && a.Message == b.Message
}

func finding(file, rule, message, fix string) diag.List {
	return diag.List{{Position: diag.Position{File: file, Line: 1, Column: 1}, Rule: rule, Message: message, Fix: fix}}
}

func manifestIn(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, nil
	}
	for _, name := range []string{CUEFile, JSONFile} {
		if file := filepath.Join(path, name); exists(file) {
			return file, nil
		}
	}
	if foreign := filepath.Join(path, foreignFile); exists(foreign) {
		return "", fmt.Errorf("%s: %w, only the manifest of a TypeScript plugin; %s", path, ErrNoManifest, portCommand(foreign))
	}
	return "", fmt.Errorf("%s: %w; name a plugin's folder, or start one with: openclaw init DIR", path, ErrNoManifest)
}

func portCommand(file string) string {
	return "port it with: " + diag.Command("init", "DIR", "--from", file)
}

func extensionOf(file string) string { return strings.ToLower(filepath.Ext(file)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func loadFile(root, file string) (*Source, error) {
	data, err := readManifest(root, file)
	if err != nil {
		return nil, err
	}
	dir, name := filepath.Split(file)
	switch extension := extensionOf(name); {
	case name == foreignFile:
		return nil, finding(file, "typescript-manifest", "this is the manifest of a plugin for the TypeScript OpenClaw", portCommand(file))
	case name == CUEFile && exists(dir+JSONFile), name == JSONFile && exists(dir+CUEFile):
		return nil, finding(file, "two-manifests", "the folder has both "+CUEFile+" and "+JSONFile, "keep one of them")
	case extension == ".yaml", extension == ".yml", extension == ".toml":
		return nil, finding(file, "file", "a manifest is CUE or JSON", "write "+CUEFile+" or "+JSONFile)
	case extension == ".cue":
		return parseCUE(file, data, cueeval.Request{Root: absolute(root)})
	}
	return parseJSON(file, data)
}

// readManifest reads one byte past the limit at most, and follows no link out of root,
// nor one out of a CUE manifest's module.
func readManifest(root, file string) ([]byte, error) {
	if root != "" {
		if err := confine(root, file, "the folder under review"); err != nil {
			return nil, err
		}
	}
	info, err := os.Lstat(file)
	if err == nil && info.Mode()&os.ModeSymlink != 0 {
		if extensionOf(file) == ".cue" {
			module, _ := cueeval.ModuleDir(absolute(root), filepath.Dir(absolute(file)))
			if err := confine(module, file, "its CUE module"); err != nil {
				return nil, err
			}
		}
		info, err = os.Stat(file)
	}
	if err != nil {
		return nil, pathError(file, err)
	}
	if !info.Mode().IsRegular() {
		return nil, finding(file, "file", "not a regular file", "")
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, pathError(file, err)
	}
	defer f.Close()
	data := make([]byte, min(info.Size(), MaxManifestBytes+1))
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, pathError(file, err)
	}
	return data, nil
}

func confine(dir, file, what string) error {
	realDir, err := filepath.EvalSymlinks(absolute(dir))
	if err != nil {
		return pathError(dir, err)
	}
	realFile, err := filepath.EvalSymlinks(absolute(file))
	if err != nil {
		return pathError(file, err)
	}
	if inside, err := filepath.Rel(realDir, realFile); err != nil || !filepath.IsLocal(inside) {
		return finding(file, "file", "the manifest is behind a link that leaves "+what, "put the file itself there")
	}
	return nil
}

// absolute leaves "" as it is.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		return abs
	}
	return path
}
