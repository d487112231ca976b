// Package sdk is what a plugin imports. The manifest declares what the plugin offers;
// the code binds a function to each entry, exactly once. `openclaw generate` writes that binding, and
// the types of config, inputs and outputs, which leaves only the handlers. By hand, start at [Main] and [API].
//
//	func main() { sdk.Main(register) }
//
//	func register(api *sdk.API) {
//		api.RegisterTool(sdk.ToolRegistration{Names: []string{"greet"}, Factory: tools})
//	}
//
// A pulled plugin runs in a sandbox, and reaches only the hosts and files that its manifest declares.
// What it prints goes to the host's log.
package sdk

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"reflect"

	"github.com/openclaw-go/openclaw/sdk/wire"
)

// API is handed to a plugin's register function, which runs once per process.
// That function must have no side effects, and what it registers must not depend on Config:
// the host also runs it, with no config, to check the bindings against the manifest.
type API struct {
	// ID, Name and Version are the manifest's.
	ID, Name, Version string
	// Config is the operator's config for this plugin, validated and with defaults applied.
	Config Config
	// StateDir is the plugin's private folder. Several processes of the plugin may
	// use it at once; see [LockFile].
	StateDir string
	// Logger writes to the host's log, with the plugin's secrets masked.
	Logger *slog.Logger

	plugin *plugin
}

// Config is a plugin's configuration, as a JSON object.
type Config json.RawMessage

// Decode fills v as [json.Unmarshal] does.
func (c Config) Decode(v any) error {
	configTypes.LoadOrStore(reflect.TypeOf(v), true)
	if len(c) == 0 {
		return nil
	}
	if err := json.Unmarshal(c, v); err != nil {
		return fmt.Errorf("decoding the plugin's config: %w", err)
	}
	return nil
}

// MarshalJSON gives the object itself.
func (c Config) MarshalJSON() ([]byte, error) { return json.RawMessage(c).MarshalJSON() }

// bind records a registration. The host lists every problem at once, so none stops register.
func (a *API) bind(what string, complete bool, record func(*wire.Bindings)) {
	p := a.plugin
	if p.ready.Load() {
		panic("sdk: " + what + " was registered after register returned")
	}
	if !complete {
		p.bindings.Problems = append(p.bindings.Problems, what+" is registered without its function")
	}
	record(&p.bindings)
}
