package install

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/configfile"
	"github.com/openclaw-go/openclaw/loader/internal/record"
	"github.com/openclaw-go/openclaw/loader/lock"
)

const uninstalledDir = "uninstalled"

// uninstalled records a plugin that was removed: who it came from, and the settings that it gets back if it returns.
type uninstalled struct {
	// Plugin is the plugin's id, if the entry was an instance under another name.
	Plugin string `json:"plugin,omitempty"`
	Source string `json:"source"`
	// Version is empty for an entry that was removed from the config before it was ever installed.
	Version  string `json:"version,omitempty"`
	Signer   string `json:"signer,omitempty"`
	Inherits string `json:"inherits,omitempty"`
	// Settings is the YAML of the entry's config, with ${...} unexpanded.
	Settings string `json:"settings,omitempty"`
}

func (u uninstalled) release() *lock.Release {
	return &lock.Release{Plugin: u.Plugin, Source: u.Source, Version: u.Version, Signer: u.Signer, Inherits: u.Inherits}
}

// settings parses Settings, and gives nil if there are none.
func (u uninstalled) settings() (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(u.Settings), &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	return document.Content[0], nil
}

func (u uninstalled) secretFiles(cfg *config.Config) []string {
	settings, _ := u.settings() // those that cannot be restored use no file
	return cfg.SecretFilesIn(settings)
}

// indexOfReturning finds the uninstalled plugin of which r is a release, or gives -1.
func indexOfReturning(past []uninstalled, r *lock.Release) int {
	return slices.IndexFunc(past, func(u uninstalled) bool {
		if u.Version == "" {
			return u.Source == r.Source
		}
		return u.Plugin == r.Plugin && publisher(u.release()) == publisher(r)
	})
}

// uninstalledFile differs for each config, so that settings never pass from one to another.
func uninstalledFile(cfg *config.Config, id string) string {
	key := cfg.File
	// A home keeps its records when it is moved.
	if inside, err := filepath.Rel(cfg.Home, cfg.File); err == nil && filepath.IsLocal(inside) {
		key = filepath.ToSlash(inside)
	}
	return filepath.Join(cfg.Home, uninstalledDir, id, record.Name(key)+".json")
}

// readUninstalled lists the plugins that once had this id, the latest first.
func readUninstalled(cfg *config.Config, id string) ([]uninstalled, error) {
	return record.Read[[]uninstalled](uninstalledFile(cfg, id))
}

// recordUninstalled records a plugin that is about to leave config and lock. If it stays after all, the record
// does no harm: only an id that is not installed is looked up.
func recordUninstalled(cfg *config.Config, editor *configfile.Editor, c *Change) error {
	leaving := uninstalled{Source: cmp.Or(cfg.Plugins[c.ID].Source, cfg.PluginID(c.ID))}
	if old := c.Old; old != nil {
		leaving = uninstalled{
			Plugin: old.Plugin, Source: old.Source, Version: old.Version, Signer: old.Signer, Inherits: old.Inherits,
		}
	}
	if settings := editor.Get(config.EntryPath(c.ID, "config")...); settings != nil {
		text, err := yaml.Marshal(settings)
		if err != nil {
			return err
		}
		leaving.Settings = string(text)
	}
	past, err := readUninstalled(cfg, c.ID)
	if err != nil || c.Old == nil && leaving.Settings == "" {
		return err
	}
	past = slices.DeleteFunc(past, func(u uninstalled) bool {
		return u.Plugin == leaving.Plugin && u.release().Owner() == leaving.release().Owner()
	})
	return record.Write(uninstalledFile(cfg, c.ID), append([]uninstalled{leaving}, past...))
}

// forgetUninstalled drops the record of a plugin that is installed again, and with it a second copy of its settings.
func forgetUninstalled(cfg *config.Config, c *Change) error {
	past, err := readUninstalled(cfg, c.ID)
	i := indexOfReturning(past, c.New)
	switch {
	case i < 0:
		return err
	case len(past) == 1:
		return os.Remove(uninstalledFile(cfg, c.ID))
	}
	return record.Write(uninstalledFile(cfg, c.ID), slices.Delete(past, i, i+1))
}

// restoreSettings gives a returning plugin the settings that it had, unless the config has some for it.
func restoreSettings(cfg *config.Config, editor *configfile.Editor, c *Change) (restored bool, err error) {
	path := config.EntryPath(c.ID, "config")
	past, err := readUninstalled(cfg, c.ID)
	i := indexOfReturning(past, c.New)
	if err != nil || i < 0 || past[i].Settings == "" || editor.Has(path...) {
		return false, err
	}
	settings, err := past[i].settings()
	if settings == nil {
		return false, about(uninstalledFile(cfg, c.ID), err)
	}
	c.notef("it has the settings again that it had when it was uninstalled")
	return true, editor.Set(path, settings)
}
