package config

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/openclaw-go/openclaw/loader/internal/configfile"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Options say which config to load. The zero value is the user's own.
type Options struct {
	// Home and File override the home folder and the config file.
	Home, File string
	// Flags override the host settings that they are keyed by, such as "gateway.listen", once they are set.
	Flags map[string]*pflag.Flag
}

// Load reads the config. A host setting comes from a flag, else from its OPENCLAW_PLUGINS_ variable,
// else from the file; a file that does not exist is an empty one.
//
// Mistakes are returned as a [diag.List]. As long as the YAML parses, what could be understood is returned
// beside them, for the commands that mend a config; nothing should be run or trusted on it. A mistake
// within one plugin's entry is no error here: see [Plugin.Problems].
func Load(options Options) (*Config, error) {
	paths, err := Locate(options)
	if err != nil {
		return nil, err
	}
	data, err := configfile.Read(os.Open(paths.File))
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return nil, err
	}
	c, err := decode(paths.File, data, &overrides{viper.New(), options.Flags})
	if c != nil {
		c.Missing = missing
		c.SetPaths(paths)
	}
	return c, err
}

// Parse reads a config as it is written, consulting neither environment nor disk and leaving paths alone.
// Its results are those of [Load], but it has no Home.
func Parse(file string, data []byte) (*Config, error) { return decode(file, data, nil) }

// Scratch is the default config of a throw-away host whose home and state are the folder dir.
func Scratch(dir string) *Config {
	c, _ := Parse("", nil) // an empty config has no mistakes
	c.Missing, c.StateDir = true, registry.Resolver{}.Path(dir)
	c.SetPaths(pathsOf(dir, filepath.Join(dir, "openclaw.yaml")))
	return c
}

// Trial is [Scratch] for trying a plugin beside this config. It has this one's limits and policy, every tool on,
// and a [Template] that is copied into it keeps its meaning.
func (c *Config) Trial(dir string) *Config {
	trial := Scratch(dir)
	trial.Limits, trial.Policy, trial.Tools.Enabled, trial.lender = c.Limits, c.Policy, []string{"*"}, c
	return trial
}

// SetPaths gives a config from [Parse] its home, and makes its paths absolute as [Load] does.
func (c *Config) SetPaths(paths Paths) {
	c.Paths = paths
	resolvePaths(reflect.ValueOf(c), format(), "", c.Resolver())
	c.StateDir = cmp.Or(c.StateDir, filepath.Join(c.Home, "state"))
	for id, agent := range c.Agents {
		agent.Workspace = c.Workspace(id)
		c.Agents[id] = agent
	}
}

// Problems gathers the [Plugin.Problems] of every entry.
func (c *Config) Problems() diag.List {
	var all diag.List
	for plugin := range maps.Values(c.Plugins) {
		all = append(all, plugin.Problems...)
	}
	all.Sort()
	return all
}

// EntryPath is the path of a plugin's entry, or of keys within it.
func EntryPath(id string, keys ...string) []string {
	return slices.Concat([]string{"plugins", "entries", id}, keys)
}
