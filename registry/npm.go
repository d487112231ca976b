package registry

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// NpmLockNames are the names that npm's lock can have in a Node plugin's tree, the one that npm prefers first.
var NpmLockNames = []string{"npm-shrinkwrap.json", "package-lock.json"}

// NpmLock is npm's record of what a Node plugin depends on. Packages is keyed by folder, such as node_modules/zod.
type NpmLock struct {
	Packages map[string]NpmPackage `json:"packages"`
}

// NpmPackage is one entry of an [NpmLock].
type NpmPackage struct {
	// Name is set only where it differs from the folder's.
	Name     string `json:"name"`
	Version  string `json:"version"`
	Resolved string `json:"resolved"`
	// Bin maps each command of the package to its script.
	Bin      map[string]string `json:"bin"`
	Dev      bool              `json:"dev"`
	Optional bool              `json:"optional"`
	// OS and CPU are set for a package that is made for some platforms only.
	OS  json.RawMessage `json:"os"`
	CPU json.RawMessage `json:"cpu"`
}

// ParseNpmLock reads a lock that npm 7 or later wrote.
func ParseNpmLock(text []byte) (*NpmLock, error) {
	var lock NpmLock
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &lock); err != nil {
		return nil, fmt.Errorf("npm's lock is not valid: %w", err)
	}
	if lock.Packages == nil {
		return nil, errors.New("npm's lock has the format of npm 6; run npm install with a newer npm")
	}
	return &lock, nil
}

// Versions lists, for the name of each package that is published with the plugin, its versions.
func (l *NpmLock) Versions() map[string][]string {
	const marker = "node_modules/"
	versions := map[string][]string{}
	for folder, p := range l.Packages {
		at := strings.LastIndex(folder, marker)
		if at < 0 || p.Dev || p.Version == "" {
			continue
		}
		if p.Name == "" {
			p.Name = folder[at+len(marker):]
		}
		if !slices.Contains(versions[p.Name], p.Version) {
			versions[p.Name] = append(versions[p.Name], p.Version)
			slices.Sort(versions[p.Name])
		}
	}
	return versions
}
