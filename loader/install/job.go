package install

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/loader/internal/store"
)

// maxFetches bounds the plugins that are in flight at once. The client bounds downloads more tightly.
const maxFetches = 64

// job takes one call of an Installer through the three stages, against one reading of config and lock.
type job struct {
	*Installer
	terms    terms
	set      *installed.Set
	resolver *resolver
	applier  *applier
}

func (in *Installer) begin(t terms) (*job, error) {
	set, merges, err := load(in.Config, t.merge)
	if err != nil {
		return nil, err
	}
	reload := func() (*installed.Set, error) {
		set, _, err := load(in.Config, t.merge)
		return set, err
	}
	t.allow, t.machine, t.lockFile = in.Allow, sandbox.Support(), set.Config.LockFile
	j := &job{
		Installer: in, terms: t, set: set, resolver: newResolver(in, set, t),
		applier: &applier{planned: set, store: store.Open(set.Config.Home), load: reload, warnf: in.warnf},
	}
	j.resolver.merges = merges
	return j, nil
}

func (j *job) close() {
	j.applier.releaseStore()
	j.resolver.close()
}

// plan resolves and decides each request, and then checks that the steps fit together.
func (j *job) plan(ctx context.Context, list lister) ([]*step, error) {
	requests, err := list(j.resolver)
	if err != nil {
		return nil, err
	}
	steps := make([]*step, len(requests))
	err = inParallel(requests, maxFetches, func(i int, r request) error {
		found, err := j.resolver.resolve(ctx, r)
		if err == nil {
			// What the publisher has said holds whether or not the operator goes on.
			if !j.terms.preview && !j.terms.frozen {
				j.resolver.learn(found.ref, found.notices)
			}
			j.resolver.addPolicyFacts(found)
			steps[i], err = decide(found, j.terms)
		}
		// The lock already records consent to this release, so its download waits for no other plugin.
		if err == nil && r.goal == keepLocked && steps[i].Action == Fetched {
			err = j.applier.download(ctx, steps[i])
		}
		return r.explain(err)
	})
	if err != nil || j.terms.purpose != toInstall {
		return steps, err
	}
	if steps, err = distinct(steps); err != nil {
		return nil, err
	}
	return steps, checkNames(j.set, steps)
}

// acquire gets consent to the steps, and then puts their releases in the store.
func (j *job) acquire(ctx context.Context, steps []*step) error {
	if err := j.consent(ctx, changesOf(steps)); err != nil {
		return err
	}
	return inParallel(steps, maxFetches, func(_ int, s *step) error {
		err := j.applier.download(ctx, s)
		if err == nil && s.Action == Updated && s.oldExecutable.Digest != "" && s.oldExecutable != s.executable {
			s.Moved = j.applier.movedDependencies(s.oldExecutable, s.executable)
		}
		return about(s.ID, err)
	})
}

func (j *job) pull(ctx context.Context, steps []*step) error {
	if err := j.acquire(ctx, steps); err != nil {
		return err
	}
	return recordPulls(steps)
}

func (j *job) install(ctx context.Context, steps []*step) error {
	if err := j.acquire(ctx, steps); err != nil {
		return err
	}
	err := inParallel(steps, 2*runtime.GOMAXPROCS(0), func(_ int, s *step) error { return j.applier.checkBinding(ctx, s) })
	if err != nil {
		return err
	}
	if err := j.applier.acceptUnconfined(steps); err != nil {
		return err
	}
	if err := j.applier.commit(ctx, steps, j.set.Lock.NeedsRewrite && !j.terms.frozen); err != nil || j.terms.frozen {
		return err
	}
	// A release that was already in the store has its record, and its home may be read-only.
	fetched := slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return s.Action == Unchanged })
	if err := recordPulls(fetched); err != nil {
		j.warnf("a later --offline install may not find what was fetched: %v", err)
	}
	return nil
}

func changesOf(steps []*step) []*Change {
	changes := make([]*Change, len(steps))
	for i, s := range steps {
		changes[i] = s.Change
	}
	return changes
}

// inParallel does all the work, whatever fails, and returns every error in the order of items.
func inParallel[T any](items []T, limit int, work func(int, T) error) error {
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error {
			errs[i] = work(i, item)
			return nil
		})
	}
	_ = group.Wait()
	return errors.Join(errs...)
}

// about puts a subject before an error, which may be nil.
func about(subject string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", subject, err)
}
