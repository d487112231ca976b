// Package grants turns a manifest's permissions and a plugin's config into the hosts and paths that
// the plugin may reach. Start at [Resolve]; a [Guard] then refuses paths that would expose the
// host's own files.
package grants

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// Grants is what one plugin may reach, with one config.
type Grants struct {
	Hosts     []Host
	Files     []File
	Workspace schema.Access
	MemoryMiB int
}

// File is a file or folder that the operator named.
type File struct {
	Path   string
	Access schema.Access
	// Key is the dotted config key that holds Path.
	Key string
}

// Resolve fills in m's permissions. operator is the config as the operator set it, and effective is
// that with defaults. Errors name keys and never values, which may be secret.
func Resolve(m *schema.Manifest, operator, effective json.RawMessage) (Grants, error) {
	g := Grants{Workspace: cmp.Or(m.Permissions.Workspace, schema.AccessNone), MemoryMiB: cmp.Or(m.Permissions.MemoryMiB, schema.DefaultMemoryMiB)}
	if len(m.Permissions.Network)+len(m.Permissions.Files) == 0 {
		return g, nil
	}
	set, err := decode(operator)
	if err != nil {
		return Grants{}, err
	}
	all, err := decode(effective)
	if err != nil {
		return Grants{}, err
	}
	var problems []error
	for _, line := range m.Permissions.Network {
		hosts, err := resolveHosts(line, set, all)
		g.Hosts, problems = append(g.Hosts, hosts...), append(problems, err)
	}
	for _, grant := range m.Permissions.Files {
		files, err := resolveFiles(grant, set)
		g.Files, problems = append(g.Files, files...), append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return Grants{}, err
	}
	return g, nil
}

func resolveHosts(line string, operator, effective any) ([]Host, error) {
	grant, err := schema.ParseNetworkGrant(line)
	if err != nil {
		return nil, err
	}
	if grant.Config == nil {
		return []Host{newHost(grant.Host, grant.Port)}, nil
	}
	var hosts []Host
	chosen := settings(grant.Config, operator)
	for _, s := range settings(grant.Config, effective) {
		host, ok := parseHost(s.value, grant.Port)
		if !ok {
			return nil, fmt.Errorf("config key %s grants network access, so it must hold a URL, HOST:PORT or a host name", s.key)
		}
		host.Key, host.Operator = s.key, slices.Contains(chosen, s)
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// resolveFiles ignores defaults: a plugin cannot choose a path for itself.
func resolveFiles(grant schema.FileGrant, operator any) ([]File, error) {
	path, err := schema.ParseFileGrant(grant.Path)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, s := range settings(path, operator) {
		if !filepath.IsAbs(s.value) {
			return nil, fmt.Errorf("config key %s grants file access, so it must hold an absolute path", s.key)
		}
		files = append(files, File{Path: s.value, Access: grant.Access, Key: s.key})
	}
	return files, nil
}

type setting struct{ key, value string }

// settings lists the non-empty strings at path, and in lists there.
func settings(path schema.ConfigPath, tree any) []setting {
	var found []setting
	add := func(key string, value any) {
		if text, _ := value.(string); text != "" {
			found = append(found, setting{key, text})
		}
	}
	for _, selected := range path.Select(tree) {
		add(selected.Path.String(), selected.Value)
		items, _ := selected.Value.([]any)
		for i, item := range items {
			add(selected.Path.String()+"."+strconv.Itoa(i), item)
		}
	}
	return found
}

func decode(config json.RawMessage) (any, error) {
	if len(config) == 0 {
		return nil, nil
	}
	return jsoncheck.Decode(config)
}
