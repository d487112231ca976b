package loader_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/internal/hosttest"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
)

func (r *rig) version(n int, entries string) loader.Plugin {
	p := r.plugin("a", entries, nil)
	p.Manifest.Version = fmt.Sprint("1.0.", n)
	return p
}

func TestHotUpdatesFailNoCallAndNeverRunAServiceTwice(t *testing.T) {
	leavesNothing(t)
	r := newRig(t)
	const entries = "tool:obey hook:before_tool_call service:x"
	s := r.open(r.version(0, entries), r.plugin("b", "tool:other", nil))
	r.check(r.host.Start(loader.StartOptions{}))
	r.result(s, "other", "")
	bystander := r.status("b").PID
	want := []string{"a start x 1.0.0"}
	r.underLoad("obey", func() {
		for n := 1; n <= 100; n++ {
			r.check(r.host.Replace(t.Context(), r.version(n, entries)))
			r.answers(s, "obey", `{"do":"version"}`, fmt.Sprint("1.0.", n))
			want = append(want, fmt.Sprint("a stop x 1.0.", n-1), fmt.Sprint("a start x 1.0.", n))
		}
	})
	r.equal(r.noted(" x "), want...)
	if r.status("b").PID != bystander {
		t.Error("a plugin that did not change was restarted")
	}
}

func TestACallInFlightFinishesOnTheOldVersion(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.open(r.version(0, "tool:obey"))
		unlock := must(sdk.LockFile(r.Context(), r.journal+".lock"))
		answer := make(chan string)
		go func() {
			result, err := s.Call(r.Context(), "obey", []byte(`{"do":"await"}`))
			answer <- fmt.Sprint(result.Text(), err)
		}()
		r.awaitNote("waiting")
		var reloads []bool
		r.host.OnReload(func(toolsChanged bool) { reloads = append(reloads, toolsChanged) })
		r.check(r.host.Reload(r.Context())) // changes nothing
		r.check(r.host.Replace(r.Context(), r.version(1, "tool:obey")))
		r.answers(s, "obey", `{"do":"version"}`, "1.0.1")
		unlock()
		r.equal([]string{<-answer, fmt.Sprint(reloads)}, "1.0.0<nil>", "[false true]")
	})
}

func TestAVersionThatDoesNotBindLeavesTheOldServing(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.open(r.version(0, "tool:obey service:x"))
		r.check(r.host.Start(loader.StartOptions{}))
		broken := r.version(1, "tool:obey service:x")
		broken.Manifest.Name = "tool:obey"
		r.contains(fmt.Sprint(r.host.Replace(r.Context(), broken)), "still serving a 1.0.0", "service x is declared but not bound")
		r.answers(s, "obey", `{"do":"version"}`, "1.0.0")
		r.equal(r.noted(" x "), "a start x 1.0.0")
	})
}

func TestAFailedReloadKeepsNoAccessThatWasTakenAway(t *testing.T) {
	t.Parallel()
	const before = "agents: {main: {workspace: DIR/work}, ops: {workspace: DIR/ops}}\n" +
		"plugins: {entries: {a: {config: {mark: fine, folder: DIR/out, url: example.com, token: hunter2}}}}\n"
	for name, c := range map[string]struct {
		from, to string
		stays    bool
	}{
		"nothing":              {"", "", true},
		"a workspace added":    {"ops:", "more: {}, ops:", true},
		"a workspace":          {", ops: {workspace: DIR/ops}", "", false},
		"a path":               {"DIR/out", "DIR/elsewhere", false},
		"a host":               {"url: example.com, ", "", false},
		"a secret":             {", token: hunter2", "", false},
		"a secret in a folder": {"plugins:", "gateway: {token: '${file:DIR/out/token}'}\nplugins:", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			r := hosttest.New(t, strings.ReplaceAll(before, "DIR", dir))
			p := loader.Plugin{Manifest: hosttest.Manifest("a", "tool:obey"), Executable: program, Unconfined: !sandbox.Support().Available}
			if p.Unconfined && name == "a secret in a folder" {
				t.Skip("no sandbox")
			}
			p.Manifest.Permissions.Workspace, p.Manifest.Permissions.Network = schema.AccessWrite, []string{"${config.url}"}
			r.Open(p)
			call := func() error {
				_, err := r.Host.Session(loader.SessionOptions{}).Call(t.Context(), "obey", nil)
				return err
			}
			r.Check(call())

			// The mark must be a string, so nothing can start with this config.
			after := strings.NewReplacer("DIR", dir, "fine", "[]").Replace(strings.Replace(before, c.from, c.to, 1))
			r.Check(os.WriteFile(r.Host.Config().File, []byte(after), 0o600))
			r.Has(fmt.Sprint(r.Host.Reload(t.Context())), "config.mark")
			if err := call(); (err == nil) != c.stays {
				t.Errorf("afterwards a call gave: %v", err)
			}
		})
	}
}

func TestTheOldVersionTakesTheNewConfigIfTheNewVersionFails(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.open(r.plugin("a", "tool:obey", settings{"token": "hunter2", "mark": " old"}))
		r.answers(s, "obey", `{"do":"version"}`, "1.0.0 old")
		broken := r.plugin("a", "tool:obey", settings{"token": "swordfish", "mark": " new"})
		broken.Manifest.Version, broken.Manifest.Name = "2.0.0", "nothing"
		r.contains(fmt.Sprint(r.host.Replace(r.Context(), broken)), "still serving a 1.0.0")
		r.answers(s, "obey", `{"do":"version"}`, "1.0.0 new")
		r.contains(r.status("a").LastError, "not bound")
	})
}

func TestAProcessIsReplacedWhenItsGrantedFileIs(t *testing.T) {
	t.Parallel()
	if !sandbox.Support().Available {
		t.Skip("no sandbox")
	}
	r := newRig(t)
	r.journal = filepath.Join(t.TempDir(), "journal.log")
	r.open(r.plugin("a", "tool:obey", settings{"folder": r.journal}))
	ctx, stop := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	reloads := make(chan bool, 10)
	r.host.OnReload(func(changed bool) { reloads <- changed })
	watching.Go(func() { r.host.Watch(ctx) })
	<-reloads // the one that Watch begins with

	r.result(r.session("before"), "obey", "")
	first := r.status("a").PID
	r.check(os.Rename(r.journal, r.journal+".1"))
	r.eventually("a new process", func() bool { return r.status("a").PID != first })
	r.result(r.session("after"), "obey", "")
	r.equal(r.noted("make"), "a make obey after")
}

func TestABacklogOfEventsDoesNotKeepAReplacedPlugin(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.config.Limits.ToolTimeout = 2 * time.Second
	slow := r.plugin("watcher", "hook:after_tool_call", settings{"fault": "hang:after_tool_call"})
	slow.Manifest.Hooks[schema.AfterToolCall] = schema.Hook{Timeout: "1s"}
	s := r.open(r.plugin("a", "tool:obey", nil), slow)
	for range 100 {
		r.result(s, "obey", "")
	}
	r.check(r.host.Replace(r.Context(), r.plugin("watcher", "hook:after_tool_call", nil)))
	r.eventually("the backlog to go", func() bool { return strings.Contains(r.log.String(), "missed events") })
}
