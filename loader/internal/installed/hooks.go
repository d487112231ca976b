package installed

import (
	"fmt"
	"maps"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// CappedHooks has a sentence for each hook that declares a longer timeout than the config's limit allows.
func CappedHooks(cfg *config.Config, declared map[schema.HookName]schema.Hook) (notes []string) {
	limit := cfg.Limits.HookTimeout
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		if wanted := declared[name].Deadline(); wanted > limit {
			notes = append(notes, fmt.Sprintf("its %s hook asks for %v, but limits.hookTimeout caps it at %v; to allow more, run `%s`",
				name, wanted, limit, diag.Command("config", "set", "limits.hookTimeout", wanted.String())))
		}
	}
	return notes
}
