package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
)

// Resolver says where the references in this config and its lock lead.
func (c *Config) Resolver() registry.Resolver {
	return registry.Resolver{Dir: filepath.Dir(c.File), Registry: c.Registry}
}

// PluginID is the id of the plugin that an entry is an instance of.
func (c *Config) PluginID(id string) string { return cmp.Or(c.Plugins[id].Plugin, id) }

// Source is the reference that a plugin's entry asks for, with its version. Without a source it is the bare id.
func (c *Config) Source(id string) (registry.Reference, error) {
	entry := c.Plugins[id]
	ref, err := registry.ParseReference(cmp.Or(entry.Source, c.PluginID(id)))
	if err != nil {
		return ref, fmt.Errorf("%s: %w", c.Position("plugins", "entries", id, "source"), err)
	}
	ref.Version = cmp.Or(entry.Version, ref.Version)
	return ref, nil
}

// TrustFor reads the keys of the trust rules that cover a reference, which is written as in the config.
func (c *Config) TrustFor(ref registry.Reference) (trust registry.Trust) {
	for i, rule := range c.Trust {
		if !c.Resolver().Covers(rule.Repository, ref) {
			continue
		}
		trust.Required = true
		if key, err := signature.ReadPublicKey(rule.Key); err == nil {
			trust.Keys = append(trust.Keys, key)
		} else {
			trust.Unreadable = errors.Join(trust.Unreadable, fmt.Errorf("%s: the key of the trust rule for %s: %w",
				c.Position("trust", strconv.Itoa(i), "key"), rule.Repository, err))
		}
	}
	return trust
}
