package review

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema/diag"
)

var (
	// Package config reports this rule itself.
	_              = rule("policy", "", "Error: a manifest, config or lock exceeds the policy of the base, or of `--policy`.")
	policyLoosened = rule("policy-loosened", diag.Permission, "`policy` allows something that it did not.")
)

// usePolicyFile takes the policy for manifests from PolicyFile, as it is on disk.
func (r *review) usePolicyFile() (err error) {
	if r.PolicyFile != "" {
		r.policy, err = config.LoadPolicy(r.PolicyFile)
	}
	return err
}

// useBasePolicy takes the policy for manifests from the tip of the base branch, so that a change can neither loosen
// the rules that judge it nor escape them by starting at an old commit.
// The file is PolicyFile, or else the openclaw.yaml at the top of the repository.
func (r *review) useBasePolicy(w *worktree) error {
	if r.PolicyFile == "" {
		r.policy = readInstallation(w.target.tree, "openclaw.yaml", "").config.Policy
		return nil
	}
	name := nameInRepository(w, r.PolicyFile)
	if _, err := w.target.resolve(name); name == "" || errors.Is(err, fs.ErrNotExist) {
		return r.usePolicyFile()
	}
	inForce := readInstallation(w.target.tree, name, "")
	if len(inForce.configProblems) > 0 {
		return fmt.Errorf("the policy of the base is not valid: %w", inForce.configProblems)
	}
	before, after := readInstallation(w.base.tree, name, ""), readInstallation(w.head, name, "")
	r.add(after.configProblems...)
	configDiff{r, before, after}.policy()
	if r.policy = inForce.config.Policy; !r.policy.IsWritten() {
		return r.usePolicyFile()
	}
	return nil
}

// nameInRepository gives "" for a file outside it. It follows no link inside it, since the change may have made one.
func nameInRepository(w *worktree, file string) string {
	full, _ := filepath.Abs(file)
	name := ""
	for dir := filepath.Dir(full); ; dir = filepath.Dir(dir) {
		if target, _ := filepath.EvalSymlinks(dir); target == w.head.root {
			inside, _ := filepath.Rel(dir, full)
			name = filepath.ToSlash(inside)
		}
		if dir == filepath.Dir(dir) {
			return name
		}
	}
}

// checkPolicy reports what the policy refuses of the manifests.
func (r *review) checkPolicy(plugins []*plugin) {
	for _, p := range plugins {
		if p.manifest != nil {
			r.add(r.policy.CheckManifest(p.manifest, p.at)...)
		}
	}
}

// policy reports each key of the policy that differs.
func (d configDiff) policy() {
	was, is := d.before.config.Policy, d.after.config.Policy
	looser := is.Loosens(was)
	for _, key := range looser {
		d.say(policyLoosened, []string{"policy", key}, "%s allows more: it is %s, and was %s",
			"policy."+key, is.Describe(key), was.Describe(key))
	}
	for _, key := range missingFrom(looser, was.Loosens(is)) {
		d.say(settingChanged, []string{"policy", key}, "%s allows less: it is %s, and was %s",
			"policy."+key, is.Describe(key), was.Describe(key))
	}
}

// checkInstallation reports what a policy refuses of the new config and lock, and does not of the old.
func (r *review) checkInstallation(policy config.Policy, before, after *installation) {
	if !policy.IsWritten() {
		return
	}
	known := map[[2]string]bool{}
	for _, d := range before.refusedBy(policy) {
		known[[2]string{d.Plugin, d.Message}] = true
	}
	for _, d := range after.refusedBy(policy) {
		// A refusal does not quote a setting's value, so under other settings it may be a new one.
		sameSettings := bytes.Equal(before.config.WrittenSettings(d.Plugin), after.config.WrittenSettings(d.Plugin))
		if !known[[2]string{d.Plugin, d.Message}] || !sameSettings {
			r.add(d)
		}
	}
}

func (in *installation) refusedBy(policy config.Policy) (found diag.List) {
	for _, id := range set(slices.Concat(keysOf(in.config.Plugins), keysOf(in.lock.Plugins))) {
		entry, configured := in.config.Plugins[id]
		if configured && !entry.Enabled {
			continue
		}
		if wanted, err := in.config.Source(id); configured && err == nil {
			// Only the lock says who signed.
			candidate := config.Candidate{ID: id, Source: &wanted, Signed: true, Unconfined: !entry.Sandbox}
			found = append(found, policy.Refusals(candidate, in.config)...)
		}
		if locked, isLocked := in.lock.Plugins[id]; isLocked {
			found = append(found, policy.Refusals(config.Candidate{
				ID: id, Grants: locked.Grants, Settings: in.config.WrittenSettings(id), LacksDefaults: true,
				Source: new(locked.Repository()), Signed: locked.Signer != "",
				Locate: func(path ...string) diag.Position { return grantAt(in, id, path) },
			}, in.config)...)
		}
	}
	return found
}
