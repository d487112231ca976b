package install

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/lock"
)

// uses are the files and folders of a home that configs use, for their installed and uninstalled plugins.
// Each is kept with the config that uses it. They are compared as files, since links give one file many paths.
type uses []use

type use struct {
	file   fs.FileInfo
	config string
}

func (u *uses) add(cfg *config.Config, paths ...string) {
	for _, path := range paths {
		for _, stat := range []func(string) (fs.FileInfo, error){os.Stat, os.Lstat} {
			if file, err := stat(path); err == nil {
				*u = append(*u, use{file, cfg.File})
			}
		}
	}
}

// user names a config that uses the file at path, or gives "".
func (u uses) user(path string) string {
	file, err := os.Lstat(path)
	if i := slices.IndexFunc(u, func(each use) bool { return err == nil && os.SameFile(each.file, file) }); i >= 0 {
		return u[i].config
	}
	return ""
}

// usesBeside finds what must stay when the plugins with these ids, which cfg no longer has, are purged from it.
func usesBeside(cfg *config.Config, ids []string) (used uses, err error) {
	others, err := cfg.Others()
	if err != nil {
		return nil, err
	}
	// A folder is missing until the first uninstall.
	everUninstalled, _ := os.ReadDir(filepath.Join(cfg.Home, uninstalledDir))
	for _, known := range append(others, cfg.Known()) {
		other, err := cfg.LoadOther(known)
		if err != nil {
			return nil, err
		}
		used.add(other, other.SecretFiles()...)
		for _, entry := range everUninstalled {
			id := entry.Name()
			if !entry.IsDir() || other.File == cfg.File && slices.Contains(ids, id) {
				continue
			}
			past, err := readUninstalled(other, id)
			if err != nil {
				return nil, err
			}
			for _, u := range past {
				used.add(other, u.secretFiles(other)...)
				used.add(other, installed.StateDir(other, id, u.release()))
			}
		}
		locked, err := lock.Read(known.LockFile)
		if err != nil {
			return nil, err
		}
		locked.ResolvePending(other)
		for _, id := range ids {
			if entry, ok := locked.Plugins[id]; ok {
				used.add(other, installed.StateDir(other, id, &entry.Release), installed.UnconfinedDir(other, id))
				if entry.Previous != nil {
					used.add(other, installed.StateDir(other, id, entry.Previous))
				}
			} else if _, configured := other.Plugins[id]; configured {
				// Without the lock's entry, any signer's state may be this config's.
				used.add(other, stateDirs(other, id), installed.UnconfinedDir(other, id))
			}
		}
	}
	return used, nil
}

// stateDirs holds the state of every signer that has had an id.
func stateDirs(cfg *config.Config, id string) string {
	return filepath.Dir(installed.StateDir(cfg, id, &lock.Release{}))
}

// leftovers lists what an uninstalled plugin may have left behind. The record of its signer comes last,
// so that the signer stays pinned until the data is gone.
func leftovers(cfg *config.Config, id string) []string {
	paths := []string{stateDirs(cfg, id), cfg.SecretsDir(id), installed.UnconfinedDir(cfg, id)}
	past, _ := readUninstalled(cfg, id) // a record that cannot be read is deleted all the same
	for _, u := range past {
		for _, file := range u.secretFiles(cfg) {
			// Files elsewhere are the operator's own.
			if inside, err := filepath.Rel(cfg.SecretsDir(""), file); err == nil && filepath.IsLocal(inside) && inside != "." {
				paths = append(paths, file)
			}
		}
	}
	return append(paths, uninstalledFile(cfg, id))
}

// removeLeftovers deletes the leftovers of an uninstalled plugin, and notes those that stay because they are in use.
func removeLeftovers(cfg *config.Config, c *Change, used uses) error {
	for _, path := range leftovers(cfg, c.ID) {
		if _, err := removeUnused(path, used, c); err != nil {
			return err
		}
	}
	c.Notes = slices.Compact(slices.Sorted(slices.Values(c.Notes)))
	return nil
}

// removeUnused removes all at and beneath path that is not in use, and reports whether anything stays.
func removeUnused(path string, used uses, c *Change) (stays bool, err error) {
	if user := used.user(path); user != "" {
		c.notef("%s is kept, because %s uses it", path, user)
		return true, nil
	}
	if file, err := os.Lstat(path); err == nil && file.IsDir() {
		if mode := file.Mode().Perm(); mode&0o700 != 0o700 {
			_ = os.Chmod(path, mode|0o700) // an MCP server can make its own folders read-only
		}
		entries, _ := os.ReadDir(path) // RemoveAll reports a folder that cannot be read
		for _, entry := range entries {
			kept, err := removeUnused(filepath.Join(path, entry.Name()), used, c)
			if err != nil {
				return true, err
			}
			stays = stays || kept
		}
	}
	if stays {
		return true, nil
	}
	return false, os.RemoveAll(path)
}
