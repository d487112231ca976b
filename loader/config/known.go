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

func (k Known) recordFile(home string) string {
	return filepath.Join(home, "locks", record.Name(k.LockFile+"\n"+k.StateDir)+".json")
}

// Remember records that this config uses its home. The home's own config needs no record.
func (c *Config) Remember() error {
	own, err := Locate(Options{Home: c.Home, File: filepath.Join(c.Home, "openclaw.yaml")})
	if err != nil || own.LockFile == c.LockFile {
		return err
	}
	file := c.Known().recordFile(c.Home)
	if known, _ := record.Read[Known](file); known == c.Known() {
		return nil
	}
	return record.Write(file, c.Known())
}

// Forget removes the record that [Config.Remember] made of another config, if there is one.
func (c *Config) Forget(other Known) error {
	if err := os.Remove(other.recordFile(c.Home)); !errors.Is(err, fs.ErrNotExist) {
		return err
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
	err = record.Each(filepath.Join(c.Home, "locks"), func(_ string, k Known) error {
		if k.File == "" {
			k.File = configBeside(k.LockFile)
		}
		all = append(all, k)
		return nil
	})
	return slices.DeleteFunc(all, func(k Known) bool { return k == c.Known() }), err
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
