package loader_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/sdk"
)

func TestResultsHaveOneShape(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.open(r.plugin("a", "tool:obey", nil))
		for args, want := range map[string]string{
			`{"do":"repeat","text":"é"}`: `{"content":[{"type":"text","text":"éé"}]}`,
			`{"text":"x","times":3.0}`:   `{"content":[{"type":"text","text":"{\"text\":\"x\",\"times\":3}"}],"structuredContent":{"text":"x","times":3}}`,
			`{"do":"image"}`:             `{"content":[{"type":"text","text":"a dot"},{"type":"image","text":"","data":"AP8=","mimeType":"image/png"}]}`,
			`{"do":"panic"}`:             `{"content":[{"type":"text","text":"panic: on purpose"}],"isError":true}`,
			``:                           `{"content":[{"type":"text","text":"{\"times\":2}"}],"structuredContent":{"times":2}}`,
		} {
			r.equal([]string{string(must(json.Marshal(r.result(s, "obey", args))))}, want)
		}
	})
}

func TestFactoriesSeeTheirSession(t *testing.T) {
	bothWays(t, func(r *rig) {
		workspace := r.TempDir()
		r.config.Agents["ada"] = config.Agent{Workspace: workspace, Sandboxed: true}
		main := r.open(r.plugin("a", "tool:obey", settings{"githubToken": "camel"}))
		var ada, other sdk.ToolContext
		s := r.host.Session(loader.SessionOptions{AgentID: "ada", Channel: "irc"})
		r.check(json.Unmarshal(r.result(s, "obey", `{"do":"context"}`).StructuredContent, &ada))
		r.check(json.Unmarshal(r.result(main, "obey", `{"do":"context"}`).StructuredContent, &other))
		r.equal([]string{ada.WorkspaceDir, ada.AgentID, ada.SessionKey, ada.MessageChannel, fmt.Sprint(ada.Sandboxed, other.Sandboxed)},
			workspace, "ada", "agent:ada:main", "irc", "true false")
		if ada.AgentDir == other.AgentDir {
			r.Errorf("two agents share %s", ada.AgentDir)
		}
		r.contains(r.result(s, "obey", `{"do":"config"}`).Text(), `"githubToken":"camel"`)
		r.refuses(r.host.Session(loader.SessionOptions{AgentID: "../x"}), "obey", "", loader.ErrInvalid, "no agent")
	})
}

func TestFactoriesRunOncePerSessionAndOnlyWhenNeeded(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Tools.Disabled = []string{"off"}
		r.open(r.plugin("a", "tool:one tool:two optional:off", nil))
		s := r.session("s")
		r.result(s, "one", "")
		r.result(r.session("s"), "one", "")
		r.equal(r.noted(), "a make one s")
		var names []string
		for _, tool := range must(s.Tools(r.Context())) {
			names = append(names, tool.Name+" "+tool.Description)
		}
		r.equal(names, "one Obeys.", "two Obeys.")
		r.equal(r.noted(), "a make one s", "a make two s")
		if s.End(); len(r.noted("release")) != 2 {
			r.Errorf("after the end: %q", r.noted())
		}
		r.result(s, "one", "")
		r.equal(r.noted("make one"), "a make one s", "a make one s")
	})
}

func TestAbsentToolsSayWhy(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Tools.Disabled = []string{"off"}
		r.config.Plugins["b"] = config.Plugin{Enabled: false}
		bad := r.plugin("c", "tool:misconfigured", nil)
		bad.Config = json.RawMessage(`{"mark": 7}`)
		s := r.open(r.plugin("a", "tool:needed tool:broken optional:off", settings{"fault": "fail:broken"}), r.plugin("b", "tool:asleep", nil), bad)
		r.result(s, "needed", "")
		r.refuses(s, "off", "", loader.ErrNotFound, "openclaw enable off")
		r.refuses(s, "asleep", "", loader.ErrNotFound, "openclaw enable b")
		r.refuses(s, "nothing", "", loader.ErrNotFound)
		r.refuses(s, "broken", "", loader.ErrUnavailable, "broken is out of order")
		r.refuses(s, "misconfigured", "", loader.ErrUnavailable, "plugin c", "mark")
		r.refuses(r.session("withhold"), "needed", "", loader.ErrNotFound, "does not offer")
		for _, tool := range must(s.DeclaredTools(r.Context())) {
			if (tool.Absent == "") != (tool.Name == "needed") {
				r.Errorf("%+v", tool)
			}
		}
	})
}

func TestArgumentsAndResultsAreChecked(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Limits.PayloadMiB = 1
		s := r.open(r.plugin("a", "tool:obey", nil))
		for _, args := range []string{`{"text":1}`, `[]`, `{"text":"a","text":"b"}`, `{"Text":"a"}`, `{"x":1,"X":2}`, `{`} {
			r.refuses(s, "obey", args, loader.ErrInvalid)
		}
		r.refuses(s, "obey", `{"text":"`+strings.Repeat("x", 1<<20)+`"}`, loader.ErrInvalid, "limits.payloadMiB")
		r.contains(r.result(s, "obey", `{"do":"repeat","text":"xy","times":600000}`).Text(), "limits.payloadMiB")
		r.answers(s, "obey", `{"do":"repeat","text":"xy","times":500000}`, strings.Repeat("xy", 500_000))
	})
}

func TestCancellationAndDeadlineReachTheTool(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.open(r.plugin("a", "tool:obey", nil))
		ctx, cancel := context.WithCancel(r.Context())
		ended := make(chan error)
		go func() {
			_, err := s.Call(ctx, "obey", []byte(`{"do":"wait"}`))
			ended <- err
		}()
		r.awaitNote("waiting")
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			r.Errorf("got %v", err)
		}
		r.awaitNote("cancelled")

		r.config = config.Scratch(r.TempDir())
		r.config.Limits.ToolTimeout, r.options.Config = 300*time.Millisecond, r.config
		r.refuses(r.open(r.plugin("a", "tool:obey", nil)), "obey", `{"do":"wait"}`, loader.ErrTimeout, "limits.toolTimeout")
	})
}

func TestSecretsAreMasked(t *testing.T) {
	bothWays(t, func(r *rig) {
		const secret = `hunter"2-secret`
		s := r.open(r.plugin("a", "tool:obey", settings{"token": secret}))
		said := r.result(s, "obey", `{"do":"leak"}`).Text() + string(must(json.Marshal(r.result(s, "obey", `{"do":"config"}`))))
		r.check(r.host.Close())
		said += r.log.String()
		if r.contains(said, "refused ", "using ", "token"); strings.Contains(said, "hunter") {
			r.Errorf("the secret is in %s", said)
		}
	})
}

func TestBindingIsExact(t *testing.T) {
	bothWays(t, func(r *rig) {
		p := r.plugin("a", "tool:kept tool:twice tool:unbound optional:lax hook:agent_end route:page service:job channel:chat", nil)
		p.Manifest.Name = "tool:kept tool:twice tool:twice tool:extra tool:lax hook:session_end route:door service:chore inbox:mail"
		err := runner.Check(r.Context(), runner.Spec{Manifest: p.Manifest, Register: p.Register, Executable: p.Executable, Unconfined: p.Unconfined})
		mismatch, ok := errors.AsType[*runner.BindError](err)
		if !ok {
			r.Fatalf("got %v", err)
		}
		var got []string
		for _, line := range mismatch.Mismatches {
			finding, _, _ := strings.Cut(line, ";")
			got = append(got, finding)
		}
		r.equal(got, "tool twice is bound twice", "tool unbound is declared but not bound", "tool extra is bound but not declared",
			"tool lax has optional: true in the manifest but Optional: false in the code",
			"channel chat is declared but not bound", "channel mail is bound but not declared",
			"hook agent_end is declared but not bound", "hook session_end is bound but not declared",
			"route page is declared but not bound", "route door is bound but not declared",
			"service job is declared but not bound", "service chore is bound but not declared")
		r.refuses(r.open(p), "kept", "", loader.ErrUnavailable, "tool unbound")
	})
}

func TestClashingNamesAreRefused(t *testing.T) {
	r := newRig(t)
	for _, entry := range []string{"tool:same", "channel:same"} {
		r.options.Plugins = []loader.Plugin{r.plugin("a", entry, nil), r.plugin("b", entry, nil)}
		_, err := loader.Open(r.options)
		r.contains(fmt.Sprint(err), "plugins a and b", "same")
	}
}

func TestSessionsAreBounded(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Limits.Sessions = 2
		r.open(r.plugin("a", "tool:obey", nil))
		for _, key := range []string{"first", "second", "first", "third"} {
			r.result(r.session(key), "obey", "")
		}
		r.awaitNote("release")
		r.equal(r.noted("release"), "a release obey second")
	})
}

func TestIdleSessionsEndAndThenTheirPlugin(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.config.Limits.SessionIdle = 20 * time.Millisecond
		p := r.plugin("a", "tool:obey hook:session_start hook:session_end", nil)
		r.result(r.open(p), "obey", "")
		r.eventually("the plugin ends", func() bool { return r.status("a").State == runner.StateIdle })
		r.equal(r.noted("session_"), "a session_start agent:main:main", "a session_end agent:main:main")
		r.equal(r.noted("release"), "a release obey agent:main:main")
	})
}
