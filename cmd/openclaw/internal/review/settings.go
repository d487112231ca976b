package review

import (
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// A setting is one value in a plugin's config.
type setting struct {
	path []string
	text string
}

// settingsOf gives each single value of a plugin's config by its key.
func settingsOf(c *config.Config, id string) map[string]setting {
	found := map[string]setting{}
	if !c.HasPluginConfig(id) {
		return found
	}
	// Under a manifest without secrets, nothing is hidden from the comparison.
	tree, _ := c.Get(config.EntryPath(id, "config"), func(string) *schema.Manifest { return new(schema.Manifest) })
	var walk func(path []string, value any)
	walk = func(path []string, value any) {
		leaf := true
		jsoncheck.Select(value, []string{"*"}, func(step []string, member any) {
			leaf = false
			walk(append(slices.Clip(path), step[0]), member)
		})
		if text, isText := value.(string); leaf && len(path) > 0 {
			if !isText {
				text = string(jsoncheck.Encode(value))
			}
			found[config.FormatKey(path)] = setting{path, text}
		}
	}
	walk(nil, tree)
	return found
}

// settings prints a value only where it decides what the plugin can reach, and is no secret.
func (d configDiff) settings(id string) {
	before, after := settingsOf(d.before.config, id), settingsOf(d.after.config, id)
	entry, locked := d.after.lock.Plugins[id]
	secrets := slices.Concat(entry.Grants.Secrets, d.before.lock.Plugins[id].Grants.Secrets)
	for _, key := range keysOf(before, after) {
		old, had := before[key]
		now, has := after[key]
		if had == has && old.text == now.text {
			continue
		}
		inner := now.path
		if !has {
			inner = old.path
		}
		path := config.EntryPath(id, append([]string{"config"}, inner...)...)
		referred := d.references(config.Template(old.text), config.Template(now.text), path)
		switch reach := entry.Grants.DecidedBy(inner); {
		case reach != "" && config.IsSecret(secrets, inner):
			d.say(grantValue, path, "its secret setting %s, which decides %s, has another value", key, reach)
		case reach != "":
			d.say(grantValue, path, "its setting %s, which decides %s, is now %s, and was %s", key, reach, shown(now.text), shown(old.text))
		case referred:
		case !locked:
			d.say(grantValue, path, "its setting %s has another value, and without a lock entry that may widen what it can reach", key)
		default:
			d.say(settingChanged, path, "its setting %s has another value", key)
		}
	}
}
