package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"github.com/openclaw-go/openclaw/registry"
)

const envPrefix = "OPENCLAW_PLUGINS_"

// Paths says where one installation keeps its files.
type Paths struct {
	// Home holds the store, the keys and the embedded registry.
	Home string
	// File is the config file, which need not exist; LockFile lies beside it.
	File, LockFile string
}

// Locate finds the home, the config and the lock without reading any of them.
func Locate(options Options) (Paths, error) {
	home := cmp.Or(options.Home, os.Getenv(envPrefix+"HOME"))
	if home == "" {
		data, err := userDataDir()
		if err != nil {
			return Paths{}, fmt.Errorf("no home folder (%w); pass --home or set %sHOME", err, envPrefix)
		}
		home = filepath.Join(data, "openclaw-plugins")
	}
	home = registry.Resolver{}.Path(home)
	file := registry.Resolver{}.Path(cmp.Or(options.File, os.Getenv(envPrefix+"CONFIG"), filepath.Join(home, "openclaw.yaml")))
	if filepath.Ext(file) == ".lock" {
		return Paths{}, fmt.Errorf("%s is a lock file; give --config the .yaml file beside it", file)
	}
	return pathsOf(home, file), nil
}

// pathsOf names the lock after its config, so that two configs can share a folder.
func pathsOf(home, file string) Paths {
	return Paths{Home: home, File: file, LockFile: strings.TrimSuffix(file, filepath.Ext(file)) + ".lock"}
}

func userDataDir() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	switch runtime.GOOS {
	case "darwin":
		return os.UserConfigDir() // ~/Library/Application Support
	case "windows":
		return os.UserCacheDir() // %LocalAppData%
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// absolute resolves a path that was written in the config: ~ is the user's home folder,
// and a relative path starts at the config file's folder.
func (p Paths) absolute(written string) string {
	return resolvePath(written, "path", registry.Resolver{Dir: filepath.Dir(p.File)})
}

// Workspace is the folder that an agent works in: the configured one, or else one of its own,
// which may not exist yet. The id must have passed [CheckAgentID].
func (c *Config) Workspace(agentID string) string {
	if workspace := c.Agents[agentID].Workspace; workspace != "" {
		return workspace
	}
	return filepath.Join(c.StateDir, "workspaces", agentID)
}

var agentID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`) })

// CheckAgentID refuses an id that could not stand in a folder name and a session key.
func CheckAgentID(id string) error {
	if id != MainAgent && !agentID().MatchString(id) {
		return fmt.Errorf("%q is not an agent id; use up to 64 letters, digits, - and _", id)
	}
	return nil
}
