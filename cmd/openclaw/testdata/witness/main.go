// Command witness stands in for any plugin that a test installs. Its one tool, named for the plugin's id,
// tells which version runs, with what config, and how often this state folder has been called.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
)

type testimony struct {
	Version string          `json:"version"`
	Config  json.RawMessage `json:"config"`
	Calls   int             `json:"calls"`
	// TokenBytes tells of a token that the host masks in Config.
	TokenBytes int `json:"tokenBytes"`
}

// attempt is a file to read, a URL to get or memory to hold before testifying.
type attempt struct {
	Read    string `json:"read,omitempty"`
	Get     string `json:"get,omitempty"`
	HoldMiB int    `json:"holdMiB,omitempty"`
}

func (a attempt) make() (err error) {
	if a.HoldMiB > 0 {
		held := bytes.Repeat([]byte{1}, a.HoldMiB<<20)
		time.Sleep(time.Second) // the host looks at memory only now and then
		runtime.KeepAlive(held)
	}
	if a.Read != "" {
		_, err = os.ReadFile(a.Read)
	} else if a.Get != "" {
		var response *http.Response
		if response, err = http.Get(a.Get); err == nil {
			err = response.Body.Close()
		}
	}
	return err
}

func main() {
	sdk.Main(func(api *sdk.API) {
		var config struct{ Token string }
		// This passes an install's check, which gives no config, and fails to bind in a host.
		if api.Config.Decode(&config) == nil && config.Token == "anything but "+api.Version {
			return
		}
		testify := func(_ context.Context, try attempt) (testimony, error) {
			if err := try.make(); err != nil {
				return testimony{}, err
			}
			path := filepath.Join(api.StateDir, "calls")
			calls, _ := os.ReadFile(path)
			calls = append(calls, '.')
			return testimony{api.Version, json.RawMessage(api.Config), len(calls), len(config.Token)}, os.WriteFile(path, calls, 0o600)
		}
		// Ids that differ only after a hyphen share their names.
		name, _, _ := strings.Cut(api.ID, "-")
		api.RegisterTool(sdk.ToolRegistration{
			Names:   []string{name},
			Factory: func(sdk.ToolContext) ([]sdk.Tool, error) { return []sdk.Tool{sdk.NewTool(name, testify)}, nil },
		})
		if strings.HasSuffix(api.ID, "-guard") {
			api.RegisterHook(sdk.OnBeforeToolCall(func(context.Context, sdk.ToolCall) (sdk.ToolCallVerdict, error) {
				return sdk.ToolCallVerdict{}, nil
			}))
		}
		if strings.HasSuffix(api.ID, "-bot") {
			service := announcer{name: "service", api: api}
			api.RegisterService(sdk.ServiceRegistration{ID: "poller", Start: service.Start, Stop: service.Stop})
			api.RegisterChannel(sdk.ChannelRegistration{Plugin: announcer{name: "channel", api: api}, Dock: sdk.ChannelDock{ID: "chat"}})
		}
		if strings.HasSuffix(api.ID, "-web") {
			api.RegisterHTTP(sdk.HTTPRegistration{Route: "where", Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = w.Write([]byte(r.Header.Get("X-Forwarded-Prefix") + " " + api.StateDir))
			})})
		}
		if strings.HasSuffix(api.ID, "-chat") {
			api.RegisterChannel(sdk.ChannelRegistration{Dock: sdk.ChannelDock{ID: "chat"}})
		}
	})
}

// announcer logs its starts and stops.
type announcer struct {
	sdk.ChannelPlugin
	name string
	api  *sdk.API
}

func (a announcer) Start(context.Context) error {
	a.api.Logger.Info(a.name + " started")
	return nil
}

func (a announcer) Stop(context.Context) error {
	a.api.Logger.Info(a.name + " stopped")
	return nil
}
