package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
)

// NodeTree packs a Node plugin's own files and its locked dependencies to the file out. No install script runs.
// If the tree holds code for this platform alone, nativePart names some of it.
func NodeTree(ctx context.Context, source *schema.Source, out string) (nativePart string, err error) {
	dir, entry := filepath.Dir(source.File), path.Clean(source.Manifest.MCP.Entry)
	files, err := NodeFiles(ctx, dir, entry)
	if err != nil {
		return "", err
	}
	lock, err := readNpmLock(dir, files)
	if err != nil {
		return "", err
	}
	if lock != nil {
		release, err := addDependencies(ctx, dir, files)
		if err != nil {
			return "", err
		}
		defer release()
	}
	if !holds(files, entry) {
		return "", fmt.Errorf("%s: the plugin's files and dependencies do not include its entry, %q", source.Position("mcp", "entry"), entry)
	}
	if nativePart, err = findNativePart(files, lock); err != nil {
		return "", err
	}
	archive, err := os.Create(out)
	if err != nil {
		return "", err
	}
	return nativePart, errors.Join(registry.WriteTree(archive, files), archive.Close())
}

// holds reports whether name is among files, or beneath a link among them.
func holds(files map[string]string, name string) bool {
	for name != "." && files[name] == "" {
		name = path.Dir(name)
	}
	return name != "."
}

// NodeSource reports whether a file or folder, named from a Node plugin's folder with forward slashes, may be part of
// its code. Hidden files and signing keys are not, so that publishing gives no secret away.
func NodeSource(name string) bool {
	apart := func(step string) bool { return step[0] == '.' || step == "node_modules" || step == "cue.mod" }
	notCode := []string{schema.CUEFile, schema.JSONFile, "openclaw.yaml", "openclaw.lock"}
	return !slices.ContainsFunc(strings.Split(name, "/"), apart) && !slices.Contains(notCode, name) && path.Ext(name) != ".key"
}

// NodeFiles maps the name of each of a Node plugin's own files to its path. It leaves out what git ignores,
// unless that holds the entry, as a folder of compiled code does.
func NodeFiles(ctx context.Context, dir, entry string) (map[string]string, error) {
	listed, err := ignoredByGit(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("%s was not packed, since git cannot say which of its files are ignored: %w", dir, err)
	}
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(listed, "\x00") {
		name = strings.TrimSuffix(name, "/")
		ignored[name] = !strings.HasPrefix(entry+"/", name+"/") && !slices.Contains(registry.NpmLockNames, name)
	}
	files := map[string]string{}
	return files, fs.WalkDir(os.DirFS(dir), ".", func(name string, found fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		file := filepath.Join(dir, name)
		wanted := NodeSource(name) && !ignored[name]
		// A registry folder or a home may lie in the plugin's folder, and is none of its code.
		if found.IsDir() && (!wanted || exists(filepath.Join(file, "oci-layout")) || exists(filepath.Join(file, "openclaw.yaml"))) {
			return fs.SkipDir
		}
		if wanted && !found.IsDir() {
			files[name] = file
		}
		return nil
	})
}

// ignoredByGit lists what git ignores in dir, with a NUL after each name. Such files often hold secrets,
// so a .gitignore counts outside a repository too, and a repository that git cannot read is an error.
func ignoredByGit(ctx context.Context, dir string) (string, error) {
	git := func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir = dir
		output, err := cmd.Output()
		if failed, ok := errors.AsType[*exec.ExitError](err); ok {
			err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(failed.Stderr))
		}
		return string(output), err
	}
	list := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if top := Enclosing(absolute, ".git"); top == absolute {
		return git(list...)
	} else if top != "" {
		// A folder that the repository around it ignores whole is no part of that repository.
		if _, err := git("check-ignore", "--quiet", "."); err != nil {
			return git(list...)
		}
	}
	if _, err := exec.LookPath("git"); err != nil {
		return "", nil // init writes a .gitignore also for those who do not use git
	}
	empty, err := os.MkdirTemp("", "openclaw-git-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(empty)
	if _, err := git("init", "--quiet", "--bare", "--template=", empty); err != nil {
		return "", err
	}
	return git(append([]string{"--git-dir", empty, "--work-tree=."}, list...)...)
}

// Enclosing returns the nearest folder that holds name, from the absolute path dir upwards, or "".
func Enclosing(dir, name string) string {
	for ; ; dir = filepath.Dir(dir) {
		// Go itself ignores a go.mod that lies directly in the temp folder.
		if exists(filepath.Join(dir, name)) && (name != "go.mod" || dir != filepath.Clean(os.TempDir())) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// findNativePart refuses an add-on that an install script would have had to compile.
func findNativePart(files map[string]string, lock *registry.NpmLock) (string, error) {
	var parts []string
	for name := range files {
		if path.Ext(name) == ".node" {
			parts = append(parts, name)
		}
	}
	if lock != nil {
		for _, folder := range slices.Sorted(maps.Keys(lock.Packages)) {
			p := lock.Packages[folder]
			compiled := slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(part, folder+"/") })
			if folder != "" && files[folder+"/binding.gyp"] != "" && !compiled && !p.Optional && !hasBinaryPackages(lock, folder) {
				return "", fmt.Errorf("%s is a native add-on that its install script must compile or download, and no install script is run; "+
					"use a version that ships the add-on in its package", folder)
			}
			if files[folder+"/package.json"] != "" && (p.OS != nil || p.CPU != nil) {
				parts = append(parts, folder)
			}
		}
	}
	if len(parts) == 0 {
		return "", nil
	}
	return slices.Min(parts), nil
}

// hasBinaryPackages reports whether a package has its add-on in others that are named after it, one for each platform.
func hasBinaryPackages(lock *registry.NpmLock, folder string) bool {
	for other, p := range lock.Packages {
		if p.OS != nil && strings.HasPrefix(path.Base(other), path.Base(folder)+"-") {
			return true
		}
	}
	return false
}
