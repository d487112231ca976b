package loader_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
)

func (r *rig) hook(id string, name schema.HookName, priority int, own settings, tools ...string) loader.Plugin {
	p := r.plugin(id, "hook:"+string(name), own)
	hook := p.Manifest.Hooks[name]
	hook.Priority, hook.Tools = priority, tools
	p.Manifest.Hooks[name] = hook
	return p
}

func TestRewritesChainByPriorityThenID(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.open(r.plugin("a", "tool:obey tool:other", nil),
			r.hook("rewriter-a", schema.BeforeToolCall, 0, settings{"mark": "2"}),
			r.hook("rewriter-b", schema.BeforeToolCall, 0, settings{"mark": "3"}, "ob*"),
			r.hook("rewriter-c", schema.BeforeToolCall, 5, settings{"mark": "1"}))
		r.answers(s, "obey", `{"text":"0"}`, `{"text":"0123","times":2}`)
		r.answers(s, "other", `{"text":"0"}`, `{"text":"012","times":2}`)
	})
}

func TestNoRewriteGetsPastAGuard(t *testing.T) {
	bothWays(t, func(r *rig) {
		for _, priority := range []int{-100, 0, 100} {
			for mark, kind := range map[string]error{
				"forbidden":                          loader.ErrBlocked,
				`{"text":"f\u006frbidden"}`:          loader.ErrBlocked,
				`{"text":"fine","text":"forbidden"}`: loader.ErrBlocked,
				`{"text":"fine","TEXT":"forbidden"}`: loader.ErrBlocked,
				`{"Text":"forbidden"}`:               loader.ErrInvalid,
				`{"text":7}`:                         loader.ErrInvalid,
			} {
				s := r.open(r.plugin("a", "tool:obey", nil), r.hook("guard", schema.BeforeToolCall, 0, settings{"mark": "forbidden"}),
					r.hook("rewriter", schema.BeforeToolCall, priority, settings{"mark": mark}))
				r.refuses(s, "obey", `{"text":"fine"}`, kind)
				r.check(r.host.Close())
			}
		}
	})
}

func TestAGuardNeverVanishesSilently(t *testing.T) {
	bothWays(t, func(r *rig) {
		slow := r.hook("slow", schema.BeforeToolCall, 0, settings{"fault": "hang:before_tool_call"})
		slow.Manifest.Hooks[schema.BeforeToolCall] = schema.Hook{May: schema.MayBlock, Tools: []string{"t2"}, Timeout: "50ms"}
		misconfigured := r.hook("misconfigured", schema.BeforeToolCall, 0, nil, "t3")
		misconfigured.Config = json.RawMessage(`{"mark": 7}`)
		overreaching := r.hook("rewriter", schema.BeforeToolCall, 0, nil)
		overreaching.Manifest.Hooks[schema.BeforeToolCall] = schema.Hook{May: schema.MayBlock, Tools: []string{"t4"}}
		s := r.open(r.plugin("a", "tool:t0 tool:t1 tool:t2 tool:t3 tool:t4", nil), slow, misconfigured, overreaching,
			r.hook("guard", schema.BeforeToolCall, 0, settings{"mark": "no"}, "t0"),
			r.hook("failing", schema.BeforeToolCall, 0, settings{"fault": "fail:before_tool_call"}, "t1"))
		r.answers(s, "t0", `{"text":"yes"}`, `{"text":"yes","times":2}`)
		r.refuses(s, "t0", `{"text":"no"}`, loader.ErrBlocked, "plugin guard blocked t0: it says no")
		r.refuses(s, "t1", "", loader.ErrBlocked, "plugin failing", "out of order")
		r.refuses(s, "t2", "", loader.ErrBlocked, "plugin slow", "timed out after 50ms")
		r.refuses(s, "t3", "", loader.ErrBlocked, "plugin misconfigured", "mark")
		r.refuses(s, "t4", "", loader.ErrBlocked, "tried to rewrite")
		r.contains(fmt.Sprint(r.host.Ready(r.Context())), "plugin misconfigured cannot run")
	})
}

func TestObserversSeeEveryCallInOrder(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.open(r.plugin("a", "tool:obey tool:other", nil),
			r.hook("watcher", schema.AfterToolCall, 0, nil, "obey"),
			r.hook("failing", schema.AfterToolCall, 1, settings{"fault": "fail:after_tool_call"}))
		var want []string
		for i := range 50 {
			r.result(s, "obey", fmt.Sprintf(`{"do":"repeat","text":"%d","times":1}`, i))
			r.result(s, "other", "")
			want = append(want, fmt.Sprint("watcher after_tool_call obey ", i))
		}
		r.check(r.host.Close())
		r.equal(r.noted("watcher"), want...)
		r.contains(r.log.String(), "hook failed", "plugin=failing")
	})
}

func TestAHungObserverHoldsUpNoCall(t *testing.T) {
	bothWays(t, func(r *rig) {
		stuck := r.hook("stuck", schema.AfterToolCall, 1, settings{"fault": "hang:after_tool_call"})
		r.config.Limits.HookTimeout = time.Hour
		s := r.open(r.plugin("a", "tool:obey", nil), stuck, r.hook("watcher", schema.AfterToolCall, 0, nil))
		r.result(s, "obey", "")
		r.awaitNote("watcher after_tool_call")
		r.awaitNote("stuck after_tool_call")
		ctx, cancel := context.WithCancel(r.Context())
		cancel()
		if err := r.host.Shutdown(ctx); !errors.Is(err, context.Canceled) {
			r.Errorf("a shutdown that was cut short gave %v", err)
		}
	})
}

func TestASlowEventCostsTheOthersOfItsBatchNothing(t *testing.T) {
	bothWays(t, func(r *rig) {
		slow := r.hook("slow", schema.AfterToolCall, 0, settings{"fault": "hang:after_tool_call"})
		slow.Manifest.Hooks[schema.AfterToolCall] = schema.Hook{Timeout: "30ms"}
		s := r.open(r.plugin("a", "tool:obey", nil), slow)
		var want []string
		for i := range 10 {
			r.result(s, "obey", fmt.Sprintf(`{"text":"%d"}`, i))
			want = append(want, fmt.Sprintf(`slow after_tool_call obey {"text":"%d","times":2}`, i))
		}
		r.check(r.host.Settle(r.Context()))
		r.equal(r.noted("slow"), want...)
		r.contains(r.log.String(), "deadline exceeded")
	})
}

func TestAnEventThatHangsOrEndsItsObserverIsTheOnlyOneLost(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"stall the observer", "end the observer"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			unlock := must(sdk.LockFile(t.Context(), r.journal+".lock"))
			defer unlock()
			watcher := r.hook("watcher", schema.AfterToolCall, 0, nil)
			watcher.Manifest.Hooks[schema.AfterToolCall] = schema.Hook{Timeout: "100ms"}
			s := r.open(r.plugin("a", "tool:obey", nil), watcher)
			var want []string
			for i := range 50 {
				text := fmt.Sprint(i)
				if i == 5 {
					text = fault
				} else {
					want = append(want, "watcher after_tool_call obey "+text)
				}
				r.result(s, "obey", fmt.Sprintf(`{"do":"repeat","text":%q,"times":1}`, text))
			}
			r.check(r.host.Settle(t.Context()))
			seen := r.noted("watcher")
			if fault == "end the observer" {
				// A process that has ended cannot say how far it had come.
				slices.Sort(seen)
				slices.Sort(want)
				seen = slices.Compact(seen)
			}
			r.equal(seen, want...)
		})
	}
}

func TestATimeoutNamesTheLimitThatCapsTheHook(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.compiledIn, r.config.Limits.HookTimeout = true, 50*time.Millisecond
	slow := r.hook("slow", schema.BeforeToolCall, 0, settings{"fault": "hang:before_tool_call"})
	slow.Manifest.Hooks[schema.BeforeToolCall] = schema.Hook{May: schema.MayBlock, Timeout: "5m"}
	r.refuses(r.open(r.plugin("a", "tool:obey", nil), slow), "obey", "", loader.ErrBlocked, "after 50ms", "limits.hookTimeout caps the 5m0s")
}

func TestLargeEventsWaitForAnObserverThatIsOnlySlow(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.compiledIn, r.config.Limits.HookTimeout = true, time.Minute
	unlock := must(sdk.LockFile(t.Context(), r.journal+".lock"))
	s := r.open(r.plugin("a", "tool:obey", nil), r.hook("watcher", schema.AfterToolCall, 0, nil))
	r.result(s, "obey", `{"do":"repeat","text":"stall the observer","times":1}`)
	large := `{"do":"version","text":"` + strings.Repeat("x", 15<<20) + `"}`
	for range 4 {
		r.result(s, "obey", large)
	}
	// The queue is full by now, and stays so for longer than a small event would wait.
	time.AfterFunc(2*time.Second, unlock)
	r.result(s, "obey", large)
	r.check(r.host.Settle(t.Context()))
	if seen := r.noted("watcher"); len(seen) != 5 {
		t.Errorf("it saw %v", seen)
	}
}
