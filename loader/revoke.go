package loader

import (
	"maps"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
)

// applyRevocations follows a reload that was refused whole. A conflict in the lock, or a typo under another key,
// must not keep a token or a right valid that the config file no longer gives.
func (h *Host) applyRevocations() {
	if h.options.Config != nil {
		return
	}
	written, mistakes := config.Load(h.configOptions())
	if written == nil {
		return // nothing is known of a file that is not YAML
	}
	if h.options.Adjust != nil {
		h.options.Adjust(written)
	}
	old := h.current.Load()
	cfg := withoutRevoked(*old.config, written)
	// A misspelt key also reads as no token, and must not make the gateway change to one of its own.
	if written.Gateway.Token != "" || mistakes == nil {
		cfg.Gateway.Token = written.Gateway.Token
	}
	if next, err := newGeneration(cfg, old.plugins); err == nil {
		h.swap(old, next)
	}
}

// withoutRevoked leaves callers and agents only the rights that written also gives them. Callers get written's tokens.
func withoutRevoked(cfg config.Config, written *config.Config) *config.Config {
	callers := map[string]config.Caller{}
	for name, was := range cfg.Gateway.Callers {
		if is, kept := written.Gateway.Callers[name]; kept {
			callers[name] = config.Caller{
				Token: is.Token, Metrics: was.Metrics && is.Metrics,
				Agents: inBoth(was.Agents, is.Agents), Routes: inBoth(was.Routes, is.Routes),
			}
		}
	}
	cfg.Gateway.Callers, cfg.Agents = callers, maps.Clone(cfg.Agents)
	for id, agent := range cfg.Agents {
		if tools := written.Agents[id].Tools; agent.Tools == nil {
			agent.Tools = tools
		} else if tools != nil {
			agent.Tools = inBoth(agent.Tools, tools)
		}
		cfg.Agents[id] = agent
	}
	return &cfg
}

func inBoth(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return !slices.Contains(b, item) })
}
