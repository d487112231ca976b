package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/record"
)

// Known is a config that uses a home. Several can share one, and with it the store, secrets and plugins' state,
// so whatever deletes from a home first asks what they use.
type Known struct {
	File     string `json:"file"`
	LockFile string `json:"lockFile"`
	// StateDir is as it was when the config was used, since a variable can set it.
	StateDir string `json:"stateDir"`
}

// Known describes this config.
func (c *Config) Known() Known { return Known{c.File, c.LockFile, c.StateDir} }

// knownDir holds the records, in a home and in a state folder.
const knownDir = "locks"

func (k Known) recordFile(parent string) string {
	return filepath.Join(parent, knownDir, record.Name(k.LockFile+"\n"+k.StateDir)+".json")
}

// Remember records that this config uses its home. The home's own config needs no record.
func (c *Config) Remember() error { return c.rememberIn(c.Home, 0o755) }

// RememberUse is [Config.Remember] for a host, which writes only in the state folder. A config that came
// from git can run without any install, if the store already has its plugins.
func (c *Config) RememberUse() error { return c.rememberIn(c.StateDir, 0o700) }

func (c *Config) rememberIn(parent string, mode fs.FileMode) error {
	own, err := Locate(Options{Home: c.Home, File: filepath.Join(c.Home, "openclaw.yaml")})
	if err != nil || own.LockFile == c.LockFile {
		return err
	}
	file := c.Known().recordFile(parent)
	if known, _ := record.Read[Known](file); known == c.Known() {
		return nil
	}
	if err := os.MkdirAll(parent, mode); err != nil {
		return err
	}
	return record.Write(file, c.Known())
}

// Forget removes the records of another config, if there are any.
func (c *Config) Forget(other Known) error {
	for _, parent := range []string{c.Home, other.StateDir} {
		if err := os.Remove(other.recordFile(parent)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Others lists the other configs that use this one's home: the home's own, and those that were remembered.
func (c *Config) Others() ([]Known, error) {
	own, err := Load(Options{Home: c.Home, File: filepath.Join(c.Home, "openclaw.yaml")})
	if own == nil {
		return nil, err
	}
	all := []Known{own.Known()}
	add := func(_ string, k Known) error {
		if k.File == "" {
			k.File = configBeside(k.LockFile)
		}
		if !slices.Contains(all, k) {
			all = append(all, k)
		}
		return nil
	}
	var errs []error
	for _, parent := range sortedSet([]string{c.Home, own.StateDir, c.StateDir}) {
		errs = append(errs, record.Each(filepath.Join(parent, knownDir), add))
	}
	return slices.DeleteFunc(all, func(k Known) bool { return k == c.Known() }), errors.Join(errs...)
}

// configBeside finds the config of a lock, for the records that name only the lock.
func configBeside(lockFile string) string {
	dir := filepath.Dir(lockFile)
	entries, _ := os.ReadDir(dir)
	usual := strings.TrimSuffix(lockFile, ".lock") + ".yaml"
	found := usual
	for _, entry := range entries {
		switch file := filepath.Join(dir, entry.Name()); {
		case file == usual:
			return usual
		case file != lockFile && !entry.IsDir() && pathsOf("", file).LockFile == lockFile:
			found = file
		}
	}
	return found
}

// LoadOther reads another config of this home. It may be missing or have mistakes, but must be YAML.
func (c *Config) LoadOther(k Known) (*Config, error) {
	other, err := Load(Options{Home: c.Home, File: k.File})
	if other == nil {
		return nil, fmt.Errorf("%s also uses this home, and cannot be read: %w", k.File, err)
	}
	other.StateDir = k.StateDir
	return other, nil
}

// SecretFilesIn is [Config.SecretFiles] for a part of this config that is kept outside its file.
func (c *Config) SecretFilesIn(part *yaml.Node) []string {
	return (&Config{Paths: c.Paths, root: part}).SecretFiles()
}

// othersMayUse reports whether another config of this home refers to a secret file, or cannot be read.
func (c *Config) othersMayUse(file string) bool {
	others, err := c.Others()
	return err != nil || slices.ContainsFunc(others, func(k Known) bool {
		other, err := c.LoadOther(k)
		return err != nil || slices.Contains(other.SecretFiles(), file)
	})
}
