package sdk

import (
	"slices"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

// DecodeConfig returns the plugin's config as a T. If that fails, the plugin does not start. Call it from register.
func DecodeConfig[T any](api *API) (config T) {
	if err := api.Config.Decode(&config); err != nil {
		api.bind("the config", true, func(b *wire.Bindings) { b.Problems = append(b.Problems, err.Error()) })
	}
	return config
}

// SessionTools completes what a factory returns, for tools that are the methods of one value, owner.
// If owner has a method Offers(tool string) bool, the session gets only the tools that it says yes to.
// If it has a method EndSession(), that runs when the session ends, or at once if it offers no tool.
func SessionTools(owner any, tools ...Tool) []Tool {
	if chooser, ok := owner.(interface{ Offers(tool string) bool }); ok {
		tools = slices.DeleteFunc(tools, func(tool Tool) bool { return !chooser.Offers(tool.name) })
	}
	if ender, ok := owner.(interface{ EndSession() }); ok {
		if len(tools) == 0 {
			ender.EndSession()
			return nil
		}
		tools[0] = tools[0].OnRelease(ender.EndSession)
	}
	return tools
}
