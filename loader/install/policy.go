package install

import (
	"encoding/json"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// policyFacts are what the policy needs to know of a plugin, beside its release.
type policyFacts struct {
	// config holds the policy.
	config *config.Config
	// settings is the plugin's config, in which lie the hosts of its ${config.KEY} grants.
	settings      json.RawMessage
	lacksDefaults bool
	// folder is set for a source folder, so that a refusal can name the manifest's line.
	folder *schema.Source
}

// addPolicyFacts reads nothing if the config has no policy.
func (r *resolver) addPolicyFacts(f *facts) {
	if !r.cfg.Policy.IsWritten() || f.release == nil {
		return
	}
	f.policy = &policyFacts{config: r.cfg}
	switch {
	case r.terms.purpose == toRun: // the start judges the values that --set gives
	case r.terms.frozen: // which reads no secret
		f.policy.settings, f.policy.lacksDefaults = r.cfg.WrittenSettings(f.id), true
	default:
		settings, _ := r.cfg.PluginConfig(f.id, f.release.Manifest) // a setting that is missing grants nothing
		f.policy.settings = settings.Effective
	}
	if f.origin != nil && f.anywhere.Kind == registry.Source {
		f.policy.folder, _ = schema.Load(f.anywhere.Repository())
	}
}

// checkPolicy refuses a plugin that exceeds the config's policy. One that is disabled may stay as it is.
func (s *step) checkPolicy(f *facts) error {
	if f.policy == nil || f.settings != nil && !f.settings.Enabled && !s.changesLock() && !f.typed {
		return nil
	}
	plugin := config.Candidate{
		ID: s.ID, Grants: diff.GrantsOf(s.Manifest), Settings: f.policy.settings, LacksDefaults: f.policy.lacksDefaults,
		Unconfined: s.Unconfined, Source: new(s.New.Repository()), Signed: s.New.Signer != "",
	}
	if folder := f.policy.folder; folder != nil {
		plugin.LocateIn(folder.Manifest, folder.Position)
	}
	return f.policy.config.CheckPolicy(plugin)
}
