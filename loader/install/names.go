package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// checkNames refuses steps after which two plugins would have one tool or channel name.
// A clash between two plugins that the steps do not touch stops nothing.
func checkNames(set *installed.Set, steps []*step) error {
	inSteps := make(map[string]bool, len(steps))
	for _, s := range steps {
		inSteps[s.ID] = true
	}
	owners := map[installed.Name]string{}
	for _, p := range set.All() {
		// An instance that has lost its entry has lost its prefix too, and cannot run.
		if !inSteps[p.ID] && p.Locked != nil && (p.Configured || p.Locked.Plugin == "") {
			for name := range installed.Names(p.Settings.Prefix, &p.Locked.Grants) {
				owners[name] = p.ID
			}
		}
	}
	// The plugins that stay as they are claim their names first, so that the newcomer is the one refused.
	isNew := func(s *step) bool { return s.changesLock() || s.prefix != "" }
	steps = slices.Concat(slices.DeleteFunc(slices.Clone(steps), isNew),
		slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return !isNew(s) }))
	var errs []error
	for _, s := range steps {
		if s.New == nil {
			continue
		}
		prefix := cmp.Or(s.prefix, set.Config.Plugins[s.ID].Prefix)
		err := about(s.ID, installed.CheckPrefix(prefix, &s.New.Grants))
		for name := range installed.Names(prefix, &s.New.Grants) {
			if owner, taken := owners[name]; taken && err == nil {
				err = clash(s, owner, name, prefix)
			}
			owners[name] = s.ID
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func clash(s *step, owner string, name installed.Name, prefix string) error {
	other := strings.ReplaceAll(fmt.Sprintf("%.30s_", s.ID), "-", "_")
	if other == prefix {
		other = fmt.Sprintf("%.29s_2_", other[:len(other)-1])
	}
	return fmt.Errorf("%s and %s both declare the %s %q; "+
		"to have both, give this one's names a prefix with `%s`, or else run `%s`",
		s.ID, owner, name.Kind, name.Text,
		diag.Command("install", s.anywhere.String(), "--as", s.ID, "--prefix", other), diag.Command("uninstall", owner))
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
