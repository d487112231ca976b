package review

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// An installation is one side's config and lock. A file that is missing or cannot be read stands as an empty one.
type installation struct {
	tree                 *tree
	configName, lockName string
	config               *config.Config
	lock                 *lock.File
	// The texts are as read, and the problems say why a file is not valid.
	configText, lockText         []byte
	configProblems, lockProblems diag.List

	lockLines map[string]int
}

func readInstallation(t *tree, configName, lockName string) *installation {
	in := &installation{tree: t, configName: configName, lockName: lockName}
	read := func(name string) ([]byte, error) {
		data, err := t.read(name)
		if errors.Is(err, fs.ErrNotExist) && !t.has(name) {
			return nil, nil
		}
		return data, err
	}
	var err error
	if in.configText, err = read(configName); err == nil {
		in.config, err = config.Parse(t.show(configName), in.configText)
	}
	if err != nil {
		in.configProblems = asFindings(err, t.show(configName))
	}
	if in.config == nil {
		in.config, _ = config.Parse(t.show(configName), nil)
	}
	if in.lockText, err = read(lockName); err == nil {
		in.lock, err = lock.Parse(t.show(lockName), in.lockText)
	}
	if err != nil {
		in.lockProblems = asFindings(err, t.show(lockName))
		in.lock, _ = lock.Parse("", nil)
	}
	// A host would settle it too, so this is the lock that would run.
	in.lock.ResolvePending(in.config)
	return in
}

// lockAt is the line of a key in a plugin's lock entry, or of the nearest one above it.
func (in *installation) lockAt(id string, keys ...string) diag.Position {
	if in.lockLines == nil {
		in.lockLines = map[string]int{}
		tokens := jsontext.NewDecoder(bytes.NewReader(in.lockText))
		for line, counted := 1, int64(0); ; {
			if _, err := tokens.ReadToken(); err != nil {
				break
			}
			line += bytes.Count(in.lockText[counted:tokens.InputOffset()], []byte("\n"))
			counted = tokens.InputOffset()
			if pointer := string(tokens.StackPointer()); in.lockLines[pointer] == 0 {
				in.lockLines[pointer] = line
			}
		}
	}
	at := in.tree.top(in.lockName)
	pointer := jsontext.Pointer("/plugins")
	for _, key := range append([]string{id}, keys...) {
		pointer = pointer.AppendToken(key)
		at.Line = max(at.Line, in.lockLines[string(pointer)])
	}
	return at
}

// guards reports whether the lock gives a plugin a blocking hook.
func (in *installation) guards(id string) bool {
	for name := range in.lock.Plugins[id].Grants.Hooks {
		if name.Blocking() {
			return true
		}
	}
	return false
}

// beside gives the name of a path that the config holds, and false if it leads out of the tree.
func (in *installation) beside(written string) (string, bool) {
	name := path.Join(path.Dir(in.configName), written)
	return name, fs.ValidPath(name) && !path.IsAbs(written) && !strings.HasPrefix(written, "~")
}

// installationsIn gives, without their extensions, each openclaw.yaml and each lock in the scope.
func installationsIn(w *worktree, scope []string) []string {
	stems := map[string]bool{}
	for _, files := range []map[string]blob{w.base.files, w.headFiles} {
		for name := range files {
			if extension := path.Ext(name); extension == ".lock" || extension == ".yaml" || extension == ".yml" {
				stem := strings.TrimSuffix(name, extension)
				if (extension == ".lock" || path.Base(stem) == "openclaw") && slices.ContainsFunc(scope, func(top string) bool {
					return searched(path.Dir(name), top) || strings.TrimSuffix(top, path.Ext(top)) == stem
				}) {
					stems[stem] = true
				}
			}
		}
	}
	return keysOf(stems)
}

// worktreeInstallations reviews each openclaw.yaml and openclaw.lock, and each config
// under another name that has one of our locks beside it.
func (r *review) worktreeInstallations(ctx context.Context, w *worktree, stems []string) error {
	for _, stem := range stems {
		before, after := readInstallation(w.base.tree, configName(w.base.tree, stem), stem+".lock"), readInstallation(w.head, configName(w.head, stem), stem+".lock")
		if path.Base(stem) != "openclaw" && len(before.lock.Plugins)+len(after.lock.Plugins) == 0 {
			continue
		}
		r.configs(before, after)
		inForce := readInstallation(w.target.tree, configName(w.target.tree, stem), "")
		r.checkInstallation(inForce.config.Policy, before, after)
		if err := r.locks(ctx, before, after); err != nil {
			return err
		}
	}
	return nil
}

func configName(t *tree, stem string) string {
	if !t.has(stem+".yaml") && t.has(stem+".yml") {
		return stem + ".yml"
	}
	return stem + ".yaml"
}

// comparable reports a file's problems, if it has changed, and whether to go on and compare it.
func (r *review) comparable(changed bool, before, after diag.List, at diag.Position) bool {
	if changed || len(before) == 0 {
		r.add(after...)
	}
	if len(before) > 0 && len(after) == 0 {
		r.problem(diag.Warning, baseInvalid, "", at,
			diag.Sayf("the old file is not valid, so what could not be read of it counts as new: %s", before[0]), "")
	}
	return len(after) == 0
}
