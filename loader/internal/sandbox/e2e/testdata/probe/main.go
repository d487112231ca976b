// The probe is a plugin that attempts one action at a time, on a target that a test has made.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/openclaw-go/openclaw/sdk"
)

var api *sdk.API

func main() {
	if len(os.Args) == 3 {
		outlive(os.Args[1], os.Args[2])
		return
	}
	sdk.Main(func(given *sdk.API) {
		api = given
		api.RegisterTool(sdk.ToolRegistration{Names: []string{"attempt"}, Factory: tools})
	})
}

func tools(tc sdk.ToolContext) ([]sdk.Tool, error) {
	places := map[string]string{"STATE": api.StateDir, "AGENT": tc.AgentDir, "TEMP": os.TempDir(), "WORKSPACE": tc.WorkspaceDir}
	return []sdk.Tool{sdk.NewTool("attempt", func(_ context.Context, in struct{ Action, Target string }) (string, error) {
		// A target may start with $STATE and the like.
		target := os.Expand(in.Target, func(name string) string { return places[name] })
		for _, actions := range []map[string]action{fileActions, networkActions, processActions, secretActions} {
			if act, ok := actions[in.Action]; ok {
				return act(target)
			}
		}
		return "", fmt.Errorf("no action %s", in.Action)
	})}, nil
}

type action func(target string) (string, error)

// silent is an action with no answer but its success.
func silent(act func(target string) error) action {
	return func(target string) (string, error) { return "done", act(target) }
}

func closed(file interface{ Close() error }, err error) error {
	if err != nil {
		return err
	}
	return file.Close()
}
