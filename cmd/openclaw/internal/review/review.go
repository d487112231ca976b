// Package review says what a change means for those who call a plugin and for those who run it.
// Start at [Since], which reviews a git working tree, or at [Between].
//
// What it reviews is a stranger's. It evaluates manifests and parses Go, and builds and runs nothing;
// it reads every file through a tree or [schema.LoadIn], neither of which follows a link out of its root.
package review

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// Options apply to either kind of review.
type Options struct {
	// FailOn lists the classes of change that are errors.
	FailOn []diag.Class
	// Offline leaves a changed lock unchecked against its registries, and fetches no Go module.
	Offline bool
	// Fix, if set, has [Since] write the versions that the rule asks for. It is told of each.
	Fix func(note string)
	// PolicyFile, if set, is a YAML file whose policy the new manifests must keep within.
	PolicyFile string
	// Config gives the reviewer's own config, which says how to reach registries.
	// It is called only if one is needed.
	Config func() (*config.Config, error)
}

// A review gathers findings. Its methods may be called from several goroutines.
type review struct {
	Options
	// policy is what the new manifests are judged by.
	policy config.Policy
	// ref is the branch that the change will join, if there is one.
	ref string
	// imports gives [build.Imports] for a module's folder.
	imports func(module string) map[string][]string

	mu       sync.Mutex
	findings diag.List
	plugins  map[string]diag.Plugin
	bumps    []bump
}

func newReview(ctx context.Context, ref string, options Options) *review {
	imports := memo(func(module string) map[string][]string { return build.Imports(ctx, module, options.Offline) })
	return &review{Options: options, ref: ref, imports: imports, plugins: map[string]diag.Plugin{}}
}

func (r *review) add(findings ...diag.Diagnostic) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.findings = append(r.findings, findings...)
}

// change reports a change, which only FailOn makes an error.
func (r *review) change(rule diff.Rule, plugin string, at diag.Position, format string, args ...any) {
	r.add(rule.Change(nil, format, args...).Diagnostic(plugin, at))
}

// problem reports something that is wrong, as opposed to changed.
func (r *review) problem(severity diag.Severity, rule diff.Rule, plugin string, at diag.Position, message diag.Prose, fix string) {
	r.add(diag.Diagnostic{Position: at, Rule: rule.ID, Severity: severity, Plugin: plugin,
		Message: message.String(), Prose: message, Fix: fix})
}

// noteVersions records a plugin's versions for the heading of its section. Those of a manifest outrank a lock's.
func (r *review) noteVersions(p diag.Plugin) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if noted := r.plugins[p.ID]; noted.Before == noted.After && (noted.ID == "" || p.Before != p.After) {
		r.plugins[p.ID] = p
	}
}

// each calls do for every item, on all cores, until ctx ends.
func each[T any](ctx context.Context, items []T, do func(T)) {
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for first := range min(workers, len(items)) {
		group.Go(func() {
			for i := first; i < len(items) && ctx.Err() == nil; i += workers {
				do(items[i])
			}
		})
	}
	group.Wait()
}

// keysOf lists, sorted, the keys that any of the maps has.
func keysOf[V any](all ...map[string]V) (keys []string) {
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// memo remembers what f gives for each name. Goroutines may share the result.
func memo[T any](f func(string) T) func(string) T {
	var known sync.Map
	return func(name string) T {
		once, found := known.Load(name)
		if !found {
			once, _ = known.LoadOrStore(name, sync.OnceValue(func() T { return f(name) }))
		}
		return once.(func() T)()
	}
}
