package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// Reach is what one plugin may reach, with one config.
type Reach struct {
	Hosts     []Host
	Files     []GrantedPath
	Workspace Access
	MemoryMiB int
}

// GrantedPath is a file or folder that the operator named.
type GrantedPath struct {
	Path   string
	Access Access
	// Key is the dotted config key that holds Path.
	Key string
}

// Resolve fills in m's permissions. operator is the config as the operator set it, and effective is
// that with defaults. Errors name keys and never values, which may be secret.
func (m *Manifest) Resolve(operator, effective json.RawMessage) (Reach, error) {
	r := Reach{
		Workspace: cmp.Or(m.Permissions.Workspace, AccessNone),
		MemoryMiB: cmp.Or(m.Permissions.MemoryMiB, DefaultMemoryMiB),
	}
	if len(m.Permissions.Network)+len(m.Permissions.Files) == 0 {
		return r, nil
	}
	set, err := decodeConfig(operator)
	if err != nil {
		return Reach{}, err
	}
	all, err := decodeConfig(effective)
	if err != nil {
		return Reach{}, err
	}
	var problems []error
	for _, line := range m.Permissions.Network {
		hosts, err := resolveHosts(line, set, all)
		r.Hosts, problems = append(r.Hosts, hosts...), append(problems, err)
	}
	for _, grant := range m.Permissions.Files {
		files, err := resolveFiles(grant, set)
		r.Files, problems = append(r.Files, files...), append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return Reach{}, err
	}
	return r, nil
}

func resolveHosts(line string, operator, effective any) ([]Host, error) {
	grant, err := ParseNetworkGrant(line)
	if err != nil {
		return nil, err
	}
	if grant.Config == nil {
		return []Host{newHost(grant.Host, grant.Port)}, nil
	}
	var hosts []Host
	chosen := settingsAt(grant.Config, operator)
	for _, s := range settingsAt(grant.Config, effective) {
		named, ok := parseSettingHosts(s.value, grant.Port)
		if !ok {
			return nil, fmt.Errorf("config key %s grants network access, so it must hold a URL, HOST:PORT or a host name", s.key)
		}
		for _, host := range named {
			host.Key, host.Operator = s.key, slices.Contains(chosen, s)
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

// Covers reports whether a allows all that wanted does. The empty level is [AccessNone].
func (a Access) Covers(wanted Access) bool {
	return wanted == "" || wanted == AccessNone || wanted == a || a == AccessWrite
}

// ParseFileGrant reads the path of a file grant, which is always ${config.KEY}.
func ParseFileGrant(path string) (ConfigPath, error) {
	if !strings.HasPrefix(path, "$") {
		return nil, errors.New("only the operator chooses paths: write ${config.KEY}, and declare KEY in configSchema")
	}
	return parseConfigReference(path)
}

func parseConfigReference(text string) (ConfigPath, error) {
	key, opened := strings.CutPrefix(text, "${config.")
	key, closed := strings.CutSuffix(key, "}")
	if !opened || !closed {
		return nil, errors.New("write ${config.KEY} with nothing around it")
	}
	return parseConfigPath(key)
}

// resolveFiles ignores defaults: a plugin cannot choose a path for itself.
func resolveFiles(grant FileGrant, operator any) ([]GrantedPath, error) {
	path, err := ParseFileGrant(grant.Path)
	if err != nil {
		return nil, err
	}
	var files []GrantedPath
	for _, s := range settingsAt(path, operator) {
		if !filepath.IsAbs(s.value) {
			return nil, fmt.Errorf("config key %s grants file access, so it must hold an absolute path", s.key)
		}
		files = append(files, GrantedPath{Path: s.value, Access: grant.Access, Key: s.key})
	}
	return files, nil
}

type setting struct{ key, value string }

// settingsAt lists the non-empty strings at path, and in lists there.
func settingsAt(path ConfigPath, tree any) []setting {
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

func decodeConfig(config json.RawMessage) (any, error) {
	if len(config) == 0 {
		return nil, nil
	}
	return jsoncheck.Decode(config)
}
