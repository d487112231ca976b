// Package grants decides which of the paths that a plugin is granted may be opened to it, and says
// what would allow a path that was denied. Start at [NewGuard].
package grants

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
)

// Guard refuses workspaces and file grants that would expose the host's own files. It looks at the
// disk anew on each call.
type Guard struct {
	protected []protected
	// defaults holds the default workspaces, the one part of the state folder that may be granted.
	defaults string
	// workspaces are where some plugin may have been able to make a link.
	workspaces []string
}

type protected struct {
	path, what string
	// public is set where only writing does harm.
	public bool
}

// NewGuard protects cfg's home, config, lock, state, secret files and trusted keys.
func NewGuard(cfg *config.Config) *Guard {
	g := &Guard{}
	add := func(path, what string, public bool) {
		if path != "" && !slices.ContainsFunc(g.protected, func(p protected) bool { return p.path == path }) {
			g.protected = append(g.protected, protected{path, what, public})
		}
	}
	add(cfg.Home, "the openclaw home folder", false)
	add(cfg.File, "the config", false)
	add(cfg.LockFile, "the lock", false)
	add(cfg.StateDir, "the state folder", false)
	if cfg.Home != "" {
		// These may be links to somewhere else.
		for _, name := range []string{"keys", "secrets", "store"} {
			add(filepath.Join(cfg.Home, name), "the home's "+name+" folder", false)
		}
	}
	for _, path := range cfg.SecretFiles() {
		add(path, "the secret file", false)
	}
	for _, rule := range cfg.Trust {
		add(rule.Key, "the trusted key", true)
	}
	if cfg.StateDir != "" {
		g.defaults = filepath.Join(cfg.StateDir, "workspaces")
		g.workspaces = append(g.workspaces, g.defaults)
	}
	for _, agent := range cfg.Agents {
		if agent.Workspace != "" {
			g.workspaces = append(g.workspaces, agent.Workspace)
		}
	}
	return g
}

// check returns the real path. Plugins may have made links in the writable folders.
func (g *Guard) check(path string, access schema.Access, writable []string) (string, error) {
	target, err := trace(path)
	if err != nil {
		return "", err
	}
	for _, link := range target.links {
		for _, folder := range writable {
			if root := realPath(folder); within(link, root) && !within(target.path, root) {
				return "", fmt.Errorf("%s leads out of %s through the link %s, which a plugin could have made; name the real path instead", path, folder, link)
			}
		}
	}
	defaults := realPath(g.defaults)
	for _, p := range g.protected {
		if p.public && access != schema.AccessWrite {
			continue
		}
		secret, err := trace(p.path)
		if err != nil {
			return "", err
		}
		relation := ""
		switch {
		case target.path == secret.path:
			relation = "is"
		case within(secret.path, target.path):
			relation = "contains"
		case within(target.path, secret.path) && (!within(target.path, defaults) || !within(defaults, secret.path)):
			relation = "lies inside"
		case access == schema.AccessWrite && slices.ContainsFunc(secret.links, func(link string) bool { return within(link, target.path) }):
			relation = "contains a link on the way to"
		default:
			continue
		}
		return "", fmt.Errorf("%s %s %s (%s), which no plugin may reach; choose another path, or move one of the two", path, relation, p.what, p.path)
	}
	return target.path, nil
}

// Paths are the real paths to open to a plugin.
type Paths struct {
	Read, Write []string
	// workspaces, granted or not, and the manifest's access to them, are for hints.
	workspaces []string
	workspace  schema.Access
}

// Workspaces lists every agent's workspace: isolation is between plugins, not between one plugin's agents.
func Workspaces(cfg *config.Config) []string {
	var folders []string
	for _, id := range slices.Sorted(maps.Keys(cfg.Agents)) {
		folders = append(folders, cfg.Workspace(id))
	}
	return folders
}

// CheckAll checks the file grants and, if the plugin may use them, the workspaces. It changes nothing.
func (g *Guard) CheckAll(granted schema.Reach, workspaces []string) error {
	_, _, err := g.checkAll(granted, workspaces)
	return err
}

func (g *Guard) checkAll(granted schema.Reach, workspaces []string) (files []schema.GrantedPath, resolved []string, err error) {
	files = slices.Clone(granted.Files)
	if granted.Workspace.Covers(schema.AccessRead) {
		for _, workspace := range workspaces {
			files = append(files, schema.GrantedPath{Path: workspace, Access: granted.Workspace})
		}
	}
	writable := slices.Concat(g.workspaces, workspaces)
	for _, file := range files {
		if file.Access == schema.AccessWrite {
			writable = append(writable, file.Path)
		}
	}
	for _, file := range files {
		path, refused := g.check(file.Path, file.Access, writable)
		if resolved = append(resolved, path); refused != nil {
			err = errors.Join(err, refusal(file, refused))
		}
	}
	return files, resolved, err
}

// Paths is [Guard.CheckAll] for a start. A path to write that does not exist is then created, since a sandbox can
// only grant what exists: as an empty file if its name has an extension, as a folder if it has none or ends in a slash.
func (g *Guard) Paths(granted schema.Reach, workspaces []string) (Paths, error) {
	files, resolved, err := g.checkAll(granted, workspaces)
	if err != nil {
		return Paths{}, err
	}
	paths := Paths{workspaces: workspaces, workspace: granted.Workspace}
	for i, file := range files {
		if file.Access != schema.AccessWrite {
			paths.Read = append(paths.Read, resolved[i])
			continue
		}
		if err := create(resolved[i], namesFolder(file)); err != nil {
			return Paths{}, refusal(file, err)
		}
		paths.Write = append(paths.Write, resolved[i])
	}
	return paths, nil
}

// A path with no Key is a workspace.
func refusal(f schema.GrantedPath, err error) error {
	if f.Key == "" {
		return fmt.Errorf("cannot grant the workspace: %w", err)
	}
	return fmt.Errorf("cannot grant the path in its setting %s: %w", f.Key, err)
}

func namesFolder(f schema.GrantedPath) bool {
	extension := filepath.Ext(strings.TrimPrefix(filepath.Base(f.Path), "."))
	return f.Key == "" || extension == "" || os.IsPathSeparator(f.Path[len(f.Path)-1])
}

func create(path string, folder bool) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if folder {
		return os.MkdirAll(path, 0o700)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil // another host was quicker
	} else if err != nil {
		return err
	}
	return file.Close()
}
