package diff

// This file holds, for each key under permissions, how it is recorded and how two records compare.
// What a single grant means is for package schema to say.

import (
	"cmp"
	"slices"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

func (g *Grants) notePermissions(m *schema.Manifest) {
	g.MemoryMiB = m.Permissions.MemoryMiB
	if m.Permissions.Workspace != schema.AccessNone {
		g.Workspace = m.Permissions.Workspace
	}
	for _, text := range m.Permissions.Network {
		grant, _ := schema.ParseNetworkGrant(text)
		g.Network = append(g.Network, normalGrant(text))
		g.noteDefaults(m, grant.Config)
	}
	g.Network = sortedSet(g.Network)
	for _, file := range m.Permissions.Files {
		if !g.Files[file.Path].Covers(file.Access) {
			put(&g.Files, file.Path, file.Access)
		}
		setting, _ := schema.ParseFileGrant(file.Path)
		g.noteDefaults(m, setting)
	}
}

// normalGrant gives the spelling that locks store.
func normalGrant(text string) string {
	grant, err := schema.ParseNetworkGrant(text)
	if err != nil || grant.Config != nil || grant.Host == schema.AnyHost {
		return text
	}
	return grant.Normal().String()
}

func (g *Grants) noteDefaults(m *schema.Manifest, setting schema.ConfigPath) {
	if setting == nil {
		return
	}
	var values []string
	for _, value := range m.ConfigDefaults(setting) {
		text, isString := value.(string)
		if !isString {
			text = string(jsoncheck.Encode(value))
		}
		if text != "" {
			values = append(values, text)
		}
	}
	if values != nil {
		put(&g.Defaults, setting.String(), sortedSet(values))
	}
}

// permissions reports what is wanted and not granted.
func (cs *changes) permissions(granted, wanted Grants) {
	for _, text := range wanted.Network {
		grant, err := schema.ParseNetworkGrant(text)
		key, path := grant.Config.String(), at("permissions", "network", text)
		switch {
		case granted.coversNetwork(text):
			for _, value := range without(wanted.Defaults[key], granted.Defaults[key]) {
				cs.add(grantDefault, defaultPath(grant.Config), "can connect to %s, the new default of its setting %s", value, key)
			}
		case err != nil:
			cs.add(networkWidened, path, "can connect to %s", text)
		default:
			cs.add(networkWidened, path, "can connect to %s%s", grant.Describe(), byDefault(wanted.Defaults[key]))
		}
	}
	if path := at("permissions", "workspace"); !granted.Workspace.Covers(wanted.Workspace) {
		if wanted.Workspace == schema.AccessRead {
			cs.add(workspaceWidened, path, "can read the files in your workspace")
		} else {
			cs.add(workspaceWidened, path, "can change files in your workspace, which you may later run")
		}
	}
	for _, text := range sortedKeys(wanted.Files) {
		setting, _ := schema.ParseFileGrant(text)
		key, verb := setting.String(), "read and change"
		if wanted.Files[text] == schema.AccessRead {
			verb = "read"
		}
		if !granted.Files[text].Covers(wanted.Files[text]) {
			cs.add(filesWidened, at("permissions", "files", text), "can "+verb+" the files at the path in its setting %s%s",
				cmp.Or(key, text), byDefault(wanted.Defaults[key]))
			continue
		}
		for _, value := range without(wanted.Defaults[key], granted.Defaults[key]) {
			cs.add(grantDefault, defaultPath(setting),
				"asks to "+verb+" the files at %s, the new default of its setting %s", value, key)
		}
	}
}

// limits is for the permissions that matter least to the reader, and so come last.
func (cs *changes) limits(granted, wanted Grants) {
	if wanted.MemoryMiB > cmp.Or(granted.MemoryMiB, schema.DefaultMemoryMiB) {
		cs.add(memoryRaised, at("permissions", "memoryMiB"), "can use %d MiB of memory", wanted.MemoryMiB)
	}
}

// coversNetwork reports whether one of g's grants reaches all that text does. Text that does not
// parse, as an edited lock may hold, covers and is covered by only itself.
func (g Grants) coversNetwork(text string) bool {
	wanted, err := schema.ParseNetworkGrant(text)
	return slices.Contains(g.Network, text) || err == nil && slices.ContainsFunc(g.Network, func(had string) bool {
		granted, err := schema.ParseNetworkGrant(had)
		return err == nil && granted.Covers(wanted)
	})
}

// narrowedPermissions reports what differs without being wider.
func (cs *changes) narrowedPermissions(prev, next Grants) {
	for _, grant := range without(prev.Network, next.Network) {
		cs.add(permissionShrunk, at("permissions", "network"), "no longer asks to connect to %s", grant)
	}
	for _, grant := range without(next.Network, prev.Network) {
		if prev.coversNetwork(grant) {
			cs.add(permissionShrunk, at("permissions", "network"), "asks to connect to %s, which it could already", grant)
		}
	}
	if !next.Workspace.Covers(prev.Workspace) {
		cs.add(permissionShrunk, at("permissions", "workspace"), "no longer asks to %s the workspace", diag.Prose(prev.Workspace))
	}
	for _, path := range sortedKeys(prev.Files) {
		if !next.Files[path].Covers(prev.Files[path]) {
			cs.add(permissionShrunk, at("permissions", "files"), "no longer asks to %s the files at %s", diag.Prose(prev.Files[path]), path)
		}
	}
	if next.MemoryMiB < prev.MemoryMiB {
		cs.add(permissionShrunk, at("permissions", "memoryMiB"), "asks for %d MiB of memory, down from %d", next.MemoryMiB, prev.MemoryMiB)
	}
}

// DecidedBy says what a setting decides, such as "where it can connect", if a grant refers to that
// setting, to a value around it or to one within it. For any other setting it gives "".
func (g Grants) DecidedBy(setting []string) diag.Prose {
	overlaps := func(granted schema.ConfigPath) bool {
		return granted != nil && granted[:min(len(granted), len(setting))].Covers(setting)
	}
	for _, text := range g.Network {
		if grant, _ := schema.ParseNetworkGrant(text); overlaps(grant.Config) {
			return "where it can connect"
		}
	}
	for _, text := range sortedKeys(g.Files) {
		if granted, _ := schema.ParseFileGrant(text); overlaps(granted) {
			return diag.Sayf("which files it can %s", g.Files[text])
		}
	}
	return ""
}

func byDefault(values []string) diag.Prose {
	if len(values) == 0 {
		return ""
	}
	return ", by default " + diag.Series(values, "or")
}

// defaultPath is where a setting's default is usually written.
func defaultPath(setting schema.ConfigPath) []string {
	path := at("configSchema")
	for _, key := range setting {
		path = append(path, "properties", key)
	}
	return append(path, "default")
}
