package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Since reviews the working tree around the current folder against the commit at which it left ref.
// With paths, it reviews only the plugins, configs and locks at or below them.
// Positions are relative to the root of the repository.
func Since(ctx context.Context, ref string, paths []string, options Options) (diag.Report, error) {
	w, err := openWorktree(ctx, ref)
	if err != nil {
		return diag.Report{}, err
	}
	r := newReview(ctx, ref, options)
	scope, err := w.scope(paths)
	if err == nil {
		err = w.loadTarget(ctx)
	}
	if err == nil {
		err = r.useBasePolicy(w)
	}
	if err == nil {
		before, after := manifestsIn(w.base.tree, w.base.files, scope), manifestsIn(w.head, w.headFiles, scope)
		stems := installationsIn(w, scope)
		err = errors.Join(r.worktreePlugins(ctx, w, scope, before, after), r.worktreeInstallations(ctx, w, stems))
		r.submodules(w, scope, keysOf(after))
		// "No changes" would be false comfort for a path such as a shared definition, or one Go file.
		if len(paths) > 0 && len(before)+len(after)+len(stems)+len(r.findings) == 0 {
			err = fmt.Errorf("there is no manifest, config or lock at or below %s; give the folders of plugins, or no path to review them all", strings.Join(paths, " or "))
		}
	}
	wrote := false
	if err == nil && ctx.Err() == nil && options.Fix != nil {
		wrote, err = r.writeVersions()
	}
	if err = errors.Join(err, w.close()); err != nil {
		return diag.Report{}, err
	}
	if wrote {
		options.Fix = nil
		return Since(ctx, ref, paths, options)
	}
	return r.report(ctx)
}

// worktreePlugins evaluates every manifest of the working tree, and at the base those that the change reaches.
func (r *review) worktreePlugins(ctx context.Context, w *worktree, scope []string, before, after map[string]string) error {
	code := newGoTree(w.head)
	var all, prev, next []*plugin
	for _, dir := range keysOf(after) {
		all = append(all, &plugin{tree: w.head, file: after[dir], code: code})
	}
	each(ctx, all, func(p *plugin) { p.load(w.head) })

	// An import or an embed pattern can also lose a file, or be led elsewhere by a link.
	rerouted := slices.ContainsFunc(w.changed, func(name string) bool { return !w.head.has(name) || w.isLink(name) })
	touchesCode := code.touched(w.changed)
	untouched, skipped := map[string]bool{}, map[string]bool{}
	for _, p := range all {
		sameFile := before[p.dir()] == p.file && !w.hasChanged(p.file) && !w.hasChanged(path.Join(p.dir(), schema.JSONFile))
		p.unedited = sameFile && !slices.ContainsFunc(p.files, w.hasChanged) && (len(p.files) <= 1 || !rerouted)
		untouched[p.dir()] = p.unedited && !touchesCode(p.dir()) && p.goEntry() == ""
		if skipped[p.dir()] = untouched[p.dir()] && p.manifest != nil; !skipped[p.dir()] {
			next = append(next, p)
		}
	}
	for _, dir := range keysOf(before) {
		if !skipped[dir] {
			prev = append(prev, &plugin{tree: w.base.tree, file: before[dir]})
		}
	}
	if err := w.base.evaluate(ctx, prev); err != nil {
		return err
	}
	// A manifest that was invalid already, and is left alone, is no fault of this change.
	pairs := slices.DeleteFunc(pairUp(prev, next), func(p pair) bool {
		return p.prev != nil && p.next != nil && p.prev.manifest == nil && p.next.manifest == nil && untouched[p.next.dir()]
	})
	if err := w.findAtTip(ctx, pairs, scope); err != nil {
		return err
	}
	each(ctx, pairs, r.compare)
	r.checkPolicy(next)
	// A clash is blamed on a manifest that was edited, if there is one.
	edited := slices.DeleteFunc(slices.Clone(all), func(p *plugin) bool { return p.unedited })
	r.folder(append(edited, slices.DeleteFunc(all, func(p *plugin) bool { return !p.unedited })...))
	return nil
}

// findAtTip gives each pair its plugin at the tip of the branch that the change will join.
func (w *worktree) findAtTip(ctx context.Context, pairs []pair, scope []string) error {
	if len(pairs) == 0 || w.tip == "" {
		return nil
	}
	tip, dirs := w.target, map[string]bool{}
	for _, p := range pairs {
		dirs[cmp.Or(p.prev, p.next).dir()] = true
	}
	// A plugin is where it was at the base, or in a manifest that is new since then.
	var plugins []*plugin
	for dir, file := range manifestsIn(tip.tree, tip.files, append(slices.Clip(scope), ".")) {
		if dirs[dir] || !w.base.has(file) {
			plugins = append(plugins, &plugin{tree: tip.tree, file: file})
		}
	}
	if err := tip.evaluate(ctx, plugins); err != nil {
		return err
	}
	for i, p := range pairs {
		for _, there := range plugins {
			if there.manifest != nil && p.next != nil && p.next.manifest != nil && there.manifest.ID == p.next.manifest.ID {
				pairs[i].tip = there
			}
		}
	}
	return nil
}

// submodules warns of each changed one that may hold a plugin of the scope, or code that one imports.
func (r *review) submodules(w *worktree, scope, plugins []string) {
	code := newGoTree(w.head)
	for _, name := range w.submodules {
		imports := func(plugin string) bool {
			return slices.ContainsFunc(keysOf(code.packages(plugin, "")), func(dir string) bool { return within(dir, name) })
		}
		if slices.ContainsFunc(scope, func(top string) bool { return searched(name, top) }) || slices.ContainsFunc(plugins, imports) {
			r.problem(diag.Warning, notReviewed, "", w.head.top(name), "this submodule has changed, and what it holds is not reviewed",
				"run review within it, and give each plugin that uses its code a new version")
		}
	}
}

// manifestsIn gives, by folder, the manifests that [schema.Find] would find in the scope.
func manifestsIn(t *tree, files map[string]blob, scope []string) map[string]string {
	found := map[string]string{}
	for name := range files {
		dir := path.Dir(name)
		if !isManifest(name) || path.Base(name) == schema.JSONFile && t.has(path.Join(dir, schema.CUEFile)) {
			continue
		}
		if slices.ContainsFunc(scope, func(top string) bool {
			// A plugin stays in scope when its manifest goes from JSON to CUE.
			return isManifest(top) && path.Dir(top) == dir || searched(dir, top)
		}) {
			found[dir] = name
		}
	}
	return found
}

func isManifest(name string) bool {
	base := path.Base(name)
	return base == schema.CUEFile || base == schema.JSONFile
}

// searched reports whether a search from top comes to dir.
func searched(dir, top string) bool {
	if !within(dir, top) {
		return false
	}
	for ; dir != top; dir = path.Dir(dir) {
		if name := path.Base(dir); strings.HasPrefix(name, ".") || slices.Contains([]string{"cue.mod", "node_modules", "testdata", "vendor"}, name) {
			return false
		}
	}
	return true
}
