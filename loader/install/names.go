package install

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// checkNames refuses steps after which two plugins would declare one tool or channel name.
// A clash between two plugins that the steps do not touch stops nothing.
func checkNames(locked *lock.File, steps []*step) error {
	others := maps.Clone(locked.Plugins)
	for _, s := range steps {
		delete(others, s.ID)
	}
	owners := map[name]string{}
	for _, id := range slices.Sorted(maps.Keys(others)) {
		for _, n := range namesOf(others[id].Grants) {
			owners[n] = id
		}
	}
	var clashes []error
	// Those that are installed claim their names first, so that the newcomer is the one refused.
	for _, newcomers := range []bool{false, true} {
		for _, s := range steps {
			if s.New == nil || s.changesLock() != newcomers {
				continue
			}
			for _, n := range namesOf(s.New.Grants) {
				if owner, taken := owners[n]; taken {
					clashes = append(clashes, fmt.Errorf(
						"%s and %s both declare the %s %q; only one can be installed (`%s` makes room)",
						s.ID, owner, n.kind, n.text, diag.Command("uninstall", owner)))
				}
				owners[n] = s.ID
			}
		}
	}
	return errors.Join(clashes...)
}

// name is one that callers use without naming its plugin.
type name struct{ kind, text string }

func namesOf(g diff.Grants) []name {
	names := make([]name, 0, len(g.Tools)+len(g.Channels))
	for _, tool := range slices.Sorted(maps.Keys(g.Tools)) {
		names = append(names, name{"tool", tool})
	}
	for _, channel := range slices.Sorted(maps.Keys(g.Channels)) {
		names = append(names, name{"channel", channel})
	}
	return names
}

// distinct drops a release that was named twice, and refuses two releases or two sources of one plugin.
func distinct(steps []*step) ([]*step, error) {
	seen := make(map[string]*step, len(steps))
	var kept []*step
	for _, s := range steps {
		switch first := seen[s.ID]; {
		case first == nil:
			seen[s.ID] = s
			kept = append(kept, s)
		case first.New.Digest != s.New.Digest || first.New.Source != s.New.Source:
			return nil, fmt.Errorf("%s %s and %s %s are both the plugin %s; name one of them",
				first.New.Source, first.New.Version, s.New.Source, s.New.Version, s.ID)
		}
	}
	return kept, nil
}
