package installed

import (
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry"
)

func repository(cfg *config.Config, source string) string {
	ref, err := registry.ParseReference(source)
	if err != nil {
		return source
	}
	return cfg.Resolver().Name(ref)
}
