package config

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// Resolved is one plugin's config, ready to be handed over.
// In it, the paths that the manifest's permissions.files refer to are absolute.
type Resolved struct {
	// Operator holds what the operator set, and Effective the schema's defaults too.
	Operator, Effective json.RawMessage
	// Secrets are the values to keep out of all output.
	Secrets []string
	// Files are those that were read for ${file:PATH} and ${secret:NAME}.
	Files []string
}

// PluginConfig expands a plugin's settings, types them by its configSchema, applies defaults and validates.
// Mistakes are returned as a [diag.List] that names keys and never values, beside what could be read,
// which is for comparing and not for handing over.
func (c *Config) PluginConfig(id string, m *schema.Manifest) (Resolved, error) {
	entry := c.Plugins[id]
	checker, err := jsoncheck.Compile(m.ConfigSchema)
	if err != nil {
		return Resolved{}, fmt.Errorf("the configSchema of %s: %w", m.ID, err)
	}
	reader := settingsReader{config: c, manifest: m, schema: checker}
	var tree any = map[string]any{}
	if yamlnode.IsMapping(entry.config) {
		tree = reader.value(entry.config, nil)
	}
	resolved, problems := reader.resolve(tree)
	if len(entry.Problems) > 0 {
		return resolved, entry.Problems
	}
	if problems == nil {
		return resolved, nil
	}
	var findings diag.List
	for _, p := range problems {
		path := EntryPath(id, slices.Concat([]string{"config"}, p.Path)...)
		rule := "plugin-config"
		switch p.Keyword {
		case keywordNoSecret:
			rule, p.Fix = ruleUnresolved, enterSecret(path)
		case ruleUnresolved:
			rule = ruleUnresolved
		case "required":
			rule = ruleMissingKey
			p.Fix = "run `" + diag.Command("config", "set", FormatKey(path), "VALUE") + "`"
			if IsSecret(m.Secrets, p.Path) {
				p.Fix = enterSecret(path)
			}
		}
		findings = append(findings, diag.Diagnostic{
			Position: c.Position(path...), Rule: rule, Message: FormatKey(path) + ": " + p.Message, Fix: p.Fix,
		})
	}
	return resolved, findings.Err()
}

// Resolve is [Config.PluginConfig] for settings that come from no file. Nothing in them is expanded,
// and relative paths start at the working directory.
func Resolve(m *schema.Manifest, operator json.RawMessage) (Resolved, error) {
	checker, err := jsoncheck.Compile(m.ConfigSchema)
	if err != nil {
		return Resolved{}, fmt.Errorf("the configSchema of %s: %w", m.ID, err)
	}
	var tree any = map[string]any{}
	if len(operator) > 0 && string(operator) != "null" {
		if tree, err = jsoncheck.Decode(operator); err != nil {
			return Resolved{}, fmt.Errorf("the config of %s: %w", m.ID, err)
		}
	}
	dir, err := os.Getwd()
	if err != nil && len(m.Permissions.Files) > 0 {
		return Resolved{}, err
	}
	reader := settingsReader{config: &Config{Paths: pathsOf("", filepath.Join(dir, "openclaw.yaml"))}, manifest: m, schema: checker}
	resolved, problems := reader.resolve(tree)
	if problems != nil {
		return resolved, fmt.Errorf("the config of %s: %w", m.ID, problems)
	}
	return resolved, nil
}

// IsSecret reports whether a path within a plugin's config lies at or under one of its manifest's secrets.
func IsSecret(secrets, path []string) bool {
	return slices.ContainsFunc(secrets, func(dotted string) bool { return schema.ConfigPath(strings.Split(dotted, ".")).Covers(path) })
}

// HasPluginConfig reports whether the config holds any setting for a plugin.
func (c *Config) HasPluginConfig(id string) bool {
	return len(yamlnode.Pairs(c.Plugins[id].config)) > 0
}

// Fingerprint changes when a plugin's switches or settings do, or a variable or file behind them.
// Comments, layout, key order, source and version make no difference. It is as private as the secrets in it.
func (c *Config) Fingerprint(id string) string {
	entry, present := c.Plugins[id]
	hash := sha256.New()
	fmt.Fprintln(hash, present, entry.Enabled, entry.Sandbox, entry.Plugin, entry.Prefix, entry.MemoryMiB, len(entry.Problems))
	var leaves []string
	yamlnode.Walk(entry.config, nil, func(n *yaml.Node, path []string) {
		if !yamlnode.IsBlank(n) {
			text, err := Template(n.Value).expand(c)
			leaves = append(leaves, fmt.Sprintf("%q %s %q %v", path, n.Tag, text, err))
		}
	})
	slices.Sort(leaves)
	fmt.Fprintln(hash, leaves)
	return hex.EncodeToString(hash.Sum(nil))
}

// HasSettings reports whether the entry has anything under its config key.
func (p Plugin) HasSettings() bool { return len(yamlnode.Pairs(p.config)) > 0 }
