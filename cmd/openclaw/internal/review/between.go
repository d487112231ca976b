package review

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/loader/install"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// A side is one argument of [Between].
type side struct {
	// tree is nil for a registry reference.
	tree    *tree
	root    *os.Root
	plugins []*plugin
	// config and lock name those files, which need not exist. One of them is all that is reviewed if only is set.
	config, lock, only string
	// catalog is set for a folder of plugins, as opposed to the folder of one.
	catalog bool
}

// Between reviews the change from prev to next. Each is a manifest, a folder or a registry
// reference, of which only the manifest is fetched; or both are locks, or both configs.
func Between(ctx context.Context, prev, next string, options Options) (diag.Report, error) {
	r := newReview(ctx, "", options)
	if err := r.usePolicyFile(); err != nil {
		return diag.Report{}, err
	}
	var before, after side
	defer before.close()
	defer after.close()
	if err := errors.Join(r.open(ctx, &before, prev), r.open(ctx, &after, next)); err != nil {
		return diag.Report{}, err
	}
	if before.kind() != after.kind() {
		return diag.Report{}, fmt.Errorf("%s is %s and %s is %s; give two of a kind", prev, before.kind(), next, after.kind())
	}
	each(ctx, slices.Concat(before.plugins, after.plugins), func(p *plugin) {
		if p.tree != nil {
			p.load(p.tree)
		}
	})
	// With no history to excuse it, an old manifest that is not valid is as much an error as a new one.
	for _, p := range before.plugins {
		r.add(p.problems...)
	}
	if len(before.plugins) == 1 && len(after.plugins) == 1 && !after.catalog {
		r.compare(pair{prev: before.plugins[0], next: after.plugins[0]})
	} else {
		each(ctx, pairUp(before.plugins, after.plugins), r.compare)
	}
	r.checkPolicy(after.plugins)
	if after.catalog {
		r.folder(after.plugins)
	}
	if before.config != "" && after.config != "" {
		old, now := readInstallation(before.tree, before.config, before.lock), readInstallation(after.tree, after.config, after.lock)
		r.checkInstallation(old.config.Policy, old, now)
		if after.only != after.lock {
			r.configs(old, now)
		}
		if after.only != after.config {
			if err := r.locks(ctx, old, now); err != nil {
				return diag.Report{}, err
			}
		}
	}
	return r.report(ctx)
}

func (s *side) kind() string {
	switch s.only {
	case "":
		return "a plugin"
	case s.lock:
		return "a lock"
	}
	return "a config"
}

func (s *side) close() {
	if s.root != nil {
		_ = s.root.Close()
	}
}

func (r *review) open(ctx context.Context, s *side, given string) error {
	info, err := os.Stat(given)
	if err == nil {
		return s.openPath(given, info.IsDir())
	}
	ref, refErr := registry.ParseReference(given)
	if ref.Kind == registry.Source || slices.Contains([]string{".cue", ".json", ".yaml", ".yml", ".lock"}, filepath.Ext(given)) {
		return fmt.Errorf("%s: %w", given, errors.Unwrap(err))
	}
	if refErr != nil {
		return fmt.Errorf("%s is no file or folder, and no reference: %w", given, refErr)
	}
	if r.Offline && ref.Kind == registry.Remote {
		return fmt.Errorf("%s is in a registry; leave out --offline", given)
	}
	cfg, err := r.Config()
	if err != nil {
		return err
	}
	client := registry.NewClient(install.RegistryOptions(cfg))
	defer client.Close()
	repository, err := client.Open(ref)
	if err != nil {
		return err
	}
	release, err := repository.Fetch(ctx, ref)
	if err != nil {
		return fmt.Errorf("%s is no file or folder, and cannot be fetched: %w", given, err)
	}
	s.plugins = []*plugin{{file: given, manifest: release.Manifest}}
	return nil
}

func (s *side) openPath(given string, isFolder bool) error {
	dir, file := given, ""
	if !isFolder {
		dir, file = filepath.Split(given)
	}
	full, err := filepath.Abs(dir)
	if err == nil {
		full, err = filepath.EvalSymlinks(full)
	}
	if err == nil {
		s.root, err = os.OpenRoot(projectAround(full))
	}
	if err != nil {
		return err
	}
	s.tree = diskTree(s.root)
	inside, _ := s.tree.name(full)
	s.tree.show = func(name string) string {
		relative, _ := filepath.Rel(full, s.tree.path(name))
		return filepath.Join(dir, relative)
	}
	name := path.Join(inside, file)
	stem := strings.TrimSuffix(name, path.Ext(name))
	switch extension := strings.ToLower(path.Ext(file)); {
	case isFolder:
		s.config, s.lock = path.Join(inside, "openclaw.yaml"), path.Join(inside, "openclaw.lock")
		return s.findPlugins(given, full)
	case extension == ".yaml" || extension == ".yml":
		s.config, s.lock, s.only = name, stem+".lock", name
	case extension == ".lock":
		s.config, s.lock, s.only = stem+".yaml", name, name
	default:
		s.plugins = []*plugin{{tree: s.tree, file: name}}
	}
	return nil
}

func (s *side) findPlugins(given, full string) error {
	files, err := schema.Find(full)
	if err != nil {
		return err
	}
	if len(files) == 0 && !s.tree.has(s.config) && !s.tree.has(s.lock) {
		return fmt.Errorf("%w in or below %s, and no openclaw.yaml in it", schema.ErrNoManifest, given)
	}
	code := newGoTree(s.tree)
	for _, file := range files {
		name, _ := s.tree.name(file)
		s.plugins = append(s.plugins, &plugin{tree: s.tree, file: name, code: code})
		s.catalog = s.catalog || filepath.Dir(file) != full
	}
	return nil
}

// projectAround finds the folder whose files count as part of what lies in dir: its git working tree
// or, outside one, the CUE or Go module that it is in.
func projectAround(dir string) string {
	nearest := func(marker string) string {
		for at := dir; ; at = filepath.Dir(at) {
			if _, err := os.Lstat(filepath.Join(at, marker)); err == nil {
				return at
			}
			if at == filepath.Dir(at) {
				return ""
			}
		}
	}
	if top := nearest(".git"); top != "" {
		return top
	}
	project := dir
	for _, marker := range []string{"cue.mod", "go.mod"} {
		if top := nearest(marker); top != "" && len(top) < len(project) {
			project = top
		}
	}
	return project
}
