package main

import (
	"encoding/json"
	"testing"

	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/sdktest"
)

func TestManifestMatchesCode(t *testing.T) { sdktest.Check(t, ".") }

func TestGreet(t *testing.T) {
	plugin := sdktest.Start(t, ".")
	if got := plugin.Call("greet", GreetInput{Name: "Ada"}).Text(); got != "Hello, Ada!" {
		t.Errorf("got %q", got)
	}
	if _, err := plugin.TryCall("greet", nil); err == nil {
		t.Error("a call without a name was let through")
	}
}

func TestWhoami(t *testing.T) {
	workspace := t.TempDir()
	session := sdktest.Start(t, ".", sdktest.Options{Workspace: workspace}).Session(sdk.Session{SessionKey: "key", MessageChannel: "irc"})
	var got map[string]any
	if err := json.Unmarshal(session.Call("whoami", nil).StructuredContent, &got); err != nil {
		t.Fatal(err)
	}
	for field, want := range map[string]any{
		"workspaceDir": workspace, "agentId": "main", "sessionKey": "key", "messageChannel": "irc", "sandboxed": false, "config": nil,
	} {
		if got[field] != want {
			t.Errorf("%s is %v, want %v", field, got[field], want)
		}
	}
}
