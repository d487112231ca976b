package install

import (
	"maps"
	"slices"

	"github.com/openclaw-go/openclaw/schema/diff"
)

// checkGuard asks for consent if the step takes away a blocking hook of the installed plugin, or the rules behind it.
// An edit, a merge or a publisher can cause that, when the operator has asked only to install or update.
func (s *step) checkGuard(f *facts) {
	before := len(s.Notes)
	for _, name := range slices.Sorted(maps.Keys(f.hooks)) {
		if !name.Blocking() {
			continue
		}
		if s.New == nil {
			s.notef("it has no entry in the config, and once it is removed, its %s hook blocks nothing", name)
			continue
		}
		switch hook, kept := s.New.Grants.Hooks[name]; {
		case !kept:
			s.notef("it no longer has the %s hook, so what that hook blocked is now allowed", name)
		case diff.GuardsLess(f.hooks[name], hook):
			s.notef("its %s hook checks less than before", name)
		case f.settings == nil && s.entry != nil:
			s.notef("its entry had left the config, so its %s hook runs without the settings that it had", name)
		}
	}
	if len(s.Notes) > before {
		s.Needs |= GuardLess
	}
}
