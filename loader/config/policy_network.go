package config

import (
	"encoding/json"
	"slices"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

func coversAll(granted, wanted []string) bool {
	return len(diff.Exceeds(diff.Grants{Network: granted}, diff.Grants{Network: wanted})) == 0
}

func coversHost(granted []string, host schema.Host) bool {
	return coversAll(granted, []string{host.Grant().String()})
}

// settingGrants lists the network grants of the form ${config.KEY}.
func settingGrants(g diff.Grants) []string {
	return slices.DeleteFunc(slices.Clone(g.Network), func(text string) bool {
		grant, _ := schema.ParseNetworkGrant(text)
		return grant.Config == nil
	})
}

// namedHosts is the policy's network without its entries for any public address.
func (p Policy) namedHosts() []string {
	return slices.DeleteFunc(slices.Clone(p.Network), func(text string) bool {
		grant, _ := schema.ParseNetworkGrant(text)
		return grant.Host == schema.AnyHost
	})
}

// settingHost is a host behind a ${config.KEY} grant. defaultOf is that grant, if the host is the manifest's default.
type settingHost struct {
	schema.Host
	defaultOf string
}

// hostsInSettings passes over a grant with a value that names no host, since the plugin cannot start with it.
func (p Policy) hostsInSettings(plugin Candidate) (all []settingHost) {
	if p.Network == nil {
		return nil
	}
	resolve := func(grant schema.NetworkGrant, settings json.RawMessage) []schema.Host {
		m := schema.Manifest{Permissions: schema.Permissions{Network: []string{grant.String()}}}
		reach, _ := m.Resolve(settings, settings)
		return reach.Hosts
	}
	tree, _ := jsoncheck.Decode(plugin.Settings)
	for _, text := range settingGrants(plugin.Grants) {
		grant, _ := schema.ParseNetworkGrant(text)
		for _, host := range resolve(grant, plugin.Settings) {
			all = append(all, settingHost{Host: host})
		}
		if !plugin.LacksDefaults || len(grant.Config.Select(tree)) > 0 {
			continue
		}
		for _, value := range plugin.Grants.Defaults[grant.Config.String()] {
			// The record of a default that is a list holds it as JSON.
			list, err := jsoncheck.Decode([]byte(value))
			if err != nil {
				list = value
			}
			settings := jsoncheck.Encode(map[string]any{"default": list})
			for _, host := range resolve(schema.NetworkGrant{Config: schema.ConfigPath{"default"}, Port: grant.Port}, settings) {
				all = append(all, settingHost{host, text})
			}
		}
	}
	return all
}

// Narrow returns hosts as the sandbox is to grant them. A host in a setting may lead to a private address,
// but not if the policy allows it only by *, which stands for public ones.
func (p Policy) Narrow(hosts []schema.Host) []schema.Host {
	if p.Network == nil {
		return hosts
	}
	hosts = slices.Clone(hosts)
	for i, host := range hosts {
		hosts[i].Operator = host.Operator && coversHost(p.namedHosts(), host)
	}
	return hosts
}

// WrittenSettings is a plugin's config as far as it stands in the file, for [Candidate.Settings].
// It reads no variable and no secret.
func (c *Config) WrittenSettings(id string) json.RawMessage {
	sealed := *c
	sealed.sealed = true
	settings, _ := sealed.PluginConfig(id, new(schema.Manifest))
	return settings.Operator
}
