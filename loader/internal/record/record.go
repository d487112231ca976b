// Package record keeps the small JSON files in which a home remembers what is in no config or lock.
package record

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/openclaw-go/openclaw/registry/atomicfile"
)

const format = 1

type file[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Write replaces a record, which only its user can read.
func Write[T any](path string, data T) error {
	text, err := json.MarshalIndent(file[T]{format, data}, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// A record may hold a plugin's settings.
	return atomicfile.Write(path, append(text, '\n'), 0o600)
}

// Read gives the zero value for a file that does not exist.
func Read[T any](path string) (T, error) {
	var r file[T]
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r.Data, nil
	}
	if err != nil {
		return r.Data, err
	}
	err = json.Unmarshal(text, &r)
	if r.Version > format {
		return r.Data, fmt.Errorf("%s was written by a newer openclaw; upgrade this one", path)
	}
	if err != nil {
		return r.Data, fmt.Errorf("%s is damaged (%w); restore or delete it", path, err)
	}
	return r.Data, nil
}

// Each visits the records under dir, which need not exist.
func Each[T any](dir string, visit func(path string, data T) error) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || filepath.Ext(path) != ".json" {
			return err
		}
		data, err := Read[T](path)
		if err != nil {
			return err
		}
		return visit(path, data)
	})
}

// Name gives any text a name that is safe on every file system.
func Name(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
