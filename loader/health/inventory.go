package health

import (
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/store"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
)

// Inventory is every plugin that the config or the lock names.
type Inventory struct {
	// Config and Lock were on disk together at one instant.
	Config *config.Config
	Lock   *lock.File

	set     *installed.Set
	notices installed.KnownNotices
}

// Load reads the config and the lock, and refuses either with mistakes.
func Load(options config.Options) (*Inventory, error) { return inventoryOf(installed.Load(options)) }

// Open is [Load] for a config that has been read already, which may have mistakes.
func Open(cfg *config.Config) (*Inventory, error) { return inventoryOf(installed.Open(cfg)) }

func inventoryOf(set *installed.Set, err error) (*Inventory, error) {
	if err != nil {
		return nil, err
	}
	return &Inventory{set.Config, set.Lock, set, installed.ReadNotices(set.Config)}, nil
}

// Outline is [Inventory.List] with only what the config and the lock say. It opens no plugin, and leaves State empty.
func (inv *Inventory) Outline() (plugins []Plugin) {
	for _, p := range inv.set.All() {
		plugins = append(plugins, inv.outline(p))
	}
	return plugins
}

// Manifests looks up installed plugins' manifests. It finds none if the lock cannot be read.
func Manifests(cfg *config.Config) config.Manifests {
	set, err := installed.Open(cfg)
	return func(id string) *schema.Manifest {
		if err != nil || set.Plugin(id) == nil {
			return nil
		}
		m, _ := set.Plugin(id).Describe()
		return m
	}
}

// StoredPath gives the file in the store that holds an executable, or "" if there is none.
func StoredPath(cfg *config.Config, e registry.Executable) string {
	if files := store.Open(cfg.Home); files.HasExecutable(e) {
		return files.ExecutablePath(e)
	}
	return ""
}
