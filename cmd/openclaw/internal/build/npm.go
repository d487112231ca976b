package build

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/openclaw-go/openclaw/registry"
)

// Npm runs the user's own npm, with their settings, on the package in dir. It lets no package run any code:
// no install script, and no git dependency, which npm would build.
func Npm(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, "npm", append(args, "--prefix=.", "--ignore-scripts", "--no-audit", "--no-fund",
		"--no-update-notifier", "--loglevel=error")...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(cmd.Environ(), "npm_config_allow_git=none")
	output, err := cmd.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("a Node server's dependencies are fetched with npm, which is not on the PATH; get it from https://nodejs.org")
	case err != nil:
		// What follows the cause is npm's usage text.
		cause, _, _ := bytes.Cut(output, []byte("npm error Clean install a project"))
		return fmt.Errorf("npm %s failed (%w):\n%s", args[0], err, bytes.TrimSpace(cause))
	}
	return nil
}

// readNpmLock returns nil for a plugin that has no dependencies.
func readNpmLock(dir string, files map[string]string) (*registry.NpmLock, error) {
	file := filepath.Join(dir, "package.json")
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("a Node plugin needs a package.json: %w", err)
	}
	var pkg struct {
		Dependencies, OptionalDependencies, PeerDependencies map[string]string
		Workspaces                                           json.RawMessage
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &pkg); err != nil {
		return nil, fmt.Errorf("%s is not valid: %w", file, err)
	}
	if len(pkg.Dependencies)+len(pkg.OptionalDependencies)+len(pkg.PeerDependencies) == 0 && pkg.Workspaces == nil {
		return nil, nil
	}
	at := slices.IndexFunc(registry.NpmLockNames, func(name string) bool { return files[name] != "" })
	if at < 0 {
		return nil, fmt.Errorf("%s has dependencies, and no package-lock.json pins them; in that folder, run: "+
			"npm install --package-lock-only --ignore-scripts", file)
	}
	file = files[registry.NpmLockNames[at]]
	if text, err = os.ReadFile(file); err != nil {
		return nil, err
	}
	lock, err := registry.ParseNpmLock(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	fromGit := regexp.MustCompile(`^gi[st][\w+]*:`) // as git+ssh:, github: and gist:, but not a folder named git-tools
	for _, folder := range slices.Sorted(maps.Keys(lock.Packages)) {
		if p := lock.Packages[folder]; !p.Dev && fromGit.MatchString(p.Resolved) {
			return nil, fmt.Errorf("%s: %s comes from git, and npm would run its scripts to build it; use a published version", file, folder)
		}
	}
	return lock, nil
}

// addDependencies adds what the lock pins to files. They are installed into the user's cache, and not into
// the plugin's folder, whose node_modules may hold anything. They stay there until release is called.
func addDependencies(ctx context.Context, dir string, files map[string]string) (release func(), err error) {
	slot, err := cacheSlot(dir, "npm")
	if err == nil {
		lock := flock.New(filepath.Join(slot, "lock"))
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
		release = func() { _ = lock.Close() }
	}
	if err != nil {
		if slot, err = os.MkdirTemp("", "openclaw-npm-"); err != nil {
			return nil, err
		}
		release = func() { _ = os.RemoveAll(slot) }
	}
	installed, err := installDependencies(ctx, dir, files, slot)
	if err == nil {
		err = fs.WalkDir(os.DirFS(installed), ".", func(name string, found fs.DirEntry, err error) error {
			isDependency := strings.Contains("/"+name, "/node_modules/") && !strings.HasSuffix(name, "node_modules/.package-lock.json")
			if err == nil && isDependency && !found.IsDir() {
				files[name] = filepath.Join(installed, name)
			}
			return err
		})
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// installDependencies returns a folder in slot where npm has installed the lock, now or before.
func installDependencies(ctx context.Context, dir string, files map[string]string, slot string) (string, error) {
	inputs := maps.Clone(files)
	if settings := filepath.Join(dir, ".npmrc"); exists(settings) {
		inputs[".npmrc"] = settings
	}
	hash := sha256.New()
	for _, name := range append([]string{"package.json", ".npmrc"}, registry.NpmLockNames...) {
		text, _ := os.ReadFile(inputs[name])
		fmt.Fprintf(hash, "%d %s", len(text), text)
	}
	// Only a finished install gets this name.
	finished := filepath.Join(slot, fmt.Sprintf("npm-%.12x", hash.Sum(nil)))
	if exists(finished) {
		return finished, nil
	}
	earlier, _ := filepath.Glob(filepath.Join(slot, "npm-*"))
	for _, folder := range earlier {
		_ = os.RemoveAll(folder)
	}
	work := filepath.Join(slot, "npm-installing")
	// The plugin's own files come along, since a dependency may be a folder or an archive among them.
	for name, file := range inputs {
		target := filepath.Join(work, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return "", err
		}
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			if err := Copy(file, target); err != nil {
				return "", err
			}
		}
	}
	// These flags override the user's settings that would change which files there are.
	install := []string{"ci", "--omit=dev", "--include=optional", "--include=peer", "--no-bin-links",
		"--install-strategy=hoisted", "--prefer-offline"}
	err := Npm(ctx, work, install...)
	if err != nil && strings.Contains(err.Error(), "ENOTCACHED") {
		// For a lock without addresses, npm ci wants a short form of each package's record, and npm install
		// has cached the long one. Any date makes it take that.
		err = Npm(ctx, work, append(install, "--before=9999-01-01")...)
	}
	if err != nil {
		return "", fmt.Errorf("installing the dependencies of %s: %w", dir, err)
	}
	return finished, os.Rename(work, finished)
}
