package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/internal/hosttest"
	"github.com/openclaw-go/openclaw/sdk"
)

func TestListAndCall(t *testing.T) {
	everyWay(t, func(c *client) {
		list := c.list()
		c.Has(list, `"readOnlyHint":true},"description":"Obeys.","inputSchema":{"properties":{"any":{},"none":{"not":{}}},"type":"object"},"name":"extra"`,
			`"readOnlyHint":false}`, `"name":"obey"`, `"cacheScope":"private"`)
		c.Lacks(list, "relay")

		text := c.call("obey", `{"do":"repeat","text":"a"}`)
		c.Has(text, `"content":[{"type":"text","text":"aa"}]`)
		if modern := c.InitializeResult().ProtocolVersion >= sessionless; modern != strings.Contains(text, `"resultType":"complete"`) {
			c.Errorf("the result is not of its protocol version: %s", text)
		}
		c.Has(c.call("obey", `null`), `"structuredContent":{"times":2}`)
		c.Has(c.call("obey", `{"do":"image"}`), `{"type":"image","mimeType":"image/png","data":"AP8="}`)
		for args, why := range map[string]string{
			`{"do":"leak"}`:                   "refused",
			`{"text":"forbidden"}`:            "it says forbidden",
			`{"times":"x"}`:                   "invalid arguments",
			`{"text":"forbidden","text":"a"}`: "invalid arguments",
			`{"text":"a","TEXT":"forbidden"}`: "invalid arguments",
		} {
			c.Has(c.call("obey", args), `"isError":true`, why)
		}
		c.Has(c.call("absent", `{}`), "error: ", "no plugin has a tool")
		c.Has(c.call("openclaw.relay", `{}`), "error: ", "no plugin has a tool")
		if made := strings.Count(c.Journal(), "make obey"); made != 1 {
			c.Errorf("the factory ran %d times for one client", made)
		}
	})
}

func TestEveryKindOfContentReachesTheClientsThatKnowIt(t *testing.T) {
	everyWay(t, func(c *client) {
		result, version := c.call("obey", `{"do":"parts"}`), c.InitializeResult().ProtocolVersion
		c.Has(result, `{"type":"resource","resource":{"uri":"file:///blob","blob":"Ag=="}}`, `"uri":"file:///empty"`)
		if version >= "2025-03-26" {
			c.Has(result, `{"type":"audio","mimeType":"audio/wav","data":"AQ=="}`)
		} else {
			c.Has(result, `{"type":"text","text":"(audio/wav, 1 bytes)"}`)
		}
		if version >= "2025-06-18" {
			c.Has(result, `"type":"resource_link"`, `"name":"a link","annotations":{"audience":["user"]}`)
		} else {
			c.Has(result, `{"type":"text","text":"a link: file:///`)
		}
	})
}

func TestEmptyValuesThatMCPRequiresAreSent(t *testing.T) {
	r := start(t, "")
	r.Has(r.post(r.begin(), "tools/call", `{"name":"obey","arguments":{"do":"parts"}}`),
		`"priority":0`, `{"uri":"file:///empty","text":""}`)
}

func TestCancellationReachesTheTool(t *testing.T) {
	everyWay(t, func(c *client) {
		ctx, cancel := context.WithCancel(c.Context())
		defer cancel()
		go c.CallTool(ctx, &mcpsdk.CallToolParams{Name: "obey", Arguments: json.RawMessage(`{"do":"wait"}`)}) //nolint:errcheck // it is cancelled
		c.Await("waiting")
		cancel()
		c.Await("cancelled")
		c.Has(c.call("obey", `{"do":"version"}`), "1.0.0")
	})
}

func TestClientsAreToldWhenAToolGoes(t *testing.T) {
	everyWay(t, func(c *client) {
		c.Has(c.list(), `"extra"`)
		// A client subscribes in the background, so the first changes may come too early.
		for round := 0; len(c.changes) == 0; round++ {
			c.Configure(fmt.Sprintf("tools: {disabled: [extra, other%d]}", round))
			tries := 0
			c.Eventually("a notification", func() bool { tries++; return len(c.changes) > 0 || round < 10 && tries > 100 })
		}
		c.Lacks(c.list(), `"extra"`)
		c.Has(c.call("extra", `{}`), "error: ", "extra is disabled")
	})
}

func TestEachSessionHasItsOwnList(t *testing.T) {
	r := start(t, "agents: {ops: {}}")
	r.Check(r.Host.Replace(t.Context(), r.forAgent("ops", "deploy")))
	r.Lacks(r.connect(r.overHTTP(""), "").list(), "deploy")
	r.Has(r.connect(r.overHTTP("?agent=ops"), "").list(), "deploy")

	_, err := mcpsdk.NewClient(&mcpsdk.Implementation{Name: "test"}, nil).Connect(t.Context(), r.overHTTP("?agent=nobody"), nil)
	r.Has(fmt.Sprint(err), "Bad Request")
}

// forAgent is a plugin whose factory gives its tool to one agent alone.
func (r *rig) forAgent(agent, tool string) loader.Plugin {
	return loader.Plugin{Manifest: hosttest.Manifest("choosy", "tool:"+tool), Register: func(api *sdk.API) {
		api.RegisterTool(sdk.ToolRegistration{Names: []string{tool}, Factory: func(tc sdk.ToolContext) ([]sdk.Tool, error) {
			if tc.AgentID != agent {
				return nil, nil
			}
			return []sdk.Tool{sdk.NewTool(tool, func(context.Context, struct{}) (string, error) { return "", nil })}, nil
		}})
	}}
}
