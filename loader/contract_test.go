package loader_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/internal/hosttest"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
)

// withTool is a specimen whose one tool, obey, is changed by edit.
func (r *rig) withTool(own settings, edit func(*schema.Tool)) loader.Plugin {
	p := r.plugin("a", "tool:obey", own)
	tool := p.Manifest.Tools["obey"]
	edit(&tool)
	p.Manifest.Tools["obey"] = tool
	return p
}

func TestAResultThatBreaksItsSchemaIsTheToolsError(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.open(r.withTool(nil, func(tool *schema.Tool) {
			tool.OutputSchema = json.RawMessage(`{"type":"object","required":["text"],
				"properties":{"text":{"default":"a"},"times":{"maximum":5},"other":{"default":1}}}`)
		}))
		r.answers(s, "obey", `{"text":"a"}`, `{"text":"a","times":2}`)
		for args, why := range map[string]string{
			`{"text":"a","times":6}`: "does not fit its outputSchema: times: must be at most 5",
			`{}`:                     "text: is required",
			`{"do":"version"}`:       "it has no structured content",
			`{"do":"leak"}`:          "refused",
		} {
			result := r.result(s, "obey", args)
			if r.contains(result.Text(), why); !result.IsError || result.StructuredContent != nil {
				r.Errorf("%s answered %+v", args, result)
			}
		}
	})
}

func TestAToolsOwnTimeoutIsCappedByTheOperators(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		own      string
		operator time.Duration
		want     string
	}{
		{"30ms", 0, "after 30ms (the tool's own timeout)"},
		{"30ms", time.Hour, "after 30ms (the tool's own timeout)"},
		{"1h", time.Second, "after 1s (limits.toolTimeout)"},
	} {
		r := newRig(t)
		if r.compiledIn = true; c.operator != 0 {
			r.config.Limits.ToolTimeout = c.operator
		}
		s := r.open(r.withTool(nil, func(tool *schema.Tool) { tool.Timeout = c.own }))
		r.refuses(s, "obey", `{"do":"wait"}`, loader.ErrTimeout, c.want)
	}
}

func TestProgressArrivesInOrderMaskedAndBeforeTheResult(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.open(r.plugin("a", "tool:obey", settings{"token": "hunter2-hunter2"}))
		var reports []string
		ctx := loader.WithProgress(r.Context(), func(p loader.Progress) { reports = append(reports, fmt.Sprint(p)) })
		must(s.Call(ctx, "obey", json.RawMessage(`{"do":"progress","times":3,"text":"with "}`)))
		r.equal(reports, "{1 3 with [redacted]}", "{2 3 with [redacted]}", "{3 3 with [redacted]}")

		reports = nil
		must(s.Call(ctx, "obey", json.RawMessage(`{"do":"progress","times":2000}`)))
		if len(reports) < 100 || len(reports) > 1000 {
			r.Errorf("%d of 2000 reports in a tight loop came through", len(reports))
		}
		r.answers(s, "obey", `{"do":"progress"}`, "finished")
	})
}

func TestSecretsAreMaskedInEveryKindOfContent(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.open(r.plugin("a", "tool:obey", settings{"token": "hunter2-hunter2"}))
		r.contains(string(must(json.Marshal(r.result(s, "obey", `{"do":"parts"}`)))), `"uri":"file:///[redacted]"`)
	})
}

func TestTheRepairedArgumentsAreTheOnesThatHooksSee(t *testing.T) {
	t.Parallel()
	r, seen := newRig(t), make(chan string, 10)
	watcher := func(id string) loader.Plugin {
		return loader.Plugin{Manifest: hosttest.Manifest(id, "hook:before_tool_call"), Register: func(api *sdk.API) {
			api.RegisterHook(sdk.OnBeforeToolCall(func(_ context.Context, call sdk.ToolCall) (sdk.ToolCallVerdict, error) {
				seen <- id + " " + string(call.Args)
				return sdk.ToolCallVerdict{}, nil
			}))
		}}
	}
	r.compiledIn = true
	s := r.open(r.plugin("a", "tool:obey", nil), watcher("rewriter"), watcher("guard"))
	result := must(s.CallWith(r.Context(), "obey", json.RawMessage(`{"times":"40","do":null}`), loader.CallOptions{FromModel: true}))
	r.equal([]string{<-seen, <-seen, result.Text()}, `rewriter {"times":40}`, `guard {"times":40}`, `{"times":40}`)
	r.refuses(s, "obey", `{"times":"40"}`, loader.ErrInvalid, "must be an integer")
}

func TestACallEndsBeforeItsClientGivesUp(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.compiledIn = true
	s := r.open(r.withTool(nil, func(tool *schema.Tool) { tool.Timeout = "5.05s" }))
	_, err := s.CallWith(r.Context(), "obey", json.RawMessage(`{"do":"wait"}`), loader.CallOptions{ClientTimeout: 5050 * time.Millisecond})
	r.contains(fmt.Sprint(err), "timed out after 50ms")
}
